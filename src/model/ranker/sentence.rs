//! The inputs to ranking that are computed before a sentence is parsed.

use rustc_hash::FxHashMap;

use crate::engine::chart::{ChartParser, KBest, UnpackRequest};
use crate::engine::forest::{EdgeLabel, Forest, ScoredForest};
use crate::engine::grammar::{GrammarRule, RuleId};
use crate::engine::lexical::Lattice;
use crate::ml::{FeatureKey, NamedTemplate, Symbol, WeightTable};
use crate::model::chart_model::ChartScores;
use crate::model::feature_group::FeatureGroup;
use crate::model::span_model::SpanPrior;

/// A paper model scores readings individually. It scores this many, unless more are requested.
pub const MIN_ENUMERATION_LIMIT: usize = 500;
const RULE_ODDS: NamedTemplate = FeatureGroup::Schemata.template("rule odds");

#[derive(Clone, Copy)]
pub struct SentenceContext<'a> {
    pub lattice: &'a Lattice,
    /// `None` unless the model is a chart model.
    pub chart_scores: Option<&'a ChartScores>,
    pub span_prior: &'a SpanPrior,
    /// The supertagger's log probability of each word of `lattice`. Empty without a supertagger.
    pub log_probabilities: &'a [f32],
    /// The log probability that the word that starts at a vertex undergoes a lexical rule.
    pub rule_log_probabilities: &'a FxHashMap<(u32, RuleId), f32>,
}

/// Returns the key under which a paper model stores the log odds of `rule`.
pub fn compute_rule_key(rule: &GrammarRule) -> FeatureKey {
    RULE_ODDS.compute_key(&[Symbol::from_text(rule.name())])
}

impl SentenceContext<'_> {
    /// Returns the readings that a paper model scores: those with the most probable words, spans
    /// and rules. It returns [`MIN_ENUMERATION_LIMIT`] even if `request` asks for fewer.
    pub fn enumerate_readings(
        &self,
        worker: &mut ChartParser,
        forest: &Forest,
        rule_odds: WeightTable,
        request: &mut UnpackRequest,
    ) -> KBest {
        let rules = worker.grammar().rules();
        let log_odds: Vec<f64> =
            rules.map(|(_, rule)| rule_odds.get(compute_rule_key(rule)).into()).collect();
        let mut scores = Vec::with_capacity(forest.hyperedges().len());
        for id in forest.node_ids() {
            let span = (forest.get_node(id).start as usize, forest.get_node(id).end as usize);
            scores.extend(forest.get_hyperedges(id).iter().map(|hyperedge| {
                match (hyperedge.label, &self.span_prior.probabilities) {
                    (EdgeLabel::Word { index, .. }, _) => self.get_log_probability(index).into(),
                    (EdgeLabel::Rule(rule), Some(probabilities))
                        if hyperedge.daughters.len() > 1 =>
                    {
                        log_odds[rule.index()] + probabilities[span].max(1e-12).ln()
                    }
                    (EdgeLabel::Rule(rule), _) => log_odds[rule.index()],
                    _ => 0.0,
                }
            }));
        }
        let mut request = request.with_max_count(request.max_count.max(MIN_ENUMERATION_LIMIT));
        worker.unpack_k_best(Box::new(ScoredForest::new(forest, &scores)), &mut request)
    }

    pub fn get_log_probability(&self, word_index: u32) -> f32 {
        self.log_probabilities.get(word_index as usize).copied().unwrap_or(0.0)
    }
}
