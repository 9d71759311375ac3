//! The feature templates of each kind of part.
//!
//! The string before `=>` is the template's id, which models store and `explain` prints. In the
//! ids, `tag` is the predicted lexical type, `class` the predicted part of speech, and `top` a
//! phrase's label.

use super::context::WordFeatures;
use super::heads::HeadedPhrase;
use crate::ml::{FeatureSink, Symbol, add_features};
use crate::model::feature_group::FeatureGroup;
use crate::model::token_features::{SentenceFeatures, TokenFeatures};

/// Returns the thermometer encoding of `log_probability`: one symbol per threshold that its
/// negation exceeds.
fn encode_log_probability(log_probability: f64) -> impl Iterator<Item = Symbol> {
    const THRESHOLDS: [f64; 14] =
        [0.02, 0.1, 0.25, 0.5, 0.8, 1.2, 1.7, 2.3, 3.0, 3.8, 4.7, 5.7, 7.0, 9.0];
    (0..THRESHOLDS.len())
        .take_while(move |&level| -log_probability > THRESHOLDS[level])
        .map(Symbol::from_number)
}

/// Adds the features of a lexical entry in its context.
pub fn add_word_features(
    word_features: &WordFeatures,
    phrase: &HeadedPhrase,
    tokens: &SentenceFeatures,
    sink: &mut impl FeatureSink,
) {
    let WordFeatures { lexical_type, entry, entry_kind, .. } = *word_features;
    let [second_before, before, token, _] = tokens.get_window(phrase.start);
    let [_, _, after, second_after] = tokens.get_window(phrase.end);
    add_features!(sink, FeatureGroup::LexicalTypes;
        "origin " => [entry_kind],
        "lexical_type origin " => [lexical_type, entry_kind],
        "entry " => [entry],
        "lexical_type token.word " => [lexical_type, token.word],
        "lexical_type token.suffix " => [lexical_type, token.suffix],
        "lexical_type token.shape before.shape " => [lexical_type, token.shape, before.shape],
        "lexical_type token.tag " => [lexical_type, token.lexical_type],
        "lexical_type before.word " => [lexical_type, before.word],
        "lexical_type after.word " => [lexical_type, after.word],
        "lexical_type before.class " => [lexical_type, before.pos],
        "lexical_type after.class " => [lexical_type, after.pos],
        "lexical_type earlier.class before.class " => [lexical_type, second_before.pos, before.pos],
        "lexical_type after.class later.class " => [lexical_type, after.pos, second_after.pos],
    );
    for surprisal in encode_log_probability(word_features.log_probability.into()) {
        add_features!(sink, FeatureGroup::LexicalTypes;
            "improbability " => [surprisal],
            "improbability origin " => [surprisal, entry_kind],
        );
    }
}

/// Adds the features of a lexical rule, or of a unary rule over one token.
pub fn add_lexical_rule_features(
    rule: Symbol,
    mother: &HeadedPhrase,
    daughter: &HeadedPhrase,
    log_probability: Option<f32>,
    tokens: &SentenceFeatures,
    sink: &mut impl FeatureSink,
) {
    for rule_surprisal in encode_log_probability(log_probability.unwrap_or(0.0).into()) {
        add_features!(sink, FeatureGroup::LexicalTypes;
            "rule_improbability " => [rule_surprisal],
        );
    }
    let [before, token, _, after] = tokens.get_boundary_tokens(mother.start, mother.end);
    let (daughter_label, category) = (daughter.heads.label, mother.category.fine);
    add_features!(sink, FeatureGroup::Schemata;
        "rule " => [rule],
        "rule below " => [rule, daughter_label],
        "rule category " => [rule, category],
    );
    add_features!(sink, FeatureGroup::LexicalTypes;
        "rule token.word " => [rule, token.word],
        "rule token.class " => [rule, token.pos],
        "rule token.shape " => [rule, token.shape],
        "rule token.suffix " => [rule, token.suffix],
        "rule before.word " => [rule, before.word],
        "rule after.word " => [rule, after.word],
        "rule before.class " => [rule, before.pos],
        "rule after.class " => [rule, after.pos],
    );
}

