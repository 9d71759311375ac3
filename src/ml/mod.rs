//! Linear models, recurrent networks and decision lists. Nothing here depends on a grammar.
//!
//! Features are hashed from templates (`features`), grouped into parts (`parts`), indexed
//! (`feature_index`), fitted to a loss by AdaGrad or L-BFGS, and stored in tables that are read
//! directly from the bytes of a model file (`weights`).

mod adagrad;
mod beta_prior;
mod clustering;
pub mod decision_list;
mod feature_index;
mod features;
mod lbfgs;
mod loss;
mod math;
mod n_best;
pub mod neural;
pub mod orthography;
mod parts;
mod rare_features;
mod standard_error;
mod symbol;
mod weights;

pub use adagrad::{AdaGradConfig, ClassWeights, MulticlassExample, train_adagrad};
pub use beta_prior::{BetaPrior, RuleCounts};
pub use clustering::cluster_vectors;
pub use feature_index::FeatureIndex;
pub(crate) use features::add_features;
pub use features::{FeatureKey, FeatureSink, NamedTemplate, PartSink, SeededHash, SequenceHash};
pub use lbfgs::train_lbfgs;
pub use loss::{LogisticLoss, Loss, RerankingLoss, StructuredExample};
pub use math::{log_sum_exp, logistic, softmax};
pub use n_best::NBestLoss;
pub use parts::FeatureParts;
pub use rare_features::RareFeatureMethod;
pub use standard_error::compute_standard_errors;
pub use symbol::{Symbol, SymbolTable, hash_text};
pub use weights::{BucketTable, PartScorer, RowTable, WeightTable, accumulate_rows};
