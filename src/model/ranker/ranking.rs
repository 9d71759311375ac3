//! Orders the readings of a forest under any kind of model, or none.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::feature_forest::{FeatureExtractor, ForestContext};
use super::rerank::{
    ArgumentReader, CHART_N_BEST, RERANK_N_BEST, Reranker, count_rerank_candidates,
    renormalize_scores,
};
use super::sentence::{MIN_ENUMERATION_LIMIT, SentenceContext};
use super::tree_features::TreeFeatureExtractor;
use crate::engine::chart::{ChartParser, KBest, UnpackRequest};
use crate::engine::forest::{Derivation, Forest, Hypergraph, ScoredForest};
use crate::engine::grammar::Grammar;
use crate::engine::lexical::SurfaceToken;
use crate::error::Result;
use crate::ml::{PartScorer, PartSink, SymbolTable, WeightTable, log_sum_exp, logistic};
use crate::model::chart_model::{ChartModel, ScoreTerms};
use crate::model::conversion::ConversionModel;
use crate::model::encoder::Encoder;
use crate::model::file::{Model, ModelContent, RankingMethod, SectionId};
use crate::model::indicators::{IndicatorShapes, WordClasses};
use crate::model::schemata::Schemata;
use crate::model::span_model::{PredictedTags, SpanPrior};

#[derive(Clone, Debug)]
pub struct RankedReading {
    pub derivation: Arc<Derivation>,
    pub score: f64,
    pub probability: f64,
}

/// A grammar with its optional model. It is immutable and shared between threads.
pub struct Ranker {
    pub(super) grammar: Grammar,
    pub(super) schemata: Schemata,
    pub(super) model: Option<Model>,
    pub(super) reranker: Option<Reranker>,
    chart_model: Option<Arc<ChartModel>>,
    encoder: Option<Encoder>,
    /// Decoded on first use, because only some output formats need it.
    conversion_model: OnceLock<Result<ConversionModel>>,
}

impl Ranker {
    pub fn new(grammar: &Grammar, model: Option<Model>) -> Result<Self> {
        let create_reranker = |model: &Model| {
            let ModelContent::Trained(header, _) = &model.content else { return None };
            let shapes = match header.method {
                RankingMethod::Paper(shapes) => shapes,
                _ => IndicatorShapes::Deep,
            };
            let [user_indicators, sense_lists] = [SectionId::UserIndicators, SectionId::SenseLists]
                .map(|id| model.get_section_text(id));
            let reranker = Reranker::new(grammar, shapes, &user_indicators, &sense_lists);
            Some(reranker.map(|reranker| match header.method {
                RankingMethod::Chart { .. } => {
                    let text = model.get_section_text(SectionId::WordClasses).text;
                    reranker.with_word_classes(WordClasses::parse(&text))
                }
                _ => reranker,
            }))
        };
        let chart_model = model.as_ref().map(|model| model.open_chart_model(grammar));
        let chart_model = chart_model.transpose()?.flatten().map(Arc::new);
        let encoder = chart_model.as_ref().and_then(|model| model.settings.encoder.as_ref());
        Ok(Self {
            encoder: encoder.map(Encoder::reopen).transpose()?,
            grammar: grammar.clone(),
            schemata: Schemata::new(grammar),
            reranker: model.as_ref().and_then(create_reranker).transpose()?,
            chart_model,
            model,
            conversion_model: OnceLock::new(),
        })
    }

    pub fn schemata(&self) -> &Schemata {
        &self.schemata
    }

    pub fn model(&self) -> Option<&Model> {
        self.model.as_ref()
    }

    pub fn chart_model(&self) -> Option<&Arc<ChartModel>> {
        self.chart_model.as_ref()
    }

    pub fn encoder(&self) -> Option<&Encoder> {
        self.encoder.as_ref()
    }

    /// Returns the treebank conventions that the model learned.
    pub fn conversion_model(&self) -> Result<&ConversionModel> {
        let decode = || {
            self.model
                .as_ref()
                .map_or(Ok(ConversionModel::default()), Model::decode_conversion_model)
        };
        self.conversion_model.get_or_init(decode).as_ref().map_err(Clone::clone)
    }

