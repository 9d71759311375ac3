//! Trains the indicator reranker on the n-best lists of held-out sentences.

use std::sync::Arc;

use rayon::prelude::*;

use super::calibration::{CalibrationSample, INVERSE_TEMPERATURES};
use super::indicators::FittedIndicators;
use super::oracle::contains_derivation;
use super::sentence::SentenceLexicon;
use super::trainer::Trainer;
use crate::engine::forest::{Derivation, Forest};
use crate::error::Result;
use crate::ml::RerankingLoss;
use crate::model::feature_group::FeatureGroup;
use crate::model::ranker::{RERANK_N_BEST, Reranker, count_rerank_candidates};
use crate::pipeline::Parser;

/// The variance is small because the forest features already cover most of what indicators test.
const INDICATOR_VARIANCE: f64 = 0.01;
const MAX_INDICATOR_COUNT: usize = 50_000;

/// A sentence as ranked by forest weights that were trained without it.
pub struct HeldOutSentence<'a> {
    lexicon: &'a SentenceLexicon,
    /// The best readings, each with whether it is an oracle reading.
    n_best: Vec<(Arc<Derivation>, bool)>,
    pub calibration_sample: CalibrationSample,
}

impl<'a> HeldOutSentence<'a> {
    /// `forest` has the sentence's readings, and `oracle` the ones that agree best with its gold.
    pub fn new(
        lexicon: &'a SentenceLexicon,
        (forest, edge_scores): (&Forest, &[f64]),
        oracle: &Forest,
    ) -> Self {
        let label_reading = |reading: Arc<Derivation>| {
            let is_oracle = contains_derivation(oracle, &reading);
            (reading, is_oracle)
        };
        let n_best: Vec<_> =
            forest.iterate_best_first(edge_scores).take(RERANK_N_BEST).map(label_reading).collect();
        let (best_score, is_oracle) =
            n_best.first().map_or((0.0, false), |(best, is_oracle)| (best.score, *is_oracle));
        let probabilities = INVERSE_TEMPERATURES.map(|factor| {
            let scaled_scores: Vec<_> = edge_scores.iter().map(|score| score * factor).collect();
            let log_partition =
                forest.compute_log_partition(&forest.compute_inside_scores(&scaled_scores));
            (best_score * factor - log_partition).exp()
        });
        Self { lexicon, n_best, calibration_sample: CalibrationSample { probabilities, is_oracle } }
    }
}

/// Returns indicator weights that correct the forest model's errors on `held_out`.
pub fn train_reranker(
    trainer: &Trainer,
    parser: &Parser,
    reranker: &Reranker,
    held_out: &[HeldOutSentence],
    inverse_temperature: f64,
) -> Result<FittedIndicators> {
    if trainer.options.excluded_groups.contains(&FeatureGroup::Indicators) {
        return Ok(FittedIndicators::default());
    }
    let create_example =
        |unifier: &mut _, HeldOutSentence { lexicon, n_best, .. }: &HeldOutSentence| {
            let mut candidates: Vec<_> = n_best
                .iter()
                .map(|(reading, is_oracle)| (reading.score * inverse_temperature, *is_oracle))
                .collect();
            candidates
                .truncate(count_rerank_candidates(candidates.iter().map(|(score, _)| *score)));
            if candidates.iter().all(|(_, is_oracle)| *is_oracle == candidates[0].1) {
                return None;
            }
            let readings: Vec<_> =
                n_best[..candidates.len()].iter().map(|(reading, _)| reading.clone()).collect();
            let vectors = lexicon.extract_indicators(parser, unifier, reranker, &readings);
            Some((vectors.into_iter().collect(), RerankingLoss(candidates)))
        };
    let examples =
        held_out.par_iter().map_init(|| trainer.grammar.create_unifier(), create_example);
    let examples = examples.flatten_iter().collect();
    FittedIndicators::fit(reranker, examples, INDICATOR_VARIANCE, MAX_INDICATOR_COUNT)
}
