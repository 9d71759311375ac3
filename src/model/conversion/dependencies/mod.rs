//! Converts an annotated tree to a dependency tree, by the rules of `dependencies.txt`.

mod arcs;
mod convert;
mod features;
mod gold;
mod locality;
mod punctuation;
mod rules;
mod tree;

pub use convert::{DeclaredArcs, convert_to_dependencies};
pub use gold::GoldDependencies;
pub use locality::mark_long_distance;
pub use rules::DependencyRules;
pub use tree::iterate_ancestors;
