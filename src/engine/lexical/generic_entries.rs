//! Generic entries, which represent words that are not in the lexicon.
//!
//! Under token mapping, each is tried on every token and selected by its token constraint.
//! Otherwise a generic entry is used only if its stem is a regular expression.

use rustc_hash::FxHashSet;

use super::grammar_error::make_grammar_error;
use super::lattice::{Lattice, LatticeWord};
use super::lazy_regex::LazyRegex;
use super::morphology::MorphAnalysis;
use super::probes::{ProbeSet, TypeTest};
use super::token::InputToken;
use super::token_layout::TokenLayout;
use crate::engine::grammar::{EntryId, Grammar, fold_case};
use crate::engine::tfs::{Feature, Unifier, UnifierCell};
use crate::engine::types::{StringTable, TypeId};
use crate::error::{Error, Result};

pub struct GenericEntry {
    pub entry: EntryId,
    stem_pattern: Option<LazyRegex>,
    scope: GenericScope,
    /// A quick check of the entry's token constraint.
    token_tests: Vec<TypeTest>,
    /// The part of speech that the entry requires of its token.
    required_tag: Option<String>,
}

/// The tokens on which a generic entry is tried. Each scope includes the scopes before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum GenericScope {
    /// Tokens without a native entry.
    Unknown,
    /// Also known tokens after the first word. The first word is capitalized in any case.
    AllButFirst,
    All,
}

pub struct GenericEntrySet {
    grammar: Grammar,
    entries: Vec<GenericEntry>,
    /// The paths at which `entries` test tokens.
    probes: ProbeSet,
    stem_path: Vec<Feature>,
}

impl GenericEntrySet {
    /// `token_layout` is `None` if `grammar` has no token mapping.
    pub fn new(grammar: &Grammar, token_layout: Option<&TokenLayout>) -> Result<Self> {
        let config = grammar.config();
        let has_token_mapping = token_layout.is_some();
        let stem_path = grammar.resolve_path(&config.orth_path).unwrap_or_default();
        let (mut entries, mut probes) = (Vec::new(), ProbeSet::default());
        for &entry in grammar.generic_entries() {
            if grammar.open_entries().any(|open_entry| open_entry == entry) {
                continue;
            }
            let (name, location) = (grammar.entry(entry).name(), grammar.entry(entry).location());
            let instance =
                grammar.instances().iter().find(|instance| instance.location == location);
            let mut patterns = instance.into_iter().flat_map(|instance| &instance.patterns);
            let stem_pattern = patterns
                .find(|(path, _)| path.starts_with(&stem_path))
                .map(|(_, text)| LazyRegex::new_anchored(text))
                .transpose()
                .map_err(|cause| make_entry_error(grammar, entry, cause))?;
            if !has_token_mapping && stem_pattern.is_none() {
                continue;
            }
            let is_listed_in =
                |names: &[String]| names.iter().any(|other| fold_case(other) == fold_case(name));
            let scope = if has_token_mapping || is_listed_in(&config.generics_for_known_words.value)
            {
                GenericScope::All
            } else if is_listed_in(&config.generics_for_known_words_after_first.value) {
                GenericScope::AllButFirst
            } else {
                GenericScope::Unknown
            };
            let token = token_layout.zip(instance).and_then(|(layout, instance)| {
                layout.get_first_token(grammar.get_root_node(grammar.get_structure(instance)))
            });
            let token_tests = token.map(|token| probes.add_tests(token)).unwrap_or_default();
            let required_tag = token_layout
                .zip(token)
                .and_then(|(layout, token)| layout.get_required_tag(token).map(str::to_owned));
            entries.push(GenericEntry { entry, stem_pattern, scope, token_tests, required_tag });
        }
        Ok(Self { grammar: grammar.clone(), entries, probes, stem_path })
    }

    /// Compiles every stem pattern, and yields the errors.
    pub fn collect_pattern_errors(&self) -> impl Iterator<Item = Error> {
        self.entries.iter().filter_map(|generic| {
            let cause = generic.stem_pattern.as_ref()?.validate().err()?;
            Some(make_entry_error(&self.grammar, generic.entry, cause))
        })
    }

    pub fn get_required_tag(&self, entry: EntryId) -> Option<&str> {
        let index = self.entries.binary_search_by_key(&entry, |generic| generic.entry).ok()?;
        self.entries[index].required_tag.as_deref()
    }

