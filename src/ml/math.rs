//! Numerically stable functions of log scores.

/// `softmax` gives probability 0 to a score that is this far below the maximum.
const MIN_RELATIVE_SCORE: f32 = -16.0;

/// Returns the probability whose log odds are `score`.
pub fn logistic(score: f64) -> f64 {
    1.0 / (1.0 + (-score).exp())
}

/// Returns the logarithm of the sum of the exponentials of `scores`.
pub fn log_sum_exp(scores: impl IntoIterator<Item = f64, IntoIter: Clone>) -> f64 {
    let scores = scores.into_iter();
    let max_score = scores.clone().fold(f64::MIN, f64::max);
    max_score + scores.map(|score| (score - max_score).exp()).sum::<f64>().ln()
}

/// Replaces the log scores in `scores` with probabilities that sum to 1.
pub fn softmax(scores: &mut [f32]) {
    let max_score = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    for score in scores.iter_mut() {
        let relative_score = *score - max_score;
        *score = if relative_score < MIN_RELATIVE_SCORE { 0.0 } else { relative_score.exp() };
    }
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}
