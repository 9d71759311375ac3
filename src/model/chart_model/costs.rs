//! The chart model's scores as the costs by which the chart is pruned.

use super::network::DecisionKind;
use super::scores::ChartScores;
use crate::engine::chart::ChartCosts;
use crate::engine::grammar::RuleId;

impl ChartScores {
    /// Returns whether `word` has a supertag that starts with `rules`, innermost first, and whose
    /// cost is at most `max_cost`.
    pub fn has_supertag(&self, word: u32, rules: &[RuleId], max_cost: f32) -> bool {
        let word = &self.words[word as usize];
        -word.unseen_chain <= max_cost
            || word
                .chains
                .iter()
                .any(|(chain, score)| -score <= max_cost && chain.starts_with(rules))
    }

    /// Returns whether the model is meant to prune phrases as well as words.
    pub fn prunes_phrases(&self) -> bool {
        self.model.settings.prunes_phrases
    }

    fn list_rule_costs(&self, class_scores: &[f32]) -> Vec<f32> {
        let rules = self.model.vocabulary.grammar.rules();
        rules.map(|(rule, _)| -self.select_rule_score(class_scores, rule)).collect()
    }
}

impl ChartCosts for ChartScores {
    fn get_supertag_cost(&self, word: u32, rules: &[RuleId]) -> f32 {
        -self.score_supertag(word, rules)
    }

    fn get_span_cost(&self, start: u32, end: u32) -> f32 {
        self.span_costs[(start as usize, end as usize)]
    }

    fn compute_branching_costs(&self, start: u32, split: u32, end: u32) -> Vec<f32> {
        let kind = DecisionKind::Branching { split: split as usize };
        self.list_rule_costs(&self.classify_rule(start, end, kind))
    }

    fn compute_unary_costs(
        &self,
        start: u32,
        end: u32,
        previous: Option<RuleId>,
    ) -> (Vec<f32>, f32) {
        let scores = self.classify_rule(start, end, self.get_unary_decision(previous));
        (self.list_rule_costs(&scores), -scores[0])
    }
}
