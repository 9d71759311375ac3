//! The statistical models that prune, rank and convert readings, and the file that stores them.

pub mod chart_model;
pub mod conversion;
pub mod encoder;
pub mod feature_group;
pub mod file;
pub mod heads;
pub mod indicators;
mod mem;
mod mem_forest;
pub mod ranker;
pub mod realization_model;
pub mod schemata;
pub mod span_model;
pub mod supertagger;
pub mod token_features;
