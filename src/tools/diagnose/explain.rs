//! Explains why a sentence has no parse, or why its best reading outranks the others.

use std::time::Duration;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::bracketing::{Bracketing, ExpectedSpans};
use super::diagnosis::{FailureDiagnosis, NamedPhrase};
use super::explainer::Explainer;
use super::structure::DefinitionKind;
use crate::engine::forest::Derivation;
use crate::model::ranker::Contribution;
use crate::pipeline::{Analysis, Options, Reading, Status, Worker};
use crate::{Error, Result};

/// The number of top readings that are compared with each other.
const MAX_COMPARED_READINGS: usize = 3;
/// The number of top readings that are searched for an expected bracketing.
const MAX_SEARCHED_READINGS: usize = 200;
const MAX_DIFFERENCES: usize = 12;
/// Counting needs the complete chart, which can be slow to build.
const COUNT_TIMEOUT: Duration = Duration::from_secs(2);

/// The result of [`Explainer::explain`]. It displays as a plain-text report.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Explanation {
    pub input: String,
    /// Why there is no reading under the strict roots, or none with the expected constituents.
    pub failure: Option<FailureDiagnosis>,
    /// The exact number of readings, including repaired ones and fragments. `None` after a timeout.
    #[serde(rename = "readings")]
    pub reading_count: Option<String>,
    /// The repair or non-strict root that the best reading needs, if there is no strict reading.
    #[serde(rename = "concession")]
    pub relaxation: Option<String>,
    /// The first root condition that accepts the best reading.
    pub root: Option<String>,
    /// The rank, from 1, of the best reading that has the expected constituents.
    pub expected_rank: Option<usize>,
    pub contrasts: Vec<ReadingContrast>,
    /// The indicators that the model's user wrote.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub indicators: Vec<UserIndicatorValues>,
}

#[derive(Clone, Debug, Serialize)]
pub struct UserIndicatorValues {
    pub name: String,
    pub weight: f64,
    /// Its value on the best reading, and on the other reading of each contrast.
    pub counts: Vec<f64>,
}

/// The differences between the best reading and another.
#[derive(Clone, Debug, Serialize)]
pub struct ReadingContrast {
    /// The rank of the other reading, counted from 1.
    pub rank: usize,
    pub probabilities: [Option<f64>; 2],
    /// The words and phrases that only the best reading has, and those that only the other has.
    #[serde(rename = "pieces")]
    pub phrases: [Vec<NamedPhrase>; 2],
    /// Sorted by decreasing absolute score difference.
    pub differences: Vec<FeatureDifference>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FeatureDifference {
    pub feature: String,
    pub weight: f64,
    /// The feature's count in the best reading and in the other.
    pub counts: [f64; 2],
}

impl FeatureDifference {
    /// The feature's contribution to the score of the best reading minus that of the other.
    pub fn score_difference(&self) -> f64 {
        self.weight * (self.counts[0] - self.counts[1])
    }
}

impl Explainer<'_> {
    /// Explains `sentence`, with respect to `expected` if it is given. Returns an error if the
    /// sentence is empty or exceeds a resource limit.
    pub fn explain(&self, sentence: &str, expected: Option<&Bracketing>) -> Result<Explanation> {
        let mut worker = self.parser.create_worker();
        let readings =
            if expected.is_some() { MAX_SEARCHED_READINGS } else { MAX_COMPARED_READINGS };
        let options = Options { readings, ..self.options.clone() };
        let analysis = worker.parse(sentence, &options);
        if let Some(error) = &analysis.error {
            return Err(Error::new(error));
        }
        if analysis.tokens.is_empty() {
            return Err(Error::new("the sentence has no words"));
        }
        let expected_spans = expected.map(|expected| expected.to_token_spans(&analysis.lattice));
        let ranked = analysis.readings().filter(|_| analysis.status == Status::Ok).collect_vec();
        let expected_rank = expected_spans
            .as_ref()
            .and_then(|spans| ranked.iter().position(|&reading| spans.is_satisfied_by(reading)));
        let strict = Options { strict: true, ..self.options.clone() };
        let is_strict = |reading: &Reading| {
            let root = reading.root().and_then(|name| self.parser.grammar().find_root(name));
            let mut roots = self.parser.list_passes(&strict).flat_map(|pass| pass.roots);
            reading.repairs().is_empty() && roots.any(|&strict| Some(strict) == root)
        };
        let target_rank = if expected.is_some() { expected_rank } else { Some(0) };
        let failure = match target_rank.and_then(|rank| ranked.get(rank)).is_some_and(is_strict) {
            true => None,
            false => self
                .diagnose_failure(&mut worker, sentence, expected_spans.as_ref())
                .map_err(Error::new)?,
        };
        let compared_count = if failure.is_some() { 2 } else { MAX_COMPARED_READINGS };
        let other_ranks = match expected_rank {
            Some(rank @ 1..) => rank..rank + 1,
            _ => 1..ranked.len().min(compared_count),
        };
        let ranks = std::iter::once(0).chain(other_ranks.clone());
        let indicators =
            evaluate_user_indicators(ranks.filter_map(|rank| ranked.get(rank).copied()));
        let contrasts = other_ranks
            .map(|rank| compare_readings(&mut worker, [ranked[0], ranked[rank]], rank))
            .collect();
        Ok(Explanation {
            input: sentence.to_owned(),
            relaxation: describe_relaxation(&analysis)
                .filter(|_| failure.is_some() && expected.is_none()),
            root: ranked.first().and_then(|best| best.root()).map(str::to_owned),
            failure,
            reading_count: self.count_readings(&mut worker, &analysis),
            expected_rank: expected_rank.map(|rank| rank + 1),
            contrasts,
            indicators,
        })
    }

