//! A table with one weight per feature, read directly from a model's bytes.
//!
//! The first four bytes hold the quantisation step. Each following slot holds a 20-bit key
//! fingerprint and a 12-bit weight; 0 marks an empty slot. A feature is stored within
//! `PROBE_LENGTH` slots of its home slot, and a lookup compares all of those without branching.

use itertools::Itertools;

use super::lookup::compute_slot_index;
use crate::ml::features::{FeatureKey, FeatureSink, NamedTemplate, PartSink};
use crate::ml::symbol::Symbol;

const WEIGHT_BITS: u32 = 12;
const FINGERPRINT_BITS: u32 = 20;
const PROBE_LENGTH: usize = 8;
/// Extra slots, so that a small table drops no feature.
const SPARE_SLOT_COUNT: usize = 4096;
const MAX_QUANTIZED_WEIGHT: f32 = ((1 << (WEIGHT_BITS - 1)) - 1) as f32;

#[derive(Clone, Copy)]
pub struct WeightTable<'a> {
    quantization_step: f32,
    slots: &'a [[u8; 4]],
}

impl<'a> WeightTable<'a> {
    /// Wraps the output of [`Self::serialize`]. Empty `bytes` give a table whose weights are all 0.
    pub fn new(bytes: &'a [u8]) -> Self {
        match bytes.as_chunks().0.split_first() {
            Some((step, slots)) => Self { quantization_step: f32::from_le_bytes(*step), slots },
            None => Self { quantization_step: 0.0, slots: &[] },
        }
    }

    /// Returns the bytes of a table of `weights`. If a probe window is full, the features with the
    /// smallest magnitudes are dropped.
    pub fn serialize(weights: &[(FeatureKey, f32)]) -> Vec<u8> {
        if weights.is_empty() {
            return Vec::new();
        }
        let max_magnitude = weights.iter().map(|(_, weight)| weight.abs()).fold(1.0, f32::max);
        let step = max_magnitude / MAX_QUANTIZED_WEIGHT;
        let mut slots = vec![0u32; 2 * weights.len() + SPARE_SLOT_COUNT];
        for &(key, weight) in
            weights.iter().sorted_by(|left, right| right.1.abs().total_cmp(&left.1.abs()))
        {
            let quantized = (weight / step).round() as i32;
            let home_slot = compute_home_slot(key, slots.len());
            let window = &mut slots[home_slot..home_slot + PROBE_LENGTH];
            if quantized != 0
                && let Some(slot) = window.iter_mut().find(|slot| **slot == 0)
            {
                *slot = compute_fingerprint(key) << WEIGHT_BITS
                    | quantized as u32 & ((1 << WEIGHT_BITS) - 1);
            }
        }
        std::iter::once(step.to_bits()).chain(slots).flat_map(u32::to_le_bytes).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// Returns the weight of `key`, which is 0 if the table lacks it.
    pub fn get(&self, key: FeatureKey) -> f32 {
        self.sum_weights(&[key])
    }

    fn sum_weights(&self, keys: &[FeatureKey]) -> f32 {
        let mut lane_sums = [0i32; PROBE_LENGTH];
        for &key in keys {
            let window = self.slots[compute_home_slot(key, self.slots.len())..]
                .first_chunk::<PROBE_LENGTH>();
            for (sum, slot) in lane_sums.iter_mut().zip(window.unwrap_or(&[[0; 4]; _])) {
                let slot = u32::from_le_bytes(*slot);
                let quantized = (slot << FINGERPRINT_BITS) as i32 >> FINGERPRINT_BITS;
                *sum += quantized & -i32::from(slot >> WEIGHT_BITS == compute_fingerprint(key));
            }
        }
        lane_sums.iter().sum::<i32>() as f32 * self.quantization_step
    }
}

fn compute_home_slot(key: FeatureKey, slot_count: usize) -> usize {
    compute_slot_index(key.hash() >> FINGERPRINT_BITS, 28, slot_count.saturating_sub(PROBE_LENGTH))
}

fn compute_fingerprint(key: FeatureKey) -> u32 {
    key.hash() as u32 & ((1 << FINGERPRINT_BITS) - 1)
}

/// A sink that sums the weights of each part.
pub struct PartScorer<'a> {
    weights: WeightTable<'a>,
    pending_keys: Vec<FeatureKey>,
    pub part_scores: Vec<f32>,
}

impl<'a> PartScorer<'a> {
    pub fn new(weights: WeightTable<'a>) -> Self {
        Self { weights, pending_keys: Vec::new(), part_scores: Vec::new() }
    }
}

impl FeatureSink for PartScorer<'_> {
    #[inline]
    fn add_feature(&mut self, template: NamedTemplate, values: &[Symbol]) {
        self.pending_keys.push(template.compute_key(values));
    }
}

impl PartSink for PartScorer<'_> {
    fn finish_part(&mut self) -> u32 {
        self.part_scores.push(self.weights.sum_weights(&self.pending_keys));
        self.pending_keys.clear();
        self.part_scores.len() as u32 - 1
    }
}
