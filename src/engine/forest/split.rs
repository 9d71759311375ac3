//! Splits nodes by a state that is computed bottom-up, so that features can depend on daughters.

use std::hash::Hash;
use std::ops::{ControlFlow, Range};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::packed::{Daughters, Forest, ForestNodeId, Hyperedge, SignId};

/// A forest with the same trees as another, in which all trees of a node have the same state.
pub struct SplitForest<S> {
    pub forest: Forest,
    /// Indexed by node id.
    pub states: Vec<S>,
    /// For each hyperedge, its index in the original forest.
    pub origins: Vec<u32>,
}

impl Forest {
    /// `compute_state` receives a node, the index of one of its hyperedges and the daughters' states. It
    /// returns `None` to reject the combination, which can leave nodes that no root reaches.
    pub fn split_nodes<S: Eq + Hash>(
        &self,
        mut compute_state: impl FnMut(ForestNodeId, usize, &[&S]) -> Option<S>,
    ) -> SplitForest<S> {
        let ControlFlow::Continue(split) =
            self.try_split_nodes::<S, std::convert::Infallible>(|node, index, states| {
                ControlFlow::Continue(compute_state(node, index, states))
            });
        split
    }

    /// Like [`Forest::split_nodes`], but `compute_state` can abort it.
    pub fn try_split_nodes<S: Eq + Hash, B>(
        &self,
        mut compute_state: impl FnMut(ForestNodeId, usize, &[&S]) -> ControlFlow<B, Option<S>>,
    ) -> ControlFlow<B, SplitForest<S>> {
        let mut split =
            SplitForest { forest: Self::default(), states: Vec::new(), origins: Vec::new() };
        let mut new_id_ranges: Vec<Range<u32>> = Vec::with_capacity(self.nodes.len());
        let mut states: IndexSet<S, FxBuildHasher> = IndexSet::default();
        let mut combinations: Vec<(usize, u32, Daughters)> = Vec::new();
        for id in self.node_ids() {
            for index in self.get_hyperedge_range(id) {
                let original_daughters = &self.hyperedges[index].daughters;
                let get_new_ids =
                    |position: usize| &new_id_ranges[original_daughters[position].index()];
                if (0..original_daughters.len()).any(|position| get_new_ids(position).is_empty()) {
                    continue;
                }
                let mut daughters: Daughters = (0..original_daughters.len())
                    .map(|position| ForestNodeId(get_new_ids(position).start))
                    .collect();
                loop {
                    let daughter_states: SmallVec<&S, 4> =
                        daughters.iter().map(|daughter| &split.states[daughter.index()]).collect();
                    if let Some(state) = compute_state(id, index, &daughter_states)? {
                        combinations.push((
                            states.insert_full(state).0,
                            index as u32,
                            daughters.clone(),
                        ));
                    }
                    let Some(next) = (0..original_daughters.len())
                        .rfind(|&position| daughters[position].0 + 1 < get_new_ids(position).end)
                    else {
                        break;
                    };
                    daughters[next].0 += 1;
                    (next + 1..original_daughters.len())
                        .for_each(|later| daughters[later].0 = get_new_ids(later).start);
                }
            }
            combinations.sort_by_key(|&(state, ..)| state);
            let (node, first_id) = (self.get_node(id), split.states.len() as u32);
            for same_state in combinations.chunk_by_mut(|a, b| a.0 == b.0) {
                let hyperedges = same_state.iter_mut().map(|(_, index, daughters)| {
                    split.origins.push(*index);
                    Hyperedge {
                        label: self.hyperedges[*index as usize].label,
                        daughters: std::mem::take(daughters),
                    }
                });
                split.forest.add_node(node.start..node.end, node.sign, hyperedges);
            }
            combinations.clear();
            split.states.extend(states.drain(..));
            new_id_ranges.push(first_id..split.states.len() as u32);
        }
        split.forest.roots = self
            .roots
            .iter()
            .flat_map(|root| new_id_ranges[root.index()].clone())
            .map(ForestNodeId)
            .collect();
        ControlFlow::Continue(split)
    }
}

impl SplitForest<SignId> {
    /// Returns the forest with its states as its signs.
    pub(crate) fn into_exact_forest(mut self) -> Forest {
        self.forest.nodes.iter_mut().zip(self.states).for_each(|(node, sign)| node.sign = sign);
        self.forest
    }
}
