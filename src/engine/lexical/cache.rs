//! The mutable state of lexical analysis.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::mapping::RegexMatchCache;
use super::morphology::MorphAnalysis;
use super::token_layout::TokenConstraintCache;
use crate::engine::grammar::{EntryId, Grammar, RuleId};
use crate::engine::tfs::Unifier;

/// The unifier and the caches of one worker.
pub struct LexicalCache {
    pub(super) unifier: Unifier,
    pub(super) analyses_by_form: FxHashMap<Box<str>, Arc<[MorphAnalysis]>>,
    /// For two orthographic rules, whether the first can feed the second.
    pub(super) rule_feeds: FxHashMap<(RuleId, RuleId), bool>,
    /// For an entry and an orthographic rule, whether the entry can feed the rule.
    pub(super) entry_feeds: FxHashMap<(EntryId, RuleId), bool>,
    pub(super) token_constraints: TokenConstraintCache,
    /// For the entries that end in one word, keyed by the first of them: the hash of each entry's
    /// case-folded penultimate word, or `None` for an entry of one word. Hundreds of multiword
    /// entries may end in a frequent word, and the hash rejects most of them.
    pub(super) multiword_keys: FxHashMap<EntryId, Arc<[Option<u64>]>>,
    pub(super) token_matches: RegexMatchCache,
    pub(super) filter_matches: RegexMatchCache,
}

impl LexicalCache {
    pub(super) fn new(grammar: &Grammar) -> Self {
        Self {
            unifier: grammar.create_unifier(),
            analyses_by_form: FxHashMap::default(),
            rule_feeds: FxHashMap::default(),
            entry_feeds: FxHashMap::default(),
            token_constraints: TokenConstraintCache::default(),
            multiword_keys: FxHashMap::default(),
            token_matches: RegexMatchCache::default(),
            filter_matches: RegexMatchCache::default(),
        }
    }
}