    pub fn all_apply_to_known_words(&self) -> bool {
        self.entries.iter().all(|generic| generic.scope == GenericScope::All)
    }

    /// Yields the entries whose scope includes `min_scope` and whose quick check `token` passes.
    pub fn iterate_candidates<'a>(
        &'a self,
        token: &'a InputToken,
        min_scope: GenericScope,
    ) -> impl Iterator<Item = &'a GenericEntry> {
        let root = token.structure.as_ref().map(|structure| self.grammar.get_root_node(structure));
        let mut probe_cache = self.probes.create_cache();
        self.entries.iter().filter(move |generic| {
            generic.scope >= min_scope
                && root.is_none_or(|root| {
                    self.probes.passes_tests(root, &mut probe_cache, &generic.token_tests)
                })
        })
    }

    /// Adds to `words` a copy of `base_word` for each of the `analyses` of `form` that `generic`
    /// accepts.
    pub fn add_words(
        &self,
        generic: &GenericEntry,
        base_word: &LatticeWord,
        form: &str,
        analyses: &[MorphAnalysis],
        strings: &mut StringTable,
        words: &mut Vec<LatticeWord>,
    ) -> Result<()> {
        let start = words.len();
        let sets_stem =
            generic.stem_pattern.is_some() || self.grammar.config().generics_overwrite_orth.value;
        for MorphAnalysis { stem, rules } in analyses {
            let is_accepted = match &generic.stem_pattern {
                Some(pattern) => pattern
                    .is_match(&restore_case(form, stem))
                    .map_err(|cause| make_entry_error(&self.grammar, generic.entry, cause))?,
                // Without a pattern, analyses that differ only in their stems give the same sign.
                None => words[start..].iter().all(|word| word.orthographic_rules != *rules),
            };
            if is_accepted {
                let stem = sets_stem.then(|| strings.intern(stem));
                words.push(LatticeWord {
                    orthographic_rules: rules.clone(),
                    stem,
                    ..base_word.clone()
                });
            }
        }
        Ok(())
    }

    /// Makes the string `stem` the orthography of `entry`. Returns false if unification fails.
    pub fn write_stem(&self, unifier: &mut Unifier, entry: UnifierCell, stem: TypeId) -> bool {
        let Some((list, first)) =
            unifier.descend_path(entry, &self.stem_path).zip(self.grammar.find_feature("FIRST"))
        else {
            return false;
        };
        match unifier.find_value(list, &[first]) {
            Some(element) if self.grammar.hierarchy().is_string(unifier.get_type(element)) => {
                let value = unifier.create_node(stem);
                unifier.replace_value(list, first, value)
            }
            Some(element) => unifier.constrain_type(element, stem),
            None => unifier.constrain_type(list, stem),
        }
    }

    /// Returns the generic entries of `lattice` that occur over every alphabetic known token.
    pub fn find_catch_all_entries(&self, lattice: &Lattice) -> FxHashSet<EntryId> {
        let words = lattice.words.iter().filter(|word| word.token_indices.len() == 1);
        let (generic_words, native_words): (Vec<&LatticeWord>, Vec<&LatticeWord>) =
            words.partition(|word| self.grammar.entry(word.entry).is_generic());
        let occurrences: FxHashSet<_> =
            generic_words.iter().map(|word| (word.entry, word.start..word.end)).collect();
        let mut known_spans: FxHashSet<_> =
            native_words.iter().map(|word| word.start..word.end).collect();
        known_spans.retain(|span| {
            lattice.join_original_texts(span.clone()).chars().all(char::is_alphabetic)
        });
        let mut entries: FxHashSet<_> = generic_words.iter().map(|word| word.entry).collect();
        entries.retain(|&entry| {
            known_spans.iter().all(|span| occurrences.contains(&(entry, span.clone())))
        });
        entries
    }
}

fn make_entry_error(grammar: &Grammar, entry: EntryId, message: String) -> Error {
    make_grammar_error(grammar, Some(grammar.entry(entry).location()), message)
}

/// Returns the case-folded `stem` with the case that `form` has in their common prefix.
fn restore_case(form: &str, stem: &str) -> String {
    let pairs = form.chars().zip(stem.chars());
    let prefix_length =
        pairs.take_while(|&(original, folded)| original.to_lowercase().eq([folded])).count();
    form.chars().take(prefix_length).chain(stem.chars().skip(prefix_length)).collect()
}
