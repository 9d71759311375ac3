//! Evaluates decision lists, and selects their evidence types by cross-validation.
//!
//! The serialised names are those of `senses eval --json`.

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::formats::senseval::{SenseInstance, SenseTask};
use crate::ml::BetaPrior;
use crate::ml::decision_list::{
    DecisionExample, DecisionList, DecisionListConfig, EncodedTask, EvidenceType, RuleList,
};

/// Instance `i` is held out in fold `i % FOLD_COUNT`.
pub const FOLD_COUNT: usize = 5;

/// The result of one decision on a test instance.
#[derive(Clone, Copy, Debug)]
pub struct DecisionOutcome {
    pub probability: f64,
    pub is_correct: bool,
}

/// The prior of one evidence type in one task.
#[derive(Clone, Debug, Serialize)]
pub struct FittedPrior {
    pub evidence: String,
    #[serde(flatten)]
    pub prior: BetaPrior,
    pub mean: f64,
    #[serde(skip)]
    pub sample: Vec<f64>,
}

/// The evaluation of one task. Accuracies are percentages.
#[derive(Clone, Debug, Serialize)]
pub struct TaskResult {
    pub task: String,
    #[serde(rename = "senses")]
    pub sense_count: usize,
    #[serde(rename = "train")]
    pub train_count: usize,
    #[serde(rename = "test")]
    pub test_count: usize,
    /// Whether the training instances were cross-validated, because there are no test instances.
    pub cross_validated: bool,
    /// The accuracy of always choosing the most frequent training sense.
    pub baseline: f64,
    pub accuracy: f64,
    /// The mean probability of the decisions.
    pub expected_accuracy: f64,
    pub calibration_gap: f64,
    pub priors: Vec<FittedPrior>,
    #[serde(skip)]
    pub outcomes: Vec<DecisionOutcome>,
}

/// The results of all tasks under one estimator, with their macro averages.
#[derive(Clone, Debug, Serialize)]
pub struct SenseEvaluation {
    pub estimator: &'static str,
    pub evidence: Vec<String>,
    pub baseline: f64,
    pub accuracy: f64,
    pub calibration_gap: f64,
    pub tasks: Vec<TaskResult>,
}

/// Returns the mean of `values`, or 0 if there are none.
pub(super) fn compute_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / f64::from(count.max(1))
}

fn compute_percentage(values: impl IntoIterator<Item = bool>) -> f64 {
    100.0 * compute_mean(values.into_iter().map(f64::from))
}

/// Trains and tests a list for each of `tasks`.
pub fn evaluate_tasks(tasks: &[SenseTask], config: &DecisionListConfig) -> Result<SenseEvaluation> {
    if let Some(task) = tasks.iter().find(|task| task.test.is_empty() && task.train.len() < 2) {
        return Err(Error::new(format!("`{}` has too few instances to test on", task.name)));
    }
    let results: Vec<_> = tasks.par_iter().map(|task| evaluate_task(task, config)).collect();
    let average_metric =
        |get_metric: fn(&TaskResult) -> f64| compute_mean(results.iter().map(get_metric));
    Ok(SenseEvaluation {
        estimator: config.estimator.name(),
        evidence: config.evidence.iter().map(|evidence_type| evidence_type.name.clone()).collect(),
        baseline: average_metric(|result| result.baseline),
        accuracy: average_metric(|result| result.accuracy),
        calibration_gap: average_metric(|result| result.calibration_gap),
        tasks: results,
    })
}

