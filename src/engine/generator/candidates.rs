//! Finds the entries and rules whose relations match parts of the input, and gives each a cost.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::input::{Coverage, RoleValue};
use super::operations::OperationCache;
use super::passes::{Cost, SearchPass};
use super::roots::RootGroups;
use super::templates::{
    Alignment, Instantiator, Template, TemplateSource, compute_coverage, split_unknown_word,
};
use super::triggers::TriggeredEntries;
use crate::engine::grammar::EntryId;
use crate::engine::tfs::FeatureStructure;
use crate::engine::types::{StringTable, TypeId};
use crate::engine::unify::LimitError;

/// Of an entry or a rule in an ignore list.
const IGNORED_COST: Cost = 1;
/// Of an entry whose trigger rule matches the input's predicates, but not its properties.
const NEARLY_TRIGGERED_COST: Cost = 1;
/// Of any other entry without relations.
const UNTRIGGERED_COST: Cost = 2;
/// Of a generic entry that the configuration lists for unknown constants.
const LISTED_GENERIC_COST: Cost = 1;
const UNLISTED_GENERIC_COST: Cost = 2;
/// Of a relation whose predicate is a subtype of the input's, or in a rule also a supertype. An
/// entry with a supertype is free, because its context often specialises the predicate.
const INEXACT_PREDICATE_COST: Cost = 1;
/// Of a relation that lacks a role of its predication, which a rule would have to add.
const MISSING_ROLE_COST: Cost = 2;
/// Of an individual constraint that the input lacks, such as that of a passive for an active MRS.
const EXTRA_CONSTRAINT_COST: Cost = 1;

pub(super) struct Candidate {
    pub template: Arc<Template>,
    pub alignment: Alignment,
    /// From a trigger rule.
    pub constraint: Option<FeatureStructure>,
    pub cost: Cost,
}

/// The templates that earlier inputs have needed.
#[derive(Default)]
pub(super) struct TemplateCache {
    entries: FxHashMap<EntryId, Option<Arc<Template>>>,
    rules: Vec<Arc<Template>>,
    pub byte_count: usize,
}

pub(super) struct CandidateFinder<'a> {
    pub instantiator: Instantiator<'a>,
    pub pass: SearchPass,
    pub roots: &'a RootGroups,
    pub templates: &'a mut TemplateCache,
    pub operations: &'a mut OperationCache,
    pub strings: &'a mut StringTable,
    pub candidates: Vec<Candidate>,
    /// Whether a sign has a cost if its inherited values conflict with the roots'.
    pub applies_inheritance: bool,
}

