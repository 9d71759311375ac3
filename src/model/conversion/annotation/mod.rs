//! What `annotation.txt` declares about CoNLL-U: constraints, tokens and the enhanced graph.

mod constraints;
mod enhanced;
mod scheme;
mod surface;

pub use constraints::{enforce_constraints, relabel_nominal_dependents};
pub use enhanced::add_enhanced_graph;
pub use scheme::{AnnotationScheme, SchemeCases, list_dependents};
pub use surface::{SurfaceWord, add_surface_tokens};
