//! A grammar's category rules, with a cache of the properties of its lexical entries.

use std::sync::OnceLock;

use itertools::Itertools;

use super::categories::CategoryRules;
use super::steps::get_rule_node;
use super::words::EntryProperties;
use crate::engine::grammar::{EntryId, Grammar, RuleId};
use crate::engine::tfs::{Feature, Node, Restrictor};
use crate::ml::hash_text;

pub struct ConversionLexicon {
    pub grammar: Grammar,
    pub categories: CategoryRules,
    tag_path: Vec<Feature>,
    entries: Vec<OnceLock<Option<Box<EntryProperties>>>>,
}

impl ConversionLexicon {
    pub fn new(grammar: &Grammar, categories: CategoryRules) -> Self {
        Self {
            grammar: grammar.clone(),
            categories,
            tag_path: grammar.resolve_path(&grammar.config().tag_path).unwrap_or_default(),
            entries: grammar.entries().map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn get_entry(&self, id: EntryId) -> Option<&EntryProperties> {
        self.entries.get(id.0 as usize)?.get_or_init(|| self.load_entry(id)).as_deref()
    }

    /// Returns a hash of the set of tags of the one-word entries for the lower-case `word`, or
    /// `None` if there is no such entry.
    pub fn hash_listed_tags(&self, word: &str) -> Option<u64> {
        let entries = self.grammar.find_entries_by_last_word(word).iter();
        let entries = entries.filter(|&&id| self.grammar.entry(id).stem().count() == 1);
        let hashes = entries.filter_map(|&id| Some(hash_text(&self.get_entry(id)?.tags)));
        hashes.sorted_unstable().dedup().reduce(u64::wrapping_add)
    }

    /// Returns the tags that a lexical rule gives its output, or `None` if it keeps the input's.
    pub fn get_rule_tags(&self, id: RuleId) -> Option<&str> {
        self.read_tags(get_rule_node(&self.grammar, id))
    }

    fn load_entry(&self, id: EntryId) -> Option<Box<EntryProperties>> {
        let (grammar, mut unifier) = (&self.grammar, self.grammar.create_unifier());
        let entry = grammar.entry(id);
        let root = entry.load(&mut unifier)?;
        let structure = unifier.freeze(root, &Restrictor::NONE)?;
        let node = grammar.get_root_node(&structure);
        Some(Box::new(EntryProperties {
            tags: self.read_tags(node).unwrap_or_default().into(),
            lemma: entry.stem().next().filter(|_| !entry.is_generic()).map(Box::from),
            lexical_type: hash_text(grammar.hierarchy().name(entry.lexical_type())),
            word_cases: self.categories.find_word_cases(grammar, Some(node)),
        }))
    }

    fn read_tags(&self, sign: Node) -> Option<&str> {
        let (hierarchy, value) =
            (self.grammar.hierarchy(), sign.follow_path(&self.tag_path)?.type_id());
        hierarchy.is_string(value).then(|| hierarchy.name(value))
    }
}
