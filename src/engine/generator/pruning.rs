//! Applies a beam to the cells of a generation chart.

use rustc_hash::FxHashMap;

use super::edges::{CompleteEdge, EdgeStore};
use super::input::Coverage;
use super::passes::{Beam, Cost};
use super::signs::{Fingerprint, NO_SKOLEM};
use super::skolem::Skolem;

pub(super) struct Pruner {
    cost_margin: Cost,
    /// The lowest cost so far of an edge with each coverage. Without an entry, it is unknown.
    min_costs: FxHashMap<Coverage, Cost>,
    /// The cells that have phrases of each size and INDEX.
    admitted_cells: FxHashMap<(u32, Skolem), Vec<Coverage>>,
}

impl Pruner {
    pub fn new(beam: Option<Beam>) -> Self {
        Self {
            cost_margin: beam.map_or(Cost::MAX, |beam| beam.cost_margin),
            min_costs: FxHashMap::from_iter([(0, 0)]),
            admitted_cells: FxHashMap::default(),
        }
    }

    pub fn record_cost(&mut self, coverage: Coverage, cost: Cost) {
        let min_cost = self.min_costs.entry(coverage).or_insert(cost);
        *min_cost = cost.min(*min_cost);
    }

    /// Whether an edge is too costly beside the others with its `coverage`.
    pub fn exceeds_cost_margin(&self, coverage: Coverage, cost: Cost) -> bool {
        let excess = cost.saturating_sub(self.cost_margin);
        excess > 0 && self.min_costs.get(&coverage).is_some_and(|&min_cost| excess > min_cost)
    }

    /// `layer` has edges of one cell. Keeps the lexical ones, and the best phrases among those whose
    /// INDEX does not have too many other cells of this size.
    pub fn prune_layer(
        &mut self,
        layer: &mut Vec<(u32, Fingerprint<Skolem>)>,
        edges: &EdgeStore,
        beam: Beam,
    ) {
        layer.retain(|&(edge, Fingerprint { hook: [index, ..], .. })| {
            let CompleteEdge { coverage, is_lexical, .. } = edges.passives[edge as usize];
            if index == NO_SKOLEM || is_lexical {
                return true;
            }
            let cells = self.admitted_cells.entry((coverage.count_ones(), index)).or_default();
            if cells.last() != Some(&coverage) && cells.len() < beam.cell_count {
                cells.push(coverage);
            }
            cells.last() == Some(&coverage)
        });
        let get_score = |&(edge, _): &(u32, _)| match &edges.passives[edge as usize] {
            CompleteEdge { is_lexical: true, .. } | CompleteEdge { coverage: 0, .. } => {
                f32::INFINITY
            }
            edge => edge.best.0,
        };
        let limit =
            beam.width + layer.iter().filter(|item| get_score(item) == f32::INFINITY).count();
        if layer.len() > limit {
            layer.sort_by(|left, right| get_score(right).total_cmp(&get_score(left)));
            layer.truncate(limit);
        }
    }
}
