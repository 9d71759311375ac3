//! The part-of-speech tagger: Viterbi decoding with a trigram model, which gives ACE's tags.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::token::InputToken;
use crate::engine::grammar::{Grammar, TaggerTable};

/// The language-specific part of the tagger that is not in its model.
const SETTINGS: &str = include_str!("../../../data/english-pos-tagger.json");

/// The probability that a token gets with its one tag.
pub const TAG_PROBABILITY: &str = "1.0";

/// Tag indices in ascending order, each with its emission score. It is never empty.
type TagCandidates = Vec<(usize, f64)>;

#[derive(Deserialize)]
pub struct PosTagger {
    /// Deleted from a token before it is looked up.
    ignored_characters: String,
    unknown_word_rules: Vec<UnknownWordRule>,
}

/// Weights for the tags of an unknown word that meets all the conditions that are set.
#[derive(Deserialize)]
struct UnknownWordRule {
    is_capitalized: Option<bool>,
    is_first: Option<bool>,
    suffix: Option<String>,
    excluded_suffix: Option<String>,
    weights: BTreeMap<String, f64>,
}

impl UnknownWordRule {
    fn matches(&self, word: &str, is_first: bool) -> bool {
        let has_suffix = |suffix: &str| word.len() > suffix.len() && word.ends_with(suffix);
        let is_capitalized = word.starts_with(|first: char| first.is_ascii_uppercase());
        self.is_capitalized.is_none_or(|expected| expected == is_capitalized)
            && self.is_first.is_none_or(|expected| expected == is_first)
            && self.suffix.as_deref().is_none_or(has_suffix)
            && !self.excluded_suffix.as_deref().is_some_and(has_suffix)
    }
}

impl PosTagger {
    /// Returns `None` if `grammar` has no tagger model.
    pub fn new(grammar: &Grammar) -> Option<Self> {
        grammar.tagger_table()?;
        Some(serde_json::from_str(SETTINGS).expect("the embedded settings are valid"))
    }

    /// Gives each of `tokens`, which are consecutive, its tag in the most probable sequence.
    pub fn tag_tokens(&self, table: &TaggerTable, tokens: &mut [InputToken]) {
        let find_candidates = |(index, token): (usize, &InputToken)| {
            let word =
                token.form.replace(|character| self.ignored_characters.contains(character), "");
            let emission_scores = table.get_emission_scores(&word);
            emission_scores.unwrap_or_else(|| self.score_unknown_word(table, &word, index == 0))
        };
        let candidates = tokens.iter().enumerate().map(find_candidates).collect();
        for (token, tag) in tokens.iter_mut().zip(decode_tags(table, candidates)) {
            token.tags = vec![(table.tags[tag].0.clone(), TAG_PROBABILITY.to_owned())];
        }
    }

    fn score_unknown_word(&self, table: &TaggerTable, word: &str, is_first: bool) -> TagCandidates {
        let rules = self.unknown_word_rules.iter().filter(|rule| rule.matches(word, is_first));
        let mut weights = BTreeMap::<&str, f64>::new();
        for (tag, weight) in rules.flat_map(|rule| &rule.weights) {
            *weights.entry(tag).or_default() += weight;
        }
        let total_weight: f64 = weights.values().sum();
        let score_tag = |(index, (tag, log_prior)): (usize, &(String, f64))| {
            Some((index, (weights.get(tag.as_str())? / total_weight).ln() - log_prior))
        };
        let candidates: TagCandidates =
            table.tags.iter().enumerate().filter_map(score_tag).collect();
        if candidates.is_empty() {
            // The model has another tag set, so only the transitions can decide.
            return (0..table.tags.len()).map(|index| (index, 0.0)).collect();
        }
        candidates
    }
}

/// Returns the best tag index for each position of `candidates`. Ties are broken as in ACE: for
/// the later predecessor, and for the first final state.
fn decode_tags(table: &TaggerTable, candidates: Vec<TagCandidates>) -> Vec<usize> {
    let columns: Vec<TagCandidates> = [vec![vec![(0, 0.0)]; 2], candidates].concat();
    // A state is a pair of indices into two consecutive columns, numbered in row-major order.
    let mut scores = vec![0.0];
    let mut backpointers: Vec<Vec<usize>> = Vec::new();
    for [first_column, second_column, third_column] in columns.array_windows() {
        let (mut next_scores, mut predecessors) = (Vec::new(), Vec::new());
        for (second_index, &(second, _)) in second_column.iter().enumerate() {
            for &(third, emission) in third_column {
                let mut best = (f64::NEG_INFINITY, 0);
                for (first_index, &(first, _)) in first_column.iter().enumerate() {
                    let state = first_index * second_column.len() + second_index;
                    let transition = table.get_transition_score([first, second, third]);
                    let score = emission + transition + scores[state];
                    if score >= best.0 {
                        best = (score, state);
                    }
                }
                next_scores.push(best.0);
                predecessors.push(best.1);
            }
        }
        scores = next_scores;
        backpointers.push(predecessors);
    }
    let mut state = (0..scores.len())
        .fold(0, |best, state| if scores[state] > scores[best] { state } else { best });
    let mut tags = Vec::with_capacity(backpointers.len());
    for (column, predecessors) in columns[2..].iter().zip(&backpointers).rev() {
        tags.push(column[state % column.len()].0);
        state = predecessors[state];
    }
    tags.reverse();
    tags
}
