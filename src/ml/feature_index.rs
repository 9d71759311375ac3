//! Feature selection: assigns dense indices to the features that get a weight.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::features::FeatureKey;
use super::loss::{Loss, StructuredExample};
use super::parts::FeatureParts;

/// A feature that occurs in no gold structure is selected if it occurs at least this often.
const MIN_NEGATIVE_COUNT: u8 = 4;
/// A part whose derivative at zero weights is below this belongs to a gold structure.
const MAX_GOLD_DERIVATIVE: f32 = -1e-3;
const MAX_COUNTER_COUNT: usize = 1 << 26;
/// Weights of smaller magnitude are not stored in a model.
const MIN_WEIGHT: f32 = 0.003;

/// The key of each feature index.
pub struct FeatureIndex {
    keys: Vec<FeatureKey>,
}

impl FeatureIndex {
    /// Indexes the features of gold structures and the frequent other features. Returns the index,
    /// and `examples` with keys replaced by indices.
    pub fn build<L: Loss>(
        examples: Vec<(FeatureParts<FeatureKey>, L)>,
    ) -> (Self, Vec<StructuredExample<L>>) {
        // Most non-gold features occur once. They are too many for a map, so counters may collide.
        let occurrence_count: usize = examples.iter().map(|(parts, _)| parts.feature_count()).sum();
        let mut counters = vec![0u8; occurrence_count.next_power_of_two().min(MAX_COUNTER_COUNT)];
        let mask = counters.len() - 1;
        for (parts, loss) in &examples {
            let mut gradient = vec![0.0; parts.part_count()];
            loss.evaluate(&vec![0.0; gradient.len()], &mut gradient);
            for (part_index, derivative) in gradient.into_iter().enumerate() {
                let increment = if derivative < MAX_GOLD_DERIVATIVE { u8::MAX } else { 1 };
                parts.for_each_feature(part_index, |key, _| {
                    let counter = &mut counters[key.hash() as usize & mask];
                    *counter = counter.saturating_add(increment);
                });
            }
        }
        let mut keys = IndexSet::<FeatureKey, FxBuildHasher>::default();
        let mut index_feature = |key: FeatureKey| {
            let is_selected = counters[key.hash() as usize & mask] >= MIN_NEGATIVE_COUNT;
            is_selected.then(|| keys.insert_full(key).0 as u32)
        };
        let examples = examples
            .into_iter()
            .map(|(parts, loss)| StructuredExample {
                parts: parts.filter_map(&mut index_feature),
                loss,
            })
            .collect();
        (Self { keys: keys.into_iter().collect() }, examples)
    }

    pub fn keys(&self) -> &[FeatureKey] {
        &self.keys
    }

    pub fn feature_count(&self) -> usize {
        self.keys.len()
    }

    /// Returns the at most `max_count` features whose `weights` have the largest magnitudes.
    pub fn select_largest_weights(
        &self,
        weights: &[f32],
        max_count: usize,
    ) -> Vec<(FeatureKey, f32)> {
        let mut selected: Vec<_> = self.keys.iter().copied().zip(weights.iter().copied()).collect();
        selected.retain(|(_, weight)| weight.abs() >= MIN_WEIGHT);
        selected.sort_by(|(_, left), (_, right)| right.abs().total_cmp(&left.abs()));
        selected.truncate(max_count);
        selected
    }
}
