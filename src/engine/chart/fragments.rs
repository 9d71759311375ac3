//! Partial analyses: the fewest fragments that cover a sentence, glued from left to right.

use itertools::Itertools;

use super::edges::Chart;
use super::parser::ChartParser;
use super::unpack::NO_SIGN;
use crate::engine::forest::{Daughters, EdgeLabel, Forest, ForestNodeId, Hyperedge};
use crate::engine::unify::LimitError;
use crate::error::Result;

const FRAGMENT_COST: u64 = 1;
/// Skipping a token costs more than any number of fragments.
const GAP_COST: u64 = 1 << 32;

impl ChartParser {
    /// Returns an exact forest of the cheapest covers of `chart` by fragments that unify with one
    /// of `roots`. It is empty only for an empty sentence.
    pub fn build_fragment_cover(
        &mut self,
        chart: &Chart,
        roots: &[usize],
    ) -> Result<Forest, LimitError> {
        let fragment_edges = self.find_root_edges(&chart.passive_edges, roots)?;
        let fragments = chart.extract_forest_under(&fragment_edges);
        Ok(chart.select_covers(self.validate_forest(chart, &fragments, roots)?))
    }

    /// Returns a forest of the cheapest covers of `chart` by any of its edges. It is not exact, but
    /// has a valid tree unless the sentence is empty.
    pub fn build_edge_cover(&mut self, chart: &Chart) -> Result<Forest> {
        let mut max_length = chart.token_count;
        loop {
            let mut ids = Vec::from_iter(chart.passive_edges.iter().map(|edge| edge.id));
            ids.retain(|&id| {
                chart.edges[id as usize].end - chart.edges[id as usize].start <= max_length
            });
            let covers = chart.select_covers(chart.extract_forest_under(&ids));
            if max_length == 0 || self.unpack_smallest_tree(chart, &covers)?.is_some() {
                return Ok(covers);
            }
            max_length /= 2;
        }
    }
}

impl Chart {
    /// Returns the cheapest covers of the sentence by the roots of `forest`.
    fn select_covers(&self, mut forest: Forest) -> Forest {
        let mut fragments_by_end = vec![Vec::new(); self.token_count as usize + 1];
        for &fragment in &forest.roots {
            fragments_by_end[forest.get_node(fragment).end as usize]
                .push((fragment, FRAGMENT_COST));
        }
        // For each vertex, the cost and the node of the cheapest covers that end there.
        let mut covers: Vec<(u64, Option<ForestNodeId>)> = vec![(0, None)];
        for end in 1..=self.token_count {
            let gap = Hyperedge { label: EdgeLabel::Gap, daughters: Daughters::new() };
            let gap = forest.add_node(end - 1..end, NO_SIGN, [gap]);
            let fragments = fragments_by_end[end as usize].iter().copied().chain([(gap, GAP_COST)]);
            let extensions = fragments.map(|(fragment, cost)| {
                let (prefix_cost, prefix) = covers[forest.get_node(fragment).start as usize];
                let daughters = prefix.into_iter().chain([fragment]).collect();
                (prefix_cost + cost, Hyperedge { label: EdgeLabel::Glue, daughters })
            });
            let cheapest = extensions.min_set_by_key(|&(cost, _)| cost);
            let cost = cheapest[0].0;
            let hyperedges = cheapest.into_iter().map(|(_, hyperedge)| hyperedge);
            covers.push((cost, Some(forest.add_node(0..end, NO_SIGN, hyperedges))));
        }
        let (_, cover) = covers[self.token_count as usize];
        forest.filter_hyperedges(cover.as_slice(), |_| true).0
    }
}
