//! Rules over evidence ids and class ids: counting, ordering and applying them.

use smallvec::SmallVec;

use super::estimator::Estimator;
use crate::ml::adagrad::{AdaGradConfig, ClassWeights, MulticlassExample};
use crate::ml::beta_prior::{BetaPrior, RuleCounts};
use crate::ml::math::softmax;

const MAXENT_CONFIG: AdaGradConfig = AdaGradConfig {
    epoch_count: 12,
    learning_rate: 0.3,
    dropout_rate: 0.3,
    initial_accumulator: 0.1,
    min_derivative: 2e-3f32.next_up(),
};

/// The distinct evidence ids of an instance, and its gold classes.
#[derive(Clone, Debug, Default)]
pub struct DecisionExample {
    pub evidence: Vec<u32>,
    pub classes: SmallVec<u32, 2>,
}

impl MulticlassExample for DecisionExample {
    fn feature_vectors(&self) -> impl Iterator<Item = &[u32]> {
        std::iter::once(&self.evidence[..])
    }

    fn compute_gradient(&self, class_scores: &mut [f32], _: &mut Vec<f32>) {
        softmax(class_scores);
        for &class in &self.classes {
            class_scores[class as usize] -= 1.0 / self.classes.len() as f32;
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DecisionRule {
    pub evidence: u32,
    pub class: u32,
    /// A probability, or a weight under [`Combination::Sum`].
    pub score: f64,
    /// Zero for a rule that a user wrote.
    pub counts: RuleCounts,
}

/// How several applicable rules are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleCombination {
    /// The first rule decides.
    First,
    /// The class with the greatest sum of weights is chosen.
    Sum,
}

/// An ordered list of rules.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleList {
    combination: RuleCombination,
    rules: Vec<DecisionRule>,
    /// For each evidence id, the ascending indices of its rules.
    rule_indices: Vec<SmallVec<u32, 4>>,
    class_count: usize,
}

impl RuleList {
    /// The evidence id that every example has. Its rule is last, and applies when no other does.
    pub const DEFAULT_EVIDENCE: u32 = 0;

    pub fn new(combination: RuleCombination, rules: Vec<DecisionRule>) -> Self {
        let count_ids = |get_id: fn(&DecisionRule) -> u32| {
            rules.iter().map(get_id).max().unwrap_or(0) as usize + 1
        };
        let mut rule_indices = vec![SmallVec::new(); count_ids(|rule| rule.evidence)];
        for (index, rule) in rules.iter().enumerate() {
            rule_indices[rule.evidence as usize].push(index as u32);
        }
        Self { combination, class_count: count_ids(|rule| rule.class), rules, rule_indices }
    }

    /// Trains a list. `evidence_types` has the type index of each evidence id.
    ///
    /// Also returns, for each evidence type, the sample to which its prior is fitted.
    pub fn train(
        examples: &[&DecisionExample],
        evidence_types: &[usize],
        estimator: Estimator,
    ) -> (Self, Vec<Vec<f64>>) {
        let mut rules = count_rules(examples, evidence_types.len());
        let majority_rules = select_majority_rules(&rules);
        let mut counts_by_type =
            vec![Vec::new(); evidence_types.iter().max().map_or(0, |last| last + 1)];
        for rule in majority_rules.iter().filter(|rule| rule.evidence != Self::DEFAULT_EVIDENCE) {
            counts_by_type[evidence_types[rule.evidence as usize]].push(rule.counts);
        }
        let samples: Vec<_> = counts_by_type.into_iter().map(BetaPrior::collect_sample).collect();
        let combination = if estimator == Estimator::Maxent {
            let class_count = rules.iter().map(|rule| rule.class as usize + 1).max().unwrap_or(0);
            fit_rule_weights(
                examples,
                &mut rules,
                evidence_types.len(),
                class_count,
                MAXENT_CONFIG,
            );
            RuleCombination::Sum
        } else {
            let priors: Vec<_> = samples.iter().map(|sample| BetaPrior::fit(sample)).collect();
            let score_rule = |rule: DecisionRule| {
                let score = match rule.evidence {
                    Self::DEFAULT_EVIDENCE => BetaPrior::UNIFORM.posterior_mean(rule.counts),
                    evidence => {
                        let prior = priors[evidence_types[evidence as usize]];
                        estimator.estimate_reliability(rule.counts, prior)?
                    }
                };
                Some(DecisionRule { score, ..rule })
            };
            rules = majority_rules.into_iter().filter_map(score_rule).collect();
            RuleCombination::First
        };
        let is_default = |rule: &DecisionRule| rule.evidence == Self::DEFAULT_EVIDENCE;
        rules.sort_by(|left, right| {
            is_default(left)
                .cmp(&is_default(right))
                .then(right.score.total_cmp(&left.score))
                .then(right.counts.total.cmp(&left.counts.total))
        });
        (Self::new(combination, rules), samples)
    }

