//! Trains a conversion model on recorded gold decisions.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::classifier::{AlternativeGroup, ConversionModel, DECLARED_BIAS};
use super::labels::{ClassId, LabelKind, LabelVariants};
use crate::ml::{AdaGradConfig, BucketTable, ClassWeights, MulticlassExample, softmax};

const ADAGRAD_CONFIG: AdaGradConfig = AdaGradConfig {
    epoch_count: 5,
    learning_rate: 0.12,
    dropout_rate: 0.2,
    initial_accumulator: 1.0,
    min_derivative: 0.02,
};
/// Only a derivative of at least this magnitude creates a weight, which keeps the model small.
const GROWTH_THRESHOLD: f32 = 0.1;
const TASK_ADAGRAD_CONFIG: AdaGradConfig = AdaGradConfig { learning_rate: 0.3, ..ADAGRAD_CONFIG };
/// A million weights take 5.3 megabytes.
const MAX_WEIGHT_COUNT: usize = 600_000;
const MAX_TASK_WEIGHT_COUNT: usize = 450_000;

pub struct RelabellingExample {
    pub kind: LabelKind,
    pub declared: String,
    pub gold: String,
    pub features: Vec<u64>,
    pub style: ClassId,
}

/// One decision. `gold_index` counts through the alternatives of all `groups`.
struct ChoiceExample {
    groups: Vec<AlternativeGroup<u32>>,
    gold_index: usize,
}

impl MulticlassExample for ChoiceExample {
    fn feature_vectors(&self) -> impl Iterator<Item = &[u32]> {
        self.groups.iter().map(|group| &group.features[..])
    }

    fn class_count(&self, _: usize) -> usize {
        self.groups
            .iter()
            .flat_map(|group| &group.classes)
            .max()
            .map_or(0, |&class| usize::from(class) + 1)
    }

    fn compute_gradient(&self, class_scores: &mut [f32], probabilities: &mut Vec<f32>) {
        let row_length = class_scores.len() / self.groups.len();
        let score_indices = self.groups.iter().enumerate().flat_map(|(row, group)| {
            group.classes.iter().map(move |&class| row * row_length + usize::from(class))
        });
        probabilities.clear();
        probabilities.extend(score_indices.clone().map(|index| class_scores[index]));
        probabilities[0] += DECLARED_BIAS;
        softmax(probabilities);
        probabilities[self.gold_index] -= 1.0;
        class_scores.fill(0.0);
        for (index, &derivative) in score_indices.zip(&*probabilities) {
            class_scores[index] = derivative;
        }
    }
}

/// The examples of one weight table.
#[derive(Default)]
pub(super) struct ExampleSet {
    feature_keys: IndexSet<u64, FxBuildHasher>,
    examples: Vec<ChoiceExample>,
}

impl ExampleSet {
    pub fn add_decision(&mut self, groups: Vec<AlternativeGroup>, gold_index: usize) {
        let index_features = |AlternativeGroup { features, classes }| AlternativeGroup {
            features: features
                .into_iter()
                .map(|key| self.feature_keys.insert_full(key).0 as u32)
                .collect(),
            classes,
        };
        let groups = groups.into_iter().map(index_features).collect();
        self.examples.push(ChoiceExample { groups, gold_index });
    }

    fn fit_weights(self, config: AdaGradConfig, max_weight_count: usize) -> BucketTable {
        let class_count = usize::from(ClassId::MAX) + 1;
        let mut weights = ClassWeights::new(self.feature_keys.len(), class_count, config);
        weights.train(&Vec::from_iter(&self.examples), Some(GROWTH_THRESHOLD));
        let largest_weights = weights
            .iter()
            .map(|(feature, class, weight)| {
                (self.feature_keys[feature as usize], class as ClassId, weight)
            })
            .sorted_by(|left, right| right.2.abs().total_cmp(&left.2.abs()))
            .take(max_weight_count);
        BucketTable::new(largest_weights)
    }
}

/// The decisions that the gold made in converting a treebank.
#[derive(Default)]
pub struct TrainingSet {
    pub(super) choices: ExampleSet,
    pub(super) task_examples: ExampleSet,
    /// These join `choices` once the variants of each label are known.
    pub(super) relabellings: Vec<RelabellingExample>,
}

impl TrainingSet {
    /// Fits the weights of `untrained`, the model with which the decisions were recorded.
    pub fn train_model(self, untrained: ConversionModel) -> ConversionModel {
        let Self { mut choices, task_examples, relabellings } = self;
        let variants = LabelKind::ALL.map(|kind| {
            let examples = relabellings.iter().filter(|example| example.kind == kind);
            LabelVariants::from_pairs(examples.map(|example| (&*example.declared, &*example.gold)))
        });
        for RelabellingExample { kind, declared, gold, features, style } in relabellings {
            let variants = &variants[kind as usize];
            let candidates = variants.get_candidates(&declared);
            if let Some(gold_index) =
                candidates.iter().position(|&id| variants.get_name(id) == gold)
            {
                let group =
                    AlternativeGroup::for_relabelling(kind, &declared, &features, candidates);
                choices.add_decision(vec![group.with_style(style)], gold_index);
            }
        }
        let (weights, task_weights) = rayon::join(
            || choices.fit_weights(ADAGRAD_CONFIG, MAX_WEIGHT_COUNT),
            || task_examples.fit_weights(TASK_ADAGRAD_CONFIG, MAX_TASK_WEIGHT_COUNT),
        );
        ConversionModel { variants, weights, task_weights, tasks: untrained.tasks }
    }
}
