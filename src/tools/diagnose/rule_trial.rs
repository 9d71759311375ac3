//! Applies one rule to chosen edges of a chart, and reports every clash.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::costs::{Cost, UNBOUNDED_COST};
use super::diagnosis::{NamedPhrase, RuleFailure};
use super::explainer::Explainer;
use super::replay::DerivationReplay;
use super::robust_unifier::RobustUnifier;
use super::robust_words::create_derivation;
use super::sentence_chart::SentenceChart;
use crate::engine::forest::{Derivation, EdgeLabel, ForestNodeId};
use crate::engine::grammar::{RuleId, find_similar_name};
use crate::{Error, Result};

/// The number of combinations of edges that are rebuilt with unrestricted signs.
const MAX_COMBINATIONS: usize = 100;
/// The number of successes, and of failures, that are described.
const MAX_RESULTS: usize = 3;

/// The edges over `span`, or only `edge`.
pub struct DaughterChoice {
    pub span: Range<u32>,
    pub edge: Option<ForestNodeId>,
}

/// The result of [`Explainer::try_rule`]. It displays as a plain-text report.
#[derive(Clone, Debug, Serialize)]
pub struct RuleTrial {
    pub rule: String,
    /// The words of each daughter.
    pub words: Vec<String>,
    /// The number of ways to choose one edge for each daughter.
    #[serde(rename = "combinations")]
    pub combination_count: usize,
    /// Daughters on which the rule succeeds.
    pub successes: Vec<Vec<NamedPhrase>>,
    /// The failures with the fewest and mildest clashes.
    pub failures: Vec<RuleFailure>,
    /// Why the parser would not apply the rule here, whatever the daughters are.
    pub restriction: Option<String>,
}

impl Explainer<'_> {
    /// Applies the rule `name` to each combination of `daughters`, which are edges of `chart`.
    pub fn try_rule(
        &self,
        chart: &mut SentenceChart,
        name: &str,
        daughters: &[DaughterChoice],
    ) -> Result<RuleTrial> {
        let (grammar, rule) = (self.parser.grammar(), self.find_rule(name, daughters)?);
        let mut robust = RobustUnifier::new(grammar);
        let max_edges = (MAX_COMBINATIONS as f64).powf(1.0 / daughters.len() as f64) as usize;
        let (mut tree_lists, mut combination_count) = (Vec::new(), 1usize);
        for (position, DaughterChoice { span, edge }) in daughters.iter().enumerate() {
            let mut edges =
                chart.list_edges(span, edge.is_some() || grammar.rule(rule).is_lexical)?;
            edges.retain(|other| edge.is_none_or(|edge| edge == *other));
            combination_count = combination_count.saturating_mul(edges.len());
            edges.sort_by_cached_key(|&edge| {
                robust.clear();
                let slot = grammar.load_rule(rule, &mut robust.unifier)[1 + position];
                let sign = robust.unifier.load(chart.get_sign(edge).0);
                robust.unify(slot, sign, UNBOUNDED_COST).unwrap_or(Cost::MAX)
            });
            let trees =
                edges.into_iter().filter_map(|edge| chart.with_sign(edge, |_, tree| tree.clone()));
            let trees = trees.take(max_edges).collect_vec();
            if trees.is_empty() {
                let words = chart.lattice.join_original_texts(span.clone());
                return Err(Error::new(format!("the chart has no edge over “{words}”"))
                    .with_help("`explain --expect` says why a constituent is not built"));
            }
            tree_lists.push(trees);
        }
        let span = daughters[0].span.start..daughters[daughters.len() - 1].span.end;
        let (strings, lattice, definitions) =
            (&chart.copy_strings(), &chart.lattice, self.definitions);
        let replay = DerivationReplay {
            grammar,
            lattice,
            strings,
            definitions,
            max_step_cost: UNBOUNDED_COST,
        };
        let combinations = tree_lists.into_iter().multi_cartesian_product();
        let trees =
            combinations.map(|trees| create_derivation(EdgeLabel::Rule(rule), span.clone(), trees));
        let costs =
            trees.filter_map(|tree| Some((replay.compute_cost(&mut robust, &tree, None)?, tree)));
        let costs =
            costs.sorted_by_key(|(cost, tree)| (*cost, tree.preorder().count())).collect_vec();
        let (successes, failures) = costs.split_at(costs.partition_point(|(cost, _)| *cost == 0));
        let describe_daughters = |(_, tree): &(Cost, Arc<Derivation>)| {
            tree.daughters.iter().map(|daughter| replay.describe_phrase(daughter)).collect_vec()
        };
        let failures = failures
            .iter()
            .filter_map(|(_, tree)| replay.describe_top_failure(&mut robust, tree, None));
        // Different edges often fail in the same way.
        let failures = failures.unique_by(|failure| {
            let clashes = failure.clashes.iter();
            clashes
                .map(|clash| {
                    (clash.paths.clone(), clash.operands.each_ref().map(|side| side.name.clone()))
                })
                .collect_vec()
        });
        Ok(RuleTrial {
            rule: grammar.rule(rule).name().to_owned(),
            words: daughters
                .iter()
                .map(|daughter| lattice.join_original_texts(daughter.span.clone()))
                .collect(),
            combination_count,
            successes: successes.iter().map(describe_daughters).dedup().take(MAX_RESULTS).collect(),
            failures: failures.take(MAX_RESULTS).collect(),
            restriction: self.describe_restriction(rule, span == (0..lattice.end_vertex)),
        })
    }

    /// Returns the rule `name`, or an error if it cannot have `daughters`.
    fn find_rule(&self, name: &str, daughters: &[DaughterChoice]) -> Result<RuleId> {
        let grammar = self.parser.grammar();
        let Some(rule) = grammar.find_rule(name) else {
            let error = Error::new(format!("the grammar has no rule `{name}`"));
            return Err(
                match find_similar_name(name, grammar.rules().map(|(_, rule)| rule.name())) {
                    Some(similar) => error.with_help(format!("did you mean `{similar}`?")),
                    None => error,
                },
            );
        };
        let (arity, span_count) = (grammar.rule(rule).arity(), daughters.len());
        if arity != span_count || daughters.is_empty() {
            return Err(Error::new(format!(
                "the number of daughters of `{name}` is {arity}, but the number of spans is {span_count}"
            )));
        }
        match daughters.array_windows().find(|[left, right]| left.span.end != right.span.start) {
            Some([left, right]) => Err(Error::new(format!(
                "the daughters are not adjacent: one ends at {} and the next starts at {}",
                left.span.end, right.span.start
            ))),
            None => Ok(rule),
        }
    }

    fn describe_restriction(&self, rule: RuleId, spans_sentence: bool) -> Option<String> {
        let first_pass = self.parser.list_passes(self.options).next()?;
        if self.parser.grammar().rule(rule).is_spanning_only && !spans_sentence {
            Some(
                "The rule is in `spanning-only-rules`, so it applies only over the whole sentence."
                    .into(),
            )
        } else if first_pass.excluded_rules.contains(&rule) {
            Some(
                "The rule is a repair or a marginal rule, so a strict parse does not use it."
                    .into(),
            )
        } else {
            None
        }
    }
}
