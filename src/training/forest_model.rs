//! Trains the default ranker: forest weights, then the temperature and reranker on held-out folds.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::calibration::select_inverse_temperature;
use super::combination::{FactorLoss, NetworkSentence, fit_factors, train_network};
use super::reranking::{HeldOutSentence, train_reranker};
use super::search::{MAX_HYPEREDGE_COUNT, parse_with_oracle};
use super::sentence::{GoldDerivation, SentenceLexicon};
use super::trainer::{TrainedRanker, Trainer};
use crate::engine::forest::Derivation;
use crate::error::Result;
use crate::formats::corpus::GoldSentence;
use crate::ml::{
    AdaGradConfig, FeatureIndex, FeatureKey, FeatureParts, StructuredExample, SymbolTable,
};
use crate::model::chart_model::{ChartScores, ChartSections};
use crate::model::file::RankingMethod;
use crate::model::ranker::Reranker;
use crate::model::ranker::feature_forest::{
    FeatureExtractor, FeatureForest, ForestContext, ForestLoss,
};
use crate::pipeline::{Parser, Worker};

const ADAGRAD_CONFIG: AdaGradConfig = AdaGradConfig {
    epoch_count: 6,
    learning_rate: 0.1,
    dropout_rate: 0.15,
    initial_accumulator: 0.1,
    min_derivative: 1e-3,
};
const MAX_FEATURE_COUNT: usize = 500_000;
const MAX_FEATURE_FOREST_BYTES: usize = 100 * MAX_HYPEREDGE_COUNT;
const FOLD_COUNT: usize = 10;
/// With at least this many sentences, only the first fold is held out.
const MIN_SINGLE_FOLD_SENTENCES: usize = 1000;
/// At most this many sentences of the first fold are held out from a chart model.
const MAX_NETWORK_HELD_OUT_COUNT: usize = 1000;

struct ForestSentence {
    gold_index: usize,
    fold: usize,
    lexicon: SentenceLexicon,
    /// That of the oracle readings with the gold.
    agreement: f64,
    example: StructuredExample<ForestLoss>,
}

impl ForestSentence {
    fn compute_part_scores(&self, weights: &[f32]) -> Vec<f32> {
        self.example.parts.compute_scores(|feature| weights[feature as usize])
    }

    fn create_factor_loss(
        &self,
        parser: &Parser,
        scores: &ChartScores,
        weights: &[f32],
    ) -> FactorLoss {
        let (part_scores, schemata) =
            (self.compute_part_scores(weights), parser.ranker().schemata());
        let score_forest = |features: &FeatureForest| {
            scores.score_headed_forest(
                schemata,
                &features.forest,
                &features.compute_edge_scores(&part_scores),
            )
        };
        let ForestLoss { full, oracle, .. } = &self.example.loss;
        FactorLoss { full: score_forest(full), oracle: score_forest(oracle) }
    }

    fn find_best_oracle_reading(&self, weights: &[f32]) -> Arc<Derivation> {
        let oracle = &self.example.loss.oracle;
        let edge_scores = oracle.compute_edge_scores(&self.compute_part_scores(weights));
        oracle
            .forest
            .iterate_best_first(&edge_scores)
            .next()
            .expect("an oracle forest is not empty")
    }
}