    fn count_readings(&self, worker: &mut Worker, analysis: &Analysis) -> Option<String> {
        if analysis.status != Status::Ok {
            return Some("0".into());
        }
        let mut options = Options { count: true, readings: 1, ..self.options.clone() };
        options.limits.time = Some(COUNT_TIMEOUT);
        let count =
            analysis.count.clone().or_else(|| worker.parse(&analysis.input, &options).count);
        count.map(|count| count.to_string())
    }
}

impl ExpectedSpans {
    fn is_satisfied_by(&self, reading: Reading) -> bool {
        let spans =
            reading.derivation().preorder().map(|tree| self.trim_punctuation(tree.start..tree.end));
        let spans = spans.collect_vec();
        self.constituents.iter().all(|constituent| spans.contains(constituent))
    }
}

fn describe_relaxation(analysis: &Analysis) -> Option<String> {
    let best = analysis.best().filter(|_| analysis.status == Status::Ok)?;
    match best.repairs() {
        repairs if repairs.is_empty() => Some(format!("the root {}", best.root()?)),
        repairs => Some(format!("the repair {}", repairs.iter().unique().join(", "))),
    }
}

fn evaluate_user_indicators<'a>(
    readings: impl Iterator<Item = Reading<'a>>,
) -> Vec<UserIndicatorValues> {
    let mut indicators: Vec<UserIndicatorValues> = Vec::new();
    for reading in readings {
        let arguments = reading.annotate_arguments(&reading.arguments().unwrap_or_default());
        let values = reading.analysis().parser().ranker().evaluate_user_indicators(&arguments);
        for (index, Contribution { name, count, weight }) in values.into_iter().enumerate() {
            match indicators.get_mut(index) {
                Some(indicator) => indicator.counts.push(count),
                None => indicators.push(UserIndicatorValues { name, weight, counts: vec![count] }),
            }
        }
    }
    indicators
}

fn compare_readings(worker: &mut Worker, readings: [Reading; 2], rank: usize) -> ReadingContrast {
    let nodes = readings.map(|reading| {
        let name = |tree: &Derivation| {
            DefinitionKind::identify_step(reading.analysis().parser().grammar(), tree.label)
        };
        reading
            .derivation()
            .preorder()
            .filter_map(|tree| Some((name(tree)?.1, tree.start..tree.end)))
            .collect_vec()
    });
    let lattice = &readings[0].analysis().lattice;
    let phrases = [0, 1].map(|index| {
        let unique_nodes = nodes[index].iter().filter(|node| !nodes[1 - index].contains(node));
        unique_nodes
            .map(|(name, span)| NamedPhrase {
                words: lattice.join_original_texts(span.clone()),
                name: (*name).into(),
            })
            .collect()
    });
    let mut features = IndexMap::<String, (f64, [f64; 2])>::new();
    for (index, reading) in readings.into_iter().enumerate() {
        for Contribution { name, count, weight } in worker.explain_score(reading) {
            features.entry(name).or_insert((weight, [0.0; 2])).1[index] += count;
        }
    }
    let differences = features.into_iter().map(|(feature, (weight, counts))| FeatureDifference {
        feature,
        weight,
        counts,
    });
    let differences = differences.filter(|difference| difference.score_difference() != 0.0);
    let differences = differences.sorted_by(|left, right| {
        right.score_difference().abs().total_cmp(&left.score_difference().abs())
    });
    ReadingContrast {
        rank: rank + 1,
        probabilities: readings.map(Reading::probability),
        phrases,
        differences: differences.take(MAX_DIFFERENCES).collect(),
    }
}