    pub fn combination(&self) -> RuleCombination {
        self.combination
    }

    pub fn as_slice(&self) -> &[DecisionRule] {
        &self.rules
    }

    /// Returns the index of the deciding rule and the probability of its class, or `None` if no
    /// rule applies. Under [`Combination::Sum`], that is the chosen class's rule with the greatest
    /// weight.
    pub fn decide(&self, evidence: &[u32]) -> Option<(usize, f64)> {
        let applicable = evidence
            .iter()
            .filter_map(|&id| self.rule_indices.get(id as usize))
            .flatten()
            .map(|&index| index as usize);
        if self.combination == RuleCombination::First {
            return applicable.min().map(|index| (index, self.rules[index].score));
        }
        let mut class_scores = vec![0.0; self.class_count];
        for rule in applicable.clone().map(|index| &self.rules[index]) {
            class_scores[rule.class as usize] += rule.score as f32;
        }
        softmax(&mut class_scores);
        let get_probability =
            |index: usize| f64::from(class_scores[self.rules[index].class as usize]);
        let best_index = applicable.max_by(|&left, &right| {
            get_probability(left)
                .total_cmp(&get_probability(right))
                .then(self.rules[left].score.total_cmp(&self.rules[right].score))
                .then(right.cmp(&left))
        })?;
        Some((best_index, get_probability(best_index)))
    }
}

/// Returns an unscored rule for each pair of evidence and class in `examples`, sorted by that pair.
pub fn count_rules(examples: &[&DecisionExample], evidence_count: usize) -> Vec<DecisionRule> {
    let mut totals = vec![0; evidence_count];
    let mut class_counts = vec![SmallVec::<(u32, u32), 2>::new(); evidence_count];
    for example in examples {
        for &evidence in &example.evidence {
            totals[evidence as usize] += 1;
            let counts = &mut class_counts[evidence as usize];
            for &class in &example.classes {
                match counts.binary_search_by_key(&class, |&(class, _)| class) {
                    Ok(index) => counts[index].1 += 1,
                    Err(index) => counts.insert(index, (class, 1)),
                }
            }
        }
    }
    let mut rules = Vec::new();
    for ((evidence, counts), total) in (0..).zip(class_counts).zip(totals) {
        rules.extend(counts.into_iter().map(|(class, correct)| DecisionRule {
            evidence,
            class,
            score: 0.0,
            counts: RuleCounts { correct, total },
        }));
    }
    rules
}

/// Sets the score of each of `rules`, which are sorted by evidence, to its log-linear weight.
pub fn fit_rule_weights(
    examples: &[&impl MulticlassExample],
    rules: &mut [DecisionRule],
    evidence_count: usize,
    class_count: usize,
    config: AdaGradConfig,
) {
    let mut weights = ClassWeights::new(evidence_count, class_count, config);
    rules.iter().for_each(|rule| weights.add_weight(rule.evidence, rule.class));
    weights.train(examples, None);
    for (rule, (_, _, weight)) in rules.iter_mut().zip(weights.iter()) {
        rule.score = weight.into();
    }
}

/// Returns the rule of the most frequent class for each evidence id. The lowest class wins ties.
fn select_majority_rules(rules: &[DecisionRule]) -> Vec<DecisionRule> {
    rules
        .chunk_by(|left, right| left.evidence == right.evidence)
        .filter_map(|group| group.iter().rev().max_by_key(|rule| rule.counts.correct))
        .copied()
        .collect()
}
