//! Word-sense experiments with decision lists: annotation, evaluation, reports and pseudo-words.

pub mod annotation;
pub mod experiment;
pub mod figures;
mod lists;
pub mod pseudo;
pub mod report;
