//! The groups of ranking features, which training can exclude one by one.

use crate::ml::{FeatureKey, NamedTemplate};

/// A group of ranking features that training can exclude.
// The discriminants are part of each feature key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureGroup {
    /// Rules with the categories of their mothers and daughters
    Schemata = 0,
    /// Lexical types with their words, neighbours and filter probabilities
    LexicalTypes = 1,
    /// Words and classes at the edges of phrases
    Spans = 2,
    /// Heads with their dependents, by word and by class
    Pairs = 3,
    /// How far dependents are from their heads
    Distance = 4,
    /// Predicates with both their arguments, scored in the forest once they are complete
    Triples = 5,
    /// Indicators over whole argument structures, which rerank the best readings
    Indicators = 6,
}

impl FeatureGroup {
    /// Each group with its value of `--without`.
    pub const NAMES: [(&str, Self); 7] = [
        ("schemata", Self::Schemata),
        ("lexical-types", Self::LexicalTypes),
        ("spans", Self::Spans),
        ("pairs", Self::Pairs),
        ("distance", Self::Distance),
        ("triples", Self::Triples),
        ("indicators", Self::Indicators),
    ];

    /// Returns the template of this group whose id is `name`.
    pub const fn template(self, name: &'static str) -> NamedTemplate {
        NamedTemplate::new(self as u8, name)
    }

    pub fn contains(self, key: FeatureKey) -> bool {
        key.group_id() == self as u8
    }
}
