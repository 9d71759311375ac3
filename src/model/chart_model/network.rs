//! The chart model's network and its forward pass.
//!
//! Each token is the sum of its embeddings, beside a projection of the encoder's vector if there is
//! one. Two bidirectional LSTM layers give a vector for each token and for each vertex. Each
//! classifier of phrases is one hidden layer over the sum of a few of those.

use itertools::izip;
use ndarray::{Array2, s};

use super::arcs::{ArcClassifier, ArcVectors, DISTANCE_CLASS_COUNT, classify_distance};
use super::encoding::{ClassRows, EncodedSentence, MAX_CLASS_ROWS};
use super::vocabulary::ChartVocabulary;
use crate::ml::neural::{
    BiLstm, BiLstmTrace, Dropout, EmbeddingTable, Linear, PackedBatch, ParameterBlock,
    ParameterLayout, add_scaled, apply_relu, compute_dot_product, get_row, get_row_mut,
    log_softmax,
};
use crate::model::encoder::VECTOR_STEP;
use crate::model::span_model::iterate_phrasal_spans;

// These sizes are part of the model format.
pub(super) const EMBEDDING_SIZE: usize = 96;
pub(super) const STATE_SIZE: usize = 96;
pub(super) const PHRASE_SIZE: usize = 128;
pub(super) const LAYER_COUNT: usize = 2;
const PROJECTED_ENCODER_SIZE: usize = 192;

const INITIAL_EMBEDDING_MAGNITUDE: f32 = 0.05;

pub(super) type PhraseVector = [f32; PHRASE_SIZE];

/// The offsets in a vertex's vector of its parts as the start, the end and the split of a span.
const START: usize = 0;
const END: usize = PHRASE_SIZE;
const SPLIT: usize = 2 * PHRASE_SIZE;

/// The optional parts of a network.
#[derive(Clone, Copy, Default)]
pub struct NetworkShape {
    pub has_arcs: bool,
    /// The size of the encoder's vectors, or 0.
    pub encoder_size: usize,
}

#[derive(Clone, Copy)]
pub(super) struct NetworkWeights<'a> {
    /// They may end before the embeddings.
    pub parameters: &'a [f32],
    pub embeddings: EmbeddingTable<'a, EMBEDDING_SIZE>,
}

pub struct ChartNetwork {
    pub layout: ParameterLayout,
    encoder_size: usize,
    pub(super) encoder_projection: Option<Linear>,
    pub(super) arc_classifier: Option<ArcClassifier>,
    pub(super) layers: [BiLstm; LAYER_COUNT],
    pub(super) token_projection: Linear,
    pub(super) vertex_projection: Linear,
    /// The rows that [`PhraseDecision::get_bias_row`] selects.
    pub(super) biases: ParameterBlock,
    pub(super) span_weights: ParameterBlock,
    branching_classifier: Linear,
    unary_classifier: Linear,
    /// The last block. Training updates only the rows that a batch uses.
    pub embeddings: ParameterBlock,
}

/// A decision about the span between two vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct PhraseDecision {
    pub start: usize,
    pub end: usize,
    pub kind: DecisionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum DecisionKind {
    /// Whether the span is a phrase.
    Span,
    /// Which rule combines the span's parts, of which the first ends at `split`.
    Branching { split: usize },
    /// Which unary rule follows the one of `previous_class`. Class 0 precedes the first.
    Unary { previous_class: usize },
}

impl PhraseDecision {
    pub fn get_bias_row(self) -> usize {
        let width = self.end - self.start;
        let width_class = classify_distance(width);
        match self.kind {
            DecisionKind::Span => width_class,
            DecisionKind::Branching { .. } => DISTANCE_CLASS_COUNT + width_class,
            DecisionKind::Unary { previous_class } => {
                2 * DISTANCE_CLASS_COUNT + 2 * previous_class + usize::from(width > 1)
            }
        }
    }

    /// Yields each vertex that the decision reads, with the offset of the part of its vector.
    pub fn iterate_vertices(self) -> impl Iterator<Item = (usize, usize)> {
        let split = match self.kind {
            DecisionKind::Branching { split } => Some((split, SPLIT)),
            _ => None,
        };
        [(self.start, START), (self.end, END)].into_iter().chain(split)
    }
}

/// The vectors of a batch of sentences.
pub(super) struct BatchVectors {
    pub batch: PackedBatch,
    /// Token `i` is at position `i + 1`.
    pub tokens: Array2<f32>,
    /// Vertex `i` is at position `i`.
    pub vertices: Array2<f32>,
    /// The input of the arc classifier, at the positions of `tokens`.
    pub arcs: Option<Array2<f32>>,
}

/// What the backward pass needs of the forward pass.
pub(super) struct NetworkTrace {
    pub encoder_vectors: Array2<f32>,
    /// The input and the trace of each layer.
    pub layers: Vec<(Array2<f32>, BiLstmTrace)>,
    pub token_states: Array2<f32>,
    pub vertex_states: Array2<f32>,
}

