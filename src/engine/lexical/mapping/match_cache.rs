//! Caches which strings match which regular expressions of one rule set.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::engine::lexical::lazy_regex::LazyRegex;
use crate::engine::types::{StringTable, TypeId};

const MAX_CACHED_STRINGS: usize = 20_000;

#[derive(Default)]
pub struct RegexMatchCache {
    /// For each string, the result of each pattern, or `None` if the pattern has not been run.
    rows: IndexMap<Box<str>, Vec<Option<bool>>, FxBuildHasher>,
    /// The index in `rows` of each string id. String ids are valid for one sentence only.
    row_indices: FxHashMap<TypeId, usize>,
}

impl RegexMatchCache {
    pub(super) fn begin_sentence(&mut self) {
        self.row_indices.clear();
        if self.rows.len() > MAX_CACHED_STRINGS {
            self.rows.clear();
        }
    }

    /// Returns whether `value` is a string that matches `patterns[pattern_index]`.
    pub(super) fn is_match(
        &mut self,
        patterns: &[LazyRegex],
        pattern_index: usize,
        value: TypeId,
        strings: &StringTable,
    ) -> Result<bool, String> {
        if !strings.is_string(value) {
            return Ok(false);
        }
        let row_index = *self.row_indices.entry(value).or_insert_with(|| {
            let entry = self.rows.entry(strings.text(value).into());
            let row_index = entry.index();
            entry.or_insert_with(|| vec![None; patterns.len()]);
            row_index
        });
        match &mut self.rows[row_index][pattern_index] {
            Some(is_match) => Ok(*is_match),
            slot => Ok(*slot.insert(patterns[pattern_index].is_match(strings.text(value))?)),
        }
    }
}
