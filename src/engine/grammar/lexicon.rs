//! The lexicon. Entries are stored as descriptions, and built when a sentence needs them.

use crate::engine::tfs::PoolSlice;
use crate::engine::types::{Hierarchy, NameTable, TypeId};
use crate::formats::tdl::Span;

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
pub struct EntryId(pub u32);

#[derive(Clone, Copy, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct EntryRecord {
    pub lexical_type: TypeId,
    pub location: Span,
    pub stem: PoolSlice,
    pub description: PoolSlice,
}

#[derive(Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct Lexicon {
    pub names: NameTable,
    pub records: Vec<EntryRecord>,
    pub generics: Vec<EntryId>,
    pub open: Vec<(TypeId, EntryId)>,
    /// The folded last words of stems. Word `w` has the entries `index[ends[w - 1]..ends[w]]`.
    pub last_words: NameTable,
    pub ends: Vec<u32>,
    pub index: Vec<EntryId>,
    /// The ordinary entries, sorted by the constant or else the predicate of their first relation.
    pub relation_index: Vec<(Option<TypeId>, EntryId)>,
}

/// Returns the case-folded form of `word`, which is the key for lexical look-up.
pub fn fold_case(word: &str) -> String {
    word.to_lowercase()
}

impl Lexicon {
    /// Records the open entries, which are those defined at `setting_location`, the span of
    /// `open-lexical-types`.
    pub fn find_open_entries(&mut self, setting_location: Option<Span>) {
        let records = self.generics.iter().map(|&id| (self.records[id.0 as usize], id));
        let open = records.filter(|(record, _)| Some(record.location) == setting_location);
        self.open = open.map(|(record, id)| (record.lexical_type, id)).collect();
    }

    pub fn build_index(&mut self, hierarchy: &Hierarchy, pool: &[u32]) {
        let mut pairs = Vec::new();
        for (record, id) in self.records.iter().zip((0..).map(EntryId)) {
            if self.generics.binary_search(&id).is_err() {
                let last = TypeId(pool[(record.stem.start + record.stem.len - 1) as usize]);
                pairs.push((self.last_words.intern(&fold_case(hierarchy.name(last))), id));
            }
        }
        pairs.sort_unstable();
        self.relation_index.sort_unstable();
        for group in pairs.chunk_by(|a, b| a.0 == b.0) {
            self.index.extend(group.iter().map(|&(_, id)| id));
            self.ends.push(self.index.len() as u32);
        }
    }
}
