//! Finds the lexical entries of the tokens of one sentence.

use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::cache::LexicalCache;
use super::form_analyzer::FormAnalyzer;
use super::generic_entries::{GenericEntrySet, GenericScope};
use super::lattice::{LatticeWord, RuleChain};
use super::morphology::MorphAnalysis;
use super::token::InputToken;
use super::token_layout::TokenLayout;
use crate::engine::grammar::{EntryId, Grammar, fold_case};
use crate::engine::types::StringTable;
use crate::error::{Error, Result};

/// The maximum number of words in the lattice of one sentence.
const MAX_WORD_COUNT: usize = 200_000;

/// A token with its morphological analyses.
type AnalyzedToken<'a> = (&'a InputToken, Arc<[MorphAnalysis]>);

pub struct WordLookup<'a> {
    pub grammar: &'a Grammar,
    pub form_analyzer: &'a FormAnalyzer,
    pub generic_entries: &'a GenericEntrySet,
    /// `None` if the grammar has no token mapping.
    pub token_layout: Option<&'a TokenLayout>,
    pub cache: &'a mut LexicalCache,
}

impl WordLookup<'_> {
    /// Returns the distinct native and generic words over `tokens`, sorted by end vertex.
    pub fn look_up_words(
        mut self,
        strings: &mut StringTable,
        tokens: &[InputToken],
    ) -> Result<Vec<LatticeWord>> {
        let analyze = |token| Ok((token, self.form_analyzer.analyze_token(self.cache, token)?));
        let mut tokens: Vec<AnalyzedToken<'_>> =
            tokens.iter().map(analyze).collect::<Result<_>>()?;
        tokens.sort_by_key(|(token, _)| token.vertices.end);
        let first_word =
            tokens.iter().find(|(token, _)| token.form.contains(char::is_alphanumeric));
        self.cache.token_constraints.begin_sentence();
        let generic_entries = self.generic_entries;
        let mut words = Vec::new();
        for (token, analyses) in &tokens {
            let native_start = words.len();
            self.add_native_words(token, analyses, &tokens, &mut words);
            let min_scope = if generic_entries.all_apply_to_known_words()
                || !self.is_known(token, &words[native_start..])
            {
                GenericScope::Unknown
            } else if first_word.is_some_and(|(word, _)| word.vertices.end <= token.vertices.start)
            {
                GenericScope::AllButFirst
            } else {
                GenericScope::All
            };
            for generic in generic_entries.iterate_candidates(token, min_scope) {
                let word =
                    LatticeWord::new(generic.entry, token.vertices.clone(), RuleChain::new());
                if let Some(word) = self.attach_tokens(word, &[token]) {
                    generic_entries.add_words(
                        generic,
                        &word,
                        &token.form,
                        analyses,
                        strings,
                        &mut words,
                    )?;
                }
            }
            if words.len() > MAX_WORD_COUNT {
                return Err(Error::new(format!(
                    "this sentence has more than {MAX_WORD_COUNT} lexical analyses"
                )));
            }
        }
        // In a linear sequence, no two tokens give the same word.
        let is_linear = tokens
            .array_windows()
            .all(|[(left, _), (right, _)]| left.vertices.end == right.vertices.start);
        if !is_linear {
            remove_duplicates(&mut words);
        }
        Ok(words)
    }

    /// Adds to `words` the lexicon's entries that end in `token`, whose analyses are `analyses`.
    fn add_native_words(
        &mut self,
        token: &InputToken,
        analyses: &[MorphAnalysis],
        tokens: &[AnalyzedToken<'_>],
        words: &mut Vec<LatticeWord>,
    ) {
        let preceding_keys: SmallVec<u64, 16> = get_tokens_ending_at(tokens, token.vertices.start)
            .flat_map(|(_, analyses)| analyses.iter())
            .map(|analysis| xxh3_64(analysis.stem.as_bytes()))
            .collect();
        for MorphAnalysis { stem, rules } in analyses {
            let entries = self.grammar.find_entries_by_last_word(stem);
            let Some(keys) = self.get_multiword_keys(entries) else { continue };
            let has_prefix = rules.iter().any(|&rule| self.form_analyzer.is_prefix(rule));
            for (&entry, key) in entries.iter().zip(keys.iter()) {
                match key {
                    None => {
                        let word = LatticeWord::new(entry, token.vertices.clone(), rules.clone());
                        words.extend(self.attach_tokens(word, &[token]));
                    }
                    Some(key) if !has_prefix && preceding_keys.contains(key) => {
                        self.add_multiword_matches(entry, token, rules, tokens, words);
                    }
                    Some(_) => {}
                }
            }
        }
    }

    /// Returns the row of [`LexicalCache::multiword_keys`] for `entries`, or `None` if it is empty.
    fn get_multiword_keys(&mut self, entries: &[EntryId]) -> Option<Arc<[Option<u64>]>> {
        let compute_key = |&entry: &EntryId| {
            let word = self.grammar.entry(entry).stem().nth_back(1)?;
            Some(xxh3_64(fold_case(word).as_bytes()))
        };
        let row = self.cache.multiword_keys.entry(*entries.first()?);
        Some(row.or_insert_with(|| entries.iter().map(compute_key).collect()).clone())
    }

    /// Adds to `words` each match of the multiword `entry` that ends in `last_token`. Only the last
    /// word may have suffixes, and only the first may have prefixes.
    fn add_multiword_matches(
        &mut self,
        entry: EntryId,
        last_token: &InputToken,
        suffix_rules: &RuleChain,
        tokens: &[AnalyzedToken<'_>],
        words: &mut Vec<LatticeWord>,
    ) {
        // Each partial match has the tokens of the entry's last words, and their rules.
        let mut matches: Vec<(SmallVec<&InputToken, 4>, RuleChain)> =
            vec![([last_token].into(), suffix_rules.clone())];
        for (word_index, word) in self.grammar.entry(entry).stem().enumerate().rev().skip(1) {
            let expected_stem = fold_case(word);
            let is_match = |MorphAnalysis { stem, rules }: &&MorphAnalysis| {
                *stem == expected_stem
                    && rules
                        .iter()
                        .all(|&rule| word_index == 0 && self.form_analyzer.is_prefix(rule))
            };
            let mut extended_matches = Vec::new();
            for (sequence, rules) in &matches {
                for (token, analyses) in get_tokens_ending_at(tokens, sequence[0].vertices.start) {
                    extended_matches.extend(analyses.iter().filter(is_match).map(|analysis| {
                        let sequence =
                            [*token].into_iter().chain(sequence.iter().copied()).collect();
                        (sequence, rules.iter().chain(&analysis.rules).copied().collect())
                    }));
                }
                extended_matches.truncate(MAX_WORD_COUNT + 1);
            }
            matches = extended_matches;
            if matches.is_empty() {
                return;
            }
        }
        for (sequence, rules) in matches {
            let vertices = sequence[0].vertices.start..last_token.vertices.end;
            words.extend(self.attach_tokens(LatticeWord::new(entry, vertices, rules), &sequence));
        }
    }

    /// Returns `word` with its `tokens`, or `None` if they do not unify with its entry. Without
    /// token mapping, returns `word` unchanged.
    fn attach_tokens(&mut self, word: LatticeWord, tokens: &[&InputToken]) -> Option<LatticeWord> {
        let Some(layout) = self.token_layout else { return Some(word) };
        let LexicalCache { unifier, token_constraints, .. } = self.cache;
        let constraint =
            layout.build_token_constraint(unifier, token_constraints, word.entry, tokens)?;
        let token_indices = tokens.iter().map(|token| token.id).collect();
        Some(LatticeWord { token_constraint: Some(constraint), token_indices, ..word })
    }

    /// Returns whether one of `native_words` spans only `token`, with affixes that it can take.
    fn is_known(&mut self, token: &InputToken, native_words: &[LatticeWord]) -> bool {
        let mut words = native_words.iter().filter(|word| word.start == token.vertices.start);
        // The first test needs no unification.
        words.clone().any(|word| word.orthographic_rules.is_empty())
            || words.any(|word| self.form_analyzer.can_inflect(self.cache, word))
    }
}

fn remove_duplicates(words: &mut Vec<LatticeWord>) {
    let mut keys = FxHashSet::with_capacity_and_hasher(words.len(), FxBuildHasher);
    // The entry and the token indices determine `token_constraint`, so it is not part of the key.
    words.retain(|word| {
        let (rules, token_indices) = (word.orthographic_rules.clone(), word.token_indices.clone());
        keys.insert((word.entry, word.start..word.end, rules, token_indices, word.stem))
    });
}

/// Yields those of `tokens`, which are sorted by their end vertices, that end at `vertex`.
fn get_tokens_ending_at<'a, 'b>(
    tokens: &'a [AnalyzedToken<'b>],
    vertex: u32,
) -> impl Iterator<Item = &'a AnalyzedToken<'b>> {
    let start = tokens.partition_point(|(token, _)| token.vertices.end < vertex);
    tokens[start..].iter().take_while(move |(token, _)| token.vertices.end == vertex)
}
