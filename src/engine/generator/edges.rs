//! The edges of a generation chart, and their conversion to a forest.

use indexmap::IndexSet;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::input::Coverage;
use super::operations::UnificationId;
use super::passes::Cost;
use super::properties::PendingProperties;
use super::signs::BoundSign;
use crate::engine::forest::{EdgeLabel, Forest, ForestNodeId, Hyperedge};
use crate::engine::grammar::{Grammar, RuleId};

pub(super) const NO_BACKPOINTER: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) enum EdgeSource {
    /// A word.
    Leaf(EdgeLabel),
    /// All derivations of another passive edge.
    Packed(u32),
    /// An active edge and its last daughter.
    Completion { active: u32, passive: u32 },
}

#[derive(Clone)]
pub(super) struct CompleteEdge {
    pub bound: BoundSign,
    pub coverage: Coverage,
    /// Whether it is the input of lexical rules. A phrasal copy is the input of the other rules.
    pub is_lexical: bool,
    /// That of each of its derivations. More costly ones are dropped.
    pub cost: Cost,
    pub pending: PendingProperties,
    /// The score of its best derivation, and the label at the top of that.
    pub best: (f32, EdgeLabel),
    pub last_backpointer: u32,
}

/// A rule that lacks daughters.
pub(super) struct IncompleteEdge {
    pub rule: RuleId,
    pub coverage: Coverage,
    pub cost: Cost,
    pub missing_count: u8,
    /// The active and the passive edge that it combines. A rule instance has none.
    pub operands: Option<(u32, u32, UnificationId)>,
    /// It is built only once a daughter may fit. The inner `None` is a failure.
    pub bound: Option<Option<BoundSign>>,
}

#[derive(Default)]
pub(super) struct EdgeStore {
    pub passives: Vec<CompleteEdge>,
    pub actives: Vec<IncompleteEdge>,
    /// Each with the index of the previous backpointer of its edge.
    backpointers: Vec<(EdgeSource, u32)>,
}

impl EdgeStore {
    pub fn estimate_bytes(&self) -> usize {
        2 * (size_of_val(&self.passives[..]) + size_of_val(&self.actives[..]))
            + size_of_val(&self.backpointers[..])
    }

    pub fn add_backpointer(&mut self, edge: u32, source: EdgeSource, best: (f32, EdgeLabel)) {
        let edge = &mut self.passives[edge as usize];
        self.backpointers.push((source, edge.last_backpointer));
        edge.last_backpointer = self.backpointers.len() as u32 - 1;
        if best.0 > edge.best.0 {
            edge.best = best;
        }
    }

    /// Returns, from left to right, the daughters of `active` once `passive` completes it.
    pub fn list_daughters(&self, grammar: &Grammar, active: u32, passive: u32) -> SmallVec<u32, 4> {
        let mut edge = &self.actives[active as usize];
        let mut daughters: SmallVec<u32, 4> = [passive].into();
        while let Some((previous, daughter, _)) = edge.operands {
            daughters.insert(0, daughter);
            edge = &self.actives[previous as usize];
        }
        daughters[..=usize::from(grammar.rule(edge.rule).key)].rotate_left(1);
        daughters
    }

    fn collect_hyperedges(
        &self,
        grammar: &Grammar,
        edge: u32,
    ) -> Vec<(EdgeLabel, SmallVec<u32, 4>)> {
        let (mut hyperedges, mut pending) = (Vec::new(), vec![edge]);
        while let Some(edge) = pending.pop() {
            let mut index = self.passives[edge as usize].last_backpointer;
            while let Some(&(source, previous)) = self.backpointers.get(index as usize) {
                match source {
                    EdgeSource::Leaf(label) => hyperedges.push((label, SmallVec::new())),
                    EdgeSource::Packed(other) => pending.push(other),
                    EdgeSource::Completion { active, passive } => {
                        let label = EdgeLabel::Rule(self.actives[active as usize].rule);
                        hyperedges.push((label, self.list_daughters(grammar, active, passive)));
                    }
                }
                index = previous;
            }
        }
        hyperedges.reverse();
        hyperedges
    }

    /// Returns the forest of the passive edges `roots`.
    ///
    /// An edge may be packed into its own descendant, which makes a cycle. Dropping it would lose
    /// trees, so each cycle is unrolled for `extra_depth` more steps than it has edges.
    pub fn extract_forest(&self, grammar: &Grammar, roots: &[u32], extra_depth: usize) -> Forest {
        let mut reached: IndexSet<u32, FxBuildHasher> = roots.iter().copied().collect();
        let (mut hyperedges, mut arcs) = (Vec::new(), Vec::new());
        while let Some(&edge) = reached.get_index(hyperedges.len()) {
            let mut edge_hyperedges = self.collect_hyperedges(grammar, edge);
            for daughter in
                edge_hyperedges.iter_mut().flat_map(|(_, daughters)| daughters.iter_mut())
            {
                *daughter = reached.insert_full(*daughter).0 as u32;
                arcs.push((hyperedges.len() as u32, *daughter));
            }
            hyperedges.push(edge_hyperedges);
        }
        let mut graph = DiGraph::<(), ()>::with_capacity(reached.len(), arcs.len());
        reached.iter().for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(arcs);
        let mut forest = Forest::default();
        let mut node_ids: Vec<Option<ForestNodeId>> = vec![None; reached.len()];
        for component in petgraph::algo::kosaraju_scc(&graph) {
            let is_cyclic = component.len() > 1 || graph.contains_edge(component[0], component[0]);
            let depth =
                if is_cyclic { component.len().min(MAX_CYCLE_LENGTH) + extra_depth } else { 0 };
            for _ in 0..=depth {
                let add_node = |member: &NodeIndex| {
                    let convert = |(label, daughters): &(EdgeLabel, SmallVec<u32, 4>)| {
                        let ids = daughters.iter().map(|&daughter| node_ids[daughter as usize]);
                        Some(Hyperedge { label: *label, daughters: ids.collect::<Option<_>>()? })
                    };
                    let mut converted =
                        hyperedges[member.index()].iter().filter_map(convert).peekable();
                    let sign = self.passives[reached[member.index()] as usize].bound.sign;
                    converted.peek().is_some().then(|| forest.add_node(0..0, sign, converted))
                };
                let level: SmallVec<_, 2> = component.iter().map(add_node).collect();
                component.iter().zip(level).for_each(|(member, id)| node_ids[member.index()] = id);
            }
        }
        forest.roots = node_ids[..roots.len()].iter().flatten().copied().collect();
        forest
    }
}

/// Longer cycles are unrolled only this far.
const MAX_CYCLE_LENGTH: usize = 6;