fn evaluate_task(task: &SenseTask, config: &DecisionListConfig) -> TaskResult {
    let (list, samples) = DecisionList::train_with_samples(task, config);
    let has_sense =
        |instance: &SenseInstance, sense: &str| instance.senses.iter().any(|gold| gold == sense);
    let test_instance = |instance: &SenseInstance| {
        let decision = list.decide(&instance.tokens, instance.target);
        DecisionOutcome {
            probability: decision.map_or(0.0, |decision| decision.probability),
            is_correct: decision.is_some_and(|decision| has_sense(instance, decision.sense)),
        }
    };
    let cross_validated = task.test.is_empty();
    let (tested, outcomes) = if cross_validated {
        (&task.train, cross_validate(task, &EncodedTask::new(task, config), config, |_| true))
    } else {
        (&task.test, task.test.iter().map(test_instance).collect())
    };
    let accuracy = compute_percentage(outcomes.iter().map(|outcome| outcome.is_correct));
    let expected_accuracy =
        100.0 * compute_mean(outcomes.iter().map(|outcome| outcome.probability));
    let majority_sense = list.senses().next().unwrap_or_default();
    let priors = list.priors.iter().cloned().zip(samples).map(|((evidence, prior), sample)| {
        FittedPrior { evidence, prior, mean: prior.mean(), sample }
    });
    TaskResult {
        task: task.name.clone(),
        sense_count: list.senses().len(),
        train_count: task.train.len(),
        test_count: tested.len(),
        cross_validated,
        baseline: compute_percentage(
            tested.iter().map(|instance| has_sense(instance, majority_sense)),
        ),
        accuracy,
        expected_accuracy,
        calibration_gap: (accuracy - expected_accuracy).abs(),
        priors: priors.collect(),
        outcomes,
    }
}

/// Returns the held-out outcome of each training instance, using only the evidence types whose
/// indices satisfy `is_enabled`.
fn cross_validate(
    task: &SenseTask,
    encoded: &EncodedTask,
    config: &DecisionListConfig,
    is_enabled: impl Fn(usize) -> bool,
) -> Vec<DecisionOutcome> {
    let is_kept = |&id: &u32| {
        id == RuleList::DEFAULT_EVIDENCE || is_enabled(encoded.evidence_types[id as usize])
    };
    let filter_evidence = |example: &DecisionExample| DecisionExample {
        evidence: example.evidence.iter().copied().filter(is_kept).collect(),
        classes: example.classes.clone(),
    };
    let examples = encoded.examples.iter().map(filter_evidence).collect_vec();
    let mut outcomes = Vec::new();
    for fold in 0..FOLD_COUNT.min(task.train.len()) {
        let (mut training, mut held_out) = (Vec::new(), Vec::new());
        for (index, example) in examples.iter().enumerate() {
            let is_held_out = index < task.train.len() && index % FOLD_COUNT == fold;
            if is_held_out { &mut held_out } else { &mut training }.push(example);
        }
        let (rules, _) = RuleList::train(&training, &encoded.evidence_types, config.estimator);
        outcomes.extend(held_out.into_iter().map(|example| {
            let decision = rules.decide(&example.evidence);
            DecisionOutcome {
                probability: decision.map_or(0.0, |(_, probability)| probability),
                is_correct: decision.is_some_and(|(index, _)| {
                    example.classes.contains(&rules.as_slice()[index].class)
                }),
            }
        }));
    }
    outcomes
}

/// Returns the subset of `config.evidence` with the best cross-validated accuracy, and that
/// accuracy. Test instances are not used.
///
/// The search starts from all types, and toggles one type at a time until no toggle is an
/// improvement.
pub fn select_evidence_types(
    tasks: &[SenseTask],
    config: &DecisionListConfig,
) -> (Vec<EvidenceType>, f64) {
    let encoded: Vec<_> = tasks.par_iter().map(|task| EncodedTask::new(task, config)).collect();
    let compute_accuracy = |is_enabled: &[bool]| {
        let accuracies = tasks.par_iter().zip(&encoded).map(|(task, encoded)| {
            let outcomes =
                cross_validate(task, encoded, config, |type_index| is_enabled[type_index]);
            compute_percentage(outcomes.iter().map(|outcome| outcome.is_correct))
        });
        compute_mean(accuracies.collect::<Vec<_>>())
    };
    let mut is_enabled = vec![true; config.evidence.len()];
    let mut best_accuracy = compute_accuracy(&is_enabled);
    let mut untried_count = is_enabled.len();
    for type_index in (0..is_enabled.len()).cycle() {
        if untried_count == 0 {
            break;
        }
        is_enabled[type_index] ^= true;
        let accuracy = compute_accuracy(&is_enabled);
        if accuracy > best_accuracy {
            (best_accuracy, untried_count) = (accuracy, is_enabled.len());
        } else {
            is_enabled[type_index] ^= true;
        }
        untried_count -= 1;
    }
    let selected = config.evidence.iter().zip(is_enabled).filter(|&(_, is_enabled)| is_enabled);
    (selected.map(|(evidence_type, _)| evidence_type.clone()).collect(), best_accuracy)
}
