//! Selects the trees of a forest that pass the idiom filter, without enumerating them.
//!
//! Few relations of a sentence can be part of an idiom. Each node is split by its sign together
//! with those relations, so the filter needs to run only once for each state of a root.

use std::ops::ControlFlow;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::idioms::{Idiom, IdiomCandidates, PredicateName};
use super::mrs_layout::MrsLayout;
use crate::engine::chart::ChartParser;
use crate::engine::forest::{EdgeLabel, Forest, ForestNodeId};
use crate::engine::grammar::{Grammar, RuleId};
use crate::engine::tfs::{FeatureStructureRef, Node, Unifier, UnifierCell};
use crate::engine::unify::LimitError;

/// An estimate of the memory that one hyperedge of the split forest takes.
const BYTES_PER_HYPEREDGE: usize = 100;

/// Represents all trees of a node that have the same sign and the same tracked relations.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum IdiomState {
    /// A tree without tracked relations, which has the sign of this node.
    Untracked(ForestNodeId),
    /// An index in `IdiomCounter::structures`.
    Tracked(usize),
}

/// A sign and the parts of its semantics that an idiom could match, frozen together.
#[derive(PartialEq, Eq, Hash)]
struct TrackedStructure {
    /// The nodes, followed by the addresses of the sign and of each part.
    words: Box<[u32]>,
    part_count: usize,
}

pub(super) struct IdiomCounter<'a> {
    grammar: &'a Grammar,
    layout: &'a MrsLayout,
    chart: &'a ChartParser,
    forest: &'a Forest,
    /// The idioms whose predicates all occur in the forest.
    idioms: Vec<&'a Idiom>,
    unifier: Unifier,
    structures: IndexSet<TrackedStructure, FxBuildHasher>,
    /// For each rule, whether it adds a relation that must be tracked.
    adds_relation: FxHashMap<RuleId, bool>,
    byte_count: usize,
}

impl<'a> IdiomCounter<'a> {
    /// `forest` must be exact. `chart` holds its signs.
    pub fn new(
        layout: &'a MrsLayout,
        idioms: &'a [Idiom],
        chart: &'a ChartParser,
        forest: &'a Forest,
    ) -> Self {
        let grammar = chart.grammar();
        let mut counter = Self {
            grammar,
            layout,
            chart,
            forest,
            idioms: Vec::new(),
            unifier: grammar.create_unifier(),
            structures: IndexSet::default(),
            adds_relation: FxHashMap::default(),
            byte_count: 0,
        };
        let names = counter.collect_predicates();
        let is_possible = |idiom: &&Idiom| {
            idiom.relations.iter().all(|pattern| {
                names.iter().any(|name| pattern.matches_predicate(name, grammar.hierarchy()))
            })
        };
        counter.idioms = idioms.iter().filter(is_possible).collect();
        counter
    }

    pub fn select_licensed_trees(mut self) -> Result<Forest, LimitError> {
        let split = self.forest.try_split_nodes(|node, index, daughters: &[&IdiomState]| {
            let state = self.compute_state(node, self.forest.hyperedges()[index].label, daughters);
            self.byte_count += BYTES_PER_HYPEREDGE;
            match self.chart.check_limits(self.byte_count) {
                Ok(()) => ControlFlow::Continue(state),
                Err(error) => ControlFlow::Break(error),
            }
        });
        let mut split = split.continue_ok()?;
        split.forest.roots.retain(|root| self.is_licensed(split.states[root.index()]));
        Ok(split.forest)
    }

