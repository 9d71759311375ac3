//! Chart mapping: ordered rules that rewrite a lattice of tokens or of lexical items.
//!
//! The behaviour is that of ACE. A rule applies until it changes nothing, and an output that is
//! already in the lattice is not added again.

mod match_cache;
mod position;
mod provenance;
mod rewriter;
mod rule;
mod rule_set;

pub use match_cache::RegexMatchCache;
pub use provenance::Provenance;
pub use rewriter::{MappedItem, apply_rules};
pub use rule_set::MappingRuleSet;
