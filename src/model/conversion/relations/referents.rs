//! Finds the words that a phrase denotes: its lexical heads, resolved through traces and pronouns.

use rustc_hash::FxHashMap;

use super::rules::{DaughterSelector, RelationRules};
use crate::formats::corpus::penn;
use crate::model::conversion::query::{IndexedTree, split_trace_index};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Referent {
    pub token: usize,
    pub leaf: usize,
    pub is_long_distance: bool,
}

pub struct ReferentResolver<'a> {
    rules: &'a RelationRules,
    tree: &'a IndexedTree<'a>,
    /// The head daughters of each node.
    pub head_daughters: Vec<Vec<usize>>,
    /// The first node that has each co-index.
    coindexed_nodes: FxHashMap<u32, usize>,
    cache: FxHashMap<usize, Vec<Referent>>,
}

impl<'a> ReferentResolver<'a> {
    pub fn new(rules: &'a RelationRules, tree: &'a IndexedTree<'a>) -> Self {
        let nodes = 0..tree.nodes.len();
        Self {
            rules,
            tree,
            head_daughters: nodes
                .clone()
                .map(|node| find_head_daughters(rules, tree, node))
                .collect(),
            coindexed_nodes: nodes
                .rev()
                .filter_map(|node| Some((tree.nodes[node].tree.index()?, node)))
                .collect(),
            cache: FxHashMap::default(),
        }
    }

    pub fn find_referents(&mut self, node: usize) -> Vec<Referent> {
        self.resolve_node(node, 0)
    }

    fn resolve_node(&mut self, node: usize, depth: usize) -> Vec<Referent> {
        if self.cache.contains_key(&node) || depth > penn::MAX_DEPTH {
            return self.cache.get(&node).cloned().unwrap_or_default();
        }
        // This placeholder ends the recursion when a trace is inside its own antecedent.
        self.cache.insert(node, Vec::new());
        let mut referents: Vec<Referent> =
            match (self.find_antecedent(node), self.tree.nodes[node].token) {
                (Some(antecedent), _) => {
                    let is_long_distance = self.rules.is_long_distance(self.tree, node);
                    let mut referents = self.resolve_node(antecedent, depth + 1);
                    referents
                        .iter_mut()
                        .for_each(|referent| referent.is_long_distance |= is_long_distance);
                    referents
                }
                (None, Some(token)) => {
                    vec![Referent { token, leaf: node, is_long_distance: false }]
                }
                (None, None) => {
                    let heads = self.head_daughters[node].clone();
                    heads.into_iter().flat_map(|head| self.resolve_node(head, depth + 1)).collect()
                }
            };
        referents.sort();
        referents.dedup();
        self.cache.insert(node, referents.clone());
        referents
    }

    fn find_antecedent(&self, node: usize) -> Option<usize> {
        let nodes = &self.tree.nodes;
        if let (_, Some(coindex)) = split_trace_index(nodes[node].tree)? {
            return self.coindexed_nodes.get(&coindex).copied();
        }
        let (_, antecedent_query) = self
            .rules
            .antecedent_rules
            .iter()
            .find(|(word_query, _)| word_query.matches(self.tree, node, None))?;
        std::iter::successors(nodes[node].mother, |&ancestor| nodes[ancestor].mother)
            .find(|&ancestor| antecedent_query.matches(self.tree, ancestor, None))
    }
}

/// Returns the result of the first head search that finds a daughter, or else the first daughter.
fn find_head_daughters(rules: &RelationRules, tree: &IndexedTree, node: usize) -> Vec<usize> {
    let daughters = &tree.nodes[node].daughters;
    if daughters.len() < 2 {
        return daughters.clone();
    }
    let matching_rules =
        rules.head_rules.iter().filter(|(query, _)| query.matches(tree, node, None));
    for search in matching_rules.flat_map(|(_, searches)| searches) {
        let mut heads = Vec::new();
        for (selector, query) in search {
            let mut matches =
                daughters.iter().copied().filter(|&daughter| query.matches(tree, daughter, None));
            match selector {
                DaughterSelector::First => heads.extend(matches.next()),
                DaughterSelector::Last => heads.extend(matches.next_back()),
                DaughterSelector::Every => heads.extend(matches),
            }
        }
        if !heads.is_empty() {
            return heads;
        }
    }
    vec![daughters[0]]
}
