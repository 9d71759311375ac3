//! The labels that a treebank uses instead of the declared ones.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// A label becomes a variant of a declared label if it replaces it at least this often.
const MIN_VARIANT_COUNT: usize = 2;

/// The index of a label among those of its kind, or of a choice among those of its case.
pub type ClassId = u8;

/// The discriminants are stored: they index a model's label sets, and are part of feature keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LabelKind {
    Tag = 0,
    /// The sequence of all brackets over the same words, which may be empty.
    Phrase = 1,
    UniversalTag = 2,
    Relation = 3,
}

impl LabelKind {
    pub const ALL: [Self; 4] = [Self::Tag, Self::Phrase, Self::UniversalTag, Self::Relation];
}

/// The labels of one kind, each with its own class id followed by those of its variants.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LabelVariants(IndexMap<String, Vec<ClassId>, FxBuildHasher>);

impl LabelVariants {
    /// Collects the variants from `(declared, gold)` label pairs.
    pub fn from_pairs<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let counts = pairs.filter(|(declared, gold)| declared != gold).counts();
        let frequent = counts.into_iter().filter(|&(_, count)| count >= MIN_VARIANT_COUNT);
        let mut variants = Self::default();
        for ((declared, gold), _) in frequent.sorted_by_key(|&(pair, count)| (Reverse(count), pair))
        {
            if let (Some(declared), Some(gold)) =
                (variants.intern_label(declared), variants.intern_label(gold))
            {
                variants.0[usize::from(declared)].push(gold);
            }
        }
        variants
    }

    /// Returns the id of `name`, or `None` if all ids are in use.
    fn intern_label(&mut self, name: &str) -> Option<ClassId> {
        let id = ClassId::try_from(self.0.get_index_of(name).unwrap_or(self.0.len())).ok()?;
        self.0.entry(name.to_owned()).or_insert_with(|| vec![id]);
        Some(id)
    }

    /// Returns the ids of `declared` and its variants, or an empty slice if it has no variant.
    pub fn get_candidates(&self, declared: &str) -> &[ClassId] {
        match self.0.get(declared) {
            Some(ids) if ids.len() > 1 => ids,
            _ => &[],
        }
    }

    pub fn get_name(&self, id: ClassId) -> &str {
        self.0.get_index(id.into()).map_or("", |(name, _)| name)
    }
}
