//! Ambiguity packing. An edge is packed into another edge of its span that subsumes it, or that
//! has the same quick-check vector; in that case their signs are generalised.
//!
//! Generalising more freely leaves fewer edges, but so many invalid trees that unpacking loses
//! more than parsing gains.

use std::cmp::Reverse;

use super::edges::{Chart, ChartEdge, EdgeOrigin, NONE, PassiveEdge};
use super::parser::ChartParser;
use crate::engine::grammar::QuickCheckPrefix;
use crate::engine::unify::{ClassifiedSign, LimitError};

/// An edge that remains after packing.
struct HostEdge {
    /// A copy from the edge's vector, so that the search for a host reads contiguous memory.
    prefix: QuickCheckPrefix,
    edge: PassiveEdge,
    /// The backpointers to the edges that were packed into it, or [`NONE`].
    last_backpointer: u32,
}

impl ChartParser {
    /// Packs the passive edges of `chart` from `first_index` on.
    pub(super) fn pack_edges(
        &mut self,
        chart: &mut Chart,
        first_index: usize,
    ) -> Result<(), LimitError> {
        if !self.packs_exactly() {
            // An edge must come after all edges that may subsume it.
            chart.passive_edges[first_index..].sort_by_cached_key(|edge| {
                let generality = self.rule_filter.get_generality(edge.content.class);
                (Reverse(generality), self.get_sign(edge.content.sign).byte_size())
            });
        }
        let mut hosts: Vec<HostEdge> = Vec::with_capacity(chart.passive_edges.len() - first_index);
        for index in first_index..chart.passive_edges.len() {
            self.sign_table.count_step()?;
            let edge = chart.passive_edges[index];
            let Some((host_index, is_subsumed)) = self.find_host(&hosts, edge.content) else {
                let prefix = self.rule_filter.get_vector(edge.content.class).prefix();
                hosts.push(HostEdge { prefix, edge, last_backpointer: NONE });
                continue;
            };
            let HostEdge { prefix, edge: host, last_backpointer } = &mut hosts[host_index];
            if !is_subsumed {
                let sign =
                    self.sign_table.generalise_signs(host.content.sign, edge.content.sign)?;
                let sign = sign.ok_or(LimitError::Structure)?;
                host.content = self.rule_filter.classify_sign(sign, &self.sign_table);
                *prefix = self.rule_filter.get_vector(host.content.class).prefix();
            }
            if *last_backpointer == NONE {
                *last_backpointer = chart.add_backpointer(EdgeOrigin::Packed(host.id), NONE);
            }
            *last_backpointer =
                chart.add_backpointer(EdgeOrigin::Packed(edge.id), *last_backpointer);
        }
        chart.passive_edges.truncate(first_index);
        for HostEdge { mut edge, last_backpointer, .. } in hosts {
            if last_backpointer != NONE {
                let (sign, original) = (edge.content.sign, chart.edges[edge.id as usize]);
                edge.id = chart.add_edge(ChartEdge { sign, last_backpointer, ..original });
            }
            chart.passive_edges.push(edge);
        }
        Ok(())
    }

    /// Returns the index of the first of `hosts` into which an edge with `content` can be packed,
    /// and whether that host subsumes it.
    fn find_host(&mut self, hosts: &[HostEdge], content: ClassifiedSign) -> Option<(usize, bool)> {
        let ClassifiedSign { sign, class } = content;
        if self.packs_exactly() {
            return Some((hosts.iter().position(|host| host.edge.content.sign == sign)?, true));
        }
        let vector = self.rule_filter.get_vector(class);
        let prefix = vector.prefix();
        for (index, HostEdge { prefix: host_prefix, edge, .. }) in hosts.iter().enumerate() {
            let host = edge.content;
            if host_prefix.includes(&prefix)
                && self.rule_filter.get_vector(host.class).includes(vector)
            {
                let is_subsumed = host.sign == sign || self.sign_table.subsumes(host.sign, sign);
                if is_subsumed || host.class == class {
                    return Some((index, is_subsumed));
                }
            }
        }
        None
    }
}
