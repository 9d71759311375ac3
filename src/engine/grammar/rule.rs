//! Syntactic and lexical rules, prepared so that applying one needs no path to be followed.

use super::instance::Instance;
use crate::engine::tfs::{PoolSlice, Unifier, UnifierCell};
use crate::formats::tdl::Affix;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
pub struct RuleId(pub u32);

impl RuleId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RuleDetail {
    Full,
    /// Without the features of the packing restrictor.
    Restricted,
}

/// A rule's mother, without the deleted daughters, and its daughters.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct PreparedRule {
    pub words: PoolSlice,
    /// The address of the mother, then of each daughter.
    pub parts: Vec<u32>,
}

/// The cells of a [`PreparedRule`] that has been loaded into a unifier.
#[derive(Clone, Copy)]
pub(crate) struct LoadedRule<'a> {
    base: u32,
    parts: &'a [u32],
}

impl PreparedRule {
    #[inline]
    pub fn load(&self, unifier: &mut Unifier) -> LoadedRule<'_> {
        let base = unifier.word_count() as u32;
        unifier.load_pooled(self.words);
        LoadedRule { base, parts: &self.parts }
    }
}

impl LoadedRule<'_> {
    pub(super) fn part(self, index: usize) -> UnifierCell {
        UnifierCell(self.base + self.parts[index])
    }

    pub fn mother(self) -> UnifierCell {
        self.part(0)
    }

    pub fn daughter(self, position: usize) -> UnifierCell {
        self.part(position + 1)
    }
}

#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct GrammarRule {
    /// The whole rule, daughters included.
    pub instance: Instance,
    pub is_lexical: bool,
    pub is_spanning_only: bool,
    /// Whether the affix is a prefix, and its patterns.
    pub(super) affix: Option<(bool, Vec<(String, String)>)>,
    /// The position of the key daughter, which constrains its sisters most and so is unified first.
    pub(crate) key: u8,
    pub(super) full: PreparedRule,
    pub(super) restricted: PreparedRule,
}

impl GrammarRule {
    pub fn name(&self) -> &str {
        &self.instance.name
    }

    pub fn arity(&self) -> usize {
        self.full.parts.len() - 1
    }

    pub fn has_affix(&self) -> bool {
        self.affix.is_some()
    }

    pub fn affix(&self) -> Option<Affix> {
        self.affix.clone().map(|(is_prefix, patterns)| Affix { is_prefix, patterns })
    }

    #[inline]
    pub(crate) fn prepared(&self, detail: RuleDetail) -> &PreparedRule {
        match detail {
            RuleDetail::Full => &self.full,
            RuleDetail::Restricted => &self.restricted,
        }
    }
}
