//! The state that conversion keeps for a phrase: one category and any number of marks.

use std::ops::{BitAnd, BitOr};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::error::{Result, Source};
use crate::ml::hash_text;

/// A bit set of the categories and marks of a [`FlagInventory`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CategoryFlags(u128);

impl CategoryFlags {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn difference(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    fn bit_indices(self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.0), |bits| Some(bits & bits.wrapping_sub(1)))
            .take_while(|&bits| bits != 0)
            .map(|bits| bits.trailing_zeros() as usize)
    }
}

impl BitOr for CategoryFlags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for CategoryFlags {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// A pattern such as `NP|N+wh-bare`: any of `categories`, all `required` marks and no `excluded`
/// mark. `_` matches any category.
#[derive(Clone, Copy, Debug, Default)]
pub struct FlagPattern {
    pub categories: CategoryFlags,
    pub required: CategoryFlags,
    pub excluded: CategoryFlags,
}

impl FlagPattern {
    pub fn matches(&self, flags: CategoryFlags) -> bool {
        (self.categories.is_empty() || !(flags & self.categories).is_empty())
            && flags & self.required == self.required
            && (flags & self.excluded).is_empty()
    }
}

/// The declared categories and marks.
#[derive(Debug, Default)]
pub struct FlagInventory {
    names: IndexSet<String, FxBuildHasher>,
    name_hashes: Vec<u64>,
    /// The flags that are categories rather than marks.
    pub categories: CategoryFlags,
}

impl FlagInventory {
    /// Assigns a bit to each of `names`, and returns the set of those bits.
    pub fn declare_flags(&mut self, source: &Source, names: &[&str]) -> Result<CategoryFlags> {
        let mut flags = CategoryFlags::default();
        for &name in names {
            let (bit_index, is_new) = self.names.insert_full(name.to_owned());
            if !is_new {
                return Err(source.error_in(name, format!("`{name}` is declared twice")));
            }
            self.name_hashes.push(hash_text(name));
            flags.0 |= 1_u128
                .checked_shl(bit_index as u32)
                .ok_or_else(|| source.error_in(name, "more than 128 categories and marks"))?;
        }
        Ok(flags)
    }

    pub fn parse_pattern(&self, source: &Source, text: &str) -> Result<FlagPattern> {
        let mut pattern = FlagPattern::default();
        let mut target = &mut pattern.categories;
        for segment in text.split_inclusive(['|', '+', '-']) {
            let name = segment.trim_end_matches(['|', '+', '-']);
            if !matches!(name, "" | "_") {
                let bit_index = self.names.get_index_of(name).ok_or_else(|| {
                    source.error_in(name, format!("`{name}` is no category or mark"))
                })?;
                target.0 |= 1 << bit_index;
            }
            match segment.chars().last() {
                Some('+') => target = &mut pattern.required,
                Some('-') => target = &mut pattern.excluded,
                _ => {}
            }
        }
        Ok(pattern)
    }

    /// Returns a hash of `flags` that depends only on their names, so that models can store it.
    pub fn hash_flags(&self, flags: CategoryFlags) -> u64 {
        flags.bit_indices().map(|index| self.name_hashes[index]).fold(0, u64::wrapping_add)
    }
}
