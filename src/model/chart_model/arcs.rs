//! The classifier that chooses the head of each token, by a bilinear form with a term for distance.

use ndarray::Array2;

use crate::ml::neural::{
    Linear, ParameterBlock, ParameterLayout, add_scaled, compute_dot_product, get_row, get_row_mut,
    log_softmax,
};

// These sizes are part of the model format.
const ARC_SIZE: usize = 64;
pub(super) const DISTANCE_CLASS_COUNT: usize = 12;

/// The score of a token as its own head.
const IMPOSSIBLE_SCORE: f32 = -1e4;

/// Returns the index of `distance` among [`DISTANCE_CLASS_COUNT`] classes of growing width.
pub(super) fn classify_distance(distance: usize) -> usize {
    let class = if distance < 8 { distance } else { distance.ilog2() as usize + 5 };
    class.min(DISTANCE_CLASS_COUNT - 1)
}

/// Its classes are positions: 0 is the root, and token `i` is at `i + 1`.
#[derive(Clone, Copy)]
pub(super) struct ArcClassifier {
    /// It gives a position's vector as a dependent, and then as a head.
    pub projection: Linear,
    distances: ParameterBlock,
}

/// The projected vectors of a batch, and the row of each position of one of its sentences.
pub(super) struct ArcVectors<'a> {
    pub vectors: &'a Array2<f32>,
    pub rows: Vec<usize>,
}

fn get_distance_row(dependent: usize, head: usize) -> usize {
    match head {
        0 => 0,
        _ => 2 * classify_distance(head.abs_diff(dependent)) + usize::from(head > dependent),
    }
}

impl ArcClassifier {
    pub fn new(layout: &mut ParameterLayout, input_size: usize) -> Self {
        Self {
            projection: Linear::new(layout, input_size, 2 * ARC_SIZE),
            distances: layout.allocate_block(2 * DISTANCE_CLASS_COUNT, ARC_SIZE, 0.1),
        }
    }

    /// Returns the log probability of each position as the head of the position `dependent`.
    pub fn classify_heads(
        self,
        parameters: &[f32],
        ArcVectors { vectors, rows }: &ArcVectors,
        dependent: usize,
    ) -> Vec<f32> {
        let vector = &get_row(vectors, rows[dependent])[..ARC_SIZE];
        let score_head = |(head, &row): (usize, &usize)| {
            let distance = self.distances.get_row(parameters, get_distance_row(dependent, head));
            compute_dot_product(vector, &get_row(vectors, row)[ARC_SIZE..])
                + compute_dot_product(vector, distance)
        };
        let mut scores = Vec::from_iter(rows.iter().enumerate().map(score_head));
        scores[dependent] = IMPOSSIBLE_SCORE;
        log_softmax(&mut scores);
        scores
    }

    /// Propagates `derivative`, that of one arc's score, to `gradient` and `vector_derivatives`.
    pub fn add_derivative(
        self,
        (parameters, gradient): (&[f32], &mut [f32]),
        (ArcVectors { vectors, rows }, vector_derivatives): (&ArcVectors, &mut Array2<f32>),
        [dependent, head]: [usize; 2],
        derivative: f32,
    ) {
        let distance_row = get_distance_row(dependent, head);
        let target = &mut get_row_mut(vector_derivatives, rows[dependent])[..ARC_SIZE];
        add_scaled(target, derivative, &get_row(vectors, rows[head])[ARC_SIZE..]);
        add_scaled(target, derivative, self.distances.get_row(parameters, distance_row));
        let vector = &get_row(vectors, rows[dependent])[..ARC_SIZE];
        add_scaled(
            &mut get_row_mut(vector_derivatives, rows[head])[ARC_SIZE..],
            derivative,
            vector,
        );
        add_scaled(self.distances.get_row_mut(gradient, distance_row), derivative, vector);
    }
}

/// Returns the class of `head`, where `None` is the root.
pub(super) fn get_head_class(head: Option<u32>) -> usize {
    head.map_or(0, |index| index as usize + 1)
}
