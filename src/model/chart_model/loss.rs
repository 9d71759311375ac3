//! The training loss of the chart model, and its gradient.
//!
//! One part is the negative log probability of each gold decision, which makes the scores fit for
//! pruning. The other is a softmax over the gold derivation and competing readings, which spends
//! the network on the ambiguities that the grammar leaves.

use indexmap::IndexMap;
use ndarray::{Array2, s};
use rustc_hash::FxBuildHasher;

use super::encoding::ClassRows;
use super::example::{ChartExample, TreeDecisions};
use super::network::{
    BatchVectors, ChartNetwork, DecisionKind, EMBEDDING_SIZE, LAYER_COUNT, NetworkWeights,
    PHRASE_SIZE, PhraseDecision, STATE_SIZE, SentenceClassifier, iterate_vertex_rows,
};
use crate::ml::neural::{Dropout, EmbeddingTable, add_scaled, get_row, get_row_mut, log_softmax};
use crate::model::span_model::{SpanLoss, SpanTable, iterate_phrasal_spans};

/// A smaller derivative with respect to a score is not propagated.
const MIN_DERIVATIVE: f32 = 1e-3;

/// The factor on the scores of whole readings in their softmax, and the factor on its loss.
const READING_SCORE_FACTOR: f32 = 0.5;
const READING_LOSS_FACTOR: f32 = 3.0;

/// The outcome of one classifier for one decision.
struct Classification {
    log_probabilities: Vec<f32>,
    /// Classes, with repetitions, each with the derivative of the loss by its log probability.
    derivatives: Vec<(usize, f32)>,
}

impl Classification {
    fn new(log_probabilities: Vec<f32>) -> Self {
        Self { log_probabilities, derivatives: Vec::new() }
    }

    /// Returns the derivative of the loss by each class's score, or `None` if all are negligible.
    fn differentiate(self) -> Option<Vec<f32>> {
        let total: f32 = self.derivatives.iter().map(|(_, derivative)| derivative).sum();
        let mut values = self.log_probabilities;
        for value in &mut values {
            *value = if *value > MIN_DERIVATIVE.ln() { -total * value.exp() } else { 0.0 };
        }
        self.derivatives.into_iter().for_each(|(class, derivative)| values[class] += derivative);
        values.iter().any(|value| value.abs() >= MIN_DERIVATIVE).then_some(values)
    }
}

/// The scores of the decisions of one example's trees.
struct ExampleScores {
    tokens: Vec<Classification>,
    heads: Vec<Classification>,
    rules: IndexMap<PhraseDecision, Classification, FxBuildHasher>,
    spans: SpanTable<f32>,
}

impl ExampleScores {
    fn new(classifier: SentenceClassifier, example: &ChartExample) -> Self {
        let token_count = example.sentence.token_count();
        let classify_token = |index: usize| {
            let classes = &example.sentence.tokens[index + 1].candidate_rows;
            Classification::new(classifier.classify_token(index, classes))
        };
        let (mut spans, mut rules) = (SpanTable::new(token_count, 0.0), IndexMap::default());
        for (span, score) in
            iterate_phrasal_spans(token_count).zip(classifier.score_spans(token_count))
        {
            spans[span] = score;
        }
        for &(decision, _) in example.trees.iter().flat_map(|tree| &tree.rules) {
            rules
                .entry(decision)
                .or_insert_with(|| Classification::new(classifier.classify_rule(decision)));
        }
        let heads = classifier.classify_heads(token_count).into_iter().map(Classification::new);
        let tokens = (0..token_count).map(classify_token).collect();
        Self { tokens, heads: heads.collect(), rules, spans }
    }

