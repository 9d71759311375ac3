//! Calibrates the probability of the best reading by temperature scaling on held-out sentences.

/// The candidate factors on scores.
pub const INVERSE_TEMPERATURES: [f64; 15] =
    [0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0, 1.2, 1.5, 1.8, 2.3, 3.0];

/// The best reading of one held-out sentence.
#[derive(Clone, Copy)]
pub struct CalibrationSample {
    /// Its probability under each of the [`INVERSE_TEMPERATURES`].
    pub probabilities: [f64; INVERSE_TEMPERATURES.len()],
    pub is_oracle: bool,
}

/// Returns the inverse temperature that minimises the Brier score of `samples`. A penalty on its
/// squared logarithm keeps it near 1 when there are few samples.
pub fn select_inverse_temperature(samples: &[CalibrationSample]) -> f64 {
    let compute_loss = |index: usize| {
        let squared_errors = samples
            .iter()
            .map(|sample| (sample.probabilities[index] - f64::from(sample.is_oracle)).powi(2));
        squared_errors.sum::<f64>() + INVERSE_TEMPERATURES[index].ln().powi(2)
    };
    (0..INVERSE_TEMPERATURES.len())
        .min_by(|&left, &right| compute_loss(left).total_cmp(&compute_loss(right)))
        .map_or(1.0, |index| INVERSE_TEMPERATURES[index])
}
