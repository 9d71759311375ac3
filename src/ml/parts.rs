//! The features of one example, grouped into parts that its candidate structures share.

use super::features::{FeatureKey, FeatureSink, NamedTemplate, PartSink};
use super::symbol::Symbol;

/// One feature list per part, concatenated. `F` is a feature key or a feature index.
pub struct FeatureParts<F> {
    /// The end offset of each part in `features`.
    end_offsets: Vec<u32>,
    features: Vec<F>,
    /// One value per feature. Empty if all values are 1.
    values: Vec<f32>,
}

impl<F> Default for FeatureParts<F> {
    fn default() -> Self {
        Self { end_offsets: Vec::new(), features: Vec::new(), values: Vec::new() }
    }
}

impl<F: Copy> FeatureParts<F> {
    /// Appends a part of real-valued features. It cannot be mixed with the [`PartSink`] methods.
    pub fn push_part(&mut self, features: impl IntoIterator<Item = (F, f32)>) {
        for (feature, value) in features {
            self.features.push(feature);
            self.values.push(value);
        }
        self.end_offsets.push(self.features.len() as u32);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.features.shrink_to_fit();
        self.values.shrink_to_fit();
    }

    pub(super) fn part_count(&self) -> usize {
        self.end_offsets.len()
    }

    pub(super) fn feature_count(&self) -> usize {
        self.features.len()
    }

    /// Calls `visit` with each feature of the part at `part_index` and its value.
    #[inline]
    pub(super) fn for_each_feature(&self, part_index: usize, mut visit: impl FnMut(F, f32)) {
        let start = part_index.checked_sub(1).map_or(0, |previous| self.end_offsets[previous]);
        let range = start as usize..self.end_offsets[part_index] as usize;
        let features = self.features[range.clone()].iter();
        match self.values.get(range) {
            Some(values) => {
                features.zip(values).for_each(|(&feature, &value)| visit(feature, value))
            }
            None => features.for_each(|&feature| visit(feature, 1.0)),
        }
    }

    /// Returns the dot product of each part with the weights that `get_weight` gives.
    pub fn compute_scores(&self, get_weight: impl Fn(F) -> f32) -> Vec<f32> {
        let score_part = |part_index| {
            let mut score = 0.0;
            self.for_each_feature(part_index, |feature, value| {
                score += get_weight(feature) * value
            });
            score
        };
        (0..self.part_count()).map(score_part).collect()
    }

    /// Returns the same parts with each feature replaced, or removed, by `map_feature`.
    pub(super) fn filter_map<G: Copy>(
        &self,
        mut map_feature: impl FnMut(F) -> Option<G>,
    ) -> FeatureParts<G> {
        let mut mapped = FeatureParts::default();
        mapped.features.reserve(self.features.len());
        for part_index in 0..self.part_count() {
            self.for_each_feature(part_index, |feature, value| {
                if let Some(feature) = map_feature(feature) {
                    mapped.features.push(feature);
                    if !self.values.is_empty() {
                        mapped.values.push(value);
                    }
                }
            });
            mapped.end_offsets.push(mapped.features.len() as u32);
        }
        mapped.shrink_to_fit();
        mapped
    }
}

impl<F: Copy> FromIterator<Vec<(F, f32)>> for FeatureParts<F> {
    fn from_iter<I: IntoIterator<Item = Vec<(F, f32)>>>(feature_vectors: I) -> Self {
        let mut parts = Self::default();
        feature_vectors.into_iter().for_each(|features| parts.push_part(features));
        parts
    }
}

impl FeatureSink for FeatureParts<FeatureKey> {
    #[inline]
    fn add_feature(&mut self, template: NamedTemplate, values: &[Symbol]) {
        self.features.push(template.compute_key(values));
    }
}

impl PartSink for FeatureParts<FeatureKey> {
    fn finish_part(&mut self) -> u32 {
        self.end_offsets.push(self.features.len() as u32);
        self.end_offsets.len() as u32 - 1
    }
}
