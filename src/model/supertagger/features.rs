//! The feature templates of the three supertagging stages.
//!
//! The number before `=>` is the template id, which models store in their keys.

use super::acquired::WordCounts;
use super::inventory::LabelId;
use crate::engine::grammar::fold_case;
use crate::ml::orthography::{is_capitalized, proper_prefix, suffix, word_shape};
use crate::ml::{FeatureSink, SeededHash, add_features, hash_text};

const TEMPLATES: SeededHash = SeededHash(0);
const RIGHT_CONTEXT: SeededHash = TEMPLATES.template(200);
const LEFT_CONTEXT: SeededHash = TEMPLATES.template(201);

/// The context-independent features of a token.
#[derive(Clone, Copy, Default)]
pub struct FormFeatures {
    word: u64,
    /// The affixes of one character, two characters, and so on.
    suffixes: [u64; 4],
    prefixes: [u64; 3],
    shape: u64,
    /// The text after the last non-alphanumeric character.
    last_component: u64,
    pub is_capitalized: bool,
    /// The form's count in the training data.
    pub frequency: u32,
    /// The hash of the set of the form's known parts of speech.
    pub ambiguity_class: u64,
}

impl FormFeatures {
    pub fn new(form: &str, word_counts: WordCounts) -> Self {
        let folded = fold_case(form);
        let word = hash_text(&folded);
        Self {
            word,
            suffixes: std::array::from_fn(|index| hash_text(suffix(&folded, index + 1))),
            prefixes: std::array::from_fn(|index| {
                hash_text(proper_prefix(&folded, index + 1).unwrap_or(""))
            }),
            shape: word_shape(form)
                .take(4)
                .fold(0, |bits, character| bits << 16 ^ u64::from(character)),
            last_component: folded
                .rsplit_once(|character: char| !character.is_alphanumeric())
                .map_or(0, |(_, component)| hash_text(component)),
            is_capitalized: is_capitalized(form),
            frequency: word_counts.get_form_frequency(word),
            ambiguity_class: 0,
        }
    }

    fn frequency_bucket(&self) -> u64 {
        [1, 2, 5, 20].partition_point(|&threshold| threshold <= self.frequency) as u64
    }
}

/// The prediction of an earlier stage for one token.
#[derive(Clone, Copy, Default)]
pub struct TagPrediction {
    pub lexical_type: LabelId,
    pub pos: LabelId,
    pub probability: f32,
}

impl TagPrediction {
    fn confidence_bucket(&self) -> u64 {
        [0.5, 0.75, 0.9, 0.98].partition_point(|&threshold| threshold <= self.probability) as u64
    }
}

/// Returns the `items` from `index - 2` to `index + 3`, with default values out of range.
fn get_window<T: Copy + Default>(items: &[T], index: usize) -> [T; 6] {
    std::array::from_fn(|offset| {
        items.get((index + offset).wrapping_sub(2)).copied().unwrap_or_default()
    })
}

/// Adds the first stage's features of the token at `index`, one per evidence type.
pub fn add_list_features(forms: &[FormFeatures], index: usize, keys: &mut Vec<u64>) {
    let [_, before, token, after, ..] = get_window(forms, index);
    add_features!(keys, TEMPLATES;
        0 => [token.word, token.is_capitalized && index > 0],
        1 => [token.word, before.word],
        2 => [token.word, after.word],
        3 => [token.shape, token.suffixes[2]],
        4 => [token.shape, token.suffixes[1], before.word],
        5 => [token.shape, index == 0],
    );
}

/// Only this many leading features of a token have weights for status labels.
pub const STATUS_FEATURE_COUNT: usize = 4;

