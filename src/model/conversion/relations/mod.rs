//! Extracts argument relations from a treebank tree's function tags and traces, by the rules of
//! `relations.txt`.

mod extractor;
mod referents;
mod rules;

pub use extractor::{ExtractedRelations, RelationExtractor};
