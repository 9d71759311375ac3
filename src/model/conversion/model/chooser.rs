//! Makes the decisions of a conversion: by the gold if it is given, and otherwise by the model.

use super::classifier::{AlternativeGroup, ConversionModel, find_best_index, score_alternatives};
use super::labels::{ClassId, LabelKind};
use super::training::{RelabellingExample, TrainingSet};
use crate::ml::SequenceHash;
use crate::model::conversion::case_table::CaseChoice;

/// Some classes of a task, with their ids.
type ClassCandidates<'a> = Vec<(ClassId, &'a str)>;

pub struct Chooser<'a> {
    /// The treebank whose conventions apply, among those that the model was trained on.
    pub style: ClassId,
    model: &'a ConversionModel,
    /// If present, receives each decision that the gold makes.
    training_set: Option<&'a mut TrainingSet>,
}

impl<'a> Chooser<'a> {
    pub fn new(model: &'a ConversionModel) -> Self {
        Self { style: 0, model, training_set: None }
    }

    pub fn recording(model: &'a ConversionModel, training_set: &'a mut TrainingSet) -> Self {
        Self { style: 0, model, training_set: Some(training_set) }
    }

    pub fn is_recording(&self) -> bool {
        self.training_set.is_some()
    }

    pub fn list_classes(&self, task: &str) -> ClassCandidates<'a> {
        self.model.tasks.iterate_classes(task).collect()
    }

    /// Returns the score of each of `candidates`, which must not be empty.
    pub fn score_classes(
        &self,
        task: &str,
        candidates: &[(ClassId, &str)],
        features: &[u64],
    ) -> Vec<f32> {
        let classes = candidates.iter().map(|&(id, _)| id);
        let group = AlternativeGroup::for_task(task, features, classes);
        score_alternatives(&self.model.task_weights, &[group])
    }

    /// Returns the index of the class `gold` among `candidates`, and records that decision. Without
    /// `gold`, returns the index that the model predicts.
    pub fn select_class(
        &mut self,
        task: &str,
        candidates: &[(ClassId, &str)],
        gold: Option<&str>,
        extract_features: impl FnOnce() -> Vec<u64>,
    ) -> Option<usize> {
        let Some(gold) = gold else {
            return match candidates.len() {
                0 => None,
                1 => Some(0),
                _ => Some(find_best_index(&self.score_classes(
                    task,
                    candidates,
                    &extract_features(),
                ))),
            };
        };
        let gold_index = candidates.iter().position(|&(_, class)| class == gold)?;
        if let Some(training_set) = &mut self.training_set
            && candidates.len() > 1
        {
            let classes = candidates.iter().map(|&(id, _)| id);
            let group = AlternativeGroup::for_task(task, &extract_features(), classes);
            training_set.task_examples.add_decision(vec![group], gold_index);
        }
        Some(gold_index)
    }

    fn decide(
        &mut self,
        gold_index: Option<usize>,
        build_groups: impl FnOnce() -> Vec<AlternativeGroup>,
    ) -> usize {
        let style = self.style;
        let build_groups =
            || Vec::from_iter(build_groups().into_iter().map(|group| group.with_style(style)));
        match (gold_index, &mut self.training_set) {
            (Some(gold_index), Some(training_set)) => {
                training_set.choices.add_decision(build_groups(), gold_index);
                gold_index
            }
            (Some(gold_index), None) => gold_index,
            (None, _) if self.model.weights.is_empty() => 0,
            (None, _) => self.model.predict_alternative(&build_groups()),
        }
    }

    /// Selects one of the `choices` of a case.
    pub fn select_choice<'c, T>(
        &mut self,
        choices: &'c [CaseChoice<T>],
        gold_index: Option<usize>,
        extract_features: impl FnOnce() -> Vec<u64>,
    ) -> Option<&'c CaseChoice<T>> {
        if choices.len() < 2 {
            return choices.first();
        }
        choices.get(self.decide(gold_index, || {
            let case_hash = choices
                .iter()
                .fold(0, |hash, choice| SequenceHash::combine(&[hash, choice.text_hash]));
            let features = extract_features()
                .into_iter()
                .map(|feature| SequenceHash::combine(&[case_hash, feature]))
                .collect();
            vec![AlternativeGroup {
                features,
                classes: (0..=ClassId::MAX).take(choices.len()).collect(),
            }]
        }))
    }

    /// Returns the index of one of `candidates`, each of which has its own features.
    pub fn select_candidate<T>(
        &mut self,
        candidates: &[T],
        gold_index: Option<usize>,
        extract_features: impl Fn(&T) -> Vec<u64>,
    ) -> usize {
        if candidates.len() < 2 {
            return 0;
        }
        let build_group = |candidate| AlternativeGroup {
            features: extract_features(candidate),
            classes: [0].into(),
        };
        self.decide(gold_index, || candidates.iter().map(build_group).collect())
    }

    /// Returns `declared` or one of its variants. While recording, it returns `gold` if given.
    pub fn select_label<'l>(
        &mut self,
        kind: LabelKind,
        declared: &'l str,
        gold: Option<&'l str>,
        extract_features: impl FnOnce() -> Vec<u64>,
    ) -> &'l str
    where
        'a: 'l,
    {
        let variants = &self.model.variants[kind as usize];
        let candidates = variants.get_candidates(declared);
        match (gold, &mut self.training_set) {
            (Some(gold), Some(training_set)) => {
                training_set.relabellings.push(RelabellingExample {
                    kind,
                    declared: declared.into(),
                    gold: gold.into(),
                    features: extract_features(),
                    style: self.style,
                });
                gold
            }
            (Some(gold), None) if candidates.iter().any(|&id| variants.get_name(id) == gold) => {
                gold
            }
            (None, _) if !candidates.is_empty() => {
                let group = AlternativeGroup::for_relabelling(
                    kind,
                    declared,
                    &extract_features(),
                    candidates,
                )
                .with_style(self.style);
                variants.get_name(candidates[self.model.predict_alternative(&[group])])
            }
            _ => declared,
        }
    }
}
