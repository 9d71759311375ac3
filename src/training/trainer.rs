//! The state that all training stages share.

use std::sync::Arc;

use super::options::TrainingOptions;
use crate::engine::forest::Derivation;
use crate::engine::grammar::Grammar;
use crate::error::Result;
use crate::formats::corpus::GoldSentence;
use crate::ml::FeatureKey;
use crate::model::chart_model::ChartSections;
use crate::model::conversion::RelationExtractor;
use crate::model::encoder::Encoder;
use crate::model::file::RankingMethod;
use crate::model::indicators::IndicatorSummary;
use crate::pipeline::{Parser, Worker, parallel_map_ordered};

/// Receives a stage's name, its completed step count and its total step count. An error cancels
/// training.
pub type ProgressCallback<'a> = &'a (dyn Fn(&'static str, usize, usize) -> Result<()> + Sync);

pub struct Trainer<'a> {
    pub grammar: &'a Grammar,
    pub gold: &'a [GoldSentence],
    pub options: &'a TrainingOptions,
    pub progress: ProgressCallback<'a>,
    pub relation_extractor: Option<RelationExtractor>,
    pub encoder: Option<&'a Encoder>,
}

/// The result of training a ranker of either kind.
pub struct TrainedRanker {
    pub method: RankingMethod,
    pub forest_weights: Vec<(FeatureKey, f32)>,
    pub indicator_weights: Vec<(FeatureKey, f32)>,
    pub indicator_summaries: Vec<IndicatorSummary>,
    /// The gold index and the best oracle reading of each sentence that was used, sorted by index.
    pub oracle_readings: Vec<(usize, Arc<Derivation>)>,
    /// Empty unless the method has a chart model.
    pub chart_model: ChartSections<Vec<u8>>,
    pub held_out_accuracy: Option<f64>,
}

impl Trainer<'_> {
    /// Reports the start of a stage that has a single step.
    pub fn start_stage(&self, stage: &'static str) -> Result<()> {
        (self.progress)(stage, 0, 1)
    }

    /// Returns the fold of the sentence at `gold_index`. Folds consist of blocks of adjacent
    /// sentences, which share rare words, so that a held-out fold resembles unseen text.
    pub fn assign_fold(&self, gold_index: usize, fold_count: usize) -> usize {
        let block_size = (self.gold.len() / (8 * fold_count)).clamp(1, 50);
        gold_index / block_size % fold_count
    }

    /// Applies `process` to the index of each gold sentence in parallel, and returns the results in corpus
    /// order. The sentences of fold `i` get a worker of `fold_parsers[i]`.
    pub fn map_sentences<T: Send>(
        &self,
        stage: &'static str,
        fold_parsers: &[Parser],
        process: impl Fn(&mut Worker, usize) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut results = Vec::with_capacity(self.gold.len());
        (self.progress)(stage, 0, self.gold.len())?;
        for (fold, parser) in fold_parsers.iter().enumerate() {
            let indices = (0..self.gold.len())
                .filter(|&index| self.assign_fold(index, fold_parsers.len()) == fold);
            parallel_map_ordered(
                self.options.jobs,
                indices,
                || parser.create_worker(),
                |worker, index| (index, process(worker, index)),
                |result| {
                    results.push(result);
                    (self.progress)(stage, results.len(), self.gold.len())
                },
            )?;
        }
        results.sort_unstable_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}
