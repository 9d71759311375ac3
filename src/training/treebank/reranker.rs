//! Fits the tree features and the indicators to n-best lists, and weights them on held-out lists.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::ml::{
    AdaGradConfig, FeatureIndex, FeatureKey, NBestLoss, RerankingLoss, StructuredExample,
    SymbolTable, train_lbfgs,
};
use crate::model::chart_model::{ChartInput, ChartScores, ScoreTerms};
use crate::model::ranker::{IndicatorVector, Reranker, TreeFeatureExtractor};
use crate::pipeline::Parser;
use crate::training::indicators::FittedIndicators;
use crate::training::network::{ExampleFile, ListedReading, NBestFile, NBestList};
use crate::training::options::{DEFAULT_VARIANCE, TrainingOptions};
use crate::training::trainer::ProgressCallback;

const STAGE: &str = "fitting the reranker (step 5 of 5)";
const ADAGRAD_CONFIG: AdaGradConfig = AdaGradConfig {
    epoch_count: 3,
    learning_rate: 0.05,
    dropout_rate: 0.15,
    initial_accumulator: 0.1,
    min_derivative: 1e-3,
};
const MAX_FEATURE_COUNT: usize = 2_000_000;
/// The mean and the variance of the prior on the factors of the chart model, the tree features and
/// the indicators. It decides them for a small corpus.
const PRIOR_FACTORS: ReadingScores = [0.5, 0.5, 0.5, 0.5, 0.3, 0.4, 0.2];
const FACTOR_VARIANCE: f64 = 0.02;

/// The terms of the chart model's score, then the scores of the tree features and the indicators.
type ReadingScores = [f64; 7];

/// The features, the examples over them, and one weight for each feature.
type FittedLists = (FeatureIndex, Vec<StructuredExample<NBestLoss>>, Vec<f32>);

#[derive(Clone, Copy)]
enum FeatureKind {
    Tree,
    Indicator,
}

pub struct TrainedReranker {
    pub chart_factors: ScoreTerms,
    pub tree_weights: Vec<(FeatureKey, f32)>,
    pub indicators: FittedIndicators,
    pub held_out_accuracy: Option<f64>,
}

pub struct RerankerTrainer<'a> {
    /// It has the final chart model.
    pub parser: &'a Parser,
    pub reranker: &'a Reranker,
    pub options: &'a TrainingOptions,
    pub lists: &'a NBestFile,
}

