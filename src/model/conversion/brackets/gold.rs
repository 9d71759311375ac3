//! Scores the brackets of a step against a gold tree.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::rules::BracketRules;
use super::template::BracketTemplate;
use crate::formats::corpus::Tree;
use crate::formats::corpus::prm::{EvalbParameters, compute_scored_offsets, spans_cross};
use crate::model::conversion::case_table::select_best_choice;
use crate::model::conversion::flags::CategoryFlags;
use crate::model::conversion::oracle::{GoldScorer, OracleConstituent};
use crate::model::conversion::steps::ConversionStep;

/// The score of a matching bracket, and the penalty for any other.
const BRACKET_SCORE: i32 = 16;
const TAG_SCORE: i32 = 3;

/// One bit per gold bracket over a phrase's words, set once it is matched. Unary rules and
/// punctuation keep the same words, and must not match a bracket again.
type MatchedBits = u8;

/// The matched brackets of each word range that one step affects.
type MatchedByRange = SmallVec<(Range<usize>, MatchedBits), 4>;

/// A gold tree, indexed by word ranges that do not count punctuation.
pub struct GoldBrackets<'a> {
    pub rules: &'a BracketRules,
    pub tags: Vec<&'a str>,
    parameters: EvalbParameters,
    /// For each vertex, the number of words before it.
    word_offsets: Vec<usize>,
    labels: FxHashMap<Range<usize>, SmallVec<&'a str, 2>>,
}

impl<'a> GoldBrackets<'a> {
    pub fn new(rules: &'a BracketRules, tree: &'a Tree) -> Self {
        let parameters = EvalbParameters::default();
        let tags: Vec<&str> = tree.tagged_words().map(|(tag, _)| tag).collect();
        let is_word: Vec<bool> = tags
            .iter()
            .map(|tag| !parameters.deletes_label(tag) && !rules.punctuation.is_punctuation(tag))
            .collect();
        let word_offsets = compute_scored_offsets(&is_word);
        let mut labels = FxHashMap::<_, SmallVec<_, _>>::default();
        for (phrase, tokens) in tree.spans() {
            let words = word_offsets[tokens.start]..word_offsets[tokens.end];
            let is_ignored = rules.ignored_labels.iter().any(|label| label == phrase.category());
            if !words.is_empty() && !phrase.is_wrapper() && !is_ignored {
                labels.entry(words).or_default().push(phrase.category());
            }
        }
        Self { rules, parameters, tags, word_offsets, labels }
    }

    /// Returns the labels over `tokens`, innermost first, or `None` if `tokens` crosses a bracket.
    pub(super) fn find_labels(&self, tokens: &Range<usize>) -> Option<String> {
        let words = self.to_word_range(tokens);
        match self.labels.get(&words) {
            Some(labels) => Some(labels.join(" ")),
            None => {
                self.labels.keys().all(|bracket| !spans_cross(bracket, &words)).then(String::new)
            }
        }
    }

    /// Returns the index and score of the best choice of `step`, and the mother's matched brackets.
    pub(super) fn select_template(
        &self,
        step: ConversionStep,
        daughters: &[OracleConstituent<MatchedBits>],
    ) -> (usize, i32, MatchedBits) {
        let choices =
            self.rules.templates.find_choices(step, &OracleConstituent::collect_flags(daughters));
        let (index, score) = select_best_choice(choices, |template| {
            self.score_template(step, template, daughters).0
        });
        let Some(choice) = choices.get(index) else {
            let (score, matched) = self.score_template(
                step,
                &BracketTemplate::default_for(daughters.len()),
                daughters,
            );
            return (0, score, matched);
        };
        (index, score, self.score_template(step, &choice.action, daughters).1)
    }

    fn to_word_range(&self, tokens: &Range<usize>) -> Range<usize> {
        self.word_offsets[tokens.start]..self.word_offsets[tokens.end]
    }

    fn score_template(
        &self,
        step: ConversionStep,
        template: &BracketTemplate,
        daughters: &[OracleConstituent<MatchedBits>],
    ) -> (i32, MatchedBits) {
        let join_words =
            |constituents| self.to_word_range(&OracleConstituent::join_spans(constituents));
        let (mut score, mut matched_by_range) = (0, MatchedByRange::new());
        for (daughter, &is_closed) in daughters.chunks(1).zip(&template.is_closed) {
            let (_, close_score, matched) = if is_closed && step != ConversionStep::CLOSE {
                self.select_template(ConversionStep::CLOSE, daughter)
            } else {
                (0, 0, daughter[0].state)
            };
            score += close_score;
            *get_matched_bits(&mut matched_by_range, join_words(daughter)) |= matched;
        }
        for (label, covered) in &template.brackets {
            let words = join_words(&daughters[covered.clone()]);
            if words.is_empty() {
                continue;
            }
            let gold_labels = self
                .labels
                .get(&words)
                .into_iter()
                .flatten()
                .map(|gold| self.parameters.canonicalize_label(gold));
            let label = self.parameters.canonicalize_label(label);
            let matched = get_matched_bits(&mut matched_by_range, words);
            let unmatched = (0..MatchedBits::BITS)
                .map(|index| 1 << index)
                .zip(gold_labels)
                .find(|&(bit, gold)| gold == label && *matched & bit == 0);
            *matched |= unmatched.map_or(0, |(bit, _)| bit);
            score += if unmatched.is_some() { BRACKET_SCORE } else { -BRACKET_SCORE };
        }
        (score, *get_matched_bits(&mut matched_by_range, join_words(daughters)))
    }
}

fn get_matched_bits(
    matched_by_range: &mut MatchedByRange,
    words: Range<usize>,
) -> &mut MatchedBits {
    let index =
        matched_by_range.iter().position(|(range, _)| *range == words).unwrap_or_else(|| {
            matched_by_range.push((words, 0));
            matched_by_range.len() - 1
        });
    &mut matched_by_range[index].1
}

impl GoldScorer for GoldBrackets<'_> {
    type State = MatchedBits;

    fn create_token_state(&self, _: usize) -> MatchedBits {
        0
    }

    fn score_tag(&self, token_index: usize, tag: &str, _: CategoryFlags) -> i32 {
        TAG_SCORE * i32::from(self.tags[token_index] == tag)
    }

    fn score_step(
        &self,
        step: ConversionStep,
        daughters: &[OracleConstituent<MatchedBits>],
    ) -> (MatchedBits, i32) {
        let (_, score, matched) = self.select_template(step, daughters);
        (matched, score)
    }

    fn max_score(&self) -> i32 {
        let bracket_count: usize = self.labels.values().map(SmallVec::len).sum();
        BRACKET_SCORE * bracket_count as i32 + TAG_SCORE * self.tags.len() as i32
    }
}
