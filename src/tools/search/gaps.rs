//! Finds the phrases whose gap a rule binds, which make a relation long-distance.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::engine::grammar::{Grammar, RuleId};
use crate::engine::tfs::{Feature, Node, NodeId};
use crate::formats::tsdb::OutlineNode;

const GAP_FEATURE: &str = "SLASH";
/// The greatest depth at which [`GAP_FEATURE`] is looked for in a sign.
const MAX_PATH_LENGTH: usize = 4;
const MAX_GAP_COUNT: usize = 4;

/// By the name of each rule that binds a gap, the position of the daughter that has it.
#[derive(Clone, Default)]
pub(super) struct GapBindingRules(FxHashMap<String, usize>);

impl GapBindingRules {
    /// A rule binds a gap if it requires a daughter to have one that its mother lacks.
    pub fn find(grammar: &Grammar) -> Self {
        let (mut unifier, mut path) = (grammar.create_unifier(), None);
        let mut find_daughter = |rule: RuleId| {
            unifier.clear();
            let cells = grammar.load_rule(rule, &mut unifier);
            let mother = unifier.get_node(cells[0]);
            if path.is_none() {
                path = find_gap_path(mother, grammar.find_feature(GAP_FEATURE)?);
            }
            let path = path.as_deref()?;
            let inherited = list_gaps(grammar, mother.follow_path(path));
            cells[1..].iter().position(|&cell| {
                let gaps = list_gaps(grammar, unifier.get_node(cell).follow_path(path));
                gaps.iter().any(|gap| !inherited.contains(gap))
            })
        };
        let phrase_rules = grammar.rules().filter(|(_, rule)| !rule.is_lexical);
        let entries = phrase_rules
            .filter_map(|(id, rule)| Some((rule.name().to_owned(), find_daughter(id)?)));
        Self(entries.collect())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the word indices of each of `nodes` whose gap its mother binds.
    pub fn list_gapped_phrases(&self, nodes: &[OutlineNode]) -> Vec<Range<usize>> {
        let has_bound_gap = |node: &&OutlineNode| {
            node.mother
                .is_some_and(|(index, position)| self.0.get(nodes[index].name) == Some(&position))
        };
        nodes.iter().filter(has_bound_gap).map(|node| node.words.clone()).collect()
    }
}

/// Returns the shortest path in `sign` that ends in `gap_feature`.
fn find_gap_path(sign: Node, gap_feature: Feature) -> Option<Vec<Feature>> {
    let mut pending = VecDeque::from([(sign, Vec::new())]);
    while let Some((node, path)) = pending.pop_front() {
        if node.get(gap_feature).is_some() {
            return Some([path, vec![gap_feature]].concat());
        }
        let arcs = node.arcs().filter(|_| path.len() + 1 < MAX_PATH_LENGTH);
        pending.extend(arcs.map(|(feature, value)| (value, [&path[..], &[feature]].concat())));
    }
    None
}

/// Returns the members of `gap_list`, which is a list or has lists as its values.
fn list_gaps(grammar: &Grammar, gap_list: Option<Node>) -> Vec<NodeId> {
    let [Some(first), Some(rest)] = ["FIRST", "REST"].map(|name| grammar.find_feature(name)) else {
        return Vec::new();
    };
    let values = gap_list.into_iter().flat_map(Node::arcs).map(|(_, value)| value);
    let cells = gap_list.into_iter().chain(values).flat_map(|list| {
        std::iter::successors(Some(list), move |cell| cell.get(rest)).take(MAX_GAP_COUNT)
    });
    cells.filter_map(|cell| Some(cell.get(first)?.id())).collect()
}
