//! The scores that the model assigns to a sentence before it is parsed.

use crate::engine::lexical::Lattice;
use crate::model::chart_model::ChartScores;
use crate::model::ranker::SentenceContext;
use crate::model::span_model::SpanPrior;
use crate::model::supertagger::SupertagScores;

pub struct SentenceScores {
    pub chart: Option<ChartScores>,
    pub span_prior: SpanPrior,
    pub supertags: SupertagScores,
}

impl SentenceScores {
    pub fn to_context<'a>(&'a self, lattice: &'a Lattice) -> SentenceContext<'a> {
        SentenceContext {
            lattice,
            chart_scores: self.chart.as_ref(),
            span_prior: &self.span_prior,
            log_probabilities: &self.supertags.log_probabilities,
            rule_log_probabilities: &self.supertags.rule_log_probabilities,
        }
    }

    pub fn predicted_tags(&self) -> Vec<(&str, &str)> {
        self.supertags.predicted_tags()
    }
}