/// Adds the features of a rule with the labels and categories of its `daughters`.
pub fn add_local_tree_features(
    rule: Symbol,
    mother: &HeadedPhrase,
    daughters: &[&HeadedPhrase],
    sink: &mut impl FeatureSink,
) {
    let (first, last) = (daughters[0], daughters[daughters.len() - 1]);
    let (left, right) = (first.category, last.category);
    let (left_label, right_label, category) =
        (first.heads.label, last.heads.label, mother.category.fine);
    add_features!(sink, FeatureGroup::Schemata;
        "rule " => [rule],
        "rule category " => [rule, category],
        "rule left_top " => [rule, left_label],
        "rule left.fine left_top " => [rule, left.fine, left_label],
    );
    if daughters.len() > 1 {
        add_features!(sink, FeatureGroup::Schemata;
            "rule right_top " => [rule, right_label],
            "rule left_top right_top " => [rule, left_label, right_label],
            "rule left.coarse right.coarse " => [rule, left.coarse, right.coarse],
            "rule left.fine right.fine " => [rule, left.fine, right.fine],
            "rule left_top right.fine " => [rule, left_label, right.fine],
            "rule left.fine right_top " => [rule, left.fine, right_label],
            "rule left.coarse left_top right.coarse right_top " =>
                [rule, left.coarse, left_label, right.coarse, right_label],
        );
    }
}

/// Adds the features of the tokens at the boundaries of `phrase`.
pub fn add_span_features(
    rule: Symbol,
    phrase: &HeadedPhrase,
    probability: Option<f64>,
    tokens: &SentenceFeatures,
    sink: &mut impl FeatureSink,
) {
    let [before, first, last, after] = tokens.get_boundary_tokens(phrase.start, phrase.end);
    let (category, length) = (phrase.category.coarse, phrase.length_bucket());
    let punctuation = tokens.count_punctuation(phrase.start, phrase.end);
    add_features!(sink, FeatureGroup::Spans;
        "rule category length " => [rule, category, length],
        "rule first.word " => [rule, first.word],
        "rule last.word " => [rule, last.word],
        "rule before.word " => [rule, before.word],
        "rule after.word " => [rule, after.word],
        "rule category before.class " => [rule, category, before.pos],
        "rule category after.class " => [rule, category, after.pos],
        "rule first.class last.class " => [rule, first.pos, last.pos],
        "rule before.class first.class " => [rule, before.pos, first.pos],
        "rule last.class after.class " => [rule, last.pos, after.pos],
        "rule before.shape after.shape marks " => [rule, before.shape, after.shape, punctuation],
        "category before.tag " => [category, before.lexical_type],
        "category before.word " => [category, before.word],
        "category after.word " => [category, after.word],
    );
    for span_surprisal in
        probability.into_iter().flat_map(|probability| encode_log_probability(probability.ln()))
    {
        add_features!(sink, FeatureGroup::Spans;
            "span_improbability " => [span_surprisal],
        );
    }
}

/// Adds the features of the boundary between two adjacent daughters.
pub fn add_split_point_features(
    rule: Symbol,
    left: &HeadedPhrase,
    right: &HeadedPhrase,
    tokens: &SentenceFeatures,
    sink: &mut impl FeatureSink,
) {
    let [_, left_first, left_last, between] = tokens.get_boundary_tokens(left.start, left.end);
    let [_, right_first, right_last, _] = tokens.get_boundary_tokens(right.start, right.end);
    let [_, _, _, right_second] = tokens.get_window(right.start);
    let (left_length, right_length, category) =
        (left.length_bucket(), right.length_bucket(), right.category.coarse);
    // Conjuncts tend to have similar first and last tokens. A conjunction may precede the second.
    let parallelism = [
        left_first.word == right_second.word || left_first.word == right_first.word,
        left_first.pos == right_second.pos,
        left_last.pos == right_last.pos,
        left_last.shape == right_last.shape,
    ];
    let parallelism =
        Symbol::from_number(parallelism.iter().fold(0, |bits, &bit| 2 * bits + usize::from(bit)));
    add_features!(sink, FeatureGroup::Spans;
        "rule left_last.word " => [rule, left_last.word],
        "rule right_first.word " => [rule, right_first.word],
        "rule left_last.class right_first.class " => [rule, left_last.pos, right_first.pos],
        "rule left_last.word right_first.word " => [rule, left_last.word, right_first.word],
        "rule left_last.class right_first.word " => [rule, left_last.pos, right_first.word],
        "rule left_first.class right_first.class " => [rule, left_first.pos, right_first.pos],
        "rule between.shape category " => [rule, between.shape, category],
        "rule left_last.shape right_first.shape " => [rule, left_last.shape, right_first.shape],
        "rule likeness " => [rule, parallelism],
    );
    let [before, ..] = tokens.get_boundary_tokens(left.start, left.end);
    let [.., after] = tokens.get_boundary_tokens(right.start, right.end);
    add_features!(sink, FeatureGroup::Spans;
        "rule before.class right_first.word " => [rule, before.pos, right_first.word],
        "rule right_first.word after.class " => [rule, right_first.word, after.pos],
        "rule between.word after.word " => [rule, between.word, after.word],
        "rule left_last.tag category " => [rule, left_last.lexical_type, category],
    );
    add_features!(sink, FeatureGroup::Distance;
        "rule left_length right_length " => [rule, left_length, right_length],
        "rule left_length category " => [rule, left_length, category],
    );
}

