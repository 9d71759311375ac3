//! Trains the supertag model, including its acquired entries, on oracle derivations.

mod classifiers;
mod jackknife;
mod labels;

pub use jackknife::train_supertagger;
pub use labels::SupertagExample;
