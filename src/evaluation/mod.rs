//! Scores analyses against gold: brackets, dependencies and argument relations.

mod alignment;
mod brackets;
pub mod details;
mod edm;
pub mod evalb;
mod evalb_tree;
mod folds;
pub mod html;
mod measure;
mod options;
mod outcome;
pub mod predicted;
mod random;
mod results;
mod run;
mod score;
mod sentence;
pub mod statistics;
mod summary;
mod words;

pub use folds::CrossValidation;
pub use measure::{Counts, Measure, Scores};
pub use options::EvaluationOptions;
pub use outcome::{Coverage, ErrorClass, SentenceOutcome, is_correct};
pub use results::Evaluation;
pub use run::evaluate;
pub use score::{Prediction, Scorer, SentenceScore};
pub use summary::{MeasureSummary, Summary, collect_warnings};
