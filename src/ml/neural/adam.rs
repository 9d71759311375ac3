//! The Adam optimiser, which may update any part of the parameters in a step.

use std::ops::Range;

use itertools::izip;

const FIRST_MOMENT_DECAY: f32 = 0.9;
const SECOND_MOMENT_DECAY: f32 = 0.98;
const EPSILON: f32 = 1e-5;
/// Added to each derivative, so that the moments of an idle unit never become subnormal numbers,
/// which are slow.
const DERIVATIVE_OFFSET: f32 = 1e-15;

/// Parameters with their moments.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Adam {
    pub parameters: Vec<f32>,
    first_moments: Vec<f32>,
    second_moments: Vec<f32>,
}

impl Adam {
    pub fn new(parameters: Vec<f32>) -> Self {
        let zeros = vec![0.0; parameters.len()];
        Self { parameters, first_moments: zeros.clone(), second_moments: zeros }
    }

    /// Moves the parameters in `range` against `gradient`. There is no bias correction, so
    /// `learning_rate` must start small.
    pub fn update_parameters(&mut self, range: Range<usize>, gradient: &[f32], learning_rate: f32) {
        for (parameter, first, second, derivative) in izip!(
            &mut self.parameters[range.clone()],
            &mut self.first_moments[range.clone()],
            &mut self.second_moments[range],
            gradient,
        ) {
            let derivative = derivative + DERIVATIVE_OFFSET;
            *first += (1.0 - FIRST_MOMENT_DECAY) * (derivative - *first);
            *second += (1.0 - SECOND_MOMENT_DECAY) * (derivative * derivative - *second);
            *parameter -= learning_rate * *first / (second.sqrt() + EPSILON);
        }
    }
}
