//! Prunes a forest by approximate max-marginals, because ranking it costs more than building it.

use super::options::Options;
use super::worker::Worker;
use crate::engine::forest::{EdgeLabel, Forest};
use crate::model::ranker::SentenceContext;

/// A hyperedge is pruned if its max-marginal is this far below the Viterbi score.
const MAX_SCORE_GAP: f64 = 14.0;
/// Greater than [`MAX_SCORE_GAP`], so that only the readings with the fewest repairs remain.
const REPAIR_COST: f64 = 100.0;
/// Spans overlap, so their probabilities have a lower weight than those of words.
const SPAN_WEIGHT: f64 = 0.5;
const MAX_HYPEREDGES_PER_TOKEN: usize = 150;

impl Worker {
    /// Returns `None` if `options` are exhaustive, `forest` is inexact, or there is no span model.
    pub fn prune_forest(
        &mut self,
        forest: &Forest,
        sentence: SentenceContext,
        options: &Options,
    ) -> Option<Forest> {
        let span_probabilities = sentence.span_prior.probabilities.as_ref()?;
        if options.is_exhaustive() || !self.chart().packs_exactly() {
            return None;
        }
        let mut scores = Vec::with_capacity(forest.hyperedges().len());
        for id in forest.node_ids() {
            let (start, end) = (forest.get_node(id).start, forest.get_node(id).end);
            let span_score =
                SPAN_WEIGHT * span_probabilities[(start as usize, end as usize)].max(1e-9).ln();
            scores.extend(forest.get_hyperedges(id).iter().map(
                |hyperedge| match hyperedge.label {
                    EdgeLabel::Word { index, .. } => sentence.get_log_probability(index).into(),
                    EdgeLabel::Rule(rule) => {
                        let get_rule_score =
                            || sentence.rule_log_probabilities.get(&(start, rule)).copied();
                        let is_unary = hyperedge.daughters.len() == 1;
                        let score = if is_unary {
                            get_rule_score().unwrap_or(0.0).into()
                        } else {
                            span_score
                        };
                        score - REPAIR_COST * f64::from(self.parser.is_repair_rule(rule))
                    }
                    EdgeLabel::Glue | EdgeLabel::Gap => 0.0,
                },
            ));
        }
        let gaps = forest.compute_max_marginal_gaps(&scores);
        let max_count = MAX_HYPEREDGES_PER_TOKEN * (span_probabilities.token_count() + 1);
        let mut max_gap = MAX_SCORE_GAP;
        if gaps.len() > max_count {
            max_gap =
                max_gap.min(*gaps.clone().select_nth_unstable_by(max_count, f64::total_cmp).1);
        }
        // The tolerance keeps all hyperedges of a tree when their gaps differ by rounding.
        Some(forest.filter_hyperedges(&forest.roots, |index| gaps[index] <= max_gap + 1e-6).0)
    }
}
