//! Selects the path from a daughter to a clashing value.
//!
//! Many paths lead to the value. The shortest often runs through the semantics, so the selected one
//! runs through a node that the rule constrains or shares.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::engine::grammar::{Grammar, GrammarRule, Instance};
use crate::engine::tfs::{Feature, Node, NodeId, Unifier, UnifierCell};

/// For each daughter, the nodes that the rule constrains, each with a shortest path.
#[derive(Default)]
pub(super) struct DaughterPaths(Vec<IndexMap<NodeId, Vec<Feature>>>);

pub(super) fn get_daughter_path(grammar: &Grammar, position: usize) -> Option<Vec<Feature>> {
    grammar.parse_path(&format!("ARGS {}FIRST", "REST ".repeat(position)))
}

/// Returns the informative nodes below `top`, each with a shortest path.
pub(super) fn find_shortest_paths(top: Node) -> IndexMap<NodeId, Vec<Feature>> {
    let mut paths = IndexMap::from([(top.id(), Vec::new())]);
    let mut pending = std::collections::VecDeque::from([top]);
    while let Some(node) = pending.pop_front() {
        for (feature, value) in node.informative_arcs().filter(|_| !node.is_bare()) {
            if !paths.contains_key(&value.id()) {
                paths.insert(value.id(), [&paths[&node.id()][..], &[feature]].concat());
                pending.push_back(value);
            }
        }
    }
    paths
}

impl DaughterPaths {
    pub fn from_root(grammar: &Grammar, root: &Instance) -> Self {
        Self(vec![find_shortest_paths(grammar.get_root_node(grammar.get_structure(root)))])
    }

    pub fn from_rule(grammar: &Grammar, rule: &GrammarRule) -> Self {
        let top = grammar.get_root_node(grammar.get_structure(&rule.instance));
        let daughters = (0..rule.arity())
            .map_while(|position| top.follow_path(&get_daughter_path(grammar, position)?));
        Self(daughters.map(find_shortest_paths).collect())
    }

    /// Returns the index of each of `daughters` that contains `target`, with the path to `target`.
    pub fn find_paths(
        &self,
        unifier: &mut Unifier,
        daughters: &[UnifierCell],
        target: UnifierCell,
    ) -> Vec<(usize, Vec<Feature>)> {
        let mut paths = Vec::new();
        for (position, (nodes, &daughter)) in self.0.iter().zip(daughters).enumerate() {
            let candidates = nodes.iter().filter_map(|(id, prefix)| {
                let constrained_cell = unifier.find_value(daughter, prefix)?;
                let suffix = unifier.find_path(constrained_cell, target)?;
                let is_shared = self.0.iter().filter(|nodes| nodes.contains_key(id)).count() > 1;
                let distance =
                    if is_shared { (0, prefix.len() + suffix.len()) } else { (1, suffix.len()) };
                Some((distance, [&prefix[..], &suffix].concat()))
            });
            let best = candidates.collect_vec().into_iter().min_by_key(|(distance, _)| *distance);
            paths.extend(best.map(|(_, path)| (position, path)));
        }
        paths
    }
}
