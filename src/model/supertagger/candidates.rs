//! The candidate lexical entries of each token: listed, generic, acquired and guessed.

use std::sync::Arc;

use smallvec::SmallVec;

use super::acquired::WordCounts;
use super::features::FormFeatures;
use super::inventory::{
    LabelId, SupertagInventory, SupertagRange, TaggingContext, select_best_stems,
};
use crate::engine::grammar::{EntryId, Grammar, fold_case};
use crate::engine::lexical::{Lattice, LatticeWord, MorphAnalysis, SurfaceToken};
use crate::error::Result;
use crate::ml::SeededHash;

/// A form with at least this training frequency is assumed to have no unseen part of speech.
const MIN_CLOSED_FORM_FREQUENCY: u32 = 12;
const FREQUENCY_BUCKET_COUNT: LabelId = 12;

/// The origin of a candidate, in descending order of reliability. The discriminants are part of the
/// stored status labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CandidateSource {
    /// A grammar entry that covers several tokens.
    Multiword = 0,
    Listed = 1,
    Acquired = 2,
    /// A generic entry of the grammar.
    Generic = 3,
    Guessed = 4,
}

#[derive(Clone, Copy)]
pub enum CandidateWord {
    /// The index of a word of the lattice.
    InLattice(usize),
    /// The entry of an open type, and the index of one of the token's morphological analyses.
    OpenType(EntryId, usize),
}

pub struct EntryCandidate {
    pub word: CandidateWord,
    pub source: CandidateSource,
    pub supertags: SupertagRange,
    /// The label that encodes `source` and the relative frequency of the type for the stem.
    pub status: LabelId,
}

/// A token with the candidates that start at it.
pub struct TokenCandidates {
    pub form: FormFeatures,
    pub analyses: Arc<[MorphAnalysis]>,
    pub candidates: Vec<EntryCandidate>,
}

impl TokenCandidates {
    /// Returns whether the grammar's lexicon has an entry for the token alone.
    pub fn is_listed(&self) -> bool {
        self.candidates.iter().any(|candidate| candidate.source == CandidateSource::Listed)
    }
}

/// Returns whether two words have the same sign, given that one of them is of an open type.
pub fn are_equivalent_words(grammar: &Grammar, left: &LatticeWord, right: &LatticeWord) -> bool {
    (left.end, &left.orthographic_rules) == (right.end, &right.orthographic_rules)
        && grammar.entry(left.entry).lexical_type() == grammar.entry(right.entry).lexical_type()
}

/// Returns the candidates of each token of `lattice`.
pub fn find_candidates(
    context: &mut TaggingContext,
    word_counts: WordCounts,
    lattice: &Lattice,
) -> Result<Vec<TokenCandidates>> {
    let grammar = context.chart.grammar().clone();
    let mut words_by_start = vec![SmallVec::<usize, 8>::new(); lattice.tokens.len()];
    for (index, word) in lattice.words.iter().enumerate() {
        words_by_start[word.start as usize].push(index);
    }
    let process_token = |(token, word_indices): (&SurfaceToken, SmallVec<_, _>)| {
        let analyses = context.analyze_form(&token.text)?;
        let mut form = FormFeatures::new(&token.text, word_counts);
        let mut finder = CandidateFinder {
            grammar: &grammar,
            word_counts,
            lattice,
            is_capitalized: form.is_capitalized,
            candidates: Vec::new(),
        };
        let best_analyses = select_best_stems(&analyses, |stem| finder.score_stem(stem));
        finder.add_lattice_words(context, &word_indices, &best_analyses)?;
        finder.add_open_types(context, &analyses, &best_analyses)?;
        let mut candidates = finder.candidates;
        let known_tags = collect_known_tags(&candidates, context.inventory);
        // A capitalised form is exempt, because any word can be part of a name.
        if form.frequency >= MIN_CLOSED_FORM_FREQUENCY
            && !known_tags.is_empty()
            && !form.is_capitalized
        {
            candidates.retain(|candidate| {
                let supertags = context.inventory.get_supertags(&candidate.supertags);
                candidate.source < CandidateSource::Guessed
                    || supertags.iter().any(|supertag| known_tags.contains(&supertag.pos))
            });
        }
        form.ambiguity_class =
            known_tags.iter().fold(0, |hash, &pos| SeededHash(hash).compute_key(&[pos.into()]));
        Ok(TokenCandidates { form, analyses: analyses.clone(), candidates })
    };
    lattice.tokens.iter().zip(words_by_start).map(process_token).collect()
}

/// Returns the sorted parts of speech of the listed and acquired `candidates`.
fn collect_known_tags(
    candidates: &[EntryCandidate],
    inventory: &SupertagInventory,
) -> SmallVec<LabelId, 8> {
    let known = candidates.iter().filter(|candidate| {
        matches!(candidate.source, CandidateSource::Listed | CandidateSource::Acquired)
    });
    let mut tags = SmallVec::new();
    for supertag in known.flat_map(|candidate| inventory.get_supertags(&candidate.supertags)) {
        if let Err(index) = tags.binary_search(&supertag.pos) {
            tags.insert(index, supertag.pos);
        }
    }
    tags
}

/// Collects the candidates of one token.
struct CandidateFinder<'a> {
    grammar: &'a Grammar,
    word_counts: WordCounts<'a>,
    lattice: &'a Lattice,
    is_capitalized: bool,
    candidates: Vec<EntryCandidate>,
}