/// Adds the features of the head of `mother` with the head of a non-head `daughter`.
pub fn add_dependency_features(
    rule: Symbol,
    mother: &HeadedPhrase,
    daughter: &HeadedPhrase,
    tokens: &SentenceFeatures,
    sink: &mut impl FeatureSink,
) {
    let (head, dependent) = (mother.get_head_token(tokens), daughter.get_head_token(tokens));
    let (head_category, category) = (mother.category.coarse, daughter.category.coarse);
    let (head_label, fine_category) = (mother.heads.label, daughter.category.fine);
    add_features!(sink, FeatureGroup::Pairs;
        "rule head.word dependent.word " => [rule, head.word, dependent.word],
        "rule head.word fine_category " => [rule, head.word, fine_category],
        "rule head_category dependent.word " => [rule, head_category, dependent.word],
        "rule head.class dependent.class " => [rule, head.pos, dependent.pos],
        "rule head.word dependent.class " => [rule, head.word, dependent.pos],
        "rule head.class dependent.word " => [rule, head.pos, dependent.word],
        "rule head.tag dependent.tag " => [rule, head.lexical_type, dependent.lexical_type],
        "rule head_top dependent.word " => [rule, head_label, dependent.word],
        "rule head.word " => [rule, head.word],
        "rule head.suffix dependent.word " => [rule, head.suffix, dependent.word],
        "rule head.shape dependent.shape " => [rule, head.shape, dependent.shape],
        "rule head.prefix dependent.prefix " => [rule, head.prefix, dependent.prefix],
        "rule head.prefix category " => [rule, head.prefix, category],
        "rule head.tag dependent.word " => [rule, head.lexical_type, dependent.word],
    );
    if let Some(marker) = daughter.heads.marker_index.map(|index| tokens.get(index as usize)) {
        add_features!(sink, FeatureGroup::Pairs;
            "rule head.word marker.word " => [rule, head.word, marker.word],
            "rule head.class marker.word category " => [rule, head.pos, marker.word, category],
        );
    }
    let (head_index, dependent_index) =
        (mother.heads.head_index as usize, daughter.heads.head_index as usize);
    let (distance, punctuation) = (
        Symbol::from_length(head_index.abs_diff(dependent_index)),
        tokens.count_punctuation(head_index.min(dependent_index), head_index.max(dependent_index)),
    );
    let ([_, before_head, _, after_head], [_, before, _, after]) =
        (tokens.get_window(head_index), tokens.get_window(dependent_index));
    add_features!(sink, FeatureGroup::Pairs;
        "rule head.class after_head.class before.class dependent.class " =>
            [rule, head.pos, after_head.pos, before.pos, dependent.pos],
        "rule before_head.class head.class dependent.class after.class " =>
            [rule, before_head.pos, head.pos, dependent.pos, after.pos],
        "rule before_head.class head.class dependent.word " =>
            [rule, before_head.pos, head.pos, dependent.word],
    );
    let intervening_count = tokens.count_between(head_index, dependent_index, head.pos);
    add_features!(sink, FeatureGroup::Distance;
        "rule distance head_category category " => [rule, distance, head_category, category],
        "rule distance dependent.word " => [rule, distance, dependent.word],
        "rule distance head.class dependent.class " => [rule, distance, head.pos, dependent.pos],
        "rule marks head_category category " => [rule, punctuation, head_category, category],
        "rule rivals head.class category " => [rule, intervening_count, head.pos, category],
    );
}

