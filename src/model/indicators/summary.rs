//! What is known about one indicator of a model.

use serde::{Deserialize, Serialize};

/// An indicator with its weight and its occurrences in a corpus. Model files store the serialised
/// form, which is also that of `headward indicators --json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IndicatorSummary {
    /// The name of a user's indicator, or the template and the labels of an induced one.
    pub name: String,
    /// Whether it comes from the file that `train --indicators` named.
    #[serde(rename = "user")]
    pub is_user_defined: bool,
    /// The log odds that each occurrence adds to a reading.
    pub weight: f32,
    /// The standard error of `weight` with all other weights fixed, if the model records it.
    pub standard_error: Option<f32>,
    /// The sum of its values over the corpus, or `None` if the model records none.
    pub count: Option<u64>,
    /// The first occurrences, each with the predicate's word in square brackets.
    pub examples: Vec<String>,
}
