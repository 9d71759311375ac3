//! The features of a phrase's labels. The number before `=>` is the stored template id.

use super::phrases::PhraseTree;
use crate::ml::{FeatureSink, SequenceHash, add_features};
use crate::model::conversion::annotated_tree::LeafFeatures;
use crate::model::conversion::model::{TEMPLATES, compute_length_bucket};

/// The hashed properties of a phrase. All are 0 for a missing phrase.
#[derive(Clone, Copy, Default)]
struct PhraseSummary {
    /// The rule that joins the daughters, or the lexical type of a word.
    rule: u64,
    highest_rule: u64,
    declared_labels: u64,
    chosen_labels: u64,
    flags: u64,
    length: u64,
    head: LeafFeatures,
}

fn extract_phrase_summary(phrases: &PhraseTree, index: Option<usize>) -> PhraseSummary {
    let Some(phrase) = index.map(|index| &phrases.phrases[index]) else {
        return PhraseSummary::default();
    };
    let (lowest, highest) =
        (&phrases.tree.nodes[phrase.lowest_node], &phrases.tree.nodes[phrase.highest_node]);
    PhraseSummary {
        rule: lowest.name,
        highest_rule: highest.name,
        declared_labels: phrase.declared_hash,
        chosen_labels: phrase.chosen_hash,
        flags: highest.flags_hash,
        length: compute_length_bucket(phrase.words.len()),
        head: phrases.tree.get_token_features(highest.head_token),
    }
}

/// Returns the features of the phrase at `index`. The labels of all earlier phrases must be final.
pub fn extract_phrase_features(phrases: &PhraseTree, index: usize) -> Vec<u64> {
    let (tree, phrase) = (phrases.tree, &phrases.phrases[index]);
    let (start, end) = (phrase.words.start, phrase.words.end);
    let ancestor = phrase.mother.map(|mother| &phrases.phrases[mother]);
    let is_first = ancestor.is_some_and(|ancestor| ancestor.words.start == start);
    let side = u64::from(is_first);
    let [current, mother, grandmother, sister] = [
        Some(index),
        phrase.mother,
        ancestor.and_then(|ancestor| ancestor.mother),
        ancestor.and_then(|ancestor| Some(ancestor.daughters?[usize::from(is_first)])),
    ]
    .map(|index| extract_phrase_summary(phrases, index));
    let [first, last, before, after, next] = [start, end - 1, start.wrapping_sub(1), end, end + 1]
        .map(|index| tree.get_token_features(index));
    // The nearest labelled ancestor, and which of its boundaries this phrase shares.
    let enclosing = phrases
        .get_ancestors(index)
        .find(|ancestor| !ancestor.labels.is_empty())
        .map_or(0, |ancestor| {
            let boundaries =
                [ancestor.words.start == start, ancestor.words.end == end].map(u64::from);
            SequenceHash::combine(&[ancestor.chosen_hash, boundaries[0], boundaries[1]])
        });
    let attachment = SequenceHash::combine(&[mother.rule, side]);
    let mut features = Vec::with_capacity(33);
    add_features!(features, TEMPLATES;
        0 => [],
        1 => [current.rule, current.highest_rule],
        2 => [current.highest_rule, attachment],
        3 => [current.flags],
        4 => [current.flags, attachment],
        5 => [current.head.word],
        6 => [current.head.word, attachment],
        7 => [current.head.tag, attachment],
        8 => [current.head.suffix, current.head.shape],
        9 => [current.length, attachment],
        10 => [enclosing],
        11 => [enclosing, attachment, mother.chosen_labels],
        12 => [enclosing, current.rule],
        13 => [enclosing, current.head.tag, current.length],
        14 => [enclosing, current.head.word],
        15 => [attachment, mother.declared_labels, mother.chosen_labels],
        16 => [attachment, mother.highest_rule, grandmother.rule],
        17 => [attachment, mother.head.word],
        18 => [attachment, sister.flags],
        19 => [attachment, sister.rule, sister.length],
        20 => [attachment, sister.declared_labels, sister.chosen_labels],
        21 => [attachment, sister.head.word],
        22 => [attachment, sister.head.tag, current.head.tag],
        23 => [attachment, sister.head.word_class, current.head.word_class],
        24 => [before.word],
        25 => [after.word],
        26 => [before.tag, first.tag],
        27 => [last.tag, after.tag],
        28 => [before.tag, after.tag, current.length],
        29 => [before.word_class, first.word_class],
        30 => [last.word_class, after.word_class],
        31 => [after.word_class, next.word_class],
        32 => [tree.get_token_features(0).word, tree.get_token_features(1).word_class, attachment],
    );
    let Some(daughters) = phrase.daughters else { return features };
    let [left, right] = daughters.map(|index| extract_phrase_summary(phrases, Some(index)));
    let split = phrases.phrases[daughters[1]].words.start;
    let [before_split, after_split] =
        [split - 1, split].map(|index| tree.get_token_features(index));
    let tags = (start..end)
        .take(6)
        .fold(0, |tags, index| SequenceHash::combine(&[tags, tree.get_token_features(index).tag]));
    let mut daughter_features = Vec::with_capacity(18);
    add_features!(daughter_features, TEMPLATES;
        0 => [first.word],
        1 => [last.word],
        2 => [first.word, attachment],
        3 => [first.word_class, tree.get_token_features(start + 1).word_class],
        4 => [first.tag, last.tag, current.length],
        5 => [first.shape, last.shape, after.shape, attachment],
        6 => [tags],
        7 => [current.rule, left.flags, right.flags],
        8 => [current.rule, left.rule, right.rule],
        9 => [current.rule, left.highest_rule, right.highest_rule, attachment],
        10 => [current.rule, left.head.tag, right.head.tag],
        11 => [current.rule, left.head.word],
        12 => [current.rule, right.head.word],
        13 => [current.rule, left.head.word_class, right.head.word_class],
        14 => [left.declared_labels, right.declared_labels, left.length, right.length],
        15 => [before_split.word_class, after_split.word_class],
        16 => [before_split.tag, after_split.tag, attachment],
        17 => [current.rule, tree.get_token_features(tree.tokens.len() - 1).word, enclosing],
    );
    features.extend(daughter_features.into_iter().map(|feature| SequenceHash::combine(&[feature])));
    features
}
