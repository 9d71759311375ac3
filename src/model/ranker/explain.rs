//! Lists the named features that make up a reading's score.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::feature_forest::{FeatureExtractor, ForestContext};
use super::ranking::Ranker;
use super::rerank::{ArgumentReader, compute_user_key, format_feature};
use super::sentence::SentenceContext;
use crate::engine::chart::ChartParser;
use crate::engine::forest::{Derivation, Forest};
use crate::engine::lexical::Lattice;
use crate::ml::{
    FeatureKey, FeatureSink, NamedTemplate, PartSink, Symbol, SymbolTable, WeightTable,
};
use crate::model::chart_model::weigh_terms;
use crate::model::file::{ModelContent, RankingMethod, SectionId};
use crate::model::indicators::AnnotatedArguments;
use crate::model::span_model::{PredictedTags, SpanPrior};

/// A feature of a reading. It adds `count` times `weight` to the score.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Contribution {
    pub name: String,
    pub count: f64,
    pub weight: f64,
}

/// A sink that records the name and weight of each feature of each part.
struct FeatureRecorder<'a> {
    symbols: &'a SymbolTable,
    weights: WeightTable<'a>,
    pending_features: Vec<(String, f32)>,
    parts: Vec<Vec<(String, f32)>>,
}

impl FeatureSink for FeatureRecorder<'_> {
    fn add_feature(&mut self, template: NamedTemplate, values: &[Symbol]) {
        let name = format_feature(template, values, self.symbols);
        self.pending_features.push((name, self.weights.get(template.compute_key(values))));
    }
}

impl PartSink for FeatureRecorder<'_> {
    fn finish_part(&mut self) -> u32 {
        self.parts.push(std::mem::take(&mut self.pending_features));
        self.parts.len() as u32 - 1
    }
}

impl Ranker {
    /// Returns the features of `reading` that have a non-zero weight, sorted by name. `reading` is
    /// from the last chart of `worker`.
    pub fn explain_score(
        &self,
        worker: &mut ChartParser,
        reading: &Arc<Derivation>,
        sentence: SentenceContext,
        predicted_tags: &PredictedTags,
        read_arguments: &mut ArgumentReader,
    ) -> Vec<Contribution> {
        let symbols = SymbolTable::recording();
        for (_, rule) in self.grammar.rules() {
            symbols.intern(&rule.name().to_lowercase());
        }
        let mut features = BTreeMap::<String, (f64, f64)>::new();
        let mut add_feature =
            |name, count: f64, weight| features.entry(name).or_insert((0.0, weight)).0 += count;
        match self.model.as_ref().map(|model| &model.content) {
            None => {}
            Some(ModelContent::Mem(mem)) => {
                mem.describe(reading, &self.grammar, sentence.lattice, |name, weight| {
                    add_feature(name, 1.0, weight)
                });
            }
            Some(ModelContent::Trained(header, _)) => {
                if let RankingMethod::Chart { .. } = header.method {
                    add_feature("chart model".to_owned(), reading.score, 1.0);
                    let mut recorder = self.create_recorder(&symbols);
                    let extractor = self.create_tree_extractor(sentence, &symbols);
                    extractor.add_tree_features(reading, &mut recorder);
                    for (name, weight) in recorder.pending_features {
                        add_feature(name, 1.0, weight.into());
                    }
                }
                let forest_factor = match (header.method, sentence.chart_scores) {
                    (RankingMethod::Forest { inverse_temperature }, _) => Some(inverse_temperature),
                    (RankingMethod::Combined { factors }, Some(scores)) => {
                        let terms = scores.score_trees(&self.schemata, [&**reading])[0];
                        add_feature("chart model".to_owned(), weigh_terms(&terms, &factors), 1.0);
                        factors.last().copied()
                    }
                    _ => None,
                };
                if let Some(factor) = forest_factor {
                    for (name, weight) in self.list_forest_features(
                        worker,
                        reading,
                        sentence,
                        predicted_tags,
                        &symbols,
                    ) {
                        add_feature(name, 1.0, factor * f64::from(weight));
                    }
                }
            }
        }
        if let Some(reranker) = &self.reranker {
            let senses = reranker.predict_senses(sentence.lattice);
            let weights = self.get_weights(SectionId::IndicatorWeights);
            let arguments = read_arguments(worker, reading).unwrap_or_default();
            let arguments =
                reranker.annotate_arguments(&arguments, reading, sentence.lattice, &senses);
            reranker.for_each_indicator(&arguments, &symbols, |template, values, _, path_count| {
                let weight = weights.get(template.compute_key(values));
                add_feature(
                    format_feature(template, values, &symbols),
                    path_count.into(),
                    weight.into(),
                );
            });
        }
        features
            .into_iter()
            .filter(|(_, (_, weight))| *weight != 0.0)
            .map(|(name, (count, weight))| Contribution { name, count, weight })
            .collect()
    }

