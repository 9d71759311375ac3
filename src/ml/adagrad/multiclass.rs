//! AdaGrad for classifiers that have a sparse row of class weights for each feature.

use std::ops::Range;

use fastrand::Rng;

use super::optimizer::{AdaGradConfig, GradientAccumulator};

/// A classification example. It has one or more feature vectors, each of which scores every class.
pub trait MulticlassExample {
    /// The feature indices of each vector. Dropout masks the same positions in all vectors.
    fn feature_vectors(&self) -> impl Iterator<Item = &[u32]>;

    /// How many classes this example scores, if the model has `model_class_count`.
    fn class_count(&self, model_class_count: usize) -> usize {
        model_class_count
    }

    /// Replaces `class_scores`, which has one row per feature vector, with the gradient of the
    /// loss. `scratch` is a reusable buffer.
    fn compute_gradient(&self, class_scores: &mut [f32], scratch: &mut Vec<f32>);
}

#[derive(Clone, Copy)]
struct ClassWeight {
    class: u32,
    weight: f32,
    accumulator: GradientAccumulator,
}

/// A sparse feature-by-class weight matrix under training.
pub struct ClassWeights {
    config: AdaGradConfig,
    class_count: usize,
    /// The range of each feature's row in `entries`.
    rows: Vec<Range<u32>>,
    entries: Vec<ClassWeight>,
}

/// The buffers of one training step.
#[derive(Default)]
struct StepBuffers {
    dropout_mask: Vec<bool>,
    /// The unmasked features of all vectors, and the range of each vector among them.
    features: Vec<u32>,
    vector_ranges: Vec<Range<usize>>,
    class_scores: Vec<f32>,
    scratch: Vec<f32>,
}

impl ClassWeights {
    /// Returns a matrix without entries.
    pub fn new(feature_count: usize, class_count: usize, config: AdaGradConfig) -> Self {
        Self { config, class_count, rows: vec![0..0; feature_count], entries: Vec::new() }
    }

    /// Appends a zero weight for `class` to the row of `feature`.
    pub fn add_weight(&mut self, feature: u32, class: u32) {
        let row = &mut self.rows[feature as usize];
        if row.end as usize != self.entries.len() {
            // Only the last row can grow, so this one is moved to the end.
            let start = self.entries.len() as u32;
            self.entries.extend_from_within(row.start as usize..row.end as usize);
            row.start = start;
        }
        let accumulator = GradientAccumulator(self.config.initial_accumulator);
        self.entries.push(ClassWeight { class, weight: 0.0, accumulator });
        row.end = self.entries.len() as u32;
    }

    /// Iterates over `(feature, class, weight)`, by feature and then in order of insertion. Weights
    /// are scaled for use without dropout.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u32, f32)> {
        let scale = 1.0 - self.config.dropout_rate;
        (0..self.rows.len() as u32).flat_map(move |feature| {
            let row = &self.entries[self.get_row_range(feature)];
            row.iter().map(move |entry| (feature, entry.class, entry.weight * scale))
        })
    }

    /// Fits the weights to `examples`. With a `growth_threshold`, a derivative of at least that
    /// magnitude adds the weights that its class lacks; without one, the entries are fixed.
    pub fn train(&mut self, examples: &[&impl MulticlassExample], growth_threshold: Option<f32>) {
        let (config, mut buffers) = (self.config, StepBuffers::default());
        config.run_epochs(examples, |_, shuffled, rng| {
            for &example in shuffled {
                buffers.apply_dropout(example, config.dropout_rate, rng);
                self.train_example(example, growth_threshold, &mut buffers);
            }
        });
    }

    #[inline]
    fn get_row_range(&self, feature: u32) -> Range<usize> {
        let row = &self.rows[feature as usize];
        row.start as usize..row.end as usize
    }

    fn train_example(
        &mut self,
        example: &impl MulticlassExample,
        growth_threshold: Option<f32>,
        buffers: &mut StepBuffers,
    ) {
        let StepBuffers { features, vector_ranges, class_scores, scratch, .. } = buffers;
        let class_count = example.class_count(self.class_count).max(1);
        let vectors = vector_ranges.iter().map(|range| &features[range.clone()]);
        class_scores.clear();
        class_scores.resize(class_count * vector_ranges.len(), 0.0);
        for (vector, scores) in vectors.clone().zip(class_scores.chunks_mut(class_count)) {
            for &feature in vector {
                for entry in &self.entries[self.get_row_range(feature)] {
                    if let Some(score) = scores.get_mut(entry.class as usize) {
                        *score += entry.weight;
                    }
                }
            }
        }
        example.compute_gradient(class_scores, scratch);
        for (vector, gradient) in vectors.zip(class_scores.chunks(class_count)) {
            if let Some(threshold) = growth_threshold {
                self.add_missing_weights(vector, gradient, threshold);
            }
            self.update_weights(vector, gradient);
        }
    }

    fn add_missing_weights(&mut self, features: &[u32], gradient: &[f32], threshold: f32) {
        for (class, _) in
            (0..).zip(gradient).filter(|(_, derivative)| derivative.abs() >= threshold)
        {
            for &feature in features {
                if self.entries[self.get_row_range(feature)]
                    .iter()
                    .all(|entry| entry.class != class)
                {
                    self.add_weight(feature, class);
                }
            }
        }
    }

    fn update_weights(&mut self, features: &[u32], gradient: &[f32]) {
        let AdaGradConfig { learning_rate, min_derivative, .. } = self.config;
        if gradient.iter().all(|derivative| derivative.abs() < min_derivative) {
            return;
        }
        for &feature in features {
            let row_range = self.get_row_range(feature);
            for ClassWeight { class, weight, accumulator } in &mut self.entries[row_range] {
                if let Some(&derivative) = gradient.get(*class as usize)
                    && derivative.abs() >= min_derivative
                {
                    accumulator.update_weight(weight, derivative, learning_rate);
                }
            }
        }
    }
}

impl StepBuffers {
    /// Fills `features` and `vector_ranges` with the features of `example` that dropout keeps.
    fn apply_dropout(
        &mut self,
        example: &impl MulticlassExample,
        dropout_rate: f32,
        rng: &mut Rng,
    ) {
        let max_length = example.feature_vectors().map(<[u32]>::len).max().unwrap_or(0);
        self.dropout_mask.clear();
        self.dropout_mask.extend((0..max_length).map(|_| rng.f32() >= dropout_rate));
        self.features.clear();
        self.vector_ranges.clear();
        for vector in example.feature_vectors() {
            let start = self.features.len();
            let kept = vector.iter().zip(&self.dropout_mask).filter(|&(_, &is_kept)| is_kept);
            self.features.extend(kept.map(|(&feature, _)| feature));
            self.vector_ranges.push(start..self.features.len());
        }
    }
}
