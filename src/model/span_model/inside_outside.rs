//! Inside-outside over all unlabelled binary trees of a sentence.

use itertools::izip;

use super::table::{SpanTable, iterate_phrasal_spans};

/// Scores are clamped to this magnitude, so that their exponentials fit in an `f32`.
const MAX_SCORE: f32 = 60.0;
/// The outside pass skips spans whose marginal is below this.
const MIN_MARGINAL: f64 = 1e-9;

/// Returns the marginal probability of each span, given one score per phrasal span.
pub fn compute_span_probabilities(
    token_count: usize,
    span_scores: impl Iterator<Item = f32>,
) -> SpanTable<f64> {
    compute_marginals(&compute_potentials(token_count, span_scores)).1
}

/// Returns the exponential of each of `span_scores`. Single tokens have potential 1.
pub(super) fn compute_potentials(
    token_count: usize,
    span_scores: impl Iterator<Item = f32>,
) -> SpanTable<f64> {
    let mut potentials = SpanTable::new(token_count, 1.0);
    for (span, score) in iterate_phrasal_spans(token_count).zip(span_scores) {
        potentials[span] = score.clamp(-MAX_SCORE, MAX_SCORE).exp().into();
    }
    potentials
}

/// Returns the log partition function of `potentials` and the marginal probability of each span.
pub(super) fn compute_marginals(potentials: &SpanTable<f64>) -> (f64, SpanTable<f64>) {
    let token_count = potentials.token_count();
    let mut marginals = SpanTable::new(token_count, 0.0);
    if token_count == 0 {
        return (0.0, marginals);
    }
    // Inside sums are indexed by width and then by start, so that each width is one vector loop.
    // Each width has its own scale, which prevents overflow.
    let (mut inside, mut log_scales) = (vec![Vec::new(), vec![1.0; token_count]], vec![0.0f64; 2]);
    let mut split_factors = vec![Vec::new(); 2];
    for width in 2..=token_count {
        let split_scales =
            (1..width).map(|left_width| log_scales[left_width] + log_scales[width - left_width]);
        let max_scale = split_scales.clone().fold(f64::MIN, f64::max);
        let mut factors: Vec<f64> = split_scales.map(|scale| (scale - max_scale).exp()).collect();
        let mut sums = vec![0.0; token_count + 1 - width];
        for (left_width, factor) in (1..).zip(&factors) {
            for (sum, left, right) in
                izip!(&mut sums, &inside[left_width], &inside[width - left_width][left_width..])
            {
                *sum += left * right * factor;
            }
        }
        sums.iter_mut()
            .zip(0..)
            .for_each(|(sum, start)| *sum *= potentials[(start, start + width)]);
        let max_sum = sums.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        sums.iter_mut().chain(&mut factors).for_each(|value| *value /= max_sum);
        inside.push(sums);
        split_factors.push(factors);
        log_scales.push(max_scale + max_sum.ln());
    }
    // The outside pass distributes each span's marginal over its split points.
    marginals[(0, token_count)] = 1.0;
    for width in (2..=token_count).rev() {
        for (start, end) in (0..).zip(width..=token_count) {
            let marginal = marginals[(start, end)];
            if marginal < MIN_MARGINAL {
                continue;
            }
            let outside = marginal * potentials[(start, end)] / inside[width][start].max(1e-280);
            for (left_width, factor) in (1..).zip(&split_factors[width]) {
                let split = start + left_width;
                let split_marginal = inside[left_width][start]
                    * inside[width - left_width][split]
                    * factor
                    * outside;
                marginals[(start, split)] += split_marginal;
                marginals[(split, end)] += split_marginal;
            }
        }
    }
    (log_scales[token_count], marginals)
}
