//! Fills the generation chart, smallest sets of predications first.
//!
//! A cell holds the passive edges with one coverage. Rules and words that cover nothing feed the
//! same cell, so a cell is completed in layers. An edge is packed only into one with the same
//! skolems, so the filter on variables treats all of its derivations alike.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::edge_index::{EdgeIndex, IndexEntry};
use super::edges::{CompleteEdge, EdgeSource, EdgeStore, IncompleteEdge, NO_BACKPOINTER};
use super::input::Coverage;
use super::lookup::Instances;
use super::operations::OperationCache;
use super::passes::{Beam, Cost};
use super::properties::{
    PendingProperties, VariableDefect, VariableFilter, VariableState, VariableStates,
};
use super::pruning::Pruner;
use super::resources::GenerationGrammar;
use super::signs::{BoundSign, Fingerprint};
use super::skolem::{Skolem, Skolems};
use super::templates::compute_coverage;
use crate::engine::chart::{MAX_LEXICAL_RULES, MAX_UNARY_RULES};
use crate::engine::forest::EdgeLabel;
use crate::engine::unify::LimitError;

/// Of a phrase of several words that cover nothing. Most are useless, and combine with many edges.
const EMPTY_PHRASE_COST: Cost = 1;

/// Scores a local tree, given the labels of its mother and its daughters.
pub(super) type LocalScorer<'a> = &'a dyn Fn(&[EdgeLabel]) -> f32;

/// The edges of a cell that wait to be packed, by their sign and whether they are lexical.
type PendingEdges = IndexMap<(BoundSign, bool), u32, FxBuildHasher>;
/// The packed edges of a cell with their quick-check classes, by what packed edges must agree in.
type CellHosts = FxHashMap<(Skolems, bool, PendingProperties), Vec<(u32, u32)>>;

pub(super) struct GenerationChart<'a> {
    resources: &'a GenerationGrammar,
    filter: VariableFilter<'a>,
    operations: &'a mut OperationCache,
    beam: Option<Beam>,
    scorer: LocalScorer<'a>,
    pub edges: EdgeStore,
    /// By the size of the coverage, and then the coverage.
    pending: BTreeMap<(u32, Coverage), PendingEdges>,
    passive_index: EdgeIndex,
    /// For syntactic and for lexical rules.
    active_indices: [EdgeIndex; 2],
    /// The phrasal edges that remain after packing, by increasing size.
    pub phrases: Vec<u32>,
    pruner: Pruner,
    /// Of the edges that were dropped for an unexpressed property, the largest.
    pub unexpressed: Option<(Coverage, VariableState)>,
}

impl<'a> GenerationChart<'a> {
    pub fn new(
        resources: &'a GenerationGrammar,
        filter: VariableFilter<'a>,
        operations: &'a mut OperationCache,
        beam: Option<Beam>,
        scorer: LocalScorer<'a>,
    ) -> Self {
        let create_index = || EdgeIndex::new(filter.input.users.len());
        Self {
            resources,
            filter,
            operations,
            beam,
            scorer,
            edges: EdgeStore::default(),
            pending: BTreeMap::new(),
            passive_index: create_index(),
            active_indices: [create_index(), create_index()],
            phrases: Vec::new(),
            pruner: Pruner::new(beam),
            unexpressed: None,
        }
    }

    /// Builds all edges, unless the beam ends that.
    pub fn fill(&mut self, instances: &Instances) -> Result<(), LimitError> {
        for instance in &instances.rules {
            let fingerprint = self.operations.get_fingerprint(self.resources, &instance.bound);
            let edge = IncompleteEdge {
                rule: instance.rule,
                coverage: instance.coverage,
                cost: instance.cost,
                missing_count: self.resources.grammar.rule(instance.rule).arity() as u8,
                operands: None,
                bound: Some(Some(instance.bound.clone())),
            };
            self.add_active(edge, fingerprint)?;
        }
        for (word, index) in instances.words.iter().zip(0..) {
            let label = EdgeLabel::Word { index, entry: word.entry };
            let edge = CompleteEdge {
                bound: word.bound.clone(),
                coverage: compute_coverage(&word.candidate.alignment),
                is_lexical: true,
                cost: word.candidate.cost,
                pending: word.pending,
                best: ((self.scorer)(&[label]), label),
                last_backpointer: NO_BACKPOINTER,
            };
            self.add_result(edge, EdgeSource::Leaf(label));
        }
        while let Some((&key, _)) = self.pending.first_key_value()
            && self.beam.is_none_or(|beam| beam.narrow(self.phrases.len()).is_some())
        {
            self.complete_cell(key)?;
        }
        Ok(())
    }

