//! Treebanking decisions, and the part of a forest that satisfies them.
//!
//! Over each span, a tree has at most one chain of unary rules above a word or a branching rule. A
//! discriminant is a span with one name in that chain, or with the whole chain.

use std::fmt::{self, Display};
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::engine::forest::{EdgeLabel, Forest, ForestNodeId};
use crate::engine::grammar::Grammar;
use crate::formats::tsdb::{Decision, UdfNode};
use crate::pipeline::FullForest;

// The values of `d-type` in [incr tsdb()], which give the kind of a decision's key.
const LEXICAL_TYPE: i64 = 2;
const RULE: i64 = 3;
pub(super) const CHAIN: i64 = 7;
/// Joins the names of a chain, from the top down.
pub(super) const CHAIN_SEPARATOR: &str = "@";

/// A rule, a lexical type or a chain between two vertices, which are numbered as in derivations.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Discriminant {
    pub kind: i64,
    pub key: String,
    pub start: u32,
    pub end: u32,
}

impl Discriminant {
    pub fn span(&self) -> Range<u32> {
        self.start..self.end
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiscriminantChoice {
    #[serde(flatten)]
    pub discriminant: Discriminant,
    pub is_accepted: bool,
}

impl DiscriminantChoice {
    /// Other tools have further kinds of decision. They constrain nothing here, as in FFTB.
    fn is_supported(&self) -> bool {
        matches!(self.discriminant.kind, LEXICAL_TYPE | RULE | CHAIN)
    }

    /// Returns the span that every tree must have to satisfy the choice.
    pub(super) fn get_required_span(&self) -> Option<Range<u32>> {
        (self.is_accepted && self.is_supported()).then(|| self.discriminant.span())
    }

    pub fn to_decision(&self, is_inferred: bool) -> Decision {
        let Discriminant { kind, key, start, end } = self.discriminant.clone();
        let (is_accepted, span) = (self.is_accepted, start as usize..end as usize);
        Decision { is_accepted, is_inferred, kind, key, value: String::new(), span }
    }
}

impl From<&Decision> for DiscriminantChoice {
    fn from(Decision { is_accepted, kind, key, span, .. }: &Decision) -> Self {
        let [start, end] =
            [span.start, span.end].map(|vertex| vertex.try_into().unwrap_or(u32::MAX));
        Self {
            discriminant: Discriminant { kind: *kind, key: key.clone(), start, end },
            is_accepted: *is_accepted,
        }
    }
}

impl Display for DiscriminantChoice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Discriminant { key, start, end, .. } = &self.discriminant;
        write!(out, "{}{key} over {start}:{end}", if self.is_accepted { "" } else { "no " })
    }
}

/// Returns `decision` with the lexical type that `grammar` now gives the entry that it accepted in
/// `tree`. Returns `None` if it rejects that type. Types are renamed and split far more often than
/// entries are, and the annotator's choice was the entry.
pub(super) fn update_lexical_type(
    grammar: &Grammar,
    tree: &UdfNode,
    decision: &Decision,
) -> Option<Decision> {
    let mut updated = decision.clone();
    let old_name = decision.key.rsplit(CHAIN_SEPARATOR).next().unwrap_or_default();
    if matches!(decision.kind, LEXICAL_TYPE | CHAIN)
        && grammar.find_rule(old_name).is_none()
        && let Some(leaf) =
            tree.nodes().find(|node| node.daughters.is_empty() && node.span == decision.span)
        && let Some(entry) = grammar.find_entry(&leaf.entity)
    {
        let new_name = grammar.hierarchy().name(grammar.entry(entry).lexical_type());
        match (decision.is_accepted, new_name.eq_ignore_ascii_case(old_name)) {
            (true, false) => {
                updated.key.replace_range(decision.key.len() - old_name.len().., new_name)
            }
            (false, true) if decision.kind == LEXICAL_TYPE => return None,
            _ => {}
        }
    }
    Some(updated)
}

/// Returns the kind and the name that `label` has in a chain.
pub(super) fn identify_chain_step(grammar: &Grammar, label: EdgeLabel) -> (i64, &str) {
    match label {
        EdgeLabel::Word { entry, .. } => {
            (LEXICAL_TYPE, grammar.hierarchy().name(grammar.entry(entry).lexical_type()))
        }
        EdgeLabel::Rule(rule) => (RULE, grammar.rule(rule).name()),
        EdgeLabel::Glue | EdgeLabel::Gap => (RULE, ""),
    }
}

