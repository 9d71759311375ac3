//! The AdaGrad update rule and the epoch loop.

use fastrand::Rng;

#[derive(Clone, Copy, Debug)]
pub struct AdaGradConfig {
    pub epoch_count: usize,
    pub learning_rate: f32,
    /// The probability that a feature is masked in one visit to an example.
    pub dropout_rate: f32,
    /// The initial sum of squared derivatives, which bounds the size of a weight's first update.
    pub initial_accumulator: f32,
    /// Derivatives of smaller magnitude cause no update.
    pub min_derivative: f32,
}

impl AdaGradConfig {
    /// Calls `train_epoch` with each epoch's index, the shuffled `examples` and a random generator.
    /// The seed is fixed, so training is deterministic.
    pub(super) fn run_epochs<E>(
        &self,
        examples: &[&E],
        mut train_epoch: impl FnMut(usize, &[&E], &mut Rng),
    ) {
        let (mut shuffled, mut rng) = (examples.to_vec(), Rng::with_seed(1));
        for epoch in 0..self.epoch_count {
            rng.shuffle(&mut shuffled);
            train_epoch(epoch, &shuffled, &mut rng);
        }
    }
}

/// The sum of one weight's squared derivatives.
#[derive(Clone, Copy)]
pub(super) struct GradientAccumulator(pub f32);

impl GradientAccumulator {
    /// Makes every step 0, so that the weight never changes.
    pub const FROZEN: Self = Self(f32::INFINITY);

    /// Records `derivative`, and moves `weight` one step against it.
    #[inline]
    pub fn update_weight(&mut self, weight: &mut f32, derivative: f32, learning_rate: f32) {
        self.0 += derivative * derivative;
        *weight -= self.scale_step(learning_rate * derivative);
    }

    /// Returns `step` scaled by the weight's adaptive learning rate.
    #[inline]
    pub fn scale_step(self, step: f32) -> f32 {
        step / self.0.sqrt()
    }
}