    fn complete_cell(&mut self, key: (u32, Coverage)) -> Result<(), LimitError> {
        let mut hosts = CellHosts::default();
        for _ in 0..=MAX_LEXICAL_RULES as usize + MAX_UNARY_RULES {
            let Some(mut layer) = self.pending.remove(&key) else { return Ok(()) };
            layer.retain(|_, &mut edge| {
                !self.pruner.exceeds_cost_margin(key.1, self.edges.passives[edge as usize].cost)
            });
            let mut new_hosts = self.pack_layer(layer, &mut hosts);
            // What covers everything is not multiplied further, and may be the only root.
            if let Some(beam) = self.beam.filter(|_| key.1 != self.filter.input.get_relation_set())
            {
                let Some(beam) = beam.narrow(self.phrases.len()) else { return Ok(()) };
                self.pruner.prune_layer(&mut new_hosts, &self.edges, beam);
            }
            for (edge, fingerprint) in new_hosts {
                self.add_passive(edge, fingerprint)?;
            }
            let byte_count = self.edges.estimate_bytes() + self.operations.estimate_bytes();
            let limiter = &mut self.operations.table.limiter;
            limiter.other_bytes = byte_count;
            limiter.check_edge_count(self.phrases.len())?;
        }
        self.pending.remove(&key);
        Ok(())
    }

    /// Packs each edge of `layer` into one of `hosts` that subsumes it, or drops it if that one costs
    /// less. Adds the others to `hosts`, and returns them.
    fn pack_layer(
        &mut self,
        layer: PendingEdges,
        hosts: &mut CellHosts,
    ) -> Vec<(u32, Fingerprint<Skolem>)> {
        let Self { resources, operations, edges, .. } = self;
        let add_fingerprint = |((bound, is_lexical), edge)| {
            (operations.get_fingerprint(resources, &bound), bound, is_lexical, edge)
        };
        let mut layer: Vec<_> = layer.into_iter().map(add_fingerprint).collect();
        layer.sort_by_cached_key(|&(fingerprint, ref bound, _, edge)| {
            let generality = operations.get_vector(fingerprint.class).generality();
            (
                edges.passives[edge as usize].cost,
                Reverse(generality),
                operations.table.get(bound.sign).0.len(),
            )
        });
        let mut new_hosts = Vec::new();
        for (fingerprint, BoundSign { sign, skolems }, is_lexical, edge) in layer {
            let CompleteEdge { cost, pending, best, .. } = edges.passives[edge as usize];
            let group = hosts.entry((skolems, is_lexical, pending)).or_default();
            let host = group.iter().find(|&&(host, class)| {
                let host = &edges.passives[host as usize];
                let vectors = [class, fingerprint.class].map(|class| operations.get_vector(class));
                host.cost <= cost
                    && (host.bound.sign == sign
                        || vectors[0].includes(vectors[1])
                            && operations.subsumes(resources, host.bound.sign, sign))
            });
            if let Some(&(host, _)) = host {
                if edges.passives[host as usize].cost == cost {
                    edges.add_backpointer(host, EdgeSource::Packed(edge), best);
                }
            } else {
                group.push((edge, fingerprint.class));
                new_hosts.push((edge, fingerprint));
            }
        }
        new_hosts
    }