/// Adds the second stage's features, given the `predictions` of the decision list.
pub fn add_pos_features(
    forms: &[FormFeatures],
    predictions: &[TagPrediction],
    index: usize,
    keys: &mut Vec<u64>,
) {
    let [second_before, before, token, after, second_after, _] = get_window(forms, index);
    let [pos_left_2, pos_left_1, pos, pos_right_1, pos_right_2, _] =
        get_window(predictions, index).map(|prediction| prediction.pos);
    let prediction = predictions[index];
    add_features!(keys, TEMPLATES;
        0 => [],
        1 => [token.frequency_bucket()],
        2 => [token.shape, index == 0],
        3 => [pos, prediction.confidence_bucket()],
        4 => [token.word],
        5 => [token.ambiguity_class],
        6 => [token.ambiguity_class, token.shape],
        7 => [prediction.lexical_type],
        8 => [before.word],
        9 => [after.word],
        10 => [second_before.word],
        11 => [second_after.word],
        12 => [token.word, before.word],
        13 => [token.word, after.word],
        14 => [token.word, pos_left_1],
        15 => [token.word, pos_right_1],
        16 => [pos_left_1],
        17 => [pos_right_1],
        18 => [pos_left_2, pos_left_1],
        19 => [pos_right_1, pos_right_2],
        20 => [pos_left_1, pos_right_1],
        21 => [pos_left_1, token.ambiguity_class],
        22 => [token.ambiguity_class, pos_right_1],
        23 => [after.ambiguity_class],
        24 => [before.ambiguity_class],
        25 => [token.suffixes[1]],
        26 => [before.shape, token.shape, after.shape],
        27 => [before.suffixes[2]],
        28 => [after.suffixes[2]],
    );
    if token.frequency_bucket() < 4 {
        let [suffix_1, _, suffix_3, suffix_4] = token.suffixes;
        add_features!(keys, TEMPLATES;
            50 => [suffix_1, token.is_capitalized],
            51 => [suffix_3],
            52 => [suffix_4],
            53 => [token.last_component],
            54 => [token.prefixes[0]],
            55 => [token.prefixes[1]],
            56 => [token.prefixes[2]],
        );
    }
}

/// Adds the third stage's features, given the `predictions` of parts of speech.
pub fn add_supertag_features(
    forms: &[FormFeatures],
    predictions: &[TagPrediction],
    index: usize,
    keys: &mut Vec<u64>,
) {
    // The distances in tokens within which complements and governors are features.
    const MAX_RIGHT_DISTANCE: usize = 8;
    const MAX_LEFT_DISTANCE: usize = 5;
    add_pos_features(forms, predictions, index, keys);
    let [second_before, before, token, after, second_after, _] = get_window(forms, index);
    let [pos_left_2, pos_left_1, pos, pos_right_1, pos_right_2, pos_right_3] =
        get_window(predictions, index).map(|prediction| prediction.pos);
    let last_word = forms.last().map_or(0, |form| form.word);
    add_features!(keys, TEMPLATES;
        100 => [pos, pos_right_1],
        101 => [pos_left_1, pos],
        102 => [pos, pos_right_1, pos_right_2],
        103 => [pos_left_2, pos_left_1, pos],
        104 => [pos, pos_right_1, pos_right_2, pos_right_3],
        105 => [pos, after.word],
        106 => [pos, before.word],
        107 => [pos, pos_right_1, second_after.word],
        108 => [pos, pos_left_1, second_before.word],
        109 => [token.word, pos_right_1, pos_right_2],
        110 => [token.word, pos_left_2, pos_left_1],
        111 => [token.word, last_word, index == 0],
    );
    let context_start = keys.len();
    let right_context = predictions.iter().skip(index + 2).take(MAX_RIGHT_DISTANCE - 1).enumerate();
    keys.extend(right_context.map(|(distance, other)| {
        RIGHT_CONTEXT.compute_key(&[pos.into(), other.pos.into(), distance as u64 / 3])
    }));
    let left_context = predictions[..index].iter().rev().skip(1).take(MAX_LEFT_DISTANCE - 1);
    keys.extend(
        left_context.map(|other| LEFT_CONTEXT.compute_key(&[pos.into(), other.pos.into()])),
    );
    keys[context_start..].sort_unstable();
    keys.dedup();
}
