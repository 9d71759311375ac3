//! Averaged AdaGrad for structured losses. It minimises the same objective as L-BFGS, in a few
//! passes over a large corpus instead of a hundred.

use fastrand::Rng;
use itertools::izip;

use super::optimizer::{AdaGradConfig, GradientAccumulator};
use crate::ml::loss::{Loss, StructuredExample};

/// How many times per epoch the prior is applied and the weights are added to their average.
const ROUNDS_PER_EPOCH: usize = 4;

/// Returns one weight per element of `count_corrections`, averaged over the last two thirds of the
/// epochs. `variance` is that of the Gaussian prior, and may be infinite.
///
/// A correction is added to the feature's gold count; `None` keeps the feature's weight at 0.
pub fn train_adagrad<L: Loss>(
    examples: &[&StructuredExample<L>],
    count_corrections: &[Option<f32>],
    variance: f32,
    config: AdaGradConfig,
) -> Vec<f32> {
    let mut trainer = StructuredTrainer::new(count_corrections, config);
    let (mut mean_weights, mut sample_count) = (vec![0.0f32; count_corrections.len()], 0.0);
    let round_size = examples.len().div_ceil(ROUNDS_PER_EPOCH).max(1);
    config.run_epochs(examples, |epoch, shuffled, rng| {
        for round in shuffled.chunks(round_size) {
            round.iter().for_each(|example| trainer.train_example(example, rng));
            let corpus_fraction = round.len() as f32 / examples.len() as f32;
            trainer.apply_prior(count_corrections, variance, corpus_fraction);
            if 3 * (epoch + 1) > config.epoch_count {
                sample_count += 1.0;
                for (mean, weight) in mean_weights.iter_mut().zip(&trainer.weights) {
                    *mean += (weight - *mean) / sample_count;
                }
            }
        }
    });
    mean_weights
}

struct FeatureState {
    /// The feature's derivative in the current example.
    derivative: f32,
    accumulator: GradientAccumulator,
}

struct StructuredTrainer {
    config: AdaGradConfig,
    weights: Vec<f32>,
    states: Vec<FeatureState>,
    /// The features that have a derivative in the current example, with repetitions.
    active_features: Vec<usize>,
}

impl StructuredTrainer {
    fn new(count_corrections: &[Option<f32>], config: AdaGradConfig) -> Self {
        let create_state = |correction: &Option<f32>| FeatureState {
            derivative: 0.0,
            accumulator: match correction {
                Some(_) => GradientAccumulator(config.initial_accumulator),
                None => GradientAccumulator::FROZEN,
            },
        };
        Self {
            config,
            weights: vec![0.0; count_corrections.len()],
            states: count_corrections.iter().map(create_state).collect(),
            active_features: Vec::new(),
        }
    }

    fn train_example<L: Loss>(&mut self, example: &StructuredExample<L>, rng: &mut Rng) {
        let Self { config, weights, states, active_features } = self;
        // A random affine hash of the feature index is the dropout mask, so no mask is stored.
        let (multiplier, offset) = (rng.u32(..) | 1, rng.u32(..));
        let dropout_threshold = (config.dropout_rate * u32::MAX as f32) as u32;
        let dropout_scale = 1.0 / (1.0 - config.dropout_rate);
        let get_mask = |feature: u32| {
            let hash = feature.wrapping_mul(multiplier).wrapping_add(offset);
            f32::from(hash >= dropout_threshold) * dropout_scale
        };
        let (_, part_gradient) =
            example.compute_gradient(|feature| weights[feature as usize] * get_mask(feature));
        for (part_index, derivative) in part_gradient.into_iter().enumerate() {
            if derivative.abs() >= config.min_derivative {
                example.parts.for_each_feature(part_index, |feature, value| {
                    states[feature as usize].derivative += derivative * value * get_mask(feature);
                    active_features.push(feature as usize);
                });
            }
        }
        for feature in active_features.drain(..) {
            let state = &mut states[feature];
            let derivative = std::mem::take(&mut state.derivative);
            state.accumulator.update_weight(
                &mut weights[feature],
                derivative,
                config.learning_rate,
            );
        }
    }

    /// Takes a proximal step for `corpus_fraction` of the prior and of the count corrections.
    fn apply_prior(
        &mut self,
        count_corrections: &[Option<f32>],
        variance: f32,
        corpus_fraction: f32,
    ) {
        for (weight, state, correction) in izip!(&mut self.weights, &self.states, count_corrections)
        {
            let step = state.accumulator.scale_step(self.config.learning_rate * corpus_fraction);
            *weight = (*weight + step * correction.unwrap_or(0.0)) / (1.0 + step / variance);
        }
    }
}