    /// Returns the summed log probabilities of the supertags, heads and rules of `tree`.
    fn sum_log_probabilities(&self, tree: &TreeDecisions) -> f32 {
        let tokens = self.tokens.iter().zip(tree.supertags.iter().copied());
        let tokens = tokens.chain(self.heads.iter().zip(tree.heads.iter().copied()));
        let rules = tree.rules.iter().map(|(decision, class)| (&self.rules[decision], *class));
        tokens.chain(rules).map(|(outcome, class)| outcome.log_probabilities[class]).sum()
    }

    /// Records `derivative` for the log probability of each supertag, head and rule of `tree`.
    fn add_derivative(&mut self, tree: &TreeDecisions, derivative: f32) {
        let heads = self.heads.iter_mut().zip(&tree.heads);
        for (outcome, &class) in self.tokens.iter_mut().zip(&tree.supertags).chain(heads) {
            outcome.derivatives.push((class, derivative));
        }
        for (decision, class) in &tree.rules {
            self.rules[decision].derivatives.push((*class, derivative));
        }
    }

    /// Records the derivatives of the supertags and rules of `trees`, of which the first is gold.
    /// Returns the loss, and its derivative by each span's score.
    fn compute_loss(&mut self, trees: &[TreeDecisions]) -> (f64, SpanTable<f32>) {
        let token_count = self.tokens.len();
        let mut span_loss = SpanLoss(SpanTable::new(token_count, false));
        trees[0].spans.iter().for_each(|&span| span_loss.0[span] = true);
        let span_scores = iterate_phrasal_spans(token_count).map(|span| self.spans[span]);
        let (loss, derivatives) = span_loss.compute_gradient(span_scores);
        let mut span_derivatives = SpanTable::new(token_count, 0.0);
        for (span, derivative) in iterate_phrasal_spans(token_count).zip(derivatives) {
            span_derivatives[span] = derivative;
        }
        self.add_derivative(&trees[0], -1.0);
        let score_tree = |tree: &TreeDecisions| {
            let span_score: f32 = tree.spans.iter().map(|&span| self.spans[span]).sum();
            READING_SCORE_FACTOR * (self.sum_log_probabilities(tree) + span_score)
        };
        let mut log_probabilities: Vec<_> = trees.iter().map(score_tree).collect();
        log_softmax(&mut log_probabilities);
        for (index, (tree, log_probability)) in trees.iter().zip(&log_probabilities).enumerate() {
            let error = log_probability.exp() - f32::from(index == 0);
            let derivative = READING_LOSS_FACTOR * READING_SCORE_FACTOR * error;
            if derivative.abs() >= MIN_DERIVATIVE {
                self.add_derivative(tree, derivative);
                tree.spans.iter().for_each(|&span| span_derivatives[span] += derivative);
            }
        }
        let gold_score =
            self.sum_log_probabilities(&trees[0]) + READING_LOSS_FACTOR * log_probabilities[0];
        (loss - f64::from(gold_score), span_derivatives)
    }
}

pub struct NetworkGradient {
    pub loss: f64,
    /// For the parameters that precede the embeddings.
    pub dense: Vec<f32>,
    pub embeddings: IndexMap<u32, [f32; EMBEDDING_SIZE], FxBuildHasher>,
}

impl NetworkGradient {
    fn add_to_embedding(&mut self, row: u32, scale: f32, derivative: &[f32]) {
        add_scaled(self.embeddings.entry(row).or_insert([0.0; _]), scale, derivative);
    }

    pub fn add_gradient(&mut self, other: &Self) {
        self.loss += other.loss;
        add_scaled(&mut self.dense, 1.0, &other.dense);
        other.embeddings.iter().for_each(|(&row, values)| self.add_to_embedding(row, 1.0, values));
    }
}

/// Accumulates the gradient of the classifiers, and the derivatives of the vectors that they read.
struct ClassifierBackward {
    gradient: NetworkGradient,
    token_derivatives: Array2<f32>,
    vertex_derivatives: Array2<f32>,
    arc_derivatives: Array2<f32>,
}

