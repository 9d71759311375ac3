//! Predicts the FEATS column of a word as one class, given its tags and the tree.
//!
//! The number before `=>` is the stored template id.

use itertools::Itertools;

use super::forms::SentenceForms;
use crate::formats::corpus::conllu::ConlluWord;
use crate::ml::{FeatureSink, SequenceHash, add_features, hash_text};
use crate::model::conversion::annotation::AnnotationScheme;
use crate::model::conversion::model::TEMPLATES;

/// Only this many dependents of a word are features.
const MAX_DEPENDENT_COUNT: usize = 12;

pub fn format_feature_task(style: u8, word: &ConlluWord) -> String {
    format!("features {style} {}", word.upos)
}

/// Returns the tag that `features` give a word as a whole with its fixed expression, if any.
pub fn find_external_tag(features: &str) -> Option<&str> {
    features.split('|').find_map(|feature| feature.strip_prefix("ExtPos="))
}

/// Returns `features` with `feature` added, in the order that CoNLL-U requires.
pub fn insert_feature(features: &str, feature: &str) -> String {
    let all = features.split('|').chain([feature]).filter(|feature| !feature.is_empty());
    all.sorted_by_key(|feature| feature.to_lowercase()).dedup().join("|")
}

/// Returns the classifier's input for the word at `index`.
pub fn extract_tree_features(
    scheme: &AnnotationScheme,
    forms: &SentenceForms,
    words: &[ConlluWord],
    dependents: &[Vec<usize>],
    index: usize,
) -> Vec<u64> {
    let [before, current, after] = [-1, 0, 1].map(|offset| forms.get_word(index, offset));
    let hash_tag = |index: usize| {
        words.get(index).map_or(0, |word| hash_text(&word.upos) ^ hash_text(&word.xpos))
    };
    let hash_label = |index: usize| hash_text(&words[index].relation);
    let (tag, label) = (hash_tag(index), hash_label(index));
    let head = words[index].head_index().unwrap_or(index);
    let mut features = Vec::with_capacity(40);
    add_features!(features, TEMPLATES;
        0 => [tag],
        1 => [current.word],
        2 => [current.word, tag],
        3 => [current.suffixes[1], tag],
        4 => [current.suffixes[2], tag],
        5 => [current.shape, tag],
        6 => [tag, label],
        7 => [current.word, label, hash_tag(head)],
        8 => [tag, label, hash_tag(head), hash_label(head)],
        9 => [tag, before.word],
        10 => [tag, hash_tag(index.wrapping_sub(1))],
        11 => [current.word, after.word],
        12 => [current.word, before.word],
    );
    // Agreement and voice depend on the clause: an auxiliary's is its head's, and a conjunct may
    // share the dependents of the first.
    let clause = if scheme.is_auxiliary_label(&words[index].relation) { head } else { index };
    let outer = words[clause].head_index().unwrap_or(clause);
    add_features!(features, TEMPLATES; 13 => [tag, hash_label(clause), hash_tag(outer)]);
    let first_conjunct = scheme.is_conjunct(&words[clause]).then_some(outer);
    let mut labels = 0_u64;
    for (level, host) in (0_u64..).zip([clause].into_iter().chain(first_conjunct)) {
        for &other in dependents[host].iter().take(MAX_DEPENDENT_COUNT) {
            if other == index || Some(&*words[other].relation) == scheme.get_punctuation_label() {
                continue;
            }
            let role = SequenceHash::combine(&[tag, level, hash_label(other)]);
            let is_coordinated =
                dependents[other].iter().any(|&inner| scheme.is_conjunct(&words[inner]));
            labels = labels.wrapping_add(if other < host { role } else { 0 });
            add_features!(features, TEMPLATES;
                14 => [role],
                15 => [role, forms.get_word(other, 0).word],
                16 => [role, hash_tag(other), u64::from(is_coordinated)],
            );
        }
    }
    add_features!(features, TEMPLATES; 17 => [tag, hash_label(clause), labels]);
    features
}
