//! Trains the classifier of one stage, and serialises it as a row table.

use std::cmp::Reverse;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::ml::decision_list::{
    DecisionExample, DecisionRule, Estimator, RuleList, count_rules, fit_rule_weights,
};
use crate::ml::{AdaGradConfig, MulticlassExample, RowTable};
use crate::model::supertagger::features::STATUS_FEATURE_COUNT;
use crate::model::supertagger::inventory::{LabelId, STATUS_LABEL_COUNT};
use crate::model::supertagger::stages::{CandidateSet, QUANTIZATION_STEP};

const MAX_LIST_RULE_COUNT: usize = 40_000;
/// A feature that occurs less often gets no weight.
const MIN_FEATURE_COUNT: u32 = 2;
const MIN_WEIGHT: f32 = 0.02;
const ADAGRAD_CONFIG: AdaGradConfig = AdaGradConfig {
    epoch_count: 4,
    learning_rate: 0.08,
    dropout_rate: 0.25,
    initial_accumulator: 0.1,
    min_derivative: 2e-3f32.next_up(),
};

/// Assigns evidence ids to feature keys.
struct EvidenceIndex {
    keys: IndexSet<u64, FxBuildHasher>,
    /// For each id, the index that its key had among the keys of the first token that had it.
    template_indices: Vec<usize>,
}

impl Default for EvidenceIndex {
    /// Reserves the first id for [`RuleList::DEFAULT_EVIDENCE`].
    fn default() -> Self {
        Self { keys: IndexSet::from_iter([0]), template_indices: vec![0] }
    }
}

impl EvidenceIndex {
    fn intern_keys(&mut self, keys: &[u64]) -> Vec<u32> {
        let intern_key = |(template_index, &key): (usize, &u64)| {
            let (id, is_new) = self.keys.insert_full(key);
            if is_new {
                self.template_indices.push(template_index);
            }
            id as u32
        };
        keys.iter().enumerate().map(intern_key).collect()
    }
}

fn quantize_score(score: f64) -> i16 {
    (score / f64::from(QUANTIZATION_STEP)).round() as i16
}

/// Trains the first stage, whose classes are pairs of a lexical type and a part of speech.
#[derive(Default)]
pub struct DecisionListTrainer {
    evidence: EvidenceIndex,
    classes: IndexSet<(LabelId, LabelId), FxBuildHasher>,
    /// The examples, each with its fold.
    examples: Vec<(usize, DecisionExample)>,
}

impl DecisionListTrainer {
    /// `keys` has one feature of each evidence type.
    pub fn add_example(&mut self, fold: usize, keys: &[u64], gold_class: (LabelId, LabelId)) {
        let classes = SmallVec::from([self.classes.insert_full(gold_class).0 as u32]);
        self.examples
            .push((fold, DecisionExample { evidence: self.evidence.intern_keys(keys), classes }));
    }

    pub fn train_without(&self, held_out_fold: usize) -> Vec<u8> {
        let examples = self
            .examples
            .iter()
            .filter(|(fold, _)| *fold != held_out_fold)
            .map(|(_, example)| example)
            .collect_vec();
        let (list, _) =
            RuleList::train(&examples, &self.evidence.template_indices, Estimator::Beta);
        // Rules of the first template are kept at any count: a word is the best evidence for
        // itself.
        let is_kept = |rule: &&DecisionRule| {
            rule.counts.total >= MIN_FEATURE_COUNT
                || self.evidence.template_indices[rule.evidence as usize] == 0
        };
        let encode_rule = |rule: &DecisionRule| {
            let (lexical_type, pos) = self.classes[rule.class as usize];
            let cells = [lexical_type, pos].map(|label| (label, quantize_score(rule.score)));
            (self.evidence.keys[rule.evidence as usize], cells.to_vec())
        };
        let rows = list
            .as_slice()
            .iter()
            .filter(is_kept)
            .sorted_by_key(|rule| Reverse(rule.counts.total))
            .take(MAX_LIST_RULE_COUNT)
            .map(encode_rule)
            .collect_vec();
        RowTable::serialize(&rows)
    }
}

/// A token with its candidate outputs.
struct TokenExample {
    fold: usize,
    /// The token's features. Its classes are the labels of the first gold candidate.
    features: DecisionExample,
    candidates: CandidateSet,
    gold_indices: SmallVec<usize, 2>,
}

impl MulticlassExample for TokenExample {
    fn feature_vectors(&self) -> impl Iterator<Item = &[u32]> {
        std::iter::once(&self.features.evidence[..])
    }

