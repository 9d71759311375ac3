//! The supertagger, which chooses lexical types before parsing and supplies acquired entries.
//!
//! A supertag is a lexical type with the lexical rules that a word undergoes. In training,
//! [`Supertagger::add_gold_candidates`] gives each token the types that its gold licenses, and
//! [`train_supertagger`] learns from the resulting derivations. In parsing,
//! [`Supertagger::score_lattice`] adds acquired and guessed entries to a lattice, and gives each
//! supertag a probability.

mod acquired;
mod acquisition_rules;
mod candidates;
mod features;
mod gold_candidates;
mod inventory;
mod model;
mod scores;
mod stages;
mod tagger;
mod training;

pub use inventory::{SupertagInventory, TaggingContext};
pub use scores::{SupertagScores, TaggingMode};
pub use tagger::Supertagger;
pub use training::{SupertagExample, train_supertagger};
