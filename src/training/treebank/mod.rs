//! Trains a chart model and its reranker on treebanked derivations.
//!
//! 1. Each gold derivation is rebuilt from its tree, over the lattice of its sentence.
//! 2. The chart model is fitted to those derivations.
//! 3. Each sentence is parsed with the chart model, and its best readings are listed.
//! 4. The chart model is fitted further, to outscore those readings.
//! 5. Tree features and indicators are fitted to the lists, each by itself. Held-out sentences
//!    decide the factors on them and on the chart model.
//!
//! Steps 1 to 4 write their results to a checkpoint, from which the later steps read them.

mod alignment;
mod census;
mod examples;
mod n_best;
mod reranker;
mod run;
mod source;

pub use run::train_on_treebank;
pub use source::TreebankSource;
