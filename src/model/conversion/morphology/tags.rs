//! Predicts a sentence's annotation style, and the two tags of each word.
//!
//! The number before `=>` is the stored template id.

use itertools::Itertools;

use super::forms::SentenceForms;
use crate::formats::corpus::conllu::ConlluWord;
use crate::ml::{FeatureSink, add_features, hash_text};
use crate::model::conversion::model::{Chooser, TEMPLATES, find_best_index};

pub(super) const STYLE_TASK: &str = "style";
/// The weight of the reading's scores against those of the word's context. Training sees only
/// correct readings, and so trusts them more than a parser's readings deserve.
const READING_WEIGHT: f32 = 0.4;

#[derive(Clone, Copy)]
pub struct WordTags<'a> {
    pub upos: &'a str,
    pub xpos: &'a str,
}

/// Returns the optional columns that `words` fill. Treebanks that differ in them are assumed to
/// differ in their conventions too.
pub(super) fn format_style(words: &[ConlluWord]) -> String {
    let has_xpos = words.iter().any(|word| !word.xpos.is_empty());
    let has_enhanced = words.iter().any(|word| !word.enhanced.is_empty());
    format!("xpos={has_xpos} deps={has_enhanced}")
}

pub(super) fn format_tag_task(style: u8) -> String {
    format!("tags {style}")
}

pub(super) fn format_tag_class(word: &ConlluWord) -> String {
    format!("{}\t{}", word.upos, word.xpos)
}

/// Sets the style of `chooser` to that of `gold`, or else to the one that `forms` suggest.
pub fn select_style(chooser: &mut Chooser, forms: &SentenceForms, gold: Option<&[ConlluWord]>) {
    let (styles, gold_style) = (chooser.list_classes(STYLE_TASK), gold.map(format_style));
    let index = chooser.select_class(STYLE_TASK, &styles, gold_style.as_deref(), || {
        let mut features = Vec::new();
        let last = forms.get_word(forms.len(), -1);
        add_features!(features, TEMPLATES; 0 => [forms.capitalization, last.shape]);
        for word in (0..forms.len()).map(|index| forms.get_word(index, 0)) {
            add_features!(features, TEMPLATES; 1 => [word.form], 2 => [word.shape]);
        }
        features.into_iter().unique().collect()
    });
    chooser.style = index.map_or(0, |index| styles[index].0);
}

/// Returns the features of the word at `index` that do not depend on a reading. `history` has the
/// hashed classes of the two words before it, the nearer first.
pub(super) fn extract_context_features(
    forms: &SentenceForms,
    index: usize,
    history: [u64; 2],
) -> Vec<u64> {
    let [second_before, before, current, after, second_after] =
        [-2, -1, 0, 1, 2].map(|offset| forms.get_word(index, offset));
    let mut features = Vec::with_capacity(32);
    add_features!(features, TEMPLATES;
        50 => [],
        51 => [current.word],
        52 => [current.form],
        53 => [current.shape, u64::from(index == 0), forms.capitalization],
        54 => [current.suffixes[0], current.shape],
        55 => [current.suffixes[1]],
        56 => [current.suffixes[2]],
        57 => [current.suffixes[3]],
        58 => [current.suffixes[4]],
        59 => [current.prefixes[0], current.shape],
        60 => [current.prefixes[1]],
        61 => [current.prefixes[2]],
        62 => [current.prefixes[3]],
        63 => [before.word],
        64 => [after.word],
        65 => [second_before.word],
        66 => [second_after.word],
        67 => [before.word, current.word],
        68 => [current.word, after.word],
        69 => [before.shape, current.shape, after.shape],
        70 => [after.suffixes[1], after.shape],
        71 => [current.word, after.suffixes[0], after.shape],
        72 => [history[0]],
        73 => [history[0], history[1]],
        74 => [history[0], current.word],
        75 => [history[0], current.suffixes[1], current.shape],
        76 => [history[0], after.word],
        77 => [current.listed_tags],
        78 => [current.listed_tags, current.shape, u64::from(index == 0), forms.capitalization],
        79 => [current.listed_tags, history[0]],
        80 => [current.word, after.listed_tags],
        81 => [current.listed_tags, after.listed_tags],
    );
    features
}

/// Replaces the declared `tags` with the model's, or with those of `gold`. A word keeps an XPOS that
/// the treebank lacks. Returns `false` if the model has no tagger.
pub fn select_tags<'t, 'm: 't>(
    chooser: &Chooser<'m>,
    forms: &SentenceForms,
    tags: &mut [WordTags<'t>],
    gold: Option<&'t [ConlluWord]>,
    extract_reading_features: impl Fn(usize) -> Vec<u64>,
) -> bool {
    let task = format_tag_task(chooser.style);
    let classes = chooser.list_classes(&task);
    if classes.is_empty() {
        return false;
    }
    let mut history = [0; 2];
    for (index, tags) in tags.iter_mut().enumerate() {
        let (upos, xpos) = match gold {
            Some(gold) => (&*gold[index].upos, &*gold[index].xpos),
            None => {
                let context_features = extract_context_features(forms, index, history);
                let mut scores = chooser.score_classes(&task, &classes, &context_features);
                // A token that no entry covers has no declared XPOS.
                if !tags.xpos.is_empty() {
                    let features = extract_reading_features(index);
                    let reading_scores = chooser.score_classes(&task, &classes, &features);
                    for (score, reading_score) in scores.iter_mut().zip(reading_scores) {
                        *score += READING_WEIGHT * reading_score;
                    }
                }
                let class = classes[find_best_index(&scores)].1;
                history = [hash_text(class), history[0]];
                class.split_once('\t').unwrap_or_default()
            }
        };
        for (tag, predicted) in [(&mut tags.upos, upos), (&mut tags.xpos, xpos)] {
            if !predicted.is_empty() {
                *tag = predicted;
            }
        }
    }
    true
}
