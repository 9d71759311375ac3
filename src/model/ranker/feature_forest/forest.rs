//! The feature forest and its training loss.

use crate::engine::forest::Forest;
use crate::ml::Loss;

/// The softmax margin: in training, each part outside the oracle forest adds this to a score.
const MARGIN: f32 = 0.3;
/// The factor on oracle scores in training. Above 1, it makes the model concentrate its probability
/// on one of the readings that the gold does not distinguish.
const ORACLE_INVERSE_TEMPERATURE: f32 = 2.0;
/// Hyperedges with a smaller marginal probability do not contribute to the gradient.
const MIN_MARGINAL: f64 = 1e-7;

/// A forest with the part indices of each hyperedge.
pub struct FeatureForest {
    pub forest: Forest,
    /// The end offset of each hyperedge in `parts`.
    pub(super) end_offsets: Vec<u32>,
    pub(super) parts: Vec<u32>,
}

impl FeatureForest {
    pub fn get_parts(&self, edge_index: usize) -> &[u32] {
        let start = edge_index.checked_sub(1).map_or(0, |previous| self.end_offsets[previous]);
        &self.parts[start as usize..self.end_offsets[edge_index] as usize]
    }

    /// Returns, for each hyperedge, the sum of its `part_scores`.
    pub fn compute_edge_scores(&self, part_scores: &[f32]) -> Vec<f64> {
        let score_edge = |edge_index| {
            self.get_parts(edge_index).iter().map(|&part| part_scores[part as usize]).sum::<f32>()
        };
        (0..self.end_offsets.len()).map(|edge_index| score_edge(edge_index).into()).collect()
    }

    /// Adds `factor` times each part's expected count to `gradient`, and returns the log partition.
    fn add_expected_counts(&self, part_scores: &[f32], factor: f32, gradient: &mut [f32]) -> f64 {
        let edge_scores = self.compute_edge_scores(part_scores);
        let inside = self.forest.compute_inside_scores(&edge_scores);
        for (edge_index, marginal) in
            self.forest.compute_marginals(&edge_scores, &inside).into_iter().enumerate()
        {
            if marginal > MIN_MARGINAL {
                for &part in self.get_parts(edge_index) {
                    gradient[part as usize] += factor * marginal as f32;
                }
            }
        }
        self.forest.compute_log_partition(&inside)
    }
}

/// The negative log probability of a sentence's oracle readings among all its readings.
pub struct ForestLoss {
    pub full: FeatureForest,
    pub oracle: FeatureForest,
    /// The parts of `oracle` have the indices below this.
    pub oracle_part_count: usize,
}

impl Loss for ForestLoss {
    fn evaluate(&self, part_scores: &[f32], gradient: &mut [f32]) -> f64 {
        let (oracle_scores, other_scores) = part_scores.split_at(self.oracle_part_count);
        let augmented_scores: Vec<_> = oracle_scores
            .iter()
            .copied()
            .chain(other_scores.iter().map(|score| score + MARGIN))
            .collect();
        let scaled_scores: Vec<_> =
            oracle_scores.iter().map(|score| score * ORACLE_INVERSE_TEMPERATURE).collect();
        let log_partition = self.full.add_expected_counts(&augmented_scores, 1.0, gradient);
        let oracle_log_partition = self.oracle.add_expected_counts(&scaled_scores, -1.0, gradient);
        log_partition - oracle_log_partition / f64::from(ORACLE_INVERSE_TEMPERATURE)
    }
}
