//! Model files: the container format, its sections, and the check that a model suits a grammar.

mod archive;
mod fingerprint;
mod model;
mod sections;

pub use model::Model;
pub(super) use model::ModelContent;
pub(super) use sections::SectionId;
pub use sections::{ModelSections, RankingMethod};
