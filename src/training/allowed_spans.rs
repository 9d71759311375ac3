//! The spans over which the search for an oracle derivation builds phrases.

use std::ops::Range;

use itertools::Itertools;

use crate::formats::corpus::conllu::ConlluSentence;
use crate::formats::corpus::prm::{EvalbParameters, compute_scored_offsets, spans_cross};
use crate::formats::corpus::{GoldSentence, Tree};
use crate::model::span_model::{SpanTable, iterate_phrasal_spans};

/// Under dependencies, a sentence of at most this many tokens is searched without constraints.
const MAX_UNCONSTRAINED_LENGTH: usize = 10;
/// Up to this length, it is searched without constraints if the narrow ones give a poor reading.
const MAX_RETRIED_UNCONSTRAINED_LENGTH: usize = 16;
/// Names and numbers are often headed otherwise than in the gold, so a span of up to this many
/// tokens may always have one stray arc.
const MAX_SHORT_SPAN_LENGTH: usize = 4;

/// Returns one table for each attempt at a sentence of `token_count` tokens, the narrowest first.
pub fn list_allowed_spans(gold: &GoldSentence, token_count: usize) -> Vec<SpanTable<bool>> {
    if let Some(table) = gold.tree.as_ref().and_then(|tree| mark_uncrossed_spans(tree, token_count))
    {
        return vec![table];
    }
    let is_constraining = |sentence: &&ConlluSentence| {
        sentence.words.len() == token_count && token_count > MAX_UNCONSTRAINED_LENGTH
    };
    let Some(sentence) = gold.dependencies.as_ref().filter(is_constraining) else {
        return vec![SpanTable::new(token_count, true)];
    };
    let [mut narrow, mut wide] = [(); 2].map(|()| SpanTable::new(token_count, true));
    for (start, end) in iterate_phrasal_spans(token_count) {
        let stray_count = count_stray_arcs(sentence, start..end);
        narrow[(start, end)] = stray_count <= usize::from(end - start <= MAX_SHORT_SPAN_LENGTH);
        // One stray arc allows for extraction, or a function word that the grammar attaches elsewhere.
        wide[(start, end)] = stray_count <= 1 || token_count <= MAX_RETRIED_UNCONSTRAINED_LENGTH;
    }
    vec![narrow, wide]
}

/// Marks the spans that cross no bracket of `tree`. Returns `None` if it has other tokens.
fn mark_uncrossed_spans(tree: &Tree, token_count: usize) -> Option<SpanTable<bool>> {
    let parameters = EvalbParameters::default();
    let is_scored =
        Some(parameters.mark_scored_words(tree)).filter(|marks| marks.len() == token_count)?;
    let brackets = parameters.list_canonical_brackets(tree, &is_scored);
    let (word_offsets, mut is_allowed) =
        (compute_scored_offsets(&is_scored), SpanTable::new(token_count, true));
    for (start, end) in iterate_phrasal_spans(token_count) {
        let words = word_offsets[start]..word_offsets[end];
        is_allowed[(start, end)] =
            !brackets.iter().any(|(_, bracket)| spans_cross(bracket, &words));
    }
    Some(is_allowed)
}

/// In a phrase, one word has all the arcs that connect it to the rest of `sentence`. Returns the
/// number of those arcs that the best candidate in `span` does not have. Punctuation is ignored.
fn count_stray_arcs(sentence: &ConlluSentence, span: Range<usize>) -> usize {
    let words =
        sentence.words.iter().enumerate().filter(|(_, word)| word.universal_relation() != "punct");
    let inner_ends = words.filter_map(|(dependent, word)| {
        let head = word.head.checked_sub(1).filter(|head| span.contains(head));
        head.xor(span.contains(&dependent).then_some(dependent))
    });
    let counts = inner_ends.sorted_unstable().dedup_with_count().map(|(count, _)| count);
    let (total, max) = counts.fold((0, 0), |(total, max), count| (total + count, count.max(max)));
    total - max
}
