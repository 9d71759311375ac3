//! Look-up of lexical entries, and access to their stems and structures.

use super::compiled::Grammar;
use super::description::apply_instructions;
use super::lexicon::{EntryId, EntryRecord, Lexicon};
use crate::engine::tfs::{Unifier, UnifierCell};
use crate::engine::types::TypeId;
use crate::formats::tdl::Span;

#[derive(Clone, Copy)]
pub struct LexicalEntry<'a> {
    grammar: &'a Grammar,
    id: EntryId,
    record: &'a EntryRecord,
}

impl<'a> LexicalEntry<'a> {
    pub fn name(self) -> &'a str {
        self.grammar.tables.lexicon.names.name(self.id.0)
    }

    pub fn lexical_type(self) -> TypeId {
        self.record.lexical_type
    }

    pub fn location(self) -> Span {
        self.record.location
    }

    pub fn is_generic(self) -> bool {
        self.grammar.generic_entries().binary_search(&self.id).is_ok()
    }

    /// Yields the words of the stem in their original case. A generic entry may have none.
    pub fn stem(self) -> impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator {
        let words = self.grammar.signature.pool.get(self.record.stem);
        words.iter().map(move |&id| self.grammar.hierarchy().name(TypeId(id)))
    }

    /// Builds the entry's structure in `unifier`. It fails only if the unifier's heap is full.
    pub fn load(self, unifier: &mut Unifier) -> Option<UnifierCell> {
        let root = unifier.create_node(TypeId::TOP);
        apply_instructions(self.grammar.signature.pool.get(self.record.description), root, unifier)
            .ok()?;
        Some(root)
    }
}

impl Grammar {
    pub fn entry(&self, id: EntryId) -> LexicalEntry<'_> {
        LexicalEntry { grammar: self, id, record: &self.tables.lexicon.records[id.0 as usize] }
    }

    /// All entries, generic ones included, in the order of their definitions.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = EntryId> + use<> {
        (0..self.tables.lexicon.records.len() as u32).map(EntryId)
    }

    /// Returns the entry called `name` or, failing that, its lower-case form.
    pub fn find_entry(&self, name: &str) -> Option<EntryId> {
        let names = &self.tables.lexicon.names;
        names.find_index(name).or_else(|| names.find_index(&name.to_lowercase())).map(EntryId)
    }

    pub fn generic_entries(&self) -> &[EntryId] {
        &self.tables.lexicon.generics
    }

    /// Yields the generic entries of the open types. Only a model or a treebank assigns them to
    /// tokens.
    pub fn open_entries(&self) -> impl ExactSizeIterator<Item = EntryId> {
        self.tables.lexicon.open.iter().map(|&(_, entry)| entry)
    }

    pub fn find_open_entry(&self, lexical_type: TypeId) -> Option<EntryId> {
        let pair = self.tables.lexicon.open.iter().find(|(open, _)| *open == lexical_type);
        pair.map(|&(_, entry)| entry)
    }

    /// Yields the ordinary entries whose first relation has `key` as its constant or, if it has no
    /// constant, as its predicate. For `None`, yields those without relations.
    pub fn find_entries_by_relation(&self, key: Option<TypeId>) -> impl Iterator<Item = EntryId> {
        let index = &self.tables.lexicon.relation_index;
        let pairs = index[index.partition_point(|&(other, _)| other < key)..].iter();
        pairs.take_while(move |&&(other, _)| other == key).map(|&(_, entry)| entry)
    }

    /// Yields the key of each entry that has relations, in order.
    pub fn iterate_relation_keys(&self) -> impl Iterator<Item = TypeId> {
        self.tables.lexicon.relation_index.iter().filter_map(|&(key, _)| key)
    }

    /// Returns the ordinary entries whose stem ends in `folded_word`, a result of [`fold_case`].
    pub fn find_entries_by_last_word(&self, folded_word: &str) -> &[EntryId] {
        let Lexicon { last_words, ends, index, .. } = &self.tables.lexicon;
        let Some(word) = last_words.find_index(folded_word) else { return &[] };
        let start = word.checked_sub(1).map_or(0, |previous| ends[previous as usize]);
        &index[start as usize..ends[word as usize] as usize]
    }
}
