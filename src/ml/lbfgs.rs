//! Maximum a posteriori estimation under a Gaussian prior, by L-BFGS.

use std::cell::RefCell;

use argmin::core::{CostFunction, Executor, Gradient, State};
use argmin::solver::linesearch::BacktrackingLineSearch;
use argmin::solver::linesearch::condition::ArmijoCondition;
use argmin::solver::quasinewton::LBFGS;
use rayon::prelude::*;

use super::loss::{Loss, StructuredExample};
use crate::error::{Error, Result};

const HISTORY_SIZE: usize = 10;
const MAX_ITERATIONS: u64 = 200;
/// The number of partial sums. It is fixed, so that rounding does not depend on the thread count.
const SHARD_COUNT: usize = 8;

/// Returns the `feature_count` weights `w` that minimise the loss of `examples` plus `w² / (2
/// variance)`.
pub fn train_lbfgs<L: Loss>(
    examples: &[&StructuredExample<L>],
    feature_count: usize,
    variance: f64,
) -> Result<Vec<f32>> {
    let objective = Objective { examples, variance, cache: RefCell::default() };
    let minimize = || -> Result<_, argmin::core::Error> {
        let line_search = BacktrackingLineSearch::new(ArmijoCondition::new(1e-4)?).rho(0.3)?;
        let solver = LBFGS::new(line_search, HISTORY_SIZE)
            .with_tolerance_grad(1e-6)?
            .with_tolerance_cost(1e-6)?;
        let result = Executor::new(objective, solver)
            .configure(|state| state.param(vec![0.0; feature_count]).max_iters(MAX_ITERATIONS))
            .ctrlc(false)
            .run()?;
        Ok(result.state().get_best_param().cloned().unwrap_or_else(|| vec![0.0; feature_count]))
    };
    let weights = minimize().map_err(|cause| Error::new(format!("L-BFGS failed: {cause}")))?;
    Ok(weights.into_iter().map(|weight| weight as f32).collect())
}

/// The regularised loss divided by the example count, so that one tolerance suits any corpus size.
struct Objective<'a, L> {
    examples: &'a [&'a StructuredExample<L>],
    variance: f64,
    /// The last evaluation. The solver requests the cost and the gradient in separate calls.
    cache: RefCell<Option<ObjectiveValue>>,
}

struct ObjectiveValue {
    weights: Vec<f64>,
    cost: f64,
    gradient: Vec<f64>,
}

impl<L: Loss> Objective<'_, L> {
    fn with_cached_value<T>(&self, weights: &[f64], read: impl FnOnce(&ObjectiveValue) -> T) -> T {
        let mut cache = self.cache.borrow_mut();
        cache.take_if(|value| value.weights != weights);
        read(cache.get_or_insert_with(|| self.evaluate(weights)))
    }

    fn evaluate(&self, weights: &[f64]) -> ObjectiveValue {
        let example_count = self.examples.len().max(1);
        let shards: Vec<_> = self
            .examples
            .par_chunks(example_count.div_ceil(SHARD_COUNT))
            .map(|shard| evaluate_shard(shard, weights))
            .collect();
        let penalty = weights.iter().map(|weight| weight * weight).sum::<f64>() / 2.0;
        let cost = shards.iter().map(|(loss, _)| loss).sum::<f64>() + penalty / self.variance;
        let compute_derivative = |(feature, weight): (usize, &f64)| {
            let loss_derivative: f64 = shards.iter().map(|(_, gradient)| gradient[feature]).sum();
            (loss_derivative + weight / self.variance) / example_count as f64
        };
        let gradient = weights.iter().enumerate().map(compute_derivative).collect();
        ObjectiveValue { weights: weights.to_vec(), cost: cost / example_count as f64, gradient }
    }
}

/// Returns the total loss of `examples` and its gradient with respect to `weights`.
fn evaluate_shard<L: Loss>(examples: &[&StructuredExample<L>], weights: &[f64]) -> (f64, Vec<f64>) {
    let (mut total_loss, mut gradient) = (0.0, vec![0.0; weights.len()]);
    for example in examples {
        let (loss, part_gradient) =
            example.compute_gradient(|feature| weights[feature as usize] as f32);
        total_loss += loss;
        for (part_index, derivative) in part_gradient.into_iter().enumerate() {
            example.parts.for_each_feature(part_index, |feature, value| {
                gradient[feature as usize] += f64::from(derivative * value);
            });
        }
    }
    (total_loss, gradient)
}

impl<L: Loss> CostFunction for Objective<'_, L> {
    type Param = Vec<f64>;

    type Output = f64;

    fn cost(&self, weights: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        Ok(self.with_cached_value(weights, |value| value.cost))
    }
}

impl<L: Loss> Gradient for Objective<'_, L> {
    type Param = Vec<f64>;

    type Gradient = Vec<f64>;

    fn gradient(&self, weights: &Vec<f64>) -> Result<Vec<f64>, argmin::core::Error> {
        Ok(self.with_cached_value(weights, |value| value.gradient.clone()))
    }
}