    /// Returns each of the user's indicators with its value on `arguments`, even if that or its
    /// weight is 0.
    pub fn evaluate_user_indicators(&self, arguments: &AnnotatedArguments) -> Vec<Contribution> {
        let Some(reranker) = &self.reranker else { return Vec::new() };
        let mut values = FxHashMap::<_, f64>::default();
        let symbols = SymbolTable::default();
        reranker.for_each_indicator(arguments, &symbols, |template, labels, _, path_count| {
            *values.entry(template.compute_key(labels)).or_default() += f64::from(path_count);
        });
        let describe_indicator = |name: &str| {
            let key = compute_user_key(name);
            let count = values.get(&key).copied().unwrap_or(0.0);
            Contribution {
                name: name.to_owned(),
                count,
                weight: self.get_indicator_weight(key).into(),
            }
        };
        reranker.user_indicators().names().map(describe_indicator).collect()
    }

    /// Returns the sense of each token. It is empty if the model has no decision lists.
    pub fn predict_senses(&self, lattice: &Lattice) -> Vec<Option<&str>> {
        self.reranker.as_ref().map(|reranker| reranker.predict_senses(lattice)).unwrap_or_default()
    }

    pub fn get_indicator_weight(&self, key: FeatureKey) -> f32 {
        self.get_weights(SectionId::IndicatorWeights).get(key)
    }

    fn create_recorder<'a>(&'a self, symbols: &'a SymbolTable) -> FeatureRecorder<'a> {
        let weights = self.get_weights(SectionId::ForestWeights);
        FeatureRecorder { symbols, weights, pending_features: Vec::new(), parts: Vec::new() }
    }

    /// Returns the name and stored weight of each occurrence of a forest feature in `reading`.
    fn list_forest_features(
        &self,
        worker: &ChartParser,
        reading: &Arc<Derivation>,
        sentence: SentenceContext,
        predicted_tags: &PredictedTags,
        symbols: &SymbolTable,
    ) -> Vec<(String, f32)> {
        // The token features are recomputed so that `symbols` records their text.
        let span_weights = self.get_weights(SectionId::SpanWeights);
        let span_prior =
            SpanPrior::new(&sentence.lattice.tokens, predicted_tags, span_weights, symbols);
        let sentence = SentenceContext { span_prior: &span_prior, ..sentence };
        let mut forest = Forest::default();
        forest.add_tree(reading);
        let context = ForestContext::new(&self.schemata, worker, &forest, sentence, symbols);
        let recorder = self.create_recorder(symbols);
        let mut extractor = FeatureExtractor::new(&self.schemata, &context, recorder);
        let Ok(features) = extractor.extract(&forest, |_| Ok::<_, Infallible>(()));
        (0..features.forest.hyperedges().len())
            .flat_map(|edge_index| features.get_parts(edge_index))
            .flat_map(|&part| extractor.sink.parts[part as usize].clone())
            .collect()
    }
}
