//! Extracts argument structures, MRSs and node labels from signs, and applies the idiom filter.

mod argument_layout;
mod argument_structure;
mod grammar_semantics;
mod idiom_count;
mod idioms;
mod labels;
mod list_path;
mod mrs_extractor;
mod mrs_layout;
mod reverse_vpm;
mod sign;
mod type_pattern;
mod vpm;

pub use argument_structure::{ArgumentStructure, Predicate, Relation};
pub use grammar_semantics::Semantics;
pub use reverse_vpm::ReverseVpm;
pub use sign::{Sign, SignBuilder, SignPart};