impl CandidateFinder<'_> {
    /// Returns the training count of `stem`, plus 1 if the grammar lists it.
    fn score_stem(&self, stem: &str) -> u32 {
        let count: u32 = self.word_counts.get_type_counts(stem, true).map(|(_, count)| count).sum();
        count + u32::from(!self.grammar.find_entries_by_last_word(stem).is_empty())
    }

    fn add_lattice_words(
        &mut self,
        context: &mut TaggingContext,
        word_indices: &[usize],
        best_analyses: &[&MorphAnalysis],
    ) -> Result<()> {
        for &index in word_indices {
            let word = &self.lattice.words[index];
            let entry = self.grammar.entry(word.entry);
            let supertags = context.find_supertags(word.entry, &word.orthographic_rules)?;
            let is_open =
                entry.is_generic() && self.grammar.find_open_entry(entry.lexical_type()).is_some();
            if supertags.is_empty() || is_open && self.has_equivalent_word(word) {
                continue;
            }
            let (source, stem) = if entry.is_generic() {
                let analysis =
                    best_analyses.iter().find(|analysis| analysis.rules == word.orthographic_rules);
                (
                    CandidateSource::Generic,
                    analysis.map(|analysis| analysis.stem.clone()).unwrap_or_default(),
                )
            } else if entry.stem().len() > 1 {
                (CandidateSource::Multiword, format_entry_stem(self.grammar, word.entry))
            } else {
                (CandidateSource::Listed, format_entry_stem(self.grammar, word.entry))
            };
            let type_counts = self.word_counts.get_type_counts(&stem, self.is_capitalized);
            self.add_candidate(
                CandidateWord::InLattice(index),
                source,
                supertags,
                type_counts,
                context.inventory,
            );
        }
        Ok(())
    }

    /// Adds each open type that no lattice word has, under each of `best_analyses`.
    fn add_open_types(
        &mut self,
        context: &mut TaggingContext,
        analyses: &[MorphAnalysis],
        best_analyses: &[&MorphAnalysis],
    ) -> Result<()> {
        let lattice_word_count = self.candidates.len();
        for &analysis in best_analyses {
            let analysis_index =
                analyses.iter().position(|other| other == analysis).unwrap_or_default();
            let type_counts = self.word_counts.get_type_counts(&analysis.stem, self.is_capitalized);
            for (entry, supertags) in context.find_open_entries(&analysis.rules)?.iter() {
                let get_type = |supertags: &SupertagRange| {
                    context.inventory.get_supertag(supertags.start).lexical_type
                };
                let is_redundant = self.candidates[..lattice_word_count].iter().any(|other| {
                    get_type(&other.supertags) == get_type(supertags)
                        && other.source != CandidateSource::Multiword
                        && self
                            .get_lattice_word(other)
                            .is_some_and(|word| word.orthographic_rules == analysis.rules)
                });
                if !is_redundant {
                    self.add_candidate(
                        CandidateWord::OpenType(*entry, analysis_index),
                        CandidateSource::Guessed,
                        supertags.clone(),
                        type_counts.clone(),
                        context.inventory,
                    );
                }
            }
        }
        Ok(())
    }

    fn get_lattice_word(&self, candidate: &EntryCandidate) -> Option<&LatticeWord> {
        match candidate.word {
            CandidateWord::InLattice(index) => Some(&self.lattice.words[index]),
            CandidateWord::OpenType(..) => None,
        }
    }

    fn has_equivalent_word(&self, word: &LatticeWord) -> bool {
        self.candidates
            .iter()
            .filter_map(|candidate| self.get_lattice_word(candidate))
            .any(|other| are_equivalent_words(self.grammar, word, other))
    }

    /// `type_counts` has the training counts of the candidate's stem by lexical type.
    fn add_candidate(
        &mut self,
        word: CandidateWord,
        source: CandidateSource,
        supertags: SupertagRange,
        type_counts: impl Iterator<Item = (LabelId, u32)>,
        inventory: &SupertagInventory,
    ) {
        let lexical_type = inventory.get_supertag(supertags.start).lexical_type;
        let (type_count, stem_count) =
            type_counts.fold((0, 0), |(type_count, stem_count), (label, count)| {
                (if label == lexical_type { count } else { type_count }, stem_count + count)
            });
        let source = if type_count > 0 { source.min(CandidateSource::Acquired) } else { source };
        let status = source as LabelId * FREQUENCY_BUCKET_COUNT
            + compute_frequency_bucket(type_count, stem_count);
        self.candidates.push(EntryCandidate { word, source, supertags, status });
    }
}

/// Returns the bucket of a type that a stem had in `type_count` of its `stem_count` occurrences.
fn compute_frequency_bucket(type_count: u32, stem_count: u32) -> LabelId {
    let find_bucket = |value: u32, thresholds: &[u32]| {
        thresholds.partition_point(|&threshold| threshold <= value) as LabelId
    };
    match (type_count, stem_count) {
        (0, _) => find_bucket(stem_count, &[1, 3, 10, 40]),
        (1, 1) => 5,
        _ => 6 + find_bucket(100 * type_count / stem_count, &[3, 10, 25, 50, 85]),
    }
}

/// Returns the case-folded words of the stem of `entry`, joined by spaces.
pub fn format_entry_stem(grammar: &Grammar, entry: EntryId) -> String {
    let mut words = grammar.entry(entry).stem().map(fold_case);
    let first = words.next().unwrap_or_default();
    words.fold(first, |stem, word| stem + " " + &word)
}
