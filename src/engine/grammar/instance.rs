//! Instances: named feature structures that are not types, such as roots, labels and mapping rules.

use crate::engine::tfs::{Feature, PoolSlice};
use crate::formats::tdl::Span;

/// A named instance. `Grammar::get_structure` returns its feature structure.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Instance {
    /// The name in its original case.
    pub name: String,
    pub status: Option<String>,
    pub location: Span,
    /// The regular expressions, with their `^` and `$`, by path. The structure has the string type
    /// at those paths.
    pub patterns: Vec<(Vec<Feature>, String)>,
    pub(super) words: PoolSlice,
}

impl Instance {
    pub fn is_named(&self, name: &str) -> bool {
        self.name.chars().flat_map(char::to_lowercase).eq(name.chars().flat_map(char::to_lowercase))
    }
}