/// One sentence of a batch, with the network that classifies its decisions.
#[derive(Clone, Copy)]
pub(super) struct SentenceClassifier<'a> {
    pub network: &'a ChartNetwork,
    pub weights: NetworkWeights<'a>,
    pub vectors: &'a BatchVectors,
    pub sentence_index: usize,
}

impl ChartNetwork {
    pub fn new(vocabulary: &ChartVocabulary, shape: NetworkShape) -> Self {
        let NetworkShape { has_arcs, encoder_size } = shape;
        let mut layout = ParameterLayout::default();
        let branching_count = vocabulary.names.branching_rules.len() + 1;
        let unary_count = vocabulary.names.unary_rules.len() + 1;
        let bias_count = 2 * (DISTANCE_CLASS_COUNT + unary_count);
        let (row_count, magnitude) = (vocabulary.keys.len(), INITIAL_EMBEDDING_MAGNITUDE);
        let projected_size = if encoder_size > 0 { PROJECTED_ENCODER_SIZE } else { 0 };
        Self {
            encoder_size,
            encoder_projection: (encoder_size > 0)
                .then(|| Linear::new(&mut layout, encoder_size, projected_size)),
            arc_classifier: has_arcs.then(|| ArcClassifier::new(&mut layout, 2 * STATE_SIZE)),
            layers: [EMBEDDING_SIZE + projected_size, 2 * STATE_SIZE]
                .map(|input_size| BiLstm::new(&mut layout, input_size, STATE_SIZE)),
            token_projection: Linear::new(&mut layout, 2 * STATE_SIZE, EMBEDDING_SIZE),
            vertex_projection: Linear::new(&mut layout, 2 * STATE_SIZE, 3 * PHRASE_SIZE),
            biases: layout.allocate_block(bias_count, PHRASE_SIZE, magnitude),
            span_weights: layout.allocate_block(1, PHRASE_SIZE, 2.0 * magnitude),
            branching_classifier: Linear::new(&mut layout, PHRASE_SIZE, branching_count),
            unary_classifier: Linear::new(&mut layout, PHRASE_SIZE, unary_count),
            embeddings: layout.allocate_block(row_count, EMBEDDING_SIZE, magnitude),
            layout,
        }
    }

    pub(super) fn get_rule_classifier(&self, kind: DecisionKind) -> Linear {
        match kind {
            DecisionKind::Unary { .. } => self.unary_classifier,
            _ => self.branching_classifier,
        }
    }

    /// Returns the input of the first layer, and the encoder's vectors under `dropout`.
    fn build_inputs(
        &self,
        weights: NetworkWeights,
        (sentences, batch): (&[&EncodedSentence], &PackedBatch),
        dropout: Dropout,
    ) -> [Array2<f32>; 2] {
        let projected_size = self.encoder_projection.map_or(0, |_| PROJECTED_ENCODER_SIZE);
        let mut inputs = Array2::zeros((batch.row_count(), EMBEDDING_SIZE + projected_size));
        let mut encoder_vectors = Array2::zeros((batch.row_count(), self.encoder_size));
        for (index, sentence) in sentences.iter().enumerate() {
            for (position, token) in sentence.tokens.iter().enumerate() {
                let input = get_row_mut(&mut inputs, batch.get_row_index(index, position));
                for &row in token.rows.iter().chain(&token.tag_row) {
                    add_scaled(input, 1.0, &weights.embeddings.get_row(row));
                }
            }
            for (vector, position) in sentence.vectors.chunks(self.encoder_size.max(1)).zip(1..) {
                let row = get_row_mut(&mut encoder_vectors, batch.get_row_index(index, position));
                for (value, &element) in izip!(row, vector) {
                    *value = VECTOR_STEP * f32::from(element);
                }
            }
        }
        if let Some(projection) = self.encoder_projection {
            dropout.apply_mask(LAYER_COUNT + 1, &mut encoder_vectors);
            let projected = projection.forward(weights.parameters, encoder_vectors.view());
            inputs.slice_mut(s![.., EMBEDDING_SIZE..]).assign(&projected);
        }
        [inputs, encoder_vectors]
    }

