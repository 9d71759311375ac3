//! A sentence's span probabilities, and the beam that prunes the chart by them.

use super::features::{add_span_parts, compute_span_scores};
use super::inside_outside::compute_span_probabilities;
use super::table::SpanTable;
use crate::engine::lexical::SurfaceToken;
use crate::ml::{PartScorer, SymbolTable, WeightTable};
use crate::model::token_features::{SentenceFeatures, TokenFeatures};

/// The minimum probability of an open span in each parsing attempt. Later attempts open all spans.
const BEAM_THRESHOLDS: [f64; 3] = [3e-3, 1e-4, 1e-6];

/// The most probable lexical type and part of speech of each token. Empty without a supertagger.
pub type PredictedTags<'a> = [(&'a str, &'a str)];

pub struct SpanPrior {
    pub tokens: SentenceFeatures,
    /// `None` if the model has no span weights.
    pub probabilities: Option<SpanTable<f64>>,
}

impl SpanPrior {
    pub fn new(
        tokens: &[SurfaceToken],
        predicted_tags: &PredictedTags,
        span_weights: WeightTable,
        symbols: &SymbolTable,
    ) -> Self {
        let tokens = SentenceFeatures::new(tokens.iter().enumerate().map(|(index, token)| {
            let (lexical_type, pos) = predicted_tags.get(index).copied().unwrap_or_default();
            TokenFeatures::new(&token.text, lexical_type, pos, symbols)
        }));
        let probabilities = (!span_weights.is_empty()).then(|| {
            let mut scorer = PartScorer::new(span_weights);
            add_span_parts(&tokens, &mut scorer);
            let token_count = tokens.token_count();
            compute_span_probabilities(
                token_count,
                compute_span_scores(token_count, &scorer.part_scores),
            )
        });
        Self { tokens, probabilities }
    }

    /// Returns whether the zero-based `attempt` prunes spans.
    pub fn has_beam(&self, attempt: usize) -> bool {
        self.probabilities.is_some() && attempt < BEAM_THRESHOLDS.len()
    }

    /// Returns whether the chart builds phrases over `start..end` in `attempt`.
    pub fn is_open(&self, attempt: usize, start: u32, end: u32) -> bool {
        let beam = self.probabilities.as_ref().zip(BEAM_THRESHOLDS.get(attempt));
        beam.is_none_or(|(probabilities, &threshold)| {
            probabilities[(start as usize, end as usize)] >= threshold
        })
    }
}
