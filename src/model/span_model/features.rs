//! The features of the span model. The string before `=>` is the template id that models store.

use super::table::iterate_phrasal_spans;
use crate::ml::{PartSink, Symbol, add_features};
use crate::model::feature_group::FeatureGroup;
use crate::model::token_features::SentenceFeatures;

/// Adds two parts per vertex, for a phrase that starts and a phrase that ends there, and then one
/// part per phrasal span.
pub fn add_span_parts(tokens: &SentenceFeatures, sink: &mut impl PartSink) {
    for vertex in 0..=tokens.token_count() {
        let [second_before, before, after, second_after] = tokens.get_window(vertex);
        for side in [Symbol::from_number(0), Symbol::from_number(1)] {
            add_features!(sink, FeatureGroup::Spans;
                "side before.word " => [side, before.word],
                "side after.word " => [side, after.word],
                "side before.tag " => [side, before.lexical_type],
                "side after.tag " => [side, after.lexical_type],
                "side before.suffix " => [side, before.suffix],
                "side after.suffix " => [side, after.suffix],
                "side before.shape after.shape " => [side, before.shape, after.shape],
                "side before.class after.class " => [side, before.pos, after.pos],
                "side before.tag after.tag " => [side, before.lexical_type, after.lexical_type],
                "side before.word after.class " => [side, before.word, after.pos],
                "side before.class after.word " => [side, before.pos, after.word],
                "side before.word after.word " => [side, before.word, after.word],
                "side earlier.class before.class after.class " =>
                    [side, second_before.pos, before.pos, after.pos],
                "side before.class after.class later.class " =>
                    [side, before.pos, after.pos, second_after.pos],
                "side earlier.word before.class " => [side, second_before.word, before.pos],
                "side after.class later.word " => [side, after.pos, second_after.word],
            );
            sink.finish_part();
        }
    }
    for (start, end) in iterate_phrasal_spans(tokens.token_count()) {
        let [before, first, last, after] = tokens.get_boundary_tokens(start, end);
        let (length, punctuation) =
            (Symbol::from_length(end - start), tokens.count_punctuation(start, end));
        add_features!(sink, FeatureGroup::Spans;
            "length first.class last.class " => [length, first.pos, last.pos],
            "length before.class after.class " => [length, before.pos, after.pos],
            "first.tag last.class " => [first.lexical_type, last.pos],
            "first.tag after.class marks " => [first.lexical_type, after.pos, punctuation],
            "before.tag after.class " => [before.lexical_type, after.pos],
            "first.word after.class " => [first.word, after.pos],
            "before.word after.class " => [before.word, after.pos],
            "first.class after.word " => [first.pos, after.word],
            "before.class first.class after.class " => [before.pos, first.pos, after.pos],
            "first.class last.class after.class " => [first.pos, last.pos, after.pos],
            "before.shape first.shape last.shape after.shape marks " =>
                [before.shape, first.shape, last.shape, after.shape, punctuation],
        );
        sink.finish_part();
    }
}

/// Returns, for each phrasal span, the indices of its start, end and span parts.
pub(super) fn iterate_part_indices(token_count: usize) -> impl Iterator<Item = [usize; 3]> {
    let first_span_part = 2 * (token_count + 1);
    iterate_phrasal_spans(token_count)
        .enumerate()
        .map(move |(index, (start, end))| [2 * start, 2 * end + 1, first_span_part + index])
}

/// Returns the score of each phrasal span, given the `part_scores` of [`add_span_parts`].
pub(super) fn compute_span_scores(
    token_count: usize,
    part_scores: &[f32],
) -> impl Iterator<Item = f32> {
    iterate_part_indices(token_count).map(|parts| parts.map(|part| part_scores[part]).iter().sum())
}
