//! Feature forests: packed forests whose hyperedges carry the features of the default model.
//!
//! Nodes are split by their lexical heads, so that each hyperedge determines the words that it
//! relates. A hyperedge's features are grouped into parts, which many hyperedges share.

mod context;
mod extractor;
mod forest;
mod heads;
mod templates;

pub use context::ForestContext;
pub use extractor::FeatureExtractor;
pub use forest::{FeatureForest, ForestLoss};
pub use heads::maximize_related_heads;
