//! Ranks readings: by the features of the packed forest, by indicators, or by a `.mem` model.

mod census;
mod explain;
pub mod feature_forest;

mod ranking;
mod rerank;

mod sentence;
mod tree_features;

pub use census::IndicatorCensus;
pub use explain::Contribution;
pub use ranking::{RankedReading, Ranker};
pub use rerank::{
    ArgumentReader, CHART_N_BEST, IndicatorVector, RERANK_N_BEST, Reranker, compute_user_key,
    count_rerank_candidates,
};
pub use sentence::{SentenceContext, compute_rule_key};
pub use tree_features::TreeFeatureExtractor;