impl CandidateFinder<'_> {
    /// Returns the candidates by increasing cost.
    pub fn find_candidates(
        mut self,
        triggered: &TriggeredEntries,
    ) -> Result<Vec<Candidate>, LimitError> {
        let Instantiator { resources, input, .. } = self.instantiator;
        for (rule, _) in resources.grammar.rules().skip(self.templates.rules.len()) {
            let template = Template::from_rule(resources, self.operations.borrow_unifier(), rule);
            self.templates.rules.push(Arc::new(template));
        }
        // A complete chart may omit such signs if each rule that could hide a conflict is useless.
        self.applies_inheritance |=
            resources.rule_classes.non_inheriting_rules.iter().all(|rule| {
                let values = &self.templates.rules[rule.index()].inherited_values;
                resources.ignored_rules.contains(rule)
                    || self.roots.compute_cost(resources, values) > 0
            });
        for entry in self.list_indexed_entries() {
            let is_ignored = resources.ignored_entries.contains(&entry);
            if (self.pass.is_relaxed || !is_ignored)
                && let Some(template) = self.get_template(entry)
            {
                self.add_alignments(&template, None, IGNORED_COST * Cost::from(is_ignored))?;
            }
        }
        (0..input.extensions.len()).try_for_each(|index| self.add_generic_entries(index))?;
        self.add_empty_entries(triggered)?;
        self.add_rules()?;
        self.candidates.sort_by_key(|candidate| candidate.cost);
        Ok(self.candidates)
    }

    /// Returns the entries whose first relation may cover a predication.
    fn list_indexed_entries(&self) -> IndexSet<EntryId, FxBuildHasher> {
        let Instantiator { resources, input, .. } = self.instantiator;
        let hierarchy = resources.grammar.hierarchy();
        let mut keys = IndexSet::<TypeId, FxBuildHasher>::default();
        keys.extend(input.extensions.iter().flat_map(|extension| &extension.types));
        let mut index = 0;
        while let Some(&key) = keys.get_index(index) {
            let proper_type = hierarchy.to_proper_type(key);
            keys.insert(proper_type);
            keys.extend(hierarchy.parents(proper_type));
            index += 1;
        }
        for (_, value) in input.relations.iter().flat_map(|relation| &relation.roles) {
            if let RoleValue::Constant(constant) = value {
                keys.insert(*constant);
            }
        }
        let find_entries = |key| resources.grammar.find_entries_by_relation(Some(key));
        keys.into_iter().flat_map(find_entries).collect()
    }

    fn get_template(&mut self, entry: EntryId) -> Option<Arc<Template>> {
        let TemplateCache { entries, byte_count, .. } = &mut *self.templates;
        let create = || {
            let unifier = self.operations.borrow_unifier();
            let template = Template::from_entry(self.instantiator.resources, unifier, entry)?;
            *byte_count += unifier.word_count() * size_of::<u32>();
            Some(Arc::new(template))
        };
        entries.entry(entry).or_insert_with(create).clone()
    }

    fn add_generic_entries(&mut self, index: usize) -> Result<(), LimitError> {
        let Instantiator { resources, input, .. } = self.instantiator;
        let predication = &input.mrs.predications[index];
        let is_unknown_word = split_unknown_word(&predication.predicate).is_some();
        if !is_unknown_word && predication.constant().is_none() {
            return Ok(());
        }
        for &entry in resources.grammar.generic_entries() {
            let cost = match entry {
                _ if is_unknown_word => 0,
                _ if resources.listed_generics.contains(&entry) => LISTED_GENERIC_COST,
                _ if self.pass.is_relaxed => UNLISTED_GENERIC_COST,
                _ => continue,
            };
            let Some(generic) = self.get_template(entry) else { continue };
            let unifier = self.operations.borrow_unifier();
            if let Some(template) =
                generic.specialize_generic(resources, unifier, self.strings, input, index)
            {
                self.add_alignments(&Arc::new(template), None, cost)?;
            }
        }
        Ok(())
    }

    /// Adds the entries that cover no predication.
    fn add_empty_entries(&mut self, triggered: &TriggeredEntries) -> Result<(), LimitError> {
        let resources = self.instantiator.resources;
        let is_allowed = |entry: &EntryId| !resources.ignored_entries.contains(entry);
        for (&entry, constraints) in &triggered.constraints {
            let Some(template) = self.get_template(entry).filter(|_| is_allowed(&entry)) else {
                continue;
            };
            for constraint in constraints {
                self.add_alignments(&template, Some(constraint), 0)?;
            }
        }
        let Some(beam) = self.pass.beam.filter(|_| self.pass.is_relaxed) else { return Ok(()) };
        for entry in resources.grammar.find_entries_by_relation(None).filter(is_allowed) {
            let is_nearly_triggered = triggered.candidates.contains(&entry);
            let cost = if is_nearly_triggered { NEARLY_TRIGGERED_COST } else { UNTRIGGERED_COST };
            if cost <= beam.cost_margin
                && !triggered.is_unconstrained(entry)
                && let Some(template) = self.get_template(entry)
                && self.fits_some_variable(&template)
            {
                self.add_alignments(&template, None, cost)?;
            }
        }
        Ok(())
    }

    /// Returns false if no variable of the input can be the INDEX of `template`, as for an auxiliary
    /// in another tense.
    fn fits_some_variable(&mut self, template: &Template) -> bool {
        let Instantiator { resources, input, .. } = self.instantiator;
        let unifier = self.operations.borrow_unifier();
        let root = template.load_parts(resources, unifier)[0];
        let index_path = resources.layout.index_path.as_ref();
        let Some(index) = index_path.and_then(|path| unifier.find_value(root, path)) else {
            return true;
        };
        let OperationCache { valuations, table, .. } = &mut *self.operations;
        let valuation = valuations.read(input.vocabulary, &table.unifier, index, &mut Vec::new());
        !valuations.conflicts_with_all(input, valuation)
    }

    fn add_rules(&mut self) -> Result<(), LimitError> {
        let resources = self.instantiator.resources;
        for (rule, _) in resources.grammar.rules() {
            let is_ignored = resources.ignored_rules.contains(&rule);
            if self.pass.is_relaxed || !is_ignored {
                let template = self.templates.rules[rule.index()].clone();
                self.add_alignments(&template, None, IGNORED_COST * Cost::from(is_ignored))?;
            }
        }
        Ok(())
    }

    /// A triggered entry, which has a `constraint`, covers none of its relations.
    fn add_alignments(
        &mut self,
        template: &Arc<Template>,
        constraint: Option<&FeatureStructure>,
        base_cost: Cost,
    ) -> Result<(), LimitError> {
        let alignments = match constraint {
            Some(_) if !template.relations.is_empty() => vec![Alignment::new()],
            _ => self.list_alignments(template)?,
        };
        for alignment in alignments {
            let mut cost = base_cost;
            if self.applies_inheritance {
                cost += self
                    .roots
                    .compute_cost(self.instantiator.resources, &template.inherited_values);
            }
            if self.pass.beam.is_some() {
                cost += self.compute_alignment_cost(template, &alignment);
            }
            let (template, constraint) = (template.clone(), constraint.cloned());
            self.candidates.push(Candidate { template, alignment, constraint, cost });
        }
        Ok(())
    }

    /// Returns the highest cost of a relation or a constraint in `alignment`.
    fn compute_alignment_cost(&self, template: &Template, alignment: &Alignment) -> Cost {
        let Instantiator { resources, input, .. } = self.instantiator;
        let compute_cost = |(position, index): (usize, &Option<u8>)| {
            let Some(index) = index.map(usize::from) else { return EXTRA_CONSTRAINT_COST };
            let Some(relation) = template.relations.get(position) else { return 0 };
            let signature = resources.grammar.signature();
            let mut roles = input.relations[index].roles.iter();
            if !roles.all(|&(role, _)| signature.is_appropriate(role, relation.type_id)) {
                return MISSING_ROLE_COST;
            }
            let extension = &input.extensions[index];
            let is_rule = matches!(template.source, TemplateSource::Rule(_));
            let is_inexact = (is_rule || extension.types.contains(&relation.predicate))
                && !extension.exact_types.contains(&relation.predicate);
            INEXACT_PREDICATE_COST * Cost::from(is_inexact)
        };
        alignment.iter().enumerate().map(compute_cost).max().unwrap_or(0)
    }

    /// Returns the alignments of `template` that may unify. Without a beam, only the
    /// final subsumption check looks at individual constraints.
    fn list_alignments(&mut self, template: &Template) -> Result<Vec<Alignment>, LimitError> {
        let Instantiator { resources, input, .. } = self.instantiator;
        let relation_count = template.relations.len();
        let mut choices = SmallVec::<Coverage, 4>::new();
        for position in 0..relation_count {
            choices.push(self.instantiator.find_predications(template, position));
            if choices[position] == 0 {
                return Ok(Vec::new());
            }
        }
        if self.pass.beam.is_some() {
            let constraints = input.get_relation_set() & !input.get_predication_set();
            choices.extend(std::iter::repeat_n(constraints, template.individual_constraint_count));
        }
        let mut alignments = vec![Alignment::new()];
        for (position, &indices) in choices.iter().enumerate() {
            for prefix in std::mem::take(&mut alignments) {
                self.operations.table.count_step()?;
                let free = indices & !compute_coverage(&prefix);
                let free = (0..input.relations.len() as u8).filter(|index| free >> index & 1 == 1);
                for choice in free.map(Some).chain((position >= relation_count).then_some(None)) {
                    let alignment: Alignment = prefix.iter().copied().chain([choice]).collect();
                    if template.may_align(&resources.layout, input, &alignment) {
                        alignments.push(alignment);
                    }
                }
            }
        }
        Ok(alignments)
    }
}
