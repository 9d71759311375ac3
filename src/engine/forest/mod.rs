//! Packed forests: counting, lazy enumeration, k-best and inside-outside.

mod derivation;
mod hypergraph;
mod inside;
mod k_best;
mod packed;
mod split;
mod trees;
mod validation;

pub use derivation::Derivation;
pub use hypergraph::{Hypergraph, ScoredForest, ScoredHyperedge};
pub use inside::log_add;
pub use k_best::KBestSearch;
pub use packed::{Daughters, EdgeLabel, Forest, ForestNode, ForestNodeId, Hyperedge, SignId};
pub use split::SplitForest;
pub use validation::{DerivationValidator, ValidatingSearch};
