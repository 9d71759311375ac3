//! Fits the weights of indicators, and summarises them for `headward indicators`.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sentence::SentenceLexicon;
use super::trainer::Trainer;
use crate::engine::forest::Derivation;
use crate::error::Result;
use crate::ml::{
    FeatureIndex, FeatureKey, FeatureParts, Loss, StructuredExample, compute_standard_errors,
    train_lbfgs,
};
use crate::model::indicators::IndicatorSummary;
use crate::model::ranker::{IndicatorCensus, Reranker, compute_user_key};
use crate::pipeline::Parser;

/// A model summarises the user's indicators and this many of those with the largest weights.
const MAX_SUMMARY_COUNT: usize = 200;

#[derive(Default)]
pub struct FittedIndicators {
    /// By decreasing magnitude.
    pub weights: Vec<(FeatureKey, f32)>,
    /// Only for the indicators that are summarised.
    standard_errors: FxHashMap<FeatureKey, f32>,
}

impl FittedIndicators {
    /// Fits the indicators of `examples` under a prior with `variance`, and keeps `max_count`.
    pub fn fit<L: Loss>(
        reranker: &Reranker,
        examples: Vec<(FeatureParts<FeatureKey>, L)>,
        variance: f64,
        max_count: usize,
    ) -> Result<Self> {
        let (index, examples) = FeatureIndex::build(examples);
        let all_weights = train_lbfgs(&Vec::from_iter(&examples), index.feature_count(), variance)?;
        Ok(Self::new(reranker, (&index, &examples), &all_weights, variance, max_count))
    }

    /// Keeps `max_count` of `all_weights`, which were fitted to `examples` under `variance`.
    pub fn new<L: Loss>(
        reranker: &Reranker,
        (index, examples): (&FeatureIndex, &[StructuredExample<L>]),
        all_weights: &[f32],
        variance: f64,
        max_count: usize,
    ) -> Self {
        let weights = index.select_largest_weights(all_weights, max_count);
        let user_keys = reranker.user_indicators().names().map(compute_user_key);
        let largest_keys = weights.iter().take(MAX_SUMMARY_COUNT).map(|&(key, _)| key);
        let keys: FxHashSet<_> = user_keys.chain(largest_keys).collect();
        let (features, indexed_keys): (Vec<u32>, Vec<FeatureKey>) =
            (0..).zip(index.keys()).filter(|(_, key)| keys.contains(key)).unzip();
        let prior_deviation = variance.sqrt() as f32;
        let mut standard_errors: FxHashMap<_, _> =
            keys.into_iter().map(|key| (key, prior_deviation)).collect();
        let errors = compute_standard_errors(examples, all_weights, variance, &features);
        standard_errors.extend(indexed_keys.into_iter().zip(errors));
        Self { weights, standard_errors }
    }

    pub fn scale_weights(&mut self, factor: f32) {
        self.weights.iter_mut().for_each(|(_, weight)| *weight *= factor);
        self.standard_errors.values_mut().for_each(|error| *error *= factor.abs());
    }

    pub fn is_summarized(&self, key: FeatureKey) -> bool {
        self.standard_errors.contains_key(&key)
    }

    /// Counts the summarised indicators in `oracle_readings`, which are paired with their gold
    /// indices. `lexicons` has the lexicon of each.
    pub fn summarize<'a>(
        &self,
        trainer: &Trainer,
        parser: &Parser,
        reranker: &Reranker,
        oracle_readings: &[(usize, Arc<Derivation>)],
        lexicons: impl Iterator<Item = &'a SentenceLexicon>,
    ) -> Vec<IndicatorSummary> {
        let sentences = Vec::from_iter(oracle_readings.iter().zip(lexicons));
        let find_occurrences = |unifier: &mut _,
                                &((gold_index, reading), lexicon): &(
            &(usize, Arc<Derivation>),
            &SentenceLexicon,
        )| {
            let structure = lexicon.build_arguments(parser, unifier, reading).unwrap_or_default();
            let senses = reranker.predict_senses(&lexicon.lattice);
            let arguments =
                reranker.annotate_arguments(&structure, reading, &lexicon.lattice, &senses);
            let is_listed = |key| self.is_summarized(key);
            reranker.find_occurrences(
                &trainer.gold[*gold_index].input.text(),
                &arguments,
                is_listed,
            )
        };
        let create_unifier = || parser.grammar().create_unifier();
        let mut census = IndicatorCensus::new(reranker);
        // Chunks bound the memory of the occurrences.
        for chunk in sentences.chunks(1024) {
            let sentences: Vec<_> =
                chunk.par_iter().map_init(create_unifier, find_occurrences).collect();
            sentences.into_iter().for_each(|occurrences| census.add_sentence(occurrences));
        }
        self.create_summaries(census, |_| None)
    }

    /// Adds the estimates to `census`. A count from `find_count` replaces that of the census.
    pub fn create_summaries(
        &self,
        census: IndicatorCensus,
        find_count: impl Fn(FeatureKey) -> Option<u64>,
    ) -> Vec<IndicatorSummary> {
        let weights: FxHashMap<_, _> = self.weights.iter().copied().collect();
        census.into_summaries(|key, summary| {
            summary.count = find_count(key).or(summary.count);
            summary.weight = weights.get(&key).copied().unwrap_or(0.0);
            summary.standard_error = self.standard_errors.get(&key).copied();
        })
    }
}

/// Returns the warnings about the user's indicators: unknown tags, and those that never occur.
pub fn list_indicator_warnings(reranker: &Reranker, summaries: &[IndicatorSummary]) -> Vec<String> {
    let absent =
        summaries.iter().filter(|summary| summary.is_user_defined && summary.count == Some(0));
    let absence_warnings = absent.map(|IndicatorSummary { name, .. }| {
        format!("the indicator `{name}` never fires on a gold reading of the corpus")
    });
    reranker.user_indicators().warnings().iter().cloned().chain(absence_warnings).collect()
}
