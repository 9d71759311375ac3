//! Operations on dense vectors, written so that the compiler vectorises them.

use ndarray::Array2;

const LANE_COUNT: usize = 16;

/// Adds `scale` times `source` to `target`.
#[inline]
pub fn add_scaled(target: &mut [f32], scale: f32, source: &[f32]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += scale * source);
}

#[inline]
pub fn compute_dot_product(left: &[f32], right: &[f32]) -> f32 {
    let length = left.len().min(right.len());
    let (left_chunks, right_chunks) =
        (left.as_chunks::<LANE_COUNT>().0, right.as_chunks::<LANE_COUNT>().0);
    let (mut sums, chunk_count) = ([0.0; LANE_COUNT], length / LANE_COUNT);
    for chunk in 0..chunk_count {
        for lane in 0..LANE_COUNT {
            sums[lane] += left_chunks[chunk][lane] * right_chunks[chunk][lane];
        }
    }
    for index in chunk_count * LANE_COUNT..length {
        sums[0] += left[index] * right[index];
    }
    let quarters: [f32; 4] = std::array::from_fn(|lane| {
        (sums[lane] + sums[lane + 4]) + (sums[lane + 8] + sums[lane + 12])
    });
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
}

/// Replaces each negative value by 0.
#[inline]
pub fn apply_relu(values: &mut [f32]) {
    values.iter_mut().for_each(|value| *value = if *value > 0.0 { *value } else { 0.0 });
}

/// Applies the Gaussian error linear unit, to within 1e-3.
#[cfg(feature = "encoder")]
pub fn apply_gelu(values: &mut [f32]) {
    for value in values {
        let argument = *value * (0.797_884_6 + 0.035_677_41 * *value * *value);
        *value *= 0.5 + 0.5 * approximate_tanh(argument);
    }
}

/// Replaces `scores` by the logarithms of their softmax.
pub fn log_softmax(scores: &mut [f32]) {
    /// A score that is this far below the maximum adds less than a rounding error to the sum.
    const MIN_RELATIVE_SCORE: f32 = -12.0;
    let max_score = scores.iter().copied().fold(f32::MIN, f32::max);
    let relative_scores = scores.iter().map(|score| score - max_score);
    let total: f32 =
        relative_scores.filter(|&score| score > MIN_RELATIVE_SCORE).map(f32::exp).sum();
    let log_partition = max_score + total.ln();
    scores.iter_mut().for_each(|score| *score -= log_partition);
}

/// Returns the hyperbolic tangent to within 1e-4, by Lambert's continued fraction.
#[inline(always)]
pub(super) fn approximate_tanh(value: f32) -> f32 {
    let value = value.clamp(-4.97, 4.97);
    let square = value * value;
    value * (135_135.0 + square * (17_325.0 + square * (378.0 + square)))
        / (135_135.0 + square * (62_370.0 + square * (3150.0 + square * 28.0)))
}

#[inline]
pub fn get_row(matrix: &Array2<f32>, index: usize) -> &[f32] {
    matrix.row(index).to_slice().expect("the matrix is in row-major order")
}

#[inline]
pub fn get_row_mut(matrix: &mut Array2<f32>, index: usize) -> &mut [f32] {
    matrix.row_mut(index).into_slice().expect("the matrix is in row-major order")
}