impl RerankerTrainer<'_> {
    /// The first lists are those of the `examples` at `held_out_indices`, which the chart model has
    /// not seen.
    pub fn train(
        &self,
        (examples, held_out_indices): (&ExampleFile, &[usize]),
        progress: ProgressCallback,
    ) -> Result<TrainedReranker> {
        progress(STAGE, 0, 1)?;
        let fit = |kind| self.fit_weights(kind, held_out_indices.len()..self.lists.record_count());
        let mut tree_weights = {
            let (index, _, weights) = fit(FeatureKind::Tree)?;
            index.select_largest_weights(&weights, MAX_FEATURE_COUNT)
        };
        let mut indicators = {
            let (index, examples, weights) = fit(FeatureKind::Indicator)?;
            let variance = self.options.variance.unwrap_or(DEFAULT_VARIANCE.into());
            FittedIndicators::new(
                self.reranker,
                (&index, &examples),
                &weights,
                variance,
                MAX_FEATURE_COUNT,
            )
        };
        let tables =
            [&tree_weights, &indicators.weights].map(|weights| weights.iter().copied().collect());
        let score_list = |(list_index, &index): (usize, &usize)| {
            let input = examples.read_example(index)?.input;
            Ok(self.score_list(&input, &self.lists.read(list_index)?, &tables))
        };
        let held_out = held_out_indices.par_iter().enumerate().map(score_list);
        let held_out = held_out.collect::<Result<Vec<_>>>()?;
        let factors = fit_factors(&held_out)?;
        let [supertags, spans, branching, unary, arcs, tree_factor, indicator_factor] = factors;
        let chart_factors = [supertags, spans, branching, unary, arcs, 0.0];
        tree_weights.iter_mut().for_each(|(_, weight)| *weight *= tree_factor as f32);
        indicators.scale_weights(indicator_factor as f32);
        Ok(TrainedReranker {
            chart_factors,
            tree_weights,
            indicators,
            held_out_accuracy: compute_accuracy(&held_out, factors),
        })
    }

    /// Returns the features of each reading of `list`.
    fn extract_features(&self, kind: FeatureKind, list: &NBestList) -> Vec<IndicatorVector> {
        let (symbols, readings) = (SymbolTable::default(), list.readings.iter());
        match kind {
            FeatureKind::Tree => {
                let tokens = list.tokens.iter().map(String::as_str);
                let extractor = TreeFeatureExtractor::new(
                    self.parser.grammar(),
                    self.parser.ranker().schemata(),
                    &symbols,
                    tokens,
                );
                let extract = |reading: &ListedReading| {
                    let mut vector = IndicatorVector::new();
                    extractor.add_tree_features(&reading.tree.to_derivation(), &mut vector);
                    vector
                };
                readings.map(extract).collect()
            }
            FeatureKind::Indicator => {
                let structures = readings.filter_map(|reading| reading.structure.as_ref());
                structures.map(|structure| self.reranker.list_indicators(structure)).collect()
            }
        }
    }

    /// The chart model is left out of the loss, because the scores that it gives to its own training
    /// sentences are too good.
    fn fit_weights(&self, kind: FeatureKind, indices: Range<usize>) -> Result<FittedLists> {
        let create_example = |index| -> Result<_> {
            let mut list = self.lists.read(index)?;
            if let FeatureKind::Indicator = kind {
                list.readings.retain(|reading| reading.structure.is_some());
            }
            let gold_index = list.readings.iter().position(|reading| reading.is_gold);
            let Some(gold_index) = gold_index.filter(|_| list.readings.len() > 1) else {
                return Ok(None);
            };
            let labels = list.readings.iter().map(|reading| (0.0, reading.is_gold));
            let vectors = self.extract_features(kind, &list);
            Ok(Some(NBestLoss::create_example(
                RerankingLoss(labels.collect()),
                &vectors,
                gold_index,
            )))
        };
        let examples = indices.into_par_iter().map(create_example).filter_map(Result::transpose);
        let (feature_index, examples) = FeatureIndex::build(examples.collect::<Result<_>>()?);
        let weights =
            self.options.fit_weights(&feature_index, &Vec::from_iter(&examples), ADAGRAD_CONFIG);
        Ok((feature_index, examples, weights))
    }

    /// Returns the scores of each reading that the parser would rerank, and whether it is gold.
    fn score_list(
        &self,
        input: &ChartInput,
        list: &NBestList,
        weights: &[FxHashMap<FeatureKey, f32>; 2],
    ) -> Vec<(ReadingScores, bool)> {
        let model = self.parser.ranker().chart_model().expect("the parser has a chart model");
        let trees =
            Vec::from_iter(list.readings.iter().map(|reading| reading.tree.to_derivation()));
        let terms = ChartScores::new(model, input)
            .score_trees(self.parser.ranker().schemata(), trees.iter().map(|tree| &**tree));
        let vectors = [FeatureKind::Tree, FeatureKind::Indicator]
            .map(|kind| self.extract_features(kind, list));
        let score_reading = |index: usize| {
            let [tree, indicator] = [0, 1].map(|kind| {
                let features = vectors[kind][index].iter();
                let products =
                    features.filter_map(|(key, value)| Some(weights[kind].get(key)? * value));
                f64::from(products.sum::<f32>())
            });
            let [supertags, spans, branching, unary, arcs] =
                std::array::from_fn(|term| terms[index][term] - terms[0][term]);
            (
                [supertags, spans, branching, unary, arcs, tree, indicator],
                list.readings[index].is_gold,
            )
        };
        let indices = list.readings.iter().positions(|reading| reading.is_among_best);
        indices.map(score_reading).collect()
    }
}

fn mix_scores(scores: ReadingScores, factors: ReadingScores) -> f64 {
    scores.iter().zip(factors).map(|(score, factor)| score * factor).sum()
}

/// Returns the factors that maximise the likelihood of the gold readings of `lists`.
fn fit_factors(lists: &[Vec<(ReadingScores, bool)>]) -> Result<ReadingScores> {
    let create_example = |list: &Vec<(ReadingScores, bool)>| {
        let to_features = |(scores, _): &(ReadingScores, bool)| {
            Vec::from_iter((0..).zip(scores.map(|score| score as f32)))
        };
        let labels =
            list.iter().map(|&(scores, is_gold)| (mix_scores(scores, PRIOR_FACTORS), is_gold));
        StructuredExample {
            parts: list.iter().map(to_features).collect(),
            loss: RerankingLoss(labels.collect()),
        }
    };
    let lists = lists.iter().filter(|list| list.iter().any(|&(_, is_gold)| is_gold));
    let examples: Vec<_> = lists.map(create_example).collect();
    let offsets = train_lbfgs(&Vec::from_iter(&examples), PRIOR_FACTORS.len(), FACTOR_VARIANCE)?;
    Ok(std::array::from_fn(|index| PRIOR_FACTORS[index] + f64::from(offsets[index])))
}

fn compute_accuracy(lists: &[Vec<(ReadingScores, bool)>], factors: ReadingScores) -> Option<f64> {
    let is_correct = |list: &&Vec<(ReadingScores, bool)>| {
        let scores = list.iter().map(|&(scores, is_gold)| (mix_scores(scores, factors), is_gold));
        scores.max_by(|left, right| left.0.total_cmp(&right.0)).is_some_and(|(_, is_gold)| is_gold)
    };
    (!lists.is_empty()).then(|| lists.iter().filter(is_correct).count() as f64 / lists.len() as f64)
}
