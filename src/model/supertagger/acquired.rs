//! Treebank word statistics: the frequency of each form, and of each stem with each lexical type.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;

use super::inventory::{LabelId, SupertagInventory};
use crate::engine::grammar::Grammar;
use crate::ml::{RowTable, SeededHash, hash_text};

const FORM_TEMPLATE: SeededHash = SeededHash(0);
const STEM_TEMPLATE: SeededHash = SeededHash(1);

/// One occurrence of a stem in an oracle derivation.
pub struct StemOccurrence {
    pub stem: String,
    pub lexical_type: LabelId,
    /// Whether the grammar lacks an entry for it, and the model should acquire one.
    pub is_acquired: bool,
    /// Whether it is capitalised although it is not sentence-initial.
    pub is_capitalized: bool,
}

#[derive(Clone, Copy, Default)]
struct StemStatistics {
    count: usize,
    is_acquired: bool,
    occurs_uncapitalized: bool,
}

/// Returns the bytes of a [`WordCounts`] table, and the acquired entries as tab-separated lines of
/// stem, type and count. `form_hashes` has one element per token.
pub fn serialize_word_counts<'a>(
    form_hashes: impl Iterator<Item = u64>,
    occurrences: impl Iterator<Item = &'a StemOccurrence>,
    inventory: &SupertagInventory,
) -> (Vec<u8>, String) {
    let mut stems: BTreeMap<&str, BTreeMap<LabelId, StemStatistics>> = BTreeMap::new();
    for occurrence in occurrences {
        let statistics =
            stems.entry(&occurrence.stem).or_default().entry(occurrence.lexical_type).or_default();
        statistics.count += 1;
        statistics.is_acquired |= occurrence.is_acquired;
        statistics.occurs_uncapitalized |= !occurrence.is_capitalized;
    }
    let saturate = |count: usize| count.min(i16::MAX as usize) as i16;
    let mut rows = form_hashes
        .counts()
        .into_iter()
        .sorted()
        .map(|(form_hash, count)| {
            (FORM_TEMPLATE.compute_key(&[form_hash]), vec![(0, saturate(count))])
        })
        .collect_vec();
    let mut acquired_entries = String::new();
    for (stem, types) in stems {
        let row = types.iter().map(|(&lexical_type, statistics)| {
            let sign = if statistics.occurs_uncapitalized { 1 } else { -1 };
            (lexical_type, sign * saturate(statistics.count))
        });
        rows.push((STEM_TEMPLATE.compute_key(&[hash_text(stem)]), row.collect()));
        for (&lexical_type, statistics) in
            types.iter().filter(|(_, statistics)| statistics.is_acquired)
        {
            let type_name = inventory.get_label_name(lexical_type);
            let _ = writeln!(acquired_entries, "{stem}\t{type_name}\t{}", statistics.count);
        }
    }
    (RowTable::serialize(&rows), acquired_entries)
}

/// The stored counts. A count is negative if the stem had the type only when capitalised.
#[derive(Clone, Copy)]
pub struct WordCounts<'a>(pub RowTable<'a>);

impl<'a> WordCounts<'a> {
    /// Returns the training frequency of the case-folded form with `form_hash`.
    pub fn get_form_frequency(self, form_hash: u64) -> u32 {
        self.0
            .get_row(FORM_TEMPLATE.compute_key(&[form_hash]))
            .map(|(_, count)| u32::from(count.unsigned_abs()))
            .sum()
    }

    /// Returns the lexical types of `stem` with their counts. Types that occurred only capitalised
    /// are included only if `is_capitalized`.
    pub fn get_type_counts(
        self,
        stem: &str,
        is_capitalized: bool,
    ) -> impl Iterator<Item = (LabelId, u32)> + Clone + use<'a> {
        self.0
            .get_row(STEM_TEMPLATE.compute_key(&[hash_text(stem)]))
            .filter(move |&(_, count)| count > 0 || is_capitalized)
            .map(|(lexical_type, count)| (lexical_type, count.unsigned_abs().into()))
    }
}

/// Converts the `acquired_entries` of [`serialize_word_counts`] to TDL with unique entry names.
pub fn format_entries_as_tdl(grammar: &Grammar, acquired_entries: &str) -> String {
    let orth_path = grammar.resolve_path(&grammar.config().orth_path).unwrap_or_default();
    let orth_path = orth_path.iter().map(|&feature| grammar.feature_name(feature)).join(".");
    let mut tdl = String::new();
    let mut name_counts = BTreeMap::<String, usize>::new();
    for (stem, lexical_type, count) in
        acquired_entries.lines().filter_map(|line| line.split('\t').collect_tuple())
    {
        let identifier: String =
            stem.chars().filter(|character| character.is_alphanumeric()).collect();
        let mut name = format!("{identifier}_{lexical_type}");
        let name_count = name_counts.entry(name.clone()).or_default();
        *name_count += 1;
        if *name_count > 1 {
            name += &format!("_{name_count}");
        }
        let stem = stem.replace('\\', "\\\\").replace('"', "\\\"");
        let _ =
            writeln!(tdl, "{name} := {lexical_type} & [ {orth_path} < \"{stem}\" > ]. ; {count}");
    }
    tdl
}
