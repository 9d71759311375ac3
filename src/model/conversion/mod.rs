//! Converts a reading to Penn brackets or to dependencies, by the grammar's declarations.
//!
//! Conversion reads only the derivation. Each node gets category flags from its rule and the flags
//! of its daughters, and the flags select the brackets and arcs that the node adds. Where treebanks
//! differ, the declarations list several choices, and a [`ConversionModel`] selects one.

mod annotated_tree;
mod annotation;
mod brackets;
mod case_table;
mod categories;
mod context;
mod converter;
mod dependencies;
mod flags;
mod lexicon;
mod model;
mod morphology;
pub(crate) mod notation;
mod oracle;
pub(crate) mod query;
mod relations;
mod sentences;
mod steps;
mod traces;
mod words;

pub use annotation::SurfaceWord;
pub use converter::Converter;
pub use model::ConversionModel;
pub use oracle::OracleForest;
pub use relations::{ExtractedRelations, RelationExtractor};
pub use sentences::{BoundaryContext, BoundaryRules, LOOKAHEAD_COUNT};
