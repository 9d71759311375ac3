//! Trains Miyao and Tsujii's model, `p(B | s)`, on enumerated readings.

use std::sync::Arc;

use itertools::Itertools;

use super::indicators::FittedIndicators;
use super::oracle::contains_derivation;
use super::search::parse_with_oracle;
use super::sentence::{GoldDerivation, SentenceLexicon};
use super::trainer::{TrainedRanker, Trainer};
use crate::engine::chart::{KBest, UnpackRequest};
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::grammar::{Grammar, GrammarRule, RuleId};
use crate::error::Result;
use crate::formats::corpus::GoldSentence;
use crate::ml::{FeatureKey, FeatureParts, LogisticLoss, WeightTable};
use crate::model::file::RankingMethod;
use crate::model::indicators::IndicatorShapes;
use crate::model::ranker::{IndicatorVector, Reranker, compute_rule_key};
use crate::pipeline::{Parser, Worker};

const DEFAULT_VARIANCE: f64 = 2.0;
/// The maximum numbers of oracle readings and of other readings that one sentence contributes.
const MAX_POSITIVE_COUNT: usize = 30;
const MAX_NEGATIVE_COUNT: usize = 200;

struct EnumeratedSentence {
    best_oracle_reading: Arc<Derivation>,
    lexicon: SentenceLexicon,
    rule_frequencies: RuleFrequencies,
    example: (FeatureParts<FeatureKey>, LogisticLoss),
}

/// The mean count of each rule in a sentence's oracle readings and in its other readings.
struct RuleFrequencies {
    positive: Vec<f32>,
    negative: Vec<f32>,
}

pub fn train_paper_model(
    trainer: &Trainer,
    fold_parsers: &[Parser],
    derivations: &[Option<GoldDerivation>],
    reranker: &Reranker,
    shapes: IndicatorShapes,
) -> Result<TrainedRanker> {
    let sentences = trainer.map_sentences("listing readings", fold_parsers, |worker, index| {
        let gold = (&trainer.gold[index], derivations[index].as_ref());
        enumerate_sentence(trainer, reranker, worker, gold)
    })?;
    let (oracle_readings, lexicons, rule_frequencies, examples): (Vec<_>, Vec<_>, Vec<_>, _) =
        sentences
            .into_iter()
            .enumerate()
            .filter_map(|(gold_index, sentence)| {
                let EnumeratedSentence { best_oracle_reading, lexicon, rule_frequencies, example } =
                    sentence?;
                Some(((gold_index, best_oracle_reading), lexicon, rule_frequencies, example))
            })
            .collect();
    trainer.start_stage("fitting the weights")?;
    let variance = trainer.options.variance.unwrap_or(DEFAULT_VARIANCE);
    let indicators = FittedIndicators::fit(reranker, examples, variance, usize::MAX)?;
    Ok(TrainedRanker {
        method: RankingMethod::Paper(shapes),
        forest_weights: compute_rule_log_odds(trainer.grammar, &rule_frequencies),
        indicator_summaries: indicators.summarize(
            trainer,
            &fold_parsers[0],
            reranker,
            &oracle_readings,
            lexicons.iter(),
        ),
        indicator_weights: indicators.weights,
        oracle_readings,
        chart_model: Default::default(),
        held_out_accuracy: None,
    })
}

/// Samples the positive and negative readings of `gold`, and extracts their indicators.
fn enumerate_sentence(
    trainer: &Trainer,
    reranker: &Reranker,
    worker: &mut Worker,
    gold: (&GoldSentence, Option<&GoldDerivation>),
) -> Option<EnumeratedSentence> {
    let (parsed, lexicon, oracle) = parse_with_oracle(trainer, worker, gold)?;
    let mut request =
        UnpackRequest { max_count: 0, unchecked_chart: None, filter: &mut |_, _| Ok(true) };
    let (sentence, rule_odds) = (parsed.sentence_context(), WeightTable::new(&[]));
    let KBest { readings: mut negatives, error: None } =
        sentence.enumerate_readings(worker.chart(), &parsed.forest, rule_odds, &mut request)
    else {
        return None;
    };
    negatives.retain(|reading| !contains_derivation(&oracle.forest, reading));
    fastrand::Rng::with_seed(1).shuffle(&mut negatives);
    negatives.truncate(MAX_NEGATIVE_COUNT);
    let edge_scores = vec![-1.0; oracle.forest.hyperedges().len()];
    let positives: Vec<_> =
        oracle.forest.iterate_best_first(&edge_scores).take(MAX_POSITIVE_COUNT).collect();
    let mut unifier = trainer.grammar.create_unifier();
    let [positive_vectors, mut negative_vectors] = [&positives, &negatives].map(|readings| {
        lexicon.extract_indicators(worker.parser(), &mut unifier, reranker, readings)
    });
    // The label belongs to the argument structure, so another derivation of it is not a negative.
    let to_multiset = |vector: &IndicatorVector| {
        vector.iter().map(|&(key, count)| (key, count as u32)).sorted().collect_vec()
    };
    let positive_multisets = positive_vectors.iter().map(to_multiset).collect_vec();
    negative_vectors.retain(|vector| !positive_multisets.contains(&to_multiset(vector)));
    let mut labels = vec![true; positive_vectors.len()];
    labels.resize(labels.len() + negative_vectors.len(), false);
    Some(EnumeratedSentence {
        best_oracle_reading: positives.first()?.clone(),
        lexicon,
        rule_frequencies: RuleFrequencies {
            positive: compute_mean_rule_counts(trainer.grammar, &positives),
            negative: compute_mean_rule_counts(trainer.grammar, &negatives),
        },
        example: (
            positive_vectors.into_iter().chain(negative_vectors).collect(),
            LogisticLoss(labels),
        ),
    })
}

fn compute_mean_rule_counts(grammar: &Grammar, readings: &[Arc<Derivation>]) -> Vec<f32> {
    let mut mean_counts = vec![0.0; grammar.rules().count()];
    for node in readings.iter().flat_map(|reading| reading.preorder()) {
        if let EdgeLabel::Rule(rule) = node.label {
            mean_counts[rule.index()] += 1.0 / readings.len() as f32;
        }
    }
    mean_counts
}

/// Returns each rule's smoothed log odds of occurring in an oracle reading. They order the
/// derivations of one argument structure, which indicators cannot distinguish.
fn compute_rule_log_odds(
    grammar: &Grammar,
    frequencies: &[RuleFrequencies],
) -> Vec<(FeatureKey, f32)> {
    let compute_log_odds = |(id, rule): (RuleId, &GrammarRule)| {
        let positive: f32 = frequencies.iter().map(|sentence| sentence.positive[id.index()]).sum();
        let negative: f32 = frequencies.iter().map(|sentence| sentence.negative[id.index()]).sum();
        (compute_rule_key(rule), ((positive + 1.0) / (negative + 1.0)).ln())
    };
    grammar.rules().map(compute_log_odds).collect()
}