    /// Returns the serialised supertag model, which is empty if there is none.
    pub fn supertagger_bytes(&self) -> &[u8] {
        self.get_section(SectionId::Supertagger)
    }

    fn get_section(&self, id: SectionId) -> &[u8] {
        self.model.as_ref().map_or(&[], |model| model.get_section(id))
    }

    pub(super) fn get_weights(&self, id: SectionId) -> WeightTable<'_> {
        WeightTable::new(self.get_section(id))
    }

    pub fn has_span_model(&self) -> bool {
        !self.get_section(SectionId::SpanWeights).is_empty()
    }

    /// Computes the token features and span probabilities of a sentence, before it is parsed.
    pub fn compute_span_prior(
        &self,
        tokens: &[SurfaceToken],
        predicted_tags: &PredictedTags,
    ) -> SpanPrior {
        // Only the trained linear models use token features.
        let tokens = match self.model.as_ref().and_then(Model::method) {
            None | Some(RankingMethod::Chart { .. }) => &[],
            Some(_) => tokens,
        };
        SpanPrior::new(
            tokens,
            predicted_tags,
            self.get_weights(SectionId::SpanWeights),
            &SymbolTable::default(),
        )
    }

    /// Returns the best readings of `forest`, whose signs are those of `worker`.
    ///
    /// Probabilities are normalised over all readings if the forest is exact, which a forest
    /// model makes it. Otherwise they are normalised over the readings that are unpacked.
    pub fn rank_readings(
        &self,
        worker: &mut ChartParser,
        forest: &Forest,
        sentence: SentenceContext,
        request: &mut UnpackRequest,
        read_arguments: &mut ArgumentReader,
    ) -> Result<KBest<RankedReading>> {
        let mut ranked = match self.model.as_ref().map(|model| &model.content) {
            // Without a model, the reading with the fewest words and rules is first.
            None => {
                let edge_scores = vec![-1.0; forest.hyperedges().len()];
                let graph = ScoredForest::new(forest, &edge_scores);
                unpack_with_probabilities(worker, graph, None, request)
            }
            Some(ModelContent::Mem(mem)) => {
                let check_limits = &|byte_count| worker.check_limits(byte_count);
                let graph = mem.score(forest, &self.grammar, sentence.lattice, check_limits)?;
                let log_partition = request
                    .unchecked_chart
                    .is_none()
                    .then(|| graph.compute_log_partition(check_limits));
                unpack_with_probabilities(worker, graph, log_partition.transpose()?, request)
            }
            Some(ModelContent::Trained(header, _)) => match header.method {
                RankingMethod::Paper(_) => {
                    self.rank_by_indicators(worker, forest, sentence, request, read_arguments)?
                }
                RankingMethod::Chart { factors } => self.rank_by_chart_model(
                    worker,
                    forest,
                    sentence,
                    factors,
                    request,
                    read_arguments,
                ),
                method => {
                    let mut ranked =
                        self.rank_by_forest_features(worker, forest, sentence, method, request)?;
                    self.rerank_readings(worker, sentence, &mut ranked.readings, read_arguments);
                    ranked
                }
            },
        };
        ranked.readings.truncate(request.max_count);
        Ok(ranked)
    }

    fn score_indicators(
        &self,
        worker: &mut ChartParser,
        sentence: SentenceContext,
        readings: &[Arc<Derivation>],
        read_arguments: &mut ArgumentReader,
    ) -> Vec<f64> {
        let weights = self.get_weights(SectionId::IndicatorWeights);
        let reranker = self.reranker.as_ref().filter(|_| !weights.is_empty());
        let Some(reranker) = reranker else { return vec![0.0; readings.len()] };
        let vectors = reranker.extract_indicators(sentence.lattice, readings, |reading| {
            read_arguments(worker, reading)
        });
        let score_feature = |(key, value)| f64::from(weights.get(key) * value);
        vectors.into_iter().map(|vector| vector.into_iter().map(score_feature).sum()).collect()
    }

    /// Ranks with a paper model, which scores each reading by itself.
    fn rank_by_indicators(
        &self,
        worker: &mut ChartParser,
        forest: &Forest,
        sentence: SentenceContext,
        request: &mut UnpackRequest,
        read_arguments: &mut ArgumentReader,
    ) -> Result<KBest<RankedReading>> {
        let rule_odds = self.get_weights(SectionId::ForestWeights);
        let KBest { readings: derivations, mut error } =
            sentence.enumerate_readings(worker, forest, rule_odds, request);
        let mut readings = Vec::new();
        for batch in derivations.chunks(64) {
            let scores = self.score_indicators(worker, sentence, batch, read_arguments);
            readings.extend(batch.iter().cloned().zip(scores).map(|(derivation, score)| {
                RankedReading { derivation, score, probability: logistic(score) }
            }));
            if let Err(limit) = worker.check_limits(0) {
                error = Some(limit.into());
                break;
            }
        }
        // Unless all readings are requested, the best must not depend on how many are.
        let leading_count =
            if request.max_count == usize::MAX { usize::MAX } else { MIN_ENUMERATION_LIMIT };
        let leading_count = leading_count.min(readings.len());
        sort_by_score(&mut readings[..leading_count]);
        sort_by_score(&mut readings[leading_count..]);
        Ok(KBest { readings, error })
    }

    /// Returns the best readings under the forest features, plus those for reranking.
    fn rank_by_forest_features(
        &self,
        worker: &mut ChartParser,
        forest: &Forest,
        sentence: SentenceContext,
        method: RankingMethod,
        request: &mut UnpackRequest,
    ) -> Result<KBest<RankedReading>> {
        let exact = match request.unchecked_chart {
            Some(chart) => Cow::Owned(worker.unpack_exact_forest(chart, forest)?),
            None => Cow::Borrowed(forest),
        };
        let context =
            ForestContext::new(&self.schemata, worker, &exact, sentence, &SymbolTable::default());
        let scorer = PartScorer::new(self.get_weights(SectionId::ForestWeights));
        let mut extractor = FeatureExtractor::new(&self.schemata, &context, scorer);
        let features = extractor.extract(&exact, |bytes| worker.check_limits(bytes))?;
        let mut scores = features.compute_edge_scores(&extractor.sink.part_scores);
        let mut forest = features.forest;
        match (method, sentence.chart_scores) {
            (RankingMethod::Combined { factors }, Some(chart_scores)) => {
                let combined = chart_scores.score_headed_forest(&self.schemata, &forest, &scores);
                (scores, forest) = (combined.compute_edge_scores(&factors), combined.forest);
            }
            (RankingMethod::Forest { inverse_temperature }, _) => {
                scores.iter_mut().for_each(|score| *score *= inverse_temperature);
            }
            _ => unreachable!("other methods have no forest features"),
        }
        let log_partition = forest.compute_log_partition(&forest.compute_inside_scores(&scores));
        let mut request = request.with_max_count(request.max_count.saturating_add(RERANK_N_BEST));
        request.unchecked_chart = None;
        let graph = ScoredForest::new(&forest, &scores);
        Ok(unpack_with_probabilities(worker, graph, Some(log_partition), &mut request))
    }

    /// Returns the best readings under the chart model, reranked by tree features and indicators.
    fn rank_by_chart_model(
        &self,
        worker: &mut ChartParser,
        forest: &Forest,
        sentence: SentenceContext,
        factors: ScoreTerms,
        request: &mut UnpackRequest,
        read_arguments: &mut ArgumentReader,
    ) -> KBest<RankedReading> {
        let chart_scores = sentence.chart_scores.expect("the search scores each sentence");
        let scored = chart_scores.score_forest(&self.schemata, forest);
        let (scores, forest) = (scored.compute_edge_scores(&factors), scored.forest);
        let log_partition = (request.unchecked_chart.is_none())
            .then(|| forest.compute_log_partition(&forest.compute_inside_scores(&scores)));
        let tree_weights = self.get_weights(SectionId::ForestWeights);
        let reranks =
            !tree_weights.is_empty() || !self.get_section(SectionId::IndicatorWeights).is_empty();
        let rerank_count = if reranks { CHART_N_BEST } else { 0 };
        let graph = ScoredForest::new(&forest, &scores);
        let mut request = request.with_max_count(request.max_count.max(rerank_count));
        let mut ranked = unpack_with_probabilities(worker, graph, log_partition, &mut request);
        let count = rerank_count.min(ranked.readings.len());
        let (symbols, mut scorer) = (SymbolTable::default(), PartScorer::new(tree_weights));
        let extractor = self.create_tree_extractor(sentence, &symbols);
        for reading in &ranked.readings[..count] {
            extractor.add_tree_features(&reading.derivation, &mut scorer);
            scorer.finish_part();
        }
        let deltas = Vec::from_iter(scorer.part_scores.into_iter().map(f64::from));
        let candidates = &mut ranked.readings[..count];
        rescore_readings(candidates, &deltas);
        sort_by_score(candidates);
        self.rerank_readings(worker, sentence, candidates, read_arguments);
        sort_by_score(&mut ranked.readings);
        ranked
    }

    pub(super) fn create_tree_extractor<'a>(
        &'a self,
        sentence: SentenceContext,
        symbols: &'a SymbolTable,
    ) -> TreeFeatureExtractor<'a> {
        let tokens = sentence.lattice.tokens.iter().map(|token| token.text.as_str());
        TreeFeatureExtractor::new(&self.grammar, &self.schemata, symbols, tokens)
    }

    fn rerank_readings(
        &self,
        worker: &mut ChartParser,
        sentence: SentenceContext,
        readings: &mut [RankedReading],
        read_arguments: &mut ArgumentReader,
    ) {
        let count = count_rerank_candidates(readings.iter().map(|reading| reading.score));
        if count > 1 {
            let derivations: Vec<_> =
                readings[..count].iter().map(|reading| reading.derivation.clone()).collect();
            let deltas = self.score_indicators(worker, sentence, &derivations, read_arguments);
            rescore_readings(&mut readings[..count], &deltas);
            sort_by_score(readings);
        }
    }
}

