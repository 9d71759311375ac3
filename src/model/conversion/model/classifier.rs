//! The stored conversion model and its scoring function.

use itertools::Itertools;
use smallvec::SmallVec;

use super::labels::{ClassId, LabelKind, LabelVariants};
use super::tasks::TaskInventory;
use crate::ml::{BucketTable, SequenceHash, accumulate_rows};

/// The bias of the declared alternative, which the features must outweigh to change it.
pub const DECLARED_BIAS: f32 = 2.0;
/// The version of the byte layout and of the feature templates.
const FORMAT_VERSION: u32 = 2;
/// Like [`FORMAT_VERSION`], with the tasks and their weights before the variants.
const TASK_FORMAT_VERSION: u32 = 3;
/// This many leading features of a relabelling are also conjoined with the declared label.
const LABEL_SPECIFIC_FEATURE_COUNT: usize = 5;

/// The default model always follows the declarations.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConversionModel {
    pub(super) variants: [LabelVariants; LabelKind::ALL.len()],
    pub(super) weights: BucketTable,
    pub(super) tasks: TaskInventory,
    pub(super) task_weights: BucketTable,
}

/// The alternatives of a decision that share their features. The first alternative of the first
/// group is the declared one. `F` is a feature key or a feature index.
pub struct AlternativeGroup<F = u64> {
    pub features: Vec<F>,
    pub classes: SmallVec<ClassId, 16>,
}

impl AlternativeGroup {
    /// Adds a copy of each feature that is specific to `style`, unless that is the main style, 0.
    pub fn with_style(mut self, style: ClassId) -> Self {
        for index in (0..self.features.len()).filter(|_| style > 0) {
            self.features.push(SequenceHash::combine(&[self.features[index], style.into()]));
        }
        self
    }

    /// Returns the group for relabelling `declared`. All labels of `kind` share most weights, so
    /// that a rare label benefits from the frequent ones.
    pub fn for_relabelling(
        kind: LabelKind,
        declared: &str,
        features: &[u64],
        candidates: &[ClassId],
    ) -> Self {
        let declared = crate::ml::hash_text(declared);
        let features = features
            .iter()
            .take(LABEL_SPECIFIC_FEATURE_COUNT)
            .map(|&feature| SequenceHash::combine(&[declared, feature]))
            .chain(features.iter().copied())
            .map(|feature| SequenceHash::combine(&[kind as u64, feature]));
        Self { features: features.collect(), classes: candidates.into() }
    }

    pub fn for_task(task: &str, features: &[u64], classes: impl Iterator<Item = ClassId>) -> Self {
        let task = crate::ml::hash_text(task);
        let features = features.iter().map(|&feature| SequenceHash::combine(&[task, feature]));
        Self { features: features.collect(), classes: classes.collect() }
    }
}

/// Returns the score of each alternative of `groups`, of which there must be at least one.
pub(super) fn score_alternatives(weights: &BucketTable, groups: &[AlternativeGroup]) -> Vec<f32> {
    let mut scores = Vec::new();
    let mut class_scores = [0.0; ClassId::MAX as usize + 1];
    for AlternativeGroup { features, classes } in groups {
        classes.iter().for_each(|&class| class_scores[usize::from(class)] = 0.0);
        accumulate_rows(features.iter().map(|&key| weights.get_row(key)), &mut class_scores);
        scores.extend(classes.iter().map(|&class| class_scores[usize::from(class)]));
    }
    scores[0] += DECLARED_BIAS;
    scores
}

/// Returns the index of the first of the highest `scores`.
pub fn find_best_index(scores: &[f32]) -> usize {
    scores.iter().position_min_by(|left, right| right.total_cmp(left)).unwrap_or(0)
}

/// Splits `bytes` after a field that starts with its length. Returns the field and the rest.
fn split_field(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

impl ConversionModel {
    /// Returns a model that has the classes of `tasks`, but no weights.
    pub fn from_tasks(tasks: TaskInventory) -> Self {
        Self { tasks, ..Self::default() }
    }

    /// Returns the index of the best alternative, counting through all `groups`.
    pub(super) fn predict_alternative(&self, groups: &[AlternativeGroup]) -> usize {
        find_best_index(&score_alternatives(&self.weights, groups))
    }

    /// Uses the lowest version that can hold the model, so that older releases can open it.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut version = FORMAT_VERSION;
        let mut fields = Vec::new();
        if !self.tasks.is_empty() {
            version = TASK_FORMAT_VERSION;
            fields.push(serde_json::to_vec(&self.tasks).expect("the map keys are strings"));
            fields.push(self.task_weights.to_bytes());
        }
        fields.push(serde_json::to_vec(&self.variants).expect("the map keys are strings"));
        let mut bytes = version.to_le_bytes().to_vec();
        for field in fields {
            bytes.extend((field.len() as u32).to_le_bytes());
            bytes.extend(field);
        }
        [bytes, self.weights.to_bytes()].concat()
    }

    /// Decodes the output of [`Self::to_bytes`]. Returns `None` for another version or corrupt
    /// data.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (version, mut rest) = bytes.split_first_chunk()?;
        let mut model = Self::default();
        match u32::from_le_bytes(*version) {
            FORMAT_VERSION => {}
            TASK_FORMAT_VERSION => {
                let (tasks, task_weights);
                (tasks, rest) = split_field(rest)?;
                (task_weights, rest) = split_field(rest)?;
                model.tasks = serde_json::from_slice(tasks).ok()?;
                model.task_weights = BucketTable::from_bytes(task_weights)?;
            }
            _ => return None,
        }
        let (variants, weights) = split_field(rest)?;
        model.variants = serde_json::from_slice(variants).ok()?;
        model.weights = BucketTable::from_bytes(weights)?;
        Some(model)
    }
}