/// Adds the features of a head, its dependent and the dependent's own `object`.
pub fn add_grandchild_features(
    rule: Symbol,
    mother: &HeadedPhrase,
    daughter: &HeadedPhrase,
    object: &TokenFeatures,
    tokens: &SentenceFeatures,
    sink: &mut impl FeatureSink,
) {
    let (head, dependent) = (mother.get_head_token(tokens), daughter.get_head_token(tokens));
    let (head_category, category) = (mother.category.coarse, daughter.category.coarse);
    add_features!(sink, FeatureGroup::Triples;
        "rule head.word dependent.word object.word " =>
            [rule, head.word, dependent.word, object.word],
        "rule head.word dependent.word object.class " =>
            [rule, head.word, dependent.word, object.pos],
        "rule head_category dependent.word object.word " =>
            [rule, head_category, dependent.word, object.word],
        "rule head.class dependent.word object.tag " =>
            [rule, head.pos, dependent.word, object.lexical_type],
        "rule head.class category object.class " => [rule, head.pos, category, object.pos],
        "rule head.word category object.word " => [rule, head.word, category, object.word],
    );
}

/// Adds the features of a head with two dependents, such as a verb's subject and object.
pub fn add_sibling_features(
    rule: Symbol,
    mother: &HeadedPhrase,
    daughter: &HeadedPhrase,
    sibling: &TokenFeatures,
    tokens: &SentenceFeatures,
    sink: &mut impl FeatureSink,
) {
    let (head, dependent) = (mother.get_head_token(tokens), daughter.get_head_token(tokens));
    let (head_category, category) = (mother.category.coarse, daughter.category.coarse);
    add_features!(sink, FeatureGroup::Triples;
        "rule head_category sibling.word dependent.word " =>
            [rule, head_category, sibling.word, dependent.word],
        "rule head.class sibling.class dependent.word " =>
            [rule, head.pos, sibling.pos, dependent.word],
        "rule head.class sibling.class dependent.class " =>
            [rule, head.pos, sibling.pos, dependent.pos],
        "rule head.word sibling.class category " => [rule, head.word, sibling.pos, category],
        "rule head_category sibling.word category " =>
            [rule, head_category, sibling.word, category],
    );
}

/// Adds the features of a phrase that spans the whole sentence.
pub fn add_root_features(
    phrase: &HeadedPhrase,
    tokens: &SentenceFeatures,
    sink: &mut impl FeatureSink,
) {
    let [_, first, _, after] = tokens.get_boundary_tokens(phrase.start, phrase.end);
    let (root_rule, root_category, head) =
        (phrase.heads.label, phrase.category.fine, phrase.get_head_token(tokens));
    add_features!(sink, FeatureGroup::Schemata;
        "root_rule " => [root_rule],
        "root_category " => [root_category],
        "root_category after.word " => [root_category, after.word],
        "root_rule first.class " => [root_rule, first.pos],
        "root_category first.word " => [root_category, first.word],
        "root_category head.word " => [root_category, head.word],
        "root_category head.class " => [root_category, head.pos],
    );
}

/// Adds the features of a fragment of a partial analysis.
pub fn add_fragment_features(
    phrase: &HeadedPhrase,
    tokens: &SentenceFeatures,
    sink: &mut impl FeatureSink,
) {
    let [before, first, _, after] = tokens.get_boundary_tokens(phrase.start, phrase.end);
    let (fragment_rule, fragment_category, fragment) =
        (phrase.heads.label, phrase.category.fine, Symbol::NONE);
    add_features!(sink, FeatureGroup::Schemata;
        "piece " => [fragment],
        "piece_rule " => [fragment_rule],
        "piece_category " => [fragment_category],
    );
    add_features!(sink, FeatureGroup::Spans;
        "piece before.class " => [fragment, before.pos],
        "piece first.word " => [fragment, first.word],
        "piece before.class first.class " => [fragment, before.pos, first.pos],
        "piece_category after.class " => [fragment_category, after.pos],
    );
}
