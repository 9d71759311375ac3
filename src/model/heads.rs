//! The lexical heads of phrases, and the arcs between them.

use super::schemata::{RuleSchema, Schemata};
use crate::engine::forest::{EdgeLabel, Forest, ForestNodeId, SplitForest};
use crate::ml::Symbol;

/// The properties of a phrase that are visible to the features of its mother.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct HeadState {
    /// The name of the phrase's rule, or the lexical type of a word.
    pub label: Symbol,
    /// The token index of the lexical head.
    pub head_index: u32,
    /// The head token of the most recent right dependent, such as a preposition's object.
    pub last_dependent_index: Option<u32>,
    /// The token index of the function word that took this phrase as its complement.
    pub marker_index: Option<u32>,
    /// Whether the head is a function word that has not yet taken its complement.
    pub needs_complement: bool,
}

impl HeadState {
    /// Returns the state of the mother that `schema` builds from `daughters`.
    pub fn from_daughters(schema: RuleSchema, daughters: &[&Self]) -> Self {
        let head = *daughters[schema.head_daughter];
        if schema.is_transparent {
            return head;
        }
        match daughters[schema.head_daughter + 1..].last() {
            Some(complement) if head.needs_complement && schema.takes_complement => {
                Self { label: schema.name, marker_index: Some(head.head_index), ..**complement }
            }
            Some(dependent) => Self {
                label: schema.name,
                last_dependent_index: Some(dependent.head_index),
                ..head
            },
            None => Self { label: schema.name, ..head },
        }
    }
}

impl Schemata {
    /// Returns the head of a hyperedge of `node` with `label`. Its other fields are the defaults.
    fn find_head(
        &self,
        (forest, node): (&Forest, ForestNodeId),
        label: EdgeLabel,
        daughters: &[&HeadState],
    ) -> HeadState {
        let (head_index, needs_complement) = match label {
            EdgeLabel::Word { entry, .. } => {
                (forest.get_node(node).end - 1, self.is_function_word(entry))
            }
            EdgeLabel::Rule(rule) => {
                let state = HeadState::from_daughters(self.rule(rule), daughters);
                (state.head_index, state.needs_complement)
            }
            EdgeLabel::Gap => (forest.get_node(node).end - 1, false),
            EdgeLabel::Glue => (0, false),
        };
        HeadState { head_index, needs_complement, ..HeadState::default() }
    }

    /// Splits the nodes of `forest` so that all trees of a node have one lexical head.
    pub fn split_by_heads(&self, forest: &Forest) -> SplitForest<HeadState> {
        forest.split_nodes(|node, edge_index, daughters| {
            Some(self.find_head((forest, node), forest.hyperedges()[edge_index].label, daughters))
        })
    }

    /// Calls `visit` with a hyperedge's index, a dependent token and its head, for each arc that a
    /// hyperedge of `forest` adds. A tree has one arc for each token, and the head `None` is the
    /// root. All trees of a node must have one lexical head.
    pub fn for_each_arc(
        &self,
        forest: &Forest,
        token_count: usize,
        mut visit: impl FnMut(usize, u32, Option<u32>),
    ) {
        let is_spanning = |id| {
            let node = forest.get_node(id);
            (node.end - node.start) as usize == token_count
        };
        let mut states: Vec<HeadState> = Vec::with_capacity(forest.nodes().len());
        for id in forest.node_ids() {
            let first = &forest.get_hyperedges(id)[0];
            let daughters: smallvec::SmallVec<_, 4> =
                first.daughters.iter().map(|daughter| &states[daughter.index()]).collect();
            let state = self.find_head((forest, id), first.label, &daughters);
            drop(daughters);
            states.push(state);
            let head = state.head_index;
            for (index, hyperedge) in forest.get_hyperedge_range(id).zip(forest.get_hyperedges(id))
            {
                let dependents = hyperedge.daughters.iter().map(|id| states[id.index()].head_index);
                match (hyperedge.label, &hyperedge.daughters[..]) {
                    (EdgeLabel::Glue, [.., fragment]) if !is_spanning(*fragment) => {
                        visit(index, states[fragment.index()].head_index, None);
                        continue;
                    }
                    (EdgeLabel::Glue, _) | (_, [_]) => continue,
                    (_, []) => (forest.get_node(id).start..head)
                        .for_each(|dependent| visit(index, dependent, Some(head))),
                    _ => dependents
                        .filter(|&dependent| dependent != head)
                        .for_each(|dependent| visit(index, dependent, Some(head))),
                }
                if is_spanning(id) {
                    visit(index, head, None);
                }
            }
        }
    }
}
