//! Tunes the parser's filters to a grammar, by sampling its unifications at compile time.

mod failure_statistics;
mod inert_features;
mod sampler;

pub use sampler::train_quick_check;
