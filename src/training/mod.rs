//! Trains a model from gold of any kind.
//!
//! A grammar without a conversion or open types learns from treebanked derivations in `treebank`.
//! Otherwise:
//!
//! 1. Each sentence is parsed under the constraints of its gold, to find an oracle derivation.
//! 2. The supertagger and the span model are trained on those derivations.
//! 3. Each sentence is parsed again like unseen text, with a supertagger and a span model that were
//!    trained without it. The ranker learns to prefer the readings that agree best with the gold.
//! 4. With an encoder, or on request, a chart model is trained on those readings and combined
//!    with the ranker.

mod allowed_spans;
mod calibration;
mod combination;
mod derivation;
mod forest_model;
mod indicators;
mod network;
mod options;
mod oracle;
mod paper;
mod pruning;
mod realization;
mod report;
mod reranking;
mod run;
mod search;
mod sentence;
mod teacher;
mod trained_model;
mod trainer;
mod treebank;

pub use derivation::derive_gold;
pub use options::{Preset, TrainingOptions};
pub use oracle::{OracleForest, contains_derivation, find_oracle_forest};
pub use realization::train_realization_model;
pub use report::{
    TrainingReport, TrainingResult, UnderivedConstruction, UnusableCause, UnusableTreeGroup,
};
pub use run::{train, train_linear_models};
pub use sentence::{GoldDerivation, SentenceLexicon};
pub use trained_model::TrainedModel;
pub use trainer::ProgressCallback;
