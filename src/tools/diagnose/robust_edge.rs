//! The edges and cells of the robust chart.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::clash_cost::ClashCost;
use super::costs::{Cost, NODE_COST};
use crate::engine::forest::{Derivation, ForestNodeId};
use crate::engine::grammar::RuleId;

pub(super) enum RobustEdgeOrigin {
    Chart(ForestNodeId),
    Word(Arc<Derivation>),
    Rule(RuleId, SmallVec<usize, 2>),
}

pub(super) struct RobustEdge {
    pub span: Range<u32>,
    pub sign: usize,
    /// The total for its whole tree.
    pub clash_cost: ClashCost,
    /// The size of its smallest tree.
    pub node_count: u32,
    pub origin: RobustEdgeOrigin,
}

impl RobustEdge {
    pub fn cost(&self) -> Cost {
        self.clash_cost.weighted + NODE_COST * self.node_count
    }
}

/// The cheapest edge over one span, by sign index.
pub(super) type RobustCell = IndexMap<usize, RobustEdge, FxBuildHasher>;

pub(super) fn insert_if_cheaper(cell: &mut RobustCell, edge: RobustEdge) {
    if cell.get(&edge.sign).is_none_or(|old| edge.cost() < old.cost()) {
        cell.insert(edge.sign, edge);
    }
}