fn sort_by_score(readings: &mut [RankedReading]) {
    readings.sort_by(|left, right| right.score.total_cmp(&left.score));
}

/// Returns the best readings of `graph`. Their probabilities are normalised by `log_partition`,
/// or over themselves if that is `None` or there are no other readings.
fn unpack_with_probabilities(
    worker: &mut ChartParser,
    graph: impl Hypergraph,
    log_partition: Option<f64>,
    request: &mut UnpackRequest,
) -> KBest<RankedReading> {
    let KBest { readings, error } = worker.unpack_k_best(Box::new(graph), request);
    let has_all_readings = error.is_none() && readings.len() < request.max_count;
    let log_partition = match log_partition {
        Some(log_partition) if !has_all_readings => log_partition,
        _ => log_sum_exp(readings.iter().map(|reading| reading.score)),
    };
    let add_probability = |derivation: Arc<Derivation>| {
        let probability = (derivation.score - log_partition).exp().min(1.0);
        RankedReading { score: derivation.score, probability, derivation }
    };
    KBest { readings: readings.into_iter().map(add_probability).collect(), error }
}

/// Adds `score_deltas` to the scores of `readings`, and keeps their total probability.
fn rescore_readings(readings: &mut [RankedReading], score_deltas: &[f64]) {
    let mut scores: Vec<_> = readings.iter().map(|reading| reading.score).collect();
    renormalize_scores(&mut scores, score_deltas);
    for (reading, score) in readings.iter_mut().zip(scores) {
        reading.probability = (reading.probability * (score - reading.score).exp()).min(1.0);
        reading.score = score;
    }
}