    /// `sentences` must be in descending order of length.
    pub(super) fn forward(
        &self,
        weights: NetworkWeights,
        sentences: &[&EncodedSentence],
        dropout: Dropout,
    ) -> (BatchVectors, NetworkTrace) {
        let lengths: Vec<_> = sentences.iter().map(|sentence| sentence.tokens.len()).collect();
        let (batch, parameters) = (PackedBatch::new(&lengths), weights.parameters);
        let [mut states, encoder_vectors] =
            self.build_inputs(weights, (sentences, &batch), dropout);
        let mut layers = Vec::new();
        for (layer_index, layer) in self.layers.iter().enumerate() {
            dropout.apply_mask(layer_index, &mut states);
            let (outputs, trace) = layer.forward(parameters, &batch, states.view());
            layers.push((std::mem::replace(&mut states, outputs), trace));
        }
        dropout.apply_mask(LAYER_COUNT, &mut states);
        // A vertex has the left-to-right state of the token before it, and the right-to-left state
        // of the token after it.
        let mut vertex_states = states.clone();
        for [row, next_row] in iterate_vertex_rows(&batch, sentences) {
            get_row_mut(&mut vertex_states, row)[STATE_SIZE..]
                .copy_from_slice(&get_row(&states, next_row)[STATE_SIZE..]);
        }
        let tokens = self.token_projection.forward(parameters, states.view());
        let vertices = self.vertex_projection.forward(parameters, vertex_states.view());
        let arcs =
            self.arc_classifier.map(|arcs| arcs.projection.forward(parameters, states.view()));
        (
            BatchVectors { batch, tokens, vertices, arcs },
            NetworkTrace { encoder_vectors, layers, token_states: states, vertex_states },
        )
    }
}

/// Yields the rows of the tokens before and after each vertex of `sentences`.
pub(super) fn iterate_vertex_rows(
    batch: &PackedBatch,
    sentences: &[&EncodedSentence],
) -> impl Iterator<Item = [usize; 2]> {
    sentences.iter().enumerate().flat_map(move |(index, sentence)| {
        (0..=sentence.token_count())
            .map(move |vertex| [vertex, vertex + 1].map(|at| batch.get_row_index(index, at)))
    })
}

impl<'a> SentenceClassifier<'a> {
    pub fn get_row_index(self, position: usize) -> usize {
        self.vectors.batch.get_row_index(self.sentence_index, position)
    }

    pub fn get_token_vector(self, token_index: usize) -> &'a [f32] {
        get_row(&self.vectors.tokens, self.get_row_index(token_index + 1))
    }

    /// Returns the log probability of each of `classes` for the token at `token_index`.
    pub fn classify_token(self, token_index: usize, classes: &[ClassRows]) -> Vec<f32> {
        let vector = self.get_token_vector(token_index);
        // Consecutive classes share their first rows, so the last score of each position is kept.
        let mut previous = [(u32::MAX, 0.0); MAX_CLASS_ROWS];
        let mut scores = vec![0.0; classes.len()];
        for (rows, score) in classes.iter().zip(&mut scores) {
            for (position, &row) in rows.iter().enumerate() {
                if previous[position].0 != row {
                    let weights = self.weights.embeddings.get_row(row);
                    previous[position] = (row, compute_dot_product(vector, &weights));
                }
                *score += previous[position].1;
            }
        }
        log_softmax(&mut scores);
        scores
    }

    /// Returns `None` if the network has no arcs.
    pub fn get_arc_classifier(self, token_count: usize) -> Option<(ArcClassifier, ArcVectors<'a>)> {
        let vectors = self.vectors.arcs.as_ref()?;
        let rows = (0..=token_count).map(|position| self.get_row_index(position)).collect();
        Some((self.network.arc_classifier?, ArcVectors { vectors, rows }))
    }

    /// Returns, for each token, the log probability of the root and then of each token as its head.
    /// It is empty if the network has no arcs.
    pub fn classify_heads(self, token_count: usize) -> Vec<Vec<f32>> {
        let Some((arcs, vectors)) = self.get_arc_classifier(token_count) else { return Vec::new() };
        let classify = |position| arcs.classify_heads(self.weights.parameters, &vectors, position);
        (1..=token_count).map(classify).collect()
    }

    pub fn compute_hidden_layer(self, decision: PhraseDecision) -> PhraseVector {
        let mut hidden = [0.0; PHRASE_SIZE];
        let bias = self.network.biases.get_row(self.weights.parameters, decision.get_bias_row());
        hidden.copy_from_slice(bias);
        for (vertex, offset) in decision.iterate_vertices() {
            let vector = &get_row(&self.vectors.vertices, self.get_row_index(vertex))[offset..];
            for (sum, value) in izip!(&mut hidden, &vector[..PHRASE_SIZE]) {
                *sum += value;
            }
        }
        apply_relu(&mut hidden);
        hidden
    }

    /// Returns the score of each span of [`iterate_phrasal_spans`].
    pub fn score_spans(self, token_count: usize) -> Vec<f32> {
        let weights = self.network.span_weights.get_row(self.weights.parameters, 0);
        let score_span = |(start, end)| {
            let decision = PhraseDecision { start, end, kind: DecisionKind::Span };
            compute_dot_product(&self.compute_hidden_layer(decision), weights)
        };
        iterate_phrasal_spans(token_count).map(score_span).collect()
    }

    /// Returns the log probability of each class of a decision about a rule.
    pub fn classify_rule(self, decision: PhraseDecision) -> Vec<f32> {
        let classifier = self.network.get_rule_classifier(decision.kind);
        let mut scores = classifier
            .forward_sparse(self.weights.parameters, &self.compute_hidden_layer(decision));
        log_softmax(&mut scores);
        scores
    }
}