pub(super) fn get_span(forest: &Forest, node: ForestNodeId) -> Range<u32> {
    forest.get_node(node).start..forest.get_node(node).end
}

/// An automaton that reads a chain from the bottom up. Its state counts the names it has matched.
struct ChainMatcher<'a> {
    /// From the bottom up.
    names: Vec<&'a str>,
    is_whole_chain: bool,
    is_accepted: bool,
}

impl ChainMatcher<'_> {
    const MISMATCH: usize = usize::MAX;

    /// Returns the state after `name`, or `None` if no longer chain can satisfy the choice.
    fn advance(&self, state: usize, name: &str) -> Option<usize> {
        let is_match = self.names.get(state).is_some_and(|next| next.eq_ignore_ascii_case(name));
        match (self.is_whole_chain, is_match) {
            (true, true) => Some(state + 1),
            (true, false) => (!self.is_accepted).then_some(Self::MISMATCH),
            (false, true) => self.is_accepted.then_some(state + 1),
            (false, false) => Some(state),
        }
    }

    fn is_satisfied(&self, state: usize) -> bool {
        (state == self.names.len()) == self.is_accepted
    }
}

/// The state of the matchers of a node's span.
#[derive(PartialEq, Eq, Hash)]
struct ChainState {
    matcher_states: SmallVec<usize, 2>,
    /// Whether the chain may end at this node.
    is_satisfied: bool,
}

/// Returns the trees of `forest`, a part of `full`, that satisfy `choices`.
pub(super) fn narrow_forest(
    full: &FullForest,
    forest: &Forest,
    choices: &[DiscriminantChoice],
) -> Forest {
    let mut matchers_by_span = FxHashMap::<Range<u32>, Vec<ChainMatcher>>::default();
    let mut required_spans = Vec::new();
    for choice in choices.iter().filter(|choice| choice.is_supported()) {
        let DiscriminantChoice { discriminant, is_accepted } = choice;
        match full.find_vertices(&discriminant.span()) {
            None if *is_accepted => return Forest::default(),
            None => {}
            Some(span) => {
                required_spans.extend(is_accepted.then(|| span.clone()));
                matchers_by_span.entry(span).or_default().push(ChainMatcher {
                    names: discriminant.key.rsplit(CHAIN_SEPARATOR).collect(),
                    is_whole_chain: discriminant.kind == CHAIN,
                    is_accepted: *is_accepted,
                });
            }
        }
    }
    let grammar = full.analysis.parser().grammar();
    let contains = |outer: &Range<u32>, inner: &Range<u32>| {
        outer.start <= inner.start && inner.end <= outer.end
    };
    let split = forest.split_nodes(|node, index, daughter_states: &[&ChainState]| {
        let (span, hyperedge) = (get_span(forest, node), &forest.hyperedges()[index]);
        let previous_states = match daughter_states {
            [only] => &only.matcher_states[..],
            _ => {
                let is_in_daughter = |required| {
                    let mut daughters = hyperedge.daughters.iter();
                    daughters.any(|&daughter| contains(&get_span(forest, daughter), required))
                };
                let preserves_spans = required_spans.iter().all(|required| {
                    *required == span || !contains(&span, required) || is_in_daughter(required)
                });
                if !preserves_spans || daughter_states.iter().any(|state| !state.is_satisfied) {
                    return None;
                }
                &[]
            }
        };
        let mut state = ChainState { matcher_states: SmallVec::new(), is_satisfied: true };
        for (index, matcher) in matchers_by_span.get(&span).into_iter().flatten().enumerate() {
            let previous = previous_states.get(index).copied().unwrap_or(0);
            let next =
                matcher.advance(previous, identify_chain_step(grammar, hyperedge.label).1)?;
            state.matcher_states.push(next);
            state.is_satisfied &= matcher.is_satisfied(next);
        }
        Some(state)
    });
    let mut roots = split.forest.roots.clone();
    roots.retain(|root| split.states[root.index()].is_satisfied);
    split.forest.filter_hyperedges(&roots, |_| true).0
}
