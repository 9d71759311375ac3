//! The packed forest and its nodes.

use std::ops::Range;

use num_bigint::BigUint;
use smallvec::SmallVec;

use crate::engine::grammar::{EntryId, RuleId};

/// The id of an interned sign. Until the sign table is cleared, equal ids mean equal signs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SignId(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ForestNodeId(pub u32);

impl ForestNodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize,
)]
pub enum EdgeLabel {
    /// The word with this index in the lattice.
    Word { index: u32, entry: EntryId },
    /// A syntactic or lexical rule.
    Rule(RuleId),
    /// In a partial analysis, the fragments so far, if any, and the next one. It has no sign.
    Glue,
    /// In a partial analysis, a token that no fragment covers. It has no sign.
    Gap,
}

pub type Daughters = SmallVec<ForestNodeId, 4>;

/// A label with the daughter nodes that it combines.
#[derive(Clone, Debug)]
pub struct Hyperedge {
    pub label: EdgeLabel,
    pub daughters: Daughters,
}

#[derive(Clone, Debug)]
pub struct ForestNode {
    pub start: u32,
    pub end: u32,
    /// In an exact forest, the sign of every tree of the node, its restricted features apart.
    pub sign: SignId,
    hyperedges: Range<u32>,
}

/// Trees that share their parts. Daughters come before their mothers, and a node's hyperedges
/// are contiguous, so one pass over either is bottom-up.
#[derive(Clone, Debug, Default)]
pub struct Forest {
    pub(super) nodes: Vec<ForestNode>,
    pub(super) hyperedges: Vec<Hyperedge>,
    pub roots: Vec<ForestNodeId>,
}

impl Forest {
    /// Adds a node, whose daughters must have been added.
    pub fn add_node(
        &mut self,
        span: Range<u32>,
        sign: SignId,
        hyperedges: impl IntoIterator<Item = Hyperedge>,
    ) -> ForestNodeId {
        let first = self.hyperedges.len() as u32;
        self.hyperedges.extend(hyperedges);
        let hyperedges = first..self.hyperedges.len() as u32;
        self.nodes.push(ForestNode { start: span.start, end: span.end, sign, hyperedges });
        ForestNodeId(self.nodes.len() as u32 - 1)
    }

    /// Whether there is no tree.
    pub fn is_empty(&self) -> bool {
        self.roots.is_empty()
    }

    pub fn nodes(&self) -> &[ForestNode] {
        &self.nodes
    }

    pub fn node_ids(&self) -> impl DoubleEndedIterator<Item = ForestNodeId> + use<> {
        (0..self.nodes.len() as u32).map(ForestNodeId)
    }

    pub fn get_node(&self, id: ForestNodeId) -> &ForestNode {
        &self.nodes[id.index()]
    }

    /// Scores and marginals are indexed like this slice.
    pub fn hyperedges(&self) -> &[Hyperedge] {
        &self.hyperedges
    }

    /// Returns the indices of the hyperedges of node `id`.
    pub fn get_hyperedge_range(&self, id: ForestNodeId) -> Range<usize> {
        let Range { start, end } = self.get_node(id).hyperedges;
        start as usize..end as usize
    }

    pub fn get_hyperedges(&self, id: ForestNodeId) -> &[Hyperedge] {
        &self.hyperedges[self.get_hyperedge_range(id)]
    }

    pub fn count_trees(&self) -> BigUint {
        let counts = self.count_node_trees();
        self.roots.iter().map(|root| &counts[root.index()]).sum()
    }

    /// Returns the number of trees of each node.
    pub fn count_node_trees(&self) -> Vec<BigUint> {
        let mut counts: Vec<BigUint> = Vec::with_capacity(self.nodes.len());
        for id in self.node_ids() {
            let count_hyperedge_trees = |hyperedge: &Hyperedge| {
                hyperedge
                    .daughters
                    .iter()
                    .map(|daughter| &counts[daughter.index()])
                    .product::<BigUint>()
            };
            counts.push(self.get_hyperedges(id).iter().map(count_hyperedge_trees).sum());
        }
        counts
    }

    /// Returns the trees under `roots` that use only hyperedges whose index passes `keep`, and
    /// the original index of each remaining hyperedge.
    pub fn filter_hyperedges(
        &self,
        roots: &[ForestNodeId],
        mut keep: impl FnMut(usize) -> bool,
    ) -> (Self, Vec<u32>) {
        let mut has_tree = vec![false; self.nodes.len()];
        let mut is_kept = vec![false; self.hyperedges.len()];
        for id in self.node_ids() {
            for index in self.get_hyperedge_range(id) {
                is_kept[index] = self.hyperedges[index]
                    .daughters
                    .iter()
                    .all(|daughter| has_tree[daughter.index()])
                    && keep(index);
                has_tree[id.index()] |= is_kept[index];
            }
        }
        let mut is_reachable = vec![false; self.nodes.len()];
        roots.iter().for_each(|root| is_reachable[root.index()] = has_tree[root.index()]);
        for id in self.node_ids().rev() {
            if is_reachable[id.index()] {
                let kept = self.get_hyperedge_range(id).filter(|&index| is_kept[index]);
                kept.flat_map(|index| &self.hyperedges[index].daughters)
                    .for_each(|daughter| is_reachable[daughter.index()] = true);
            }
        }
        let (mut forest, mut origins) = (Self::default(), Vec::new());
        let mut new_ids = vec![ForestNodeId(0); self.nodes.len()];
        for id in self.node_ids().filter(|id| is_reachable[id.index()]) {
            let hyperedges =
                self.get_hyperedge_range(id).filter(|&index| is_kept[index]).map(|index| {
                    origins.push(index as u32);
                    let Hyperedge { label, daughters } = &self.hyperedges[index];
                    Hyperedge {
                        label: *label,
                        daughters: daughters
                            .iter()
                            .map(|daughter| new_ids[daughter.index()])
                            .collect(),
                    }
                });
            let node = self.get_node(id);
            new_ids[id.index()] = forest.add_node(node.start..node.end, node.sign, hyperedges);
        }
        forest.roots = roots
            .iter()
            .filter(|root| is_reachable[root.index()])
            .map(|root| new_ids[root.index()])
            .collect();
        (forest, origins)
    }
}