    fn add_passive(
        &mut self,
        edge: u32,
        fingerprint: Fingerprint<Skolem>,
    ) -> Result<(), LimitError> {
        let CompleteEdge { coverage, is_lexical, .. } = self.edges.passives[edge as usize];
        let entry = IndexEntry::new(self.operations, edge, coverage, fingerprint);
        let phrase = if is_lexical {
            self.restrict_word(edge)?
        } else {
            self.passive_index.insert_passive(entry);
            self.phrases.push(edge);
            None
        };
        if let Some(phrase) = &phrase {
            self.add_result(phrase.clone(), EdgeSource::Packed(edge));
        }
        let index = &self.active_indices[usize::from(is_lexical)];
        for active in index.find_actives(&entry, self.resources, self.operations) {
            let IncompleteEdge { rule, coverage, .. } = self.edges.actives[active as usize];
            let is_deferred = is_lexical
                && coverage == 0
                && self.beam.is_some()
                && self.resources.rule_classes.deferred_rules.contains(&rule);
            match &phrase {
                _ if !is_deferred => self.combine(active, edge)?,
                Some(phrase) => self.apply_deferred_rule(active, edge, phrase)?,
                None => {}
            }
        }
        Ok(())
    }

    /// Returns the lexical `edge` as syntactic rules see it.
    fn restrict_word(&mut self, edge: u32) -> Result<Option<CompleteEdge>, LimitError> {
        let CompleteEdge { ref bound, coverage, cost, best, .. } =
            self.edges.passives[edge as usize];
        let result = self.operations.restrict_to_phrase(self.resources, bound)?;
        // A rule may still reach a variable through the features that only this restrictor drops.
        // That is rare, so the narrowest beam does not allow for it.
        let checks_connection = self.beam.is_some_and(|beam| beam.cost_margin == 0);
        let filter = VariableFilter { checks_connection, ..self.filter };
        Ok(result.and_then(|(bound, variables)| {
            let pending =
                filter.check(&mut self.operations.valuations, &variables, coverage).ok()?;
            let (is_lexical, last_backpointer) = (false, NO_BACKPOINTER);
            Some(CompleteEdge {
                bound,
                coverage,
                is_lexical,
                cost,
                pending,
                best,
                last_backpointer,
            })
        }))
    }

    /// Packs the mother of the deferred rule `active` into `phrase`, which stands for its daughter
    /// `passive`. A word and its punctuated forms are then one edge.
    fn apply_deferred_rule(
        &mut self,
        active: u32,
        passive: u32,
        phrase: &CompleteEdge,
    ) -> Result<(), LimitError> {
        let IncompleteEdge { rule, cost, ref bound, .. } = self.edges.actives[active as usize];
        let daughter = &self.edges.passives[passive as usize].bound;
        if let (0, Some(Some(instance))) = (cost, bound)
            && self.operations.unify_daughter(self.resources, instance, daughter)?.is_some()
        {
            let best = (self.score_completion(active, passive), EdgeLabel::Rule(rule));
            let source = EdgeSource::Completion { active, passive };
            self.add_result(CompleteEdge { best, ..phrase.clone() }, source);
        }
        Ok(())
    }

    fn add_active(
        &mut self,
        edge: IncompleteEdge,
        fingerprint: Fingerprint<Skolem>,
    ) -> Result<(), LimitError> {
        let active = self.edges.actives.len() as u32;
        let entry = IndexEntry::new(self.operations, active, edge.coverage, fingerprint);
        self.active_indices[usize::from(self.resources.grammar.rule(edge.rule).is_lexical)]
            .insert_active(entry);
        self.edges.actives.push(edge);
        let partners = self.passive_index.find_passives(&entry, self.resources, self.operations);
        partners.into_iter().try_for_each(|passive| self.combine(active, passive))
    }

    /// Returns `result` unless its variables make it useless.
    fn filter_result(
        &mut self,
        (result, variables): (BoundSign, VariableStates),
        coverage: Coverage,
    ) -> Option<(BoundSign, PendingProperties)> {
        let pending = self.filter.check(&mut self.operations.valuations, &variables, coverage);
        if let Err(VariableDefect::Unexpressed(state)) = pending
            && self.unexpressed.is_none_or(|(other, _)| other.count_ones() < coverage.count_ones())
        {
            self.unexpressed = Some((coverage, state));
        }
        Some((result, pending.ok()?))
    }

