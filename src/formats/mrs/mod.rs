//! Minimal Recursion Semantics, independent of any grammar.

mod dependencies;
mod dmrs;
mod eds;
mod eds_writer;
mod format;
mod isomorphism;
mod json_reader;
mod json_writer;
mod node;
mod quoting;
mod read;
mod scope;
mod simple_reader;
mod simple_writer;
mod structure;
mod subsumption;
mod syntax;

pub use dependencies::Dependency;
pub use dmrs::{Dmrs, DmrsLink};
pub use eds::Eds;
pub use format::SemanticFormat;
pub use isomorphism::{MrsDifference, MrsGraph};
pub use node::DependencyNode;
pub use quoting::Quoted;
pub(crate) use quoting::split_quoted;
pub(crate) use structure::normalize_predicate;
pub use structure::{Mrs, MrsConstraint, Predication, Value, Variable, VariableId};
pub use subsumption::MrsVocabulary;