pub fn train_forest_model(
    trainer: &Trainer,
    fold_parsers: &[Parser],
    derivations: &[Option<GoldDerivation>],
    reranker: &Reranker,
) -> Result<TrainedRanker> {
    let (feature_index, sentences) = build_feature_forests(trainer, fold_parsers, derivations)?;
    trainer.start_stage("fitting the weights")?;
    let adds_network = trainer.options.adds_network() && !sentences.is_empty();
    let held_out_fold_count =
        if adds_network || sentences.len() >= MIN_SINGLE_FOLD_SENTENCES { 1 } else { FOLD_COUNT };
    let fit_without = |fold| fit_weights(trainer, &sentences, &feature_index, fold);
    let (weights, fold_weights): (_, Vec<_>) = rayon::join(
        || fit_without(None),
        || (0..held_out_fold_count).into_par_iter().map(|fold| fit_without(Some(fold))).collect(),
    );
    let oracle_readings: Vec<_> = sentences
        .par_iter()
        .map(|sentence| (sentence.gold_index, sentence.find_best_oracle_reading(&weights)))
        .collect();
    let parser = &fold_parsers[0];
    let (chart_model, factors, held_out) = if adds_network {
        let (sections, scored) =
            train_chart_model(trainer, parser, (&sentences, &oracle_readings), derivations)?;
        trainer.start_stage("calibrating and reranking")?;
        let create_loss = |(sentence, scores): &(&ForestSentence, ChartScores)| {
            sentence.create_factor_loss(parser, scores, &fold_weights[0])
        };
        let losses: Vec<_> = scored.par_iter().map(create_loss).collect();
        let factors = fit_factors(&losses)?;
        let held_out =
            scored.par_iter().zip(&losses).map(|((sentence, _), FactorLoss { full, oracle })| {
                let edge_scores = full.compute_edge_scores(&factors);
                HeldOutSentence::new(
                    &sentence.lexicon,
                    (&full.forest, &edge_scores),
                    &oracle.forest,
                )
            });
        (sections, Some(factors), held_out.collect::<Vec<_>>())
    } else {
        trainer.start_stage("calibrating and reranking")?;
        let held_out = sentences.par_iter().filter_map(|sentence| {
            let ForestLoss { full, oracle, .. } = &sentence.example.loss;
            let part_scores = sentence.compute_part_scores(fold_weights.get(sentence.fold)?);
            let edge_scores = full.compute_edge_scores(&part_scores);
            Some(HeldOutSentence::new(
                &sentence.lexicon,
                (&full.forest, &edge_scores),
                &oracle.forest,
            ))
        });
        (ChartSections::default(), None, held_out.collect())
    };
    let samples: Vec<_> = held_out.iter().map(|sentence| sentence.calibration_sample).collect();
    let inverse_temperature = select_inverse_temperature(&samples);
    let correct_count = samples.iter().filter(|sample| sample.is_oracle).count();
    let indicators = train_reranker(trainer, parser, reranker, &held_out, inverse_temperature)?;
    let lexicons = sentences.iter().map(|sentence| &sentence.lexicon);
    Ok(TrainedRanker {
        method: factors.map_or(RankingMethod::Forest { inverse_temperature }, |factors| {
            RankingMethod::Combined { factors: factors.map(|factor| factor * inverse_temperature) }
        }),
        chart_model,
        forest_weights: feature_index.select_largest_weights(&weights, MAX_FEATURE_COUNT),
        indicator_summaries: indicators.summarize(
            trainer,
            parser,
            reranker,
            &oracle_readings,
            lexicons,
        ),
        indicator_weights: indicators.weights,
        oracle_readings,
        held_out_accuracy: Some(correct_count as f64 / samples.len().max(1) as f64),
    })
}

/// The sections of a chart model, and its scores for the sentences that it has not seen.
type TrainedChartModel<'a> = (ChartSections<Vec<u8>>, Vec<(&'a ForestSentence, ChartScores)>);

