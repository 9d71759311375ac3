//! The training loss of the span model.

use super::features::{compute_span_scores, iterate_part_indices};
use super::inside_outside::{compute_marginals, compute_potentials};
use super::table::{SpanTable, iterate_phrasal_spans};
use crate::ml::Loss;

/// The factor on the potential of a non-gold span in the gold distribution. It is not 0, so that
/// gold that permits no complete binary tree still prefers the closest trees.
const NON_GOLD_PENALTY: f64 = 1e-12;

/// The negative log probability of the binary trees whose spans are all `true` in the table.
pub struct SpanLoss(pub SpanTable<bool>);

impl SpanLoss {
    /// Returns the loss and its derivative with respect to each of `span_scores`.
    pub fn compute_gradient(&self, span_scores: impl Iterator<Item = f32>) -> (f64, Vec<f32>) {
        let token_count = self.0.token_count();
        let mut potentials = compute_potentials(token_count, span_scores);
        let (log_partition, marginals) = compute_marginals(&potentials);
        for span in iterate_phrasal_spans(token_count).filter(|&span| !self.0[span]) {
            potentials[span] *= NON_GOLD_PENALTY;
        }
        let (gold_log_partition, gold_marginals) = compute_marginals(&potentials);
        let gradient = iterate_phrasal_spans(token_count)
            .map(|span| (marginals[span] - gold_marginals[span]) as f32);
        (log_partition - gold_log_partition, gradient.collect())
    }
}

impl Loss for SpanLoss {
    fn evaluate(&self, part_scores: &[f32], gradient: &mut [f32]) -> f64 {
        let token_count = self.0.token_count();
        let (loss, span_gradient) =
            self.compute_gradient(compute_span_scores(token_count, part_scores));
        for (parts, derivative) in iterate_part_indices(token_count).zip(span_gradient) {
            parts.into_iter().for_each(|part| gradient[part] += derivative);
        }
        loss
    }
}