impl ClassifierBackward {
    fn add_example(&mut self, classifier: SentenceClassifier, example: &ChartExample) {
        let (network, parameters) = (classifier.network, classifier.weights.parameters);
        let mut scores = ExampleScores::new(classifier, example);
        let (loss, span_derivatives) = scores.compute_loss(&example.trees);
        self.gradient.loss += loss;
        for (token_index, outcome) in scores.tokens.into_iter().enumerate() {
            let classes = &example.sentence.tokens[token_index + 1].candidate_rows;
            self.add_token_derivatives(classifier, token_index, classes, outcome);
        }
        self.add_arc_derivatives(classifier, scores.heads);
        for &(token_index, gold) in &example.tags {
            let classes = &example.sentence.tag_rows;
            let log_probabilities = classifier.classify_token(token_index, classes);
            self.gradient.loss -= f64::from(log_probabilities[gold]);
            let outcome = Classification { log_probabilities, derivatives: vec![(gold, -1.0)] };
            self.add_token_derivatives(classifier, token_index, classes, outcome);
        }
        for (decision, outcome) in scores.rules {
            if let Some(derivatives) = outcome.differentiate() {
                let hidden = classifier.compute_hidden_layer(decision);
                let layer = network.get_rule_classifier(decision.kind);
                let dense = &mut self.gradient.dense;
                let derivative = layer.backward_sparse(parameters, dense, &hidden, &derivatives);
                self.add_hidden_derivative(classifier, decision, &derivative);
            }
        }
        let weights = network.span_weights.get_row(parameters, 0);
        for (start, end) in iterate_phrasal_spans(example.sentence.token_count()) {
            let derivative = span_derivatives[(start, end)];
            if derivative.abs() >= MIN_DERIVATIVE {
                let decision = PhraseDecision { start, end, kind: DecisionKind::Span };
                let mut hidden = classifier.compute_hidden_layer(decision);
                let weight_gradient = network.span_weights.get_row_mut(&mut self.gradient.dense, 0);
                add_scaled(weight_gradient, derivative, &hidden);
                for (value, weight) in hidden.iter_mut().zip(weights) {
                    *value = if *value > 0.0 { derivative * weight } else { 0.0 };
                }
                self.add_hidden_derivative(classifier, decision, &hidden);
            }
        }
    }

    fn add_arc_derivatives(&mut self, classifier: SentenceClassifier, heads: Vec<Classification>) {
        let Some((arcs, vectors)) = classifier.get_arc_classifier(heads.len()) else { return };
        for (outcome, dependent) in heads.into_iter().zip(1..) {
            let derivatives = outcome.differentiate().into_iter().flatten().enumerate();
            for (head, derivative) in derivatives.filter(|(_, value)| value.abs() >= MIN_DERIVATIVE)
            {
                arcs.add_derivative(
                    (classifier.weights.parameters, &mut self.gradient.dense),
                    (&vectors, &mut self.arc_derivatives),
                    [dependent, head],
                    derivative,
                );
            }
        }
    }

    fn add_token_derivatives(
        &mut self,
        classifier: SentenceClassifier,
        token_index: usize,
        classes: &[ClassRows],
        outcome: Classification,
    ) {
        let derivatives = outcome.differentiate();
        let vector = classifier.get_token_vector(token_index);
        let vector_derivative =
            get_row_mut(&mut self.token_derivatives, classifier.get_row_index(token_index + 1));
        for (rows, derivative) in classes.iter().zip(derivatives.unwrap_or_default()) {
            for &row in rows.iter().filter(|_| derivative.abs() >= MIN_DERIVATIVE) {
                self.gradient.add_to_embedding(row, derivative, vector);
                let weights = classifier.weights.embeddings.get_row(row);
                add_scaled(vector_derivative, derivative, &weights);
            }
        }
    }