    fn compute_gradient(&self, label_scores: &mut [f32], candidate_gradient: &mut Vec<f32>) {
        // A candidate's derivative is its probability minus its probability among the gold
        // candidates.
        self.candidates.compute_probabilities(label_scores, candidate_gradient);
        let gold_probability: f32 =
            self.gold_indices.iter().map(|&index| candidate_gradient[index] + f32::EPSILON).sum();
        for &index in &self.gold_indices {
            candidate_gradient[index] -=
                (candidate_gradient[index] + f32::EPSILON) / gold_probability;
        }
        label_scores.fill(0.0);
        for (labels, &derivative) in self.candidates.0.iter().zip(&*candidate_gradient) {
            if derivative != 0.0 {
                labels.iter().for_each(|&label| label_scores[usize::from(label)] += derivative);
            }
        }
    }
}

/// Trains the second or the third stage.
pub struct LogLinearTrainer {
    evidence: EvidenceIndex,
    examples: Vec<TokenExample>,
    label_count: usize,
    max_weight_count: usize,
}

impl LogLinearTrainer {
    pub fn new(label_count: usize, max_weight_count: usize) -> Self {
        Self {
            evidence: EvidenceIndex::default(),
            examples: Vec::new(),
            label_count,
            max_weight_count,
        }
    }

    /// `gold_indices` index `candidates`. The example is ignored if none or all of them are gold.
    pub fn add_example(
        &mut self,
        fold: usize,
        candidates: CandidateSet,
        gold_indices: SmallVec<usize, 2>,
        add_features: impl FnOnce(&mut Vec<u64>),
    ) {
        if !(1..candidates.0.len()).contains(&gold_indices.len()) {
            return;
        }
        let mut keys = Vec::new();
        add_features(&mut keys);
        let classes = candidates.0[gold_indices[0]]
            .into_iter()
            .filter(|&label| label != CandidateSet::PADDING_LABEL)
            .map(u32::from)
            .collect();
        let features = DecisionExample { evidence: self.evidence.intern_keys(&keys), classes };
        self.examples.push(TokenExample { fold, features, candidates, gold_indices });
    }

    pub fn train_without(&self, held_out_fold: usize) -> Vec<u8> {
        let examples =
            self.examples.iter().filter(|example| example.fold != held_out_fold).collect_vec();
        let evidence_count = self.evidence.keys.len();
        let features = examples.iter().map(|example| &example.features).collect_vec();
        let mut rules = count_rules(&features, evidence_count);
        rules.retain(|rule| {
            let is_status_label = rule.class < u32::from(STATUS_LABEL_COUNT);
            let is_status_feature =
                self.evidence.template_indices[rule.evidence as usize] < STATUS_FEATURE_COUNT;
            rule.counts.total >= MIN_FEATURE_COUNT && (!is_status_label || is_status_feature)
        });
        self.add_bias_rules(&mut rules);
        fit_rule_weights(&examples, &mut rules, evidence_count, self.label_count, ADAGRAD_CONFIG);
        rules.retain(|rule| rule.score.abs() >= f64::from(MIN_WEIGHT));
        // Importance includes frequency, because a small weight matters if it is used often.
        let compute_importance =
            |rule: &DecisionRule| rule.score.abs() * f64::from(rule.counts.total + 1).ln();
        rules.sort_by(|left, right| compute_importance(right).total_cmp(&compute_importance(left)));
        rules.truncate(self.max_weight_count);
        rules.sort_by_key(|rule| rule.evidence);
        let rows = rules.chunk_by(|left, right| left.evidence == right.evidence).map(|row| {
            let cells = row.iter().map(|rule| (rule.class as LabelId, quantize_score(rule.score)));
            (self.evidence.keys[row[0].evidence as usize], cells.collect())
        });
        RowTable::serialize(&rows.collect_vec())
    }

    /// Gives the bias feature, which is first in `rules`, a weight for every label, including the
    /// labels that are never gold.
    fn add_bias_rules(&self, rules: &mut Vec<DecisionRule>) {
        let Some(&bias) = rules.first() else { return };
        let bias_count = rules.partition_point(|rule| rule.evidence == bias.evidence);
        let labels = (0..self.label_count as u32)
            .filter(|&label| label != u32::from(CandidateSet::PADDING_LABEL));
        rules.splice(..bias_count, labels.map(|class| DecisionRule { class, ..bias }));
    }
}
