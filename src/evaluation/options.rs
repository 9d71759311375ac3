//! The options of evaluation.

use std::num::NonZeroUsize;

use crate::formats::corpus::prm::EvalbParameters;
use crate::pipeline::{self, Limits};

/// The options of evaluation. The defaults are those of `headward eval`.
#[derive(Clone, Debug)]
pub struct EvaluationOptions {
    /// The labels and words that bracket scoring ignores or treats as equal.
    pub parameters: EvalbParameters,
    /// The resource limits of each sentence.
    pub limits: Limits,
    /// The number of threads.
    pub jobs: NonZeroUsize,
    /// Score only the best reading: no oracle, random reading, breakdown or calibration.
    pub is_quick: bool,
}

impl Default for EvaluationOptions {
    fn default() -> Self {
        Self {
            parameters: EvalbParameters::default(),
            limits: Limits::default(),
            jobs: pipeline::all_cores(),
            is_quick: false,
        }
    }
}
