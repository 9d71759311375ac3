//! Sums and maxima over all trees. `edge_scores` holds one log score per hyperedge.

use super::packed::{Forest, ForestNodeId};

/// Returns `ln(eᵃ + eᵇ)`
pub fn log_add(a: f64, b: f64) -> f64 {
    let (low, high) = (a.min(b), a.max(b));
    if low == f64::NEG_INFINITY { high } else { high + (low - high).exp().ln_1p() }
}

impl Forest {
    /// Returns the score of hyperedge `index` plus the `node_values` of its daughters.
    pub(super) fn sum_hyperedge_score(
        &self,
        index: usize,
        edge_scores: &[f64],
        node_values: &[f64],
    ) -> f64 {
        self.hyperedges[index]
            .daughters
            .iter()
            .fold(edge_scores[index], |sum, daughter| sum + node_values[daughter.index()])
    }

    fn fold_bottom_up(&self, edge_scores: &[f64], combine: impl Fn(f64, f64) -> f64) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.nodes.len());
        for id in self.node_ids() {
            let totals = self
                .get_hyperedge_range(id)
                .map(|index| self.sum_hyperedge_score(index, edge_scores, &values));
            values.push(totals.fold(f64::NEG_INFINITY, &combine));
        }
        values
    }

    /// Returns, for each node, the score of its best tree.
    pub fn compute_viterbi_scores(&self, edge_scores: &[f64]) -> Vec<f64> {
        self.fold_bottom_up(edge_scores, f64::max)
    }

    /// Returns, for each hyperedge, the Viterbi score of the forest minus the hyperedge's
    /// max-marginal.
    pub fn compute_max_marginal_gaps(&self, edge_scores: &[f64]) -> Vec<f64> {
        let viterbi_scores = self.compute_viterbi_scores(edge_scores);
        let best_score =
            self.roots.iter().map(|root| viterbi_scores[root.index()]).fold(f64::MIN, f64::max);
        let mut node_values = vec![f64::INFINITY; self.nodes.len()];
        let mut edge_values = vec![f64::INFINITY; self.hyperedges.len()];
        self.roots
            .iter()
            .for_each(|root| node_values[root.index()] = best_score - viterbi_scores[root.index()]);
        for id in self.node_ids().rev() {
            for index in self.get_hyperedge_range(id) {
                let local_gap = viterbi_scores[id.index()]
                    - self.sum_hyperedge_score(index, edge_scores, &viterbi_scores);
                let gap = node_values[id.index()] + local_gap;
                edge_values[index] = gap;
                for daughter in &self.hyperedges[index].daughters {
                    node_values[daughter.index()] = node_values[daughter.index()].min(gap);
                }
            }
        }
        edge_values
    }

    /// Returns, for each node, the logarithm of the summed weights of its trees.
    pub fn compute_inside_scores(&self, edge_scores: &[f64]) -> Vec<f64> {
        self.fold_bottom_up(edge_scores, log_add)
    }

    /// Returns the logarithm of the summed weights of all trees, given the `inside` scores.
    pub fn compute_log_partition(&self, inside: &[f64]) -> f64 {
        self.roots
            .iter()
            .map(|root: &ForestNodeId| inside[root.index()])
            .fold(f64::NEG_INFINITY, log_add)
    }

    /// Returns, for each hyperedge, the probability that a tree uses it, given the `inside` scores.
    pub fn compute_marginals(&self, edge_scores: &[f64], inside: &[f64]) -> Vec<f64> {
        let log_partition = self.compute_log_partition(inside);
        let mut node_values = vec![0.0; self.nodes.len()];
        let mut edge_values = vec![0.0; self.hyperedges.len()];
        for root in &self.roots {
            node_values[root.index()] += (inside[root.index()] - log_partition).exp();
        }
        for id in self.node_ids().rev() {
            let node_marginal = node_values[id.index()];
            for index in self.get_hyperedge_range(id).filter(|_| node_marginal > 0.0) {
                let marginal = node_marginal
                    * (self.sum_hyperedge_score(index, edge_scores, inside) - inside[id.index()])
                        .exp();
                edge_values[index] = marginal;
                self.hyperedges[index]
                    .daughters
                    .iter()
                    .for_each(|daughter| node_values[daughter.index()] += marginal);
            }
        }
        edge_values
    }
}
