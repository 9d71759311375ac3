//! Selects the candidates that a pass can afford, and instantiates them.

use rustc_hash::FxHashMap;

use super::candidates::Candidate;
use super::input::Coverage;
use super::operations::OperationCache;
use super::passes::{Cost, SearchPass};
use super::properties::{PendingProperties, VariableDefect, VariableFilter};
use super::signs::BoundSign;
use super::templates::{Instantiator, TemplateSource, compute_coverage};
use crate::engine::grammar::{EntryId, RuleId};
use crate::engine::types::TypeId;
use crate::engine::unify::LimitError;

/// An instantiated entry.
pub(super) struct WordInstance {
    pub entry: EntryId,
    /// Its cost is relative to the cheapest alternative.
    pub candidate: Candidate,
    pub bound: BoundSign,
    pub pending: PendingProperties,
}

/// An instantiated rule. Its key daughter is filled first, and then the others from left to right.
pub(super) struct RuleInstance {
    pub rule: RuleId,
    pub coverage: Coverage,
    pub cost: Cost,
    pub bound: BoundSign,
}

#[derive(Default)]
pub(super) struct Instances {
    pub words: Vec<WordInstance>,
    pub rules: Vec<RuleInstance>,
    /// The union of their coverage.
    pub coverage: Coverage,
    /// The candidates that were dropped for a property of a hidden variable.
    pub defects: Vec<(Coverage, VariableDefect)>,
}

/// The rules that cover nothing, by the type that the roots require of individual constraints. It is
/// valid as long as the [`OperationCache`] is.
pub(super) type RuleCache = FxHashMap<(RuleId, TypeId), Option<BoundSign>>;

pub(super) struct Lookup<'a> {
    pub instantiator: Instantiator<'a>,
    pub filter: VariableFilter<'a>,
    pub pass: SearchPass,
    pub operations: &'a mut OperationCache,
    pub rule_cache: &'a mut RuleCache,
    pub instances: Instances,
}

impl Lookup<'_> {
    /// `candidates` must be sorted by cost. A candidate is free if no cheaper one covers one of its
    /// relations, because every realisation pays that much.
    pub fn instantiate_candidates(
        mut self,
        candidates: Vec<Candidate>,
    ) -> Result<Instances, LimitError> {
        // Element `n` is what the instances, and the words alone, cover at a cost of at most `n`.
        let mut covered = Vec::<[Coverage; 2]>::new();
        for mut candidate in candidates {
            let (coverage, cost) = (compute_coverage(&candidate.alignment), candidate.cost);
            let anchor = candidate.template.get_generic().map(|generic| 1 << generic.anchor.1);
            let is_generic = anchor.is_some();
            covered.resize(usize::from(cost) + 1, covered.last().copied().unwrap_or_default());
            // A rule that has the predicate of a name cannot replace its word.
            let is_needed = |&&[all, words]: &&[Coverage; 2]| {
                anchor.map_or(coverage & !all, |anchor: Coverage| anchor & !words) != 0
            };
            candidate.cost -= covered[..cost.into()].iter().filter(is_needed).count() as Cost;
            let max_cost = match self.pass.beam {
                Some(beam) if self.pass.is_relaxed || !is_generic => beam.cost_margin,
                _ => 0,
            };
            let is_word = matches!(candidate.template.source, TemplateSource::Entry { .. });
            if candidate.cost <= max_cost && self.add_instance(candidate)? {
                let [all, words] = &mut covered[usize::from(cost)];
                (*all, *words) =
                    (*all | coverage, if is_word { *words | coverage } else { *words });
                self.instances.coverage |= coverage;
            }
        }
        Ok(self.instances)
    }

    /// Returns whether `candidate` fits the input.
    fn add_instance(&mut self, candidate: Candidate) -> Result<bool, LimitError> {
        match candidate.template.source {
            TemplateSource::Entry { id: entry, .. } => {
                let Some((bound, pending)) = self.instantiate(&candidate)? else {
                    return Ok(false);
                };
                self.instances.words.push(WordInstance { entry, candidate, bound, pending });
            }
            TemplateSource::Rule(rule) => {
                let coverage = compute_coverage(&candidate.alignment);
                let key = (rule, self.instantiator.individual_constraints_type);
                let bound = match self.rule_cache.get(&key).filter(|_| coverage == 0) {
                    Some(bound) => bound.clone(),
                    None => self.instantiate(&candidate)?.map(|(bound, _)| bound),
                };
                if coverage == 0 {
                    self.rule_cache.insert(key, bound.clone());
                }
                let Some(bound) = bound else { return Ok(false) };
                let cost = candidate.cost;
                self.instances.rules.push(RuleInstance { rule, coverage, cost, bound });
            }
        }
        Ok(true)
    }

    fn instantiate(
        &mut self,
        Candidate { template, alignment, constraint, .. }: &Candidate,
    ) -> Result<Option<(BoundSign, PendingProperties)>, LimitError> {
        let (resources, unifier) = (self.instantiator.resources, self.operations.borrow_unifier());
        let parts =
            self.instantiator.instantiate(unifier, template, alignment, constraint.as_ref());
        let Some(mut parts) = parts else { return Ok(None) };
        let is_lexical = if let TemplateSource::Rule(rule) = template.source {
            let rule = resources.grammar.rule(rule);
            let key = parts.remove(1 + usize::from(rule.key));
            parts[1..].reverse();
            parts.push(key);
            rule.is_lexical
        } else {
            // Unpacking restores the spelling.
            let layout = &resources.layout;
            if let Some(list) = unifier.find_value(parts[0], &layout.orthography_path) {
                unifier.remove_features(list, &[layout.first, layout.rest]);
            }
            true
        };
        let variables = self.instantiator.list_variables(unifier, template, alignment, parts[0]);
        let frozen = self.operations.freeze_parts(resources, &parts, &variables, is_lexical)?;
        let Some((bound, states)) = frozen else { return Ok(None) };
        let coverage = compute_coverage(alignment);
        let result = self.filter.check(&mut self.operations.valuations, &states, coverage);
        if let Err(defect @ VariableDefect::Unexpressed(_)) = result {
            self.instances.defects.push((coverage, defect));
        }
        Ok(result.ok().map(|pending| (bound, pending)))
    }
}
