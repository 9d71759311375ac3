//! Tests of the optimisers, the losses and the span model.

use headward::ml::ClassWeights;
use headward::ml::decision_list::DecisionExample;
use headward::ml::{
    AdaGradConfig, FeatureParts, LogisticLoss, Loss, RerankingLoss, StructuredExample,
    compute_standard_errors, logistic, train_adagrad, train_lbfgs,
};
use headward::model::span_model::{
    SpanLoss, SpanTable, compute_span_probabilities, iterate_phrasal_spans,
};

/// Feature 0 is gold in three of four examples, and feature 1, with the value 2, never.
fn create_examples() -> Vec<StructuredExample<LogisticLoss>> {
    let create_example = |index: usize| {
        let mut parts = FeatureParts::default();
        parts.push_part([(0, 1.0)]);
        parts.push_part([(1, 2.0)]);
        StructuredExample { parts, loss: LogisticLoss(vec![!index.is_multiple_of(4), false]) }
    };
    (0..100).map(create_example).collect()
}

#[test]
fn standard_errors_are_those_of_logistic_regression() {
    let (weights, variance) = ([1.0, -0.5], 2.0);
    let errors = compute_standard_errors(&create_examples(), &weights, variance, &[0, 1]);
    for ((error, weight), value) in errors.into_iter().zip(weights).zip([1.0, 2.0]) {
        let probability = logistic(f64::from(weight) * value);
        let information =
            100.0 * value * value * probability * (1.0 - probability) + 1.0 / variance;
        assert!((f64::from(error) * information.sqrt() - 1.0).abs() < 1e-3, "{error}");
    }
}

#[test]
fn lbfgs_reaches_a_zero_gradient() {
    let (examples, variance) = (create_examples(), 0.5);
    let weights = train_lbfgs(&examples.iter().collect::<Vec<_>>(), 2, variance).unwrap();
    let [first, second] = [weights[0], weights[1]].map(f64::from);
    assert!((75.0 - 100.0 * logistic(first) - first / variance).abs() < 0.1, "{first}");
    assert!((200.0 * logistic(2.0 * second) + second / variance).abs() < 0.1, "{second}");
}

#[test]
fn adagrad_approximates_lbfgs() {
    let examples = create_examples();
    let examples: Vec<_> = examples.iter().collect();
    let exact = train_lbfgs(&examples, 2, 0.5).unwrap();
    let approximate = train_adagrad(
        &examples,
        &[Some(0.0); 2],
        0.5,
        AdaGradConfig {
            epoch_count: 40,
            learning_rate: 0.3,
            dropout_rate: 0.0,
            initial_accumulator: 0.1,
            min_derivative: 1e-3,
        },
    );
    assert!(
        exact.iter().zip(&approximate).all(|(left, right)| (left - right).abs() < 0.05),
        "{exact:?} {approximate:?}"
    );
}

fn assert_gradient_matches_finite_differences(loss: &impl Loss, parts: usize) {
    let mut rng = fastrand::Rng::with_seed(1);
    let scores: Vec<_> = (0..parts).map(|_| 2.0 * rng.f32() - 1.0).collect();
    let mut gradient = vec![0.0; parts];
    loss.evaluate(&scores, &mut gradient);
    for part in 0..parts {
        let evaluate_shifted = |step: f32| {
            let mut scores = scores.clone();
            scores[part] += step;
            loss.evaluate(&scores, &mut vec![0.0; parts])
        };
        let finite_difference = (evaluate_shifted(0.01) - evaluate_shifted(-0.01)) / 0.02;
        assert!((finite_difference - f64::from(gradient[part])).abs() < 1e-3, "part {part}");
    }
}

fn count_span_parts(token_count: usize) -> usize {
    2 * (token_count + 1) + iterate_phrasal_spans(token_count).count()
}

#[test]
fn loss_gradients_match_finite_differences() {
    assert_gradient_matches_finite_differences(&LogisticLoss(vec![true, false, false]), 3);
    assert_gradient_matches_finite_differences(
        &RerankingLoss(vec![(0.5, true), (0.0, false), (-1.0, true)]),
        3,
    );
    let mut gold_spans = SpanTable::new(6, true);
    (gold_spans[(0, 2)], gold_spans[(1, 4)]) = (false, false);
    assert_gradient_matches_finite_differences(&SpanLoss(gold_spans), count_span_parts(6));
}

#[test]
fn zero_scores_give_a_uniform_distribution_over_trees() {
    let probabilities = compute_span_probabilities(4, std::iter::repeat(0.0));
    // Of the five trees over four words, each span but the whole is in two.
    for span in iterate_phrasal_spans(4) {
        let expected = if span == (0, 4) { 1.0 } else { 0.4 };
        assert!((probabilities[span] - expected).abs() < 1e-9);
    }
}

#[test]
fn span_probabilities_do_not_overflow_on_long_sentences() {
    let probabilities = compute_span_probabilities(200, std::iter::repeat(15.0));
    let phrases: f64 = iterate_phrasal_spans(200).map(|span| probabilities[span]).sum();
    assert!((phrases - 199.0).abs() < 1e-4, "{phrases}");
}

#[test]
fn class_weights_are_created_only_above_the_growth_threshold() {
    let config = AdaGradConfig {
        epoch_count: 5,
        learning_rate: 0.5,
        dropout_rate: 0.0,
        initial_accumulator: 0.1,
        min_derivative: 1e-3,
    };
    let examples =
        [0, 1].map(|class| DecisionExample { evidence: vec![class], classes: vec![class].into() });
    let train_weights = |growth_threshold| {
        let mut weights = ClassWeights::new(2, 3, config);
        weights.train(&Vec::from_iter(&examples), growth_threshold);
        weights
            .iter()
            .map(|(feature, class, weight)| (feature, class, weight > 0.0))
            .collect::<Vec<_>>()
    };
    // At zero weights, the derivative is -2/3 for the gold class and 1/3 for each other class.
    assert_eq!(train_weights(None), []);
    assert_eq!(train_weights(Some(0.5)), [(0, 0, true), (1, 1, true)]);
    let all_weights = train_weights(Some(0.1));
    assert_eq!(all_weights.len(), 6);
    assert!(
        all_weights.iter().all(|&(feature, class, is_positive)| is_positive == (feature == class))
    );
}

#[test]
fn a_row_table_keeps_long_rows_whole() {
    let create_row = |length: u16| (0..length).map(|class| (class, -(class as i16))).collect();
    let rows: Vec<(u64, Vec<_>)> = [300, 255, 256, 1]
        .map(|length| (headward::ml::hash_text(&length.to_string()), create_row(length)))
        .into();
    let bytes = headward::ml::RowTable::serialize(&rows);
    let table = headward::ml::RowTable::new(&bytes);
    for (key, row) in rows {
        assert_eq!(Vec::from_iter(table.get_row(key)), row);
    }
    assert_eq!(table.get_row(7).count(), 0);
}

#[test]
fn vectors_are_clustered_by_direction() {
    let vectors: [&[f32]; 4] = [&[1.0, 0.1], &[0.1, 5.0], &[-0.1, 0.2], &[9.0, -1.0]];
    assert_eq!(headward::ml::cluster_vectors(&vectors, 2), [0, 1, 1, 0]);
}