    /// Builds the structure of `active` unless that has been tried.
    fn build_active(&mut self, active: u32) -> Result<(), LimitError> {
        let edge = &self.edges.actives[active as usize];
        if let (None, Some((previous, passive, id))) = (&edge.bound, edge.operands)
            && let Some(Some(rule)) = &self.edges.actives[previous as usize].bound
        {
            let operands =
                [&rule.skolems[..], &self.edges.passives[passive as usize].bound.skolems];
            let result = self.operations.build_result(self.resources, id, operands, false)?;
            let coverage = edge.coverage;
            let result = result.and_then(|result| self.filter_result(result, coverage));
            self.edges.actives[active as usize].bound = Some(result.map(|(bound, _)| bound));
        }
        Ok(())
    }

    fn combine(&mut self, active: u32, passive: u32) -> Result<(), LimitError> {
        let IncompleteEdge { rule: id, coverage, cost, missing_count, .. } =
            self.edges.actives[active as usize];
        let daughter = &self.edges.passives[passive as usize];
        let (coverage, mut cost) =
            (coverage | daughter.coverage, cost.saturating_add(daughter.cost));
        let rule = self.resources.grammar.rule(id);
        if coverage == 0 && rule.arity() > 1 && missing_count == 1 && self.beam.is_some() {
            cost = cost.saturating_add(EMPTY_PHRASE_COST);
        }
        let is_partial = self.filter.input.get_predication_set() & !coverage != 0;
        if missing_count == 1
            && (rule.is_spanning_only && is_partial
                || self.pruner.exceeds_cost_margin(coverage, cost))
        {
            return Ok(());
        }
        self.build_active(active)?;
        let Some(Some(partial)) = &self.edges.actives[active as usize].bound else { return Ok(()) };
        let daughter = &self.edges.passives[passive as usize].bound;
        let Some(unification) =
            self.operations.unify_daughter(self.resources, partial, daughter)?
        else {
            return Ok(());
        };
        if missing_count > 1 {
            let fingerprint = self.operations.get_next_fingerprint(unification, partial, daughter);
            let (missing_count, operands) =
                (missing_count - 1, Some((active, passive, unification)));
            return self.add_active(
                IncompleteEdge { rule: id, coverage, cost, missing_count, operands, bound: None },
                fingerprint,
            );
        }
        let operands = [&partial.skolems[..], &daughter.skolems];
        if let Some(result) =
            self.operations.build_result(self.resources, unification, operands, rule.is_lexical)?
            && let Some((bound, pending)) = self.filter_result(result, coverage)
        {
            let best = (self.score_completion(active, passive), EdgeLabel::Rule(id));
            let (is_lexical, last_backpointer) = (rule.is_lexical, NO_BACKPOINTER);
            let mother =
                CompleteEdge { bound, coverage, is_lexical, cost, pending, best, last_backpointer };
            self.add_result(mother, EdgeSource::Completion { active, passive });
        }
        Ok(())
    }

    fn score_completion(&self, active: u32, passive: u32) -> f32 {
        let mut labels: SmallVec<EdgeLabel, 4> =
            [EdgeLabel::Rule(self.edges.actives[active as usize].rule)].into();
        let mut score = 0.0;
        for daughter in self.edges.list_daughters(&self.resources.grammar, active, passive) {
            let (daughter_score, label) = self.edges.passives[daughter as usize].best;
            score += daughter_score;
            labels.push(label);
        }
        score + (self.scorer)(&labels)
    }

    /// Adds `source` to the pending edge that equals `edge`, unless that one costs less.
    fn add_result(&mut self, edge: CompleteEdge, source: EdgeSource) {
        let CompleteEdge { coverage, is_lexical, cost, best, .. } = edge;
        self.pruner.record_cost(coverage, cost);
        let passives = &mut self.edges.passives;
        let cell = self.pending.entry((coverage.count_ones(), coverage)).or_default();
        let index = *cell.entry((edge.bound.clone(), is_lexical)).or_insert(passives.len() as u32);
        match passives.get_mut(index as usize) {
            None => passives.push(edge),
            Some(other) if other.cost > cost => *other = edge,
            Some(other) if other.cost < cost => return,
            Some(_) => {}
        }
        self.edges.add_backpointer(index, source, best);
    }
}
