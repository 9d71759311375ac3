//! Finds values that a rule requires of a daughter and that no sign can have.
//!
//! A mother that shares its part of speech with its head daughter unifies with any slot. But a
//! shared value must originate in a word, or in a rule that does not share it with a daughter.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::daughter_paths::{find_shortest_paths, get_daughter_path};
use crate::engine::grammar::{Grammar, RuleId};
use crate::engine::tfs::{Feature, FeatureStructure, Node};
use crate::engine::types::TypeId;

pub(super) struct ValueProducers<'a> {
    grammar: &'a Grammar,
    words: Vec<FeatureStructure>,
    /// The mother and the daughters of each rule that may apply.
    rules: FxHashMap<RuleId, (Node<'a>, Vec<Node<'a>>)>,
    cache: FxHashMap<(TypeId, Vec<Feature>), bool>,
}

impl<'a> ValueProducers<'a> {
    pub fn new(
        grammar: &'a Grammar,
        words: Vec<FeatureStructure>,
        applicable_rules: impl Iterator<Item = RuleId>,
    ) -> Self {
        let rules = applicable_rules.map(|id| {
            let rule = grammar.rule(id);
            let mother = grammar.get_root_node(grammar.get_structure(&rule.instance));
            let daughters = (0..rule.arity())
                .map_while(|position| mother.follow_path(&get_daughter_path(grammar, position)?));
            (id, (mother, daughters.collect()))
        });
        Self { grammar, words, rules: rules.collect(), cache: FxHashMap::default() }
    }

    /// Returns the index of a daughter of `rule`, a type that it requires and that nothing
    /// produces, and the path to that type.
    pub fn find_unproduced_value(&mut self, rule: RuleId) -> Option<(usize, TypeId, Vec<Feature>)> {
        let deleted =
            self.grammar.config().deleted_daughters.value.resolve(self.grammar.signature());
        let daughters = self.rules[&rule].1.clone();
        daughters.into_iter().enumerate().find_map(|(position, daughter)| {
            let paths = find_shortest_paths(daughter).into_values();
            let mut paths =
                paths.filter(|path| path.first().is_some_and(|feature| !deleted.contains(feature)));
            paths.find_map(|path| {
                let required_type = daughter.follow_path(&path)?.type_id();
                (!self.is_produced(required_type, &path)).then_some((position, required_type, path))
            })
        })
    }

    fn is_produced(&mut self, required_type: TypeId, path: &[Feature]) -> bool {
        let Self { grammar, words, rules, cache } = self;
        let is_compatible = |sign: Node| {
            sign.follow_path(path)
                .is_none_or(|node| grammar.hierarchy().glb(node.type_id(), required_type).is_some())
        };
        let shares_with_daughter = |mother: Node, daughters: &[Node]| {
            (0..=path.len()).cartesian_product(daughters).any(|(length, daughter)| {
                let [mother_node, daughter_node] =
                    [mother, *daughter].map(|sign| sign.follow_path(&path[..length]).map(Node::id));
                mother_node.is_some() && mother_node == daughter_node
            })
        };
        *cache.entry((required_type, path.to_vec())).or_insert_with(|| {
            words.iter().any(|word| is_compatible(grammar.get_root_node(word)))
                || rules.values().any(|(mother, daughters)| {
                    is_compatible(*mother) && !shares_with_daughter(*mother, daughters)
                })
        })
    }
}