/// `oracle_readings` has one element for each of `sentences`.
fn train_chart_model<'a>(
    trainer: &Trainer,
    parser: &Parser,
    (sentences, oracle_readings): (&'a [ForestSentence], &[(usize, Arc<Derivation>)]),
    derivations: &[Option<GoldDerivation>],
) -> Result<TrainedChartModel<'a>> {
    let first_fold: Vec<_> = sentences.iter().positions(|sentence| sentence.fold == 0).collect();
    let stride = first_fold.len().div_ceil(MAX_NETWORK_HELD_OUT_COUNT).max(1);
    let blocks = first_fold.chunks(MAX_NETWORK_HELD_OUT_COUNT / 20).step_by(stride);
    let held_out: Vec<_> =
        blocks.flatten().copied().filter(|_| sentences.len() > first_fold.len()).collect();
    let others = (0..sentences.len()).filter(|index| held_out.binary_search(index).is_err());
    let create_sentence = |(position, index): (usize, usize)| {
        let (sentence, (gold_index, reading)) = (&sentences[index], &oracle_readings[index]);
        // The linear models may have pruned a reading that is closer to the gold.
        let better = derivations[*gold_index].as_ref().filter(|derivation| {
            position >= held_out.len() && derivation.agreement > sentence.agreement
        });
        NetworkSentence {
            lattice: &sentence.lexicon.lattice,
            reading: better.map_or(reading, |derivation| &derivation.reading),
            gold_lattice: better.map(|derivation| &derivation.gold_lattice),
        }
    };
    let ordered: Vec<_> =
        held_out.iter().copied().chain(others).enumerate().map(create_sentence).collect();
    let (sections, scores) = train_network(trainer, parser, &ordered, held_out.len())?;
    Ok((sections, held_out.iter().map(|&index| &sentences[index]).zip(scores).collect()))
}

/// Returns one weight per feature, fitted to the `sentences` outside `held_out_fold`.
fn fit_weights(
    trainer: &Trainer,
    sentences: &[ForestSentence],
    feature_index: &FeatureIndex,
    held_out_fold: Option<usize>,
) -> Vec<f32> {
    let examples: Vec<_> = sentences
        .iter()
        .filter(|sentence| Some(sentence.fold) != held_out_fold)
        .map(|sentence| &sentence.example)
        .collect();
    trainer.options.fit_weights(feature_index, &examples, ADAGRAD_CONFIG)
}

fn build_feature_forests(
    trainer: &Trainer,
    fold_parsers: &[Parser],
    derivations: &[Option<GoldDerivation>],
) -> Result<(FeatureIndex, Vec<ForestSentence>)> {
    let results =
        trainer.map_sentences("building feature forests", fold_parsers, |worker, index| {
            let gold = (&trainer.gold[index], derivations[index].as_ref());
            extract_features(trainer, worker, gold)
        })?;
    let (lexicons, examples): (Vec<_>, Vec<_>) = results
        .into_iter()
        .enumerate()
        .filter_map(|(gold_index, result)| {
            let (lexicon, agreement, parts, loss) = result?;
            Some(((gold_index, lexicon, agreement), (parts, loss)))
        })
        .unzip();
    let (feature_index, examples) = FeatureIndex::build(examples);
    let create_sentence = |((gold_index, lexicon, agreement), example)| ForestSentence {
        gold_index,
        fold: trainer.assign_fold(gold_index, FOLD_COUNT),
        lexicon,
        agreement,
        example,
    };
    Ok((feature_index, lexicons.into_iter().zip(examples).map(create_sentence).collect()))
}

/// Parses `gold`, and extracts the features of its full forest and its oracle forest.
fn extract_features(
    trainer: &Trainer,
    worker: &mut Worker,
    gold: (&GoldSentence, Option<&GoldDerivation>),
) -> Option<(SentenceLexicon, f64, FeatureParts<FeatureKey>, ForestLoss)> {
    let (parsed, lexicon, oracle) = parse_with_oracle(trainer, worker, gold)?;
    let parser = worker.parser().clone();
    let schemata = parser.ranker().schemata();
    let context = ForestContext::new(
        schemata,
        worker.chart(),
        &parsed.forest,
        parsed.sentence_context(),
        &SymbolTable::default(),
    );
    let mut extractor = FeatureExtractor::new(schemata, &context, FeatureParts::default());
    let check_size = |bytes| if bytes < MAX_FEATURE_FOREST_BYTES { Ok(()) } else { Err(()) };
    let agreement = oracle.agreement;
    let oracle = extractor.extract(&oracle.forest, check_size).ok()?;
    let oracle_part_count = extractor.part_count();
    let full = extractor.extract(&parsed.forest, check_size).ok()?;
    Some((lexicon, agreement, extractor.sink, ForestLoss { full, oracle, oracle_part_count }))
}
