//! A beam over the chart, which rejects a combination of edges before it is unified.
//!
//! The cost of an edge is the negative log probability of its best tree, relative to the best edge
//! of its cell. So what all edges of a cell must pay does not count against longer spans.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::edges::Chart;
use crate::engine::grammar::RuleId;
use crate::engine::unify::RuleSlot;

/// The negative log probabilities of the decisions in a derivation of one sentence.
pub trait ChartCosts {
    /// The cost of the lattice's `word` under exactly `rules`, innermost first.
    fn get_supertag_cost(&self, word: u32, rules: &[RuleId]) -> f32;

    /// The cost of the span's being a phrase.
    fn get_span_cost(&self, start: u32, end: u32) -> f32;

    /// By rule id, the cost of each branching rule whose first daughter ends at `split`.
    fn compute_branching_costs(&self, start: u32, split: u32, end: u32) -> Vec<f32>;

    /// By rule id, the cost of each unary rule after the unary rule `previous`, or as the first.
    /// The second value is the cost of applying no further one.
    fn compute_unary_costs(
        &self,
        start: u32,
        end: u32,
        previous: Option<RuleId>,
    ) -> (Vec<f32>, f32);
}

#[derive(Clone, Copy)]
pub struct ChartBeam<'a> {
    pub costs: &'a dyn ChartCosts,
    pub max_cost: f32,
    pub max_edges_per_cell: usize,
}

/// The cost of an edge that unary rules may yet apply to.
#[derive(Clone, Copy)]
pub(super) struct EdgeCost {
    pub cost: f32,
    /// The unary rule at the top of the edge's best tree.
    pub unary_rule: Option<RuleId>,
}

impl EdgeCost {
    pub const ZERO: Self = Self { cost: 0.0, unary_rule: None };

    pub fn select_cheaper(self, other: Self) -> Self {
        if other.cost < self.cost { other } else { self }
    }
}

pub(super) type UnaryCosts = Rc<(Vec<f32>, f32)>;

pub(super) struct BeamState<'a> {
    pub beam: ChartBeam<'a>,
    /// By edge id.
    edge_costs: Vec<EdgeCost>,
    /// By edge id, the cost of the edge as the daughter of a branching rule.
    final_costs: Vec<f32>,
    /// By rule id, the costs at the current split.
    branching_costs: Vec<f32>,
    /// For the current span, by the previous rule.
    unary_costs: FxHashMap<Option<RuleId>, UnaryCosts>,
}

impl<'a> BeamState<'a> {
    pub fn new(beam: ChartBeam<'a>, chart: &Chart) -> Self {
        Self {
            beam,
            edge_costs: vec![EdgeCost::ZERO; chart.edges.len()],
            final_costs: vec![0.0; chart.edges.len()],
            branching_costs: Vec::new(),
            unary_costs: FxHashMap::default(),
        }
    }

    /// Computes the costs of the branching rules at `split`. Returns false if none is in the beam.
    pub fn select_split(&mut self, Range { start, end }: Range<u32>, split: u32) -> bool {
        let costs = self.beam.costs;
        // A split is at most as probable as each of its three spans.
        let spans = [(start, end), (start, split), (split, end)];
        let span_cost = spans.map(|(start, end)| costs.get_span_cost(start, end));
        let span_cost = span_cost.into_iter().fold(0.0, f32::max);
        if span_cost > self.beam.max_cost {
            return false;
        }
        self.branching_costs = costs.compute_branching_costs(start, split, end);
        self.branching_costs.iter_mut().for_each(|cost| *cost += span_cost);
        true
    }

    /// Returns the cost of `slot`'s rule at the current split, with the edge `key_id` in it.
    #[inline]
    pub fn get_active_cost(&self, slot: RuleSlot, key_id: u32) -> f32 {
        self.branching_costs[slot.rule.index()] + self.get_final_cost(key_id)
    }

    #[inline]
    pub fn get_final_cost(&self, id: u32) -> f32 {
        self.final_costs[id as usize]
    }

    /// Returns the cost of edge `id`, and the costs of the unary rules over it.
    pub fn get_unary_costs(&mut self, span: Range<u32>, id: u32) -> (f32, UnaryCosts) {
        let EdgeCost { cost, unary_rule } = self.edge_costs[id as usize];
        let compute =
            || Rc::new(self.beam.costs.compute_unary_costs(span.start, span.end, unary_rule));
        (cost, self.unary_costs.entry(unary_rule).or_insert_with(compute).clone())
    }

    /// Records the cost of the edge that was added to the chart last.
    pub fn add_edge(&mut self, span: Range<u32>, cost: EdgeCost) {
        self.edge_costs.push(cost);
        let (cost, unary_costs) = self.get_unary_costs(span, self.final_costs.len() as u32);
        self.final_costs.push(cost + unary_costs.1);
    }

    /// Records the costs of the edges that packing has added to `chart`.
    pub fn add_host_edges(&mut self, chart: &Chart) {
        for host in self.edge_costs.len()..chart.edges.len() {
            let packed = || chart.iterate_packed_edges(host as u32).map(|id| id as usize);
            let cost = packed().map(|id| self.edge_costs[id]).reduce(EdgeCost::select_cheaper);
            let final_cost = packed().map(|id| self.final_costs[id]).reduce(f32::min);
            self.edge_costs.push(cost.unwrap_or(EdgeCost::ZERO));
            self.final_costs.push(final_cost.unwrap_or(0.0));
        }
    }

    /// Makes the costs of the passive edges from `cell_start` on relative to the lowest, and
    /// removes the edges outside the beam unless `keeps_all`.
    pub fn close_cell(&mut self, chart: &mut Chart, cell_start: usize, keeps_all: bool) {
        self.unary_costs.clear();
        let edges = &mut chart.passive_edges[cell_start..];
        edges.sort_by(|a, b| self.get_final_cost(a.id).total_cmp(&self.get_final_cost(b.id)));
        let min_cost = edges.first().map_or(0.0, |edge| self.get_final_cost(edge.id));
        edges.iter().for_each(|edge| self.final_costs[edge.id as usize] -= min_cost);
        if !keeps_all {
            let count =
                edges.partition_point(|edge| self.get_final_cost(edge.id) <= self.beam.max_cost);
            chart.passive_edges.truncate(cell_start + count.min(self.beam.max_edges_per_cell));
        }
    }
}