    fn add_hidden_derivative(
        &mut self,
        classifier: SentenceClassifier,
        decision: PhraseDecision,
        derivative: &[f32],
    ) {
        let (biases, dense) = (classifier.network.biases, &mut self.gradient.dense);
        add_scaled(biases.get_row_mut(dense, decision.get_bias_row()), 1.0, derivative);
        for (vertex, offset) in decision.iterate_vertices() {
            let row = get_row_mut(&mut self.vertex_derivatives, classifier.get_row_index(vertex));
            add_scaled(&mut row[offset..offset + PHRASE_SIZE], 1.0, derivative);
        }
    }
}

impl ChartNetwork {
    /// Returns the summed loss of `examples`, which are in descending order of length, and its
    /// gradient.
    pub fn compute_gradient(
        &self,
        parameters: &[f32],
        examples: &[ChartExample],
        dropout: Dropout,
    ) -> NetworkGradient {
        let sentences: Vec<_> = examples.iter().map(|example| &example.sentence).collect();
        let embeddings = EmbeddingTable::Float(&parameters[self.embeddings.range()]);
        let weights = NetworkWeights { parameters, embeddings };
        let (vectors, trace) = self.forward(weights, &sentences, dropout);
        let dense = vec![0.0; self.embeddings.range().start];
        let mut backward = ClassifierBackward {
            gradient: NetworkGradient { loss: 0.0, dense, embeddings: IndexMap::default() },
            token_derivatives: Array2::zeros(vectors.tokens.raw_dim()),
            vertex_derivatives: Array2::zeros(vectors.vertices.raw_dim()),
            arc_derivatives: Array2::zeros(vectors.arcs.as_ref().map_or((0, 0), Array2::dim)),
        };
        for (sentence_index, example) in examples.iter().enumerate() {
            let classifier =
                SentenceClassifier { network: self, weights, vectors: &vectors, sentence_index };
            backward.add_example(classifier, example);
        }
        let ClassifierBackward {
            mut gradient,
            token_derivatives,
            vertex_derivatives,
            arc_derivatives,
        } = backward;
        let (BatchVectors { batch, .. }, dense) = (vectors, &mut gradient.dense);
        let (token_states, vertex_states) = (trace.token_states.view(), trace.vertex_states.view());
        let mut derivatives =
            self.token_projection.backward(parameters, dense, token_states, &token_derivatives);
        if let Some(arcs) = self.arc_classifier {
            derivatives +=
                &arcs.projection.backward(parameters, dense, token_states, &arc_derivatives);
        }
        let vertex_derivatives =
            self.vertex_projection.backward(parameters, dense, vertex_states, &vertex_derivatives);
        for [row, next_row] in iterate_vertex_rows(&batch, &sentences) {
            let (left, right) = get_row(&vertex_derivatives, row).split_at(STATE_SIZE);
            add_scaled(get_row_mut(&mut derivatives, row), 1.0, left);
            add_scaled(&mut get_row_mut(&mut derivatives, next_row)[STATE_SIZE..], 1.0, right);
        }
        dropout.apply_mask(LAYER_COUNT, &mut derivatives);
        for (layer_index, (inputs, trace)) in trace.layers.into_iter().enumerate().rev() {
            let (layer, forward_pass) = (&self.layers[layer_index], (inputs.view(), trace));
            derivatives = layer.backward(parameters, dense, &batch, forward_pass, &derivatives);
            dropout.apply_mask(layer_index, &mut derivatives);
        }
        if let Some(projection) = self.encoder_projection {
            let projected = derivatives.slice(s![.., EMBEDDING_SIZE..]).to_owned();
            projection.add_gradient(dense, trace.encoder_vectors.view(), &projected);
        }
        for (index, sentence) in sentences.iter().enumerate() {
            for (position, token) in sentence.tokens.iter().enumerate() {
                let derivative = get_row(&derivatives, batch.get_row_index(index, position));
                for &row in token.rows.iter().chain(&token.tag_row) {
                    gradient.add_to_embedding(row, 1.0, derivative);
                }
            }
        }
        gradient
    }
}
