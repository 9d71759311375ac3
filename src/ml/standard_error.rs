//! Standard errors of fitted weights, by the Laplace approximation of their posterior.

use std::collections::BTreeMap;

use super::loss::{Loss, StructuredExample};

/// The largest change of a part's score in the finite differences.
const STEP: f32 = 0.02;

/// Returns the standard error of each of `features`, which are sorted indices in `weights`.
///
/// It uses the diagonal of the Hessian, so each holds with all other weights fixed. A feature
/// without evidence in `examples` has the standard deviation of the prior, whose `variance` is given.
pub fn compute_standard_errors<L: Loss>(
    examples: &[StructuredExample<L>],
    weights: &[f32],
    variance: f64,
    features: &[u32],
) -> Vec<f32> {
    let mut curvatures = vec![0.0; features.len()];
    for example in examples {
        let scores = example.parts.compute_scores(|feature| weights[feature as usize]);
        // By position in `features`, the feature's value in each part.
        let mut columns = BTreeMap::<usize, Vec<f32>>::new();
        for part_index in 0..scores.len() {
            example.parts.for_each_feature(part_index, |feature, value| {
                if let Ok(position) = features.binary_search(&feature) {
                    columns.entry(position).or_insert_with(|| vec![0.0; scores.len()])
                        [part_index] += value;
                }
            });
        }
        for (position, values) in columns {
            curvatures[position] += compute_curvature(&example.loss, &scores, &values);
        }
    }
    // The loss of an example with several gold candidates is not convex.
    let invert = |curvature: f64| (curvature.max(0.0) + 1.0 / variance).sqrt().recip() as f32;
    curvatures.into_iter().map(invert).collect()
}

/// Returns the second derivative of `loss` at `scores` along `direction`.
fn compute_curvature(loss: &impl Loss, scores: &[f32], direction: &[f32]) -> f64 {
    let step = STEP / direction.iter().fold(1.0, |max: f32, value| max.max(value.abs()));
    let [lower, upper] = [-step, step].map(|step| {
        let moved = scores.iter().zip(direction).map(|(score, value)| score + step * value);
        let mut gradient = vec![0.0; scores.len()];
        loss.evaluate(&Vec::from_iter(moved), &mut gradient);
        gradient
            .iter()
            .zip(direction)
            .map(|(&derivative, &value)| f64::from(derivative * value))
            .sum::<f64>()
    });
    (upper - lower) / f64::from(2.0 * step)
}
