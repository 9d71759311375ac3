//! Losses as functions of part scores, and the training examples that carry them.

use super::math::{log_sum_exp, logistic};
use super::parts::FeatureParts;

/// The loss of one example as a function of the scores of its parts.
pub trait Loss: Send + Sync {
    /// Returns the negative log-likelihood under `part_scores`, and adds its derivative with
    /// respect to each part score to `gradient`.
    fn evaluate(&self, part_scores: &[f32], gradient: &mut [f32]) -> f64;
}

/// A training example whose features are indices into a weight vector.
pub struct StructuredExample<L> {
    pub parts: FeatureParts<u32>,
    pub loss: L,
}

impl<L: Loss> StructuredExample<L> {
    /// Returns the loss under the weights of `get_weight`, and its gradient by part score.
    pub(super) fn compute_gradient(&self, get_weight: impl Fn(u32) -> f32) -> (f64, Vec<f32>) {
        let part_scores = self.parts.compute_scores(get_weight);
        let mut gradient = vec![0.0; part_scores.len()];
        (self.loss.evaluate(&part_scores, &mut gradient), gradient)
    }
}

/// Independent binary classification of each part. Holds the gold label of each part.
pub struct LogisticLoss(pub Vec<bool>);

impl Loss for LogisticLoss {
    fn evaluate(&self, part_scores: &[f32], gradient: &mut [f32]) -> f64 {
        let mut loss = 0.0;
        for ((&is_gold, &score), derivative) in self.0.iter().zip(part_scores).zip(gradient) {
            let score = f64::from(score);
            *derivative += (logistic(score) - f64::from(is_gold)) as f32;
            loss += log_sum_exp([0.0, if is_gold { -score } else { score }]);
        }
        loss
    }
}

/// Softmax over an n-best list with one part per candidate. Holds, for each candidate, its score
/// under the base model and whether it is gold.
pub struct RerankingLoss(pub Vec<(f64, bool)>);

impl Loss for RerankingLoss {
    fn evaluate(&self, part_scores: &[f32], gradient: &mut [f32]) -> f64 {
        let candidates = self
            .0
            .iter()
            .zip(part_scores)
            .map(|(&(base_score, is_gold), &score)| (base_score + f64::from(score), is_gold));
        let log_partition = log_sum_exp(candidates.clone().map(|(score, _)| score));
        let gold_candidates = candidates.clone().filter(|&(_, is_gold)| is_gold);
        let gold_log_partition = log_sum_exp(gold_candidates.map(|(score, _)| score));
        for ((score, is_gold), derivative) in candidates.zip(gradient) {
            let gold_probability = if is_gold { (score - gold_log_partition).exp() } else { 0.0 };
            *derivative += ((score - log_partition).exp() - gold_probability) as f32;
        }
        log_partition - gold_log_partition
    }
}