    fn get_sign(&self, node: ForestNodeId) -> FeatureStructureRef<'a> {
        self.chart.get_sign(self.forest.get_node(node).sign)
    }

    fn get_predicate_name(&self, relation: Node) -> PredicateName {
        PredicateName::new(self.layout, self.chart.strings(), relation)
    }

    fn get_phrase_rule(&self, label: EdgeLabel) -> Option<RuleId> {
        match label {
            EdgeLabel::Rule(rule) if !self.grammar.rule(rule).is_lexical => Some(rule),
            _ => None,
        }
    }

    /// Returns the semantics of a lexical item, or what the rule of a phrase adds.
    fn get_content<'n>(&self, sign: Node<'n>, is_phrase: bool) -> Option<Node<'n>> {
        sign.follow_path(if is_phrase {
            &self.layout.rule_content_path
        } else {
            &self.layout.content_path
        })
    }

    fn get_rule_content(&self, rule: RuleId) -> Option<Node<'a>> {
        let rule = self.grammar.get_structure(&self.grammar.rule(rule).instance);
        self.get_content(self.grammar.get_root_node(rule), true)
    }

    fn collect_predicates(&self) -> FxHashSet<PredicateName> {
        let mut rules = FxHashSet::default();
        let mut contents = Vec::new();
        for node in self.forest.node_ids() {
            for hyperedge in self.forest.get_hyperedges(node) {
                match self.get_phrase_rule(hyperedge.label) {
                    Some(rule) if rules.insert(rule) => contents.push(self.get_rule_content(rule)),
                    Some(_) => {}
                    None => {
                        let sign = self.grammar.get_root_node(self.get_sign(node));
                        contents.push(self.get_content(sign, false));
                    }
                }
            }
        }
        let contents = contents.into_iter().flatten();
        let relations =
            contents.flat_map(|content| self.layout.relations.iterate_elements(content));
        relations.map(|relation| self.get_predicate_name(relation)).collect()
    }

    fn is_tracked(&self, relation: Node) -> bool {
        let name = self.get_predicate_name(relation);
        name.requires_idiom() || self.matches_pattern(&name)
    }

    fn matches_pattern(&self, name: &PredicateName) -> bool {
        let mut patterns = self.idioms.iter().flat_map(|idiom| &idiom.relations);
        patterns.any(|pattern| pattern.matches_predicate(name, self.grammar.hierarchy()))
    }

    /// Adds to `parts` the tracked relations of the sign at `cell`, and the handle constraints on
    /// their arguments.
    fn collect_parts(&self, cell: UnifierCell, is_phrase: bool, parts: &mut Vec<UnifierCell>) {
        let Some(content) = self.get_content(self.unifier.get_node(cell), is_phrase) else {
            return;
        };
        let relations = self.layout.relations.iterate_elements(content);
        let mut nodes: Vec<_> = relations.filter(|&relation| self.is_tracked(relation)).collect();
        if self.idioms.iter().any(|idiom| !idiom.handle_constraints.is_empty()) {
            let arguments = nodes.iter().flat_map(|&node| self.layout.iterate_arguments(node));
            let arguments: Vec<_> = arguments.map(|(_, value)| value.id()).collect();
            nodes.extend(self.layout.handle_constraints.iterate_elements(content).filter(
                |&constraint| {
                    self.layout
                        .get_handles(constraint)
                        .is_some_and(|[high, _]| arguments.contains(&high))
                },
            ));
        }
        parts.extend(nodes.into_iter().filter_map(Node::to_cell));
    }

    /// Loads the sign of `state`, and adds its tracked parts to `parts`.
    fn load_state(&mut self, state: IdiomState, parts: &mut Vec<UnifierCell>) -> UnifierCell {
        match state {
            IdiomState::Untracked(node) => self.unifier.load(self.get_sign(node)),
            IdiomState::Tracked(index) => {
                let TrackedStructure { words, part_count } = &self.structures[index];
                let (nodes, addresses) = words.split_at(words.len() - part_count - 1);
                let base = self.unifier.word_count() as u32;
                self.unifier.load(FeatureStructureRef(nodes));
                parts.extend(addresses[1..].iter().map(|address| UnifierCell(base + address)));
                UnifierCell(base + addresses[0])
            }
        }
    }

    /// Returns the state of a tree of `node`, or `None` if a relation in it cannot be licensed.
    fn compute_state(
        &mut self,
        node: ForestNodeId,
        label: EdgeLabel,
        daughters: &[&IdiomState],
    ) -> Option<IdiomState> {
        self.unifier.clear();
        let mut parts = Vec::new();
        let Some(rule) = self.get_phrase_rule(label) else {
            let sign = self.unifier.load(self.get_sign(node));
            self.collect_parts(sign, false, &mut parts);
            self.are_licensable(&parts).then_some(())?;
            return self.intern_state(node, sign, parts);
        };
        if daughters.iter().all(|state| matches!(state, IdiomState::Untracked(_)))
            && !self.adds_tracked_relation(rule)
        {
            return Some(IdiomState::Untracked(node));
        }
        let cells = self.grammar.load_rule(rule, &mut self.unifier);
        for (&slot, &&daughter) in cells[1..].iter().zip(daughters) {
            let daughter = self.load_state(daughter, &mut parts);
            self.unifier.unify(slot, daughter).then_some(())?;
        }
        if self.adds_tracked_relation(rule) {
            self.collect_parts(cells[0], true, &mut parts);
            self.are_licensable(&parts).then_some(())?;
        }
        self.intern_state(node, cells[0], parts)
    }

    /// Returns whether each of `parts` that requires an idiom matches a pattern of `self.idioms`.
    fn are_licensable(&self, parts: &[UnifierCell]) -> bool {
        let names = parts.iter().map(|&part| self.get_predicate_name(self.unifier.get_node(part)));
        names.filter(PredicateName::requires_idiom).all(|name| self.matches_pattern(&name))
    }

    fn adds_tracked_relation(&mut self, rule: RuleId) -> bool {
        if !self.adds_relation.contains_key(&rule) {
            let content = self.get_rule_content(rule).into_iter();
            let mut relations =
                content.flat_map(|content| self.layout.relations.iterate_elements(content));
            let is_tracked = relations.any(|relation| self.is_tracked(relation));
            drop(relations);
            self.adds_relation.insert(rule, is_tracked);
        }
        self.adds_relation[&rule]
    }

    fn intern_state(
        &mut self,
        node: ForestNodeId,
        sign: UnifierCell,
        mut parts: Vec<UnifierCell>,
    ) -> Option<IdiomState> {
        if parts.is_empty() {
            return Some(IdiomState::Untracked(node));
        }
        let part_count = parts.len();
        parts.insert(0, sign);
        let words = self.unifier.freeze_parts(&parts, self.grammar.packing_restrictor())?;
        let byte_count = size_of_val(words);
        let (index, is_new) =
            self.structures.insert_full(TrackedStructure { words: words.into(), part_count });
        self.byte_count += if is_new { byte_count } else { 0 };
        Some(IdiomState::Tracked(index))
    }

    fn is_licensed(&mut self, state: IdiomState) -> bool {
        self.unifier.clear();
        let mut parts = Vec::new();
        self.load_state(state, &mut parts);
        let nodes = || parts.iter().map(|&part| self.unifier.get_node(part));
        let relations = nodes().filter(|node| node.get(self.layout.predicate).is_some());
        let candidates = IdiomCandidates {
            hierarchy: self.grammar.hierarchy(),
            strings: self.chart.strings(),
            relations: relations.map(|node| (self.get_predicate_name(node), node)).collect(),
            handle_constraints: nodes().filter_map(|node| self.layout.get_handles(node)).collect(),
        };
        candidates.are_licensed(self.idioms.iter().copied())
    }
}
