//! The three stages of supertagging. Each uses the predictions of the previous one as features.
//!
//! 1. A Bayesian decision list predicts each token's lexical type and part of speech.
//! 2. A log-linear model predicts its part of speech.
//! 3. A log-linear model gives each of its supertags a probability.

use std::cmp::Reverse;

use itertools::Itertools;
use smallvec::SmallVec;

use super::candidates::TokenCandidates;
use super::features::{
    FormFeatures, TagPrediction, add_list_features, add_pos_features, add_supertag_features,
};
use super::inventory::{LabelId, STATUS_LABEL_COUNT, SupertagInventory};
use crate::ml::{RowTable, accumulate_rows, softmax};

/// Weights and probabilities are stored as multiples of this.
pub const QUANTIZATION_STEP: f32 = 1.0 / 2048.0;

/// Runs the first stage. The row of a rule in `list` has its lexical type and its part of speech,
/// each with the rule's reliability.
pub fn predict_by_decision_list(list: RowTable, forms: &[FormFeatures]) -> Vec<TagPrediction> {
    let mut keys = Vec::new();
    let predict_token = |index| {
        keys.clear();
        add_list_features(forms, index, &mut keys);
        let rules = keys.iter().rev().filter_map(|&key| list.get_row(key).collect_tuple());
        let best_rule = rules.max_by_key(|&((_, reliability), _)| reliability);
        let ((lexical_type, reliability), (pos, _)) = best_rule.unwrap_or_default();
        TagPrediction { lexical_type, pos, probability: f32::from(reliability) * QUANTIZATION_STEP }
    };
    (0..forms.len()).map(predict_token).collect()
}

/// Runs the second stage on the `list_predictions` of the first.
pub fn predict_pos(
    weights: RowTable,
    tokens: &[TokenCandidates],
    forms: &[FormFeatures],
    list_predictions: &[TagPrediction],
    inventory: &SupertagInventory,
) -> Vec<TagPrediction> {
    let mut scorer = LinearScorer::new(weights, inventory);
    let predict_token = |(index, token)| {
        let candidates = CandidateSet::from_pos_tags(token, inventory);
        let probabilities = scorer.compute_probabilities(&candidates, |keys| {
            add_pos_features(forms, list_predictions, index, keys)
        });
        let best = candidates
            .pos_tags()
            .zip(probabilities)
            .max_by(|left, right| left.1.total_cmp(&right.1));
        let previous = list_predictions[index];
        best.map_or(previous, |(pos, probability)| TagPrediction { pos, probability, ..previous })
    };
    tokens.iter().enumerate().map(predict_token).collect()
}

/// Runs the third stage on the `pos_predictions` of the second.
pub fn predict_supertags(
    weights: RowTable,
    tokens: &[TokenCandidates],
    forms: &[FormFeatures],
    pos_predictions: &[TagPrediction],
    inventory: &SupertagInventory,
) -> Vec<Vec<f32>> {
    let mut scorer = LinearScorer::new(weights, inventory);
    let predict_token = |(index, token)| {
        let candidates = CandidateSet::from_supertags(token, inventory);
        scorer.compute_probabilities(&candidates, |keys| {
            add_supertag_features(forms, pos_predictions, index, keys)
        })
    };
    tokens.iter().enumerate().map(predict_token).collect()
}

/// The outputs among which a stage chooses for one token. Each is a status label followed by other
/// labels, padded with [`Self::PADDING_LABEL`].
pub struct CandidateSet(pub Vec<[LabelId; 5]>);

impl CandidateSet {
    /// A status label that no candidate has, and that therefore has no weights.
    pub const PADDING_LABEL: LabelId = STATUS_LABEL_COUNT - 1;

    pub fn from_supertags(token: &TokenCandidates, inventory: &SupertagInventory) -> Self {
        let outputs = token.candidates.iter().flat_map(|candidate| {
            inventory.get_supertags(&candidate.supertags).iter().map(|supertag| {
                std::array::from_fn(|index| match index.checked_sub(1) {
                    Some(index) => {
                        supertag.scored_labels.get(index).copied().unwrap_or(Self::PADDING_LABEL)
                    }
                    None => candidate.status,
                })
            })
        });
        Self(outputs.collect())
    }

    /// Each part of speech gets the status of the most reliable candidate that can have it.
    pub fn from_pos_tags(token: &TokenCandidates, inventory: &SupertagInventory) -> Self {
        let mut priorities: SmallVec<_, 32> = SmallVec::new();
        for candidate in &token.candidates {
            let priority = (Reverse(candidate.source), candidate.status);
            for supertag in inventory.get_supertags(&candidate.supertags) {
                match priorities.iter_mut().find(|(pos, _)| *pos == supertag.pos) {
                    Some((_, max_priority)) => *max_priority = priority.max(*max_priority),
                    None => priorities.push((supertag.pos, priority)),
                }
            }
        }
        let padding = Self::PADDING_LABEL;
        Self(
            priorities
                .into_iter()
                .map(|(pos, (_, status))| [status, pos, padding, padding, padding])
                .collect(),
        )
    }

    /// Iterates over the parts of speech of a set that [`Self::from_pos_tags`] made.
    pub fn pos_tags(&self) -> impl Iterator<Item = LabelId> {
        self.0.iter().map(|labels| labels[1])
    }

    /// Sets `probabilities` to the softmax of each output's summed `label_scores`.
    pub fn compute_probabilities(&self, label_scores: &[f32], probabilities: &mut Vec<f32>) {
        let score_output = |labels: &[LabelId; 5]| {
            labels.iter().map(|&label| label_scores[usize::from(label)]).sum::<f32>()
        };
        probabilities.clear();
        probabilities.extend(self.0.iter().map(score_output));
        softmax(probabilities);
    }
}

/// A weight table with the buffers for scoring one token.
struct LinearScorer<'a> {
    weights: RowTable<'a>,
    keys: Vec<u64>,
    label_scores: Vec<f32>,
}

impl<'a> LinearScorer<'a> {
    fn new(weights: RowTable<'a>, inventory: &SupertagInventory) -> Self {
        Self { weights, keys: Vec::new(), label_scores: vec![0.0; inventory.label_count()] }
    }

    fn compute_probabilities(
        &mut self,
        candidates: &CandidateSet,
        add_features: impl FnOnce(&mut Vec<u64>),
    ) -> Vec<f32> {
        if candidates.0.len() < 2 {
            return vec![1.0; candidates.0.len()];
        }
        self.keys.clear();
        add_features(&mut self.keys);
        self.label_scores.fill(0.0);
        let dequantize = |(label, weight): (LabelId, i16)| {
            (usize::from(label), f32::from(weight) * QUANTIZATION_STEP)
        };
        let rows = self.keys.iter().map(|&key| self.weights.get_row(key).map(dequantize));
        accumulate_rows(rows, &mut self.label_scores);
        let mut probabilities = Vec::new();
        candidates.compute_probabilities(&self.label_scores, &mut probabilities);
        probabilities
    }
}
