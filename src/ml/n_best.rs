//! An n-best list as a training example, in which candidates share their features.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::features::FeatureKey;
use super::loss::{Loss, RerankingLoss};
use super::parts::FeatureParts;

/// A [`RerankingLoss`] in which a part counts for each of a set of candidates.
pub struct NBestLoss {
    candidates: RerankingLoss,
    /// For each part, the bit set of its candidates.
    candidate_sets: Vec<u64>,
}

impl NBestLoss {
    pub const MAX_CANDIDATE_COUNT: usize = u64::BITS as usize;

    /// Returns the parts and the loss of `candidates`, which have the features `vectors`. Only
    /// differences affect the loss, so each vector is stored minus the one at `base_index`.
    pub fn create_example(
        candidates: RerankingLoss,
        vectors: &[Vec<(FeatureKey, f32)>],
        base_index: usize,
    ) -> (FeatureParts<FeatureKey>, Self) {
        assert!(vectors.len() <= Self::MAX_CANDIDATE_COUNT);
        let mut negated_base = FxHashMap::<FeatureKey, f32>::default();
        for &(key, value) in &vectors[base_index] {
            *negated_base.entry(key).or_default() -= value;
        }
        let mut sets = FxHashMap::<(FeatureKey, u32), u64>::default();
        for (index, vector) in vectors.iter().enumerate() {
            let mut difference = negated_base.clone();
            vector.iter().for_each(|&(key, value)| *difference.entry(key).or_default() += value);
            for (key, value) in difference.into_iter().filter(|&(_, value)| value != 0.0) {
                *sets.entry((key, value.to_bits())).or_default() |= 1 << index;
            }
        }
        // The order of a hash table differs between processors, and would change the rounding.
        let mut groups = BTreeMap::<u64, Vec<_>>::new();
        for ((key, bits), set) in sets.into_iter().sorted_unstable() {
            groups.entry(set).or_default().push((key, f32::from_bits(bits)));
        }
        let candidate_sets = groups.keys().copied().collect();
        let mut parts: FeatureParts<_> = groups.into_values().collect();
        parts.shrink_to_fit();
        (parts, Self { candidates, candidate_sets })
    }
}

fn iterate_members(set: u64) -> impl Iterator<Item = usize> {
    let sets = std::iter::successors(Some(set), |&set| Some(set & set.wrapping_sub(1)));
    sets.take_while(|&set| set != 0).map(|set| set.trailing_zeros() as usize)
}

impl Loss for NBestLoss {
    fn evaluate(&self, part_scores: &[f32], gradient: &mut [f32]) -> f64 {
        let [mut scores, mut derivatives] = [[0.0; Self::MAX_CANDIDATE_COUNT]; 2];
        for (&set, score) in self.candidate_sets.iter().zip(part_scores) {
            iterate_members(set).for_each(|index| scores[index] += score);
        }
        let loss = self.candidates.evaluate(&scores, &mut derivatives);
        for (&set, derivative) in self.candidate_sets.iter().zip(gradient) {
            *derivative += iterate_members(set).map(|index| derivatives[index]).sum::<f32>();
        }
        loss
    }
}
