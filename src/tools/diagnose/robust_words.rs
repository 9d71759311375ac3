//! Applies lexical rules to words with robust unification.

use std::sync::Arc;

use itertools::Itertools;

use super::clash_cost::ClashCost;
use super::costs::Cost;
use super::dead_rules::DaughterSlot;
use super::robust_unifier::RobustUnifier;
use crate::engine::forest::{Derivation, EdgeLabel, SignId};
use crate::engine::grammar::RuleId;
use crate::engine::lexical::{Lattice, LatticeWord};
use crate::engine::tfs::{FeatureStructure, Restrictor};
use crate::engine::unify::load_word;

/// The maximum number of signs that lexical rules derive from one word.
const MAX_SIGNS_PER_WORD: usize = 300;
/// In memory words unified, for all words of a sentence together.
const MAX_WORK: usize = 100_000_000;
/// The maximum raw cost of applying one spelling rule.
const MAX_SPELLING_RULE_COST: Cost = 100;

/// A word with some or all of its spelling rules applied, possibly with clashes.
pub(super) struct RobustWord {
    pub tree: Arc<Derivation>,
    pub sign: FeatureStructure,
    pub clash_cost: ClashCost,
    /// The number of its spelling rules that have been applied.
    spelling_rule_count: usize,
}

/// Creates a derivation node that is in no chart, so its sign id is a placeholder.
pub(super) fn create_derivation(
    step: EdgeLabel,
    span: std::ops::Range<u32>,
    daughters: impl IntoIterator<Item = Arc<Derivation>>,
) -> Arc<Derivation> {
    let (start, end, daughters) = (span.start, span.end, daughters.into_iter().collect());
    Arc::new(Derivation {
        label: step,
        start,
        end,
        daughters,
        sign: SignId(0),
        score: 0.0,
        hyperedge_index: 0,
    })
}

pub(super) struct RobustWordBuilder<'a> {
    pub robust: &'a mut RobustUnifier,
    pub excluded_rules: &'a [RuleId],
    pub dead_slots: &'a [DaughterSlot],
}

impl RobustWordBuilder<'_> {
    /// Returns the derivations that apply all spelling rules of each word in `lattice`. A rule
    /// without an affix may clash only if its daughter has no clash.
    pub fn build_words(&mut self, lattice: &Lattice) -> Vec<RobustWord> {
        let rules = self.robust.grammar.rules().filter(|(id, rule)| {
            rule.is_lexical && !rule.has_affix() && !self.excluded_rules.contains(id)
        });
        let non_affixing_rules = rules.map(|(id, _)| id).collect_vec();
        let max_work = MAX_WORK / lattice.words.len().max(1);
        let words = lattice.words.iter().zip(0..);
        words
            .flat_map(|(word, index)| self.expand_word(word, index, &non_affixing_rules, max_work))
            .collect()
    }

    fn expand_word(
        &mut self,
        word: &LatticeWord,
        index: u32,
        non_affixing_rules: &[RuleId],
        max_work: usize,
    ) -> Vec<RobustWord> {
        self.robust.clear();
        let work_limit = self.robust.work_count + max_work;
        let sign = load_word(&self.robust.grammar, &mut self.robust.unifier, word)
            .and_then(|cell| self.robust.unifier.freeze(cell, &Restrictor::NONE));
        let leaf = create_derivation(
            EdgeLabel::Word { index, entry: word.entry },
            word.start..word.end,
            [],
        );
        let clash_cost = ClashCost::default();
        let mut agenda = Vec::from_iter(sign.map(|sign| RobustWord {
            tree: leaf,
            sign,
            clash_cost,
            spelling_rule_count: 0,
        }));
        let mut expanded: Vec<RobustWord> = Vec::new();
        while let Some(cheapest_index) =
            agenda.iter().position_min_by_key(|other| other.clash_cost.weighted)
        {
            let base = agenda.remove(cheapest_index);
            if expanded.iter().any(|other| {
                other.spelling_rule_count == base.spelling_rule_count && other.sign == base.sign
            }) {
                continue;
            }
            // After a limit is reached, only the remaining spelling rules are applied.
            let is_within_limits =
                expanded.len() < MAX_SIGNS_PER_WORD && self.robust.work_count < work_limit;
            let spelling_rule =
                word.orthographic_rules.get(base.spelling_rule_count).map(|&rule| (rule, true));
            let other_rules =
                non_affixing_rules.iter().filter(|_| is_within_limits).map(|&rule| (rule, false));
            for (rule, is_spelling_rule) in spelling_rule.into_iter().chain(other_rules) {
                agenda.extend(self.apply_rule(rule, is_spelling_rule, &base));
            }
            let is_complete = spelling_rule.is_none();
            expanded.push(base);
            if is_complete && !is_within_limits {
                break;
            }
        }
        expanded.retain(|other| other.spelling_rule_count == word.orthographic_rules.len());
        expanded
    }

    fn apply_rule(
        &mut self,
        rule: RuleId,
        is_spelling_rule: bool,
        base: &RobustWord,
    ) -> Option<RobustWord> {
        let robust = &mut *self.robust;
        robust.clear();
        let cells = robust.grammar.load_rule(rule, &mut robust.unifier);
        let (slot, daughter) = (cells[1], robust.unifier.load(&base.sign));
        let is_dead = self.dead_slots.contains(&(rule, 0));
        let rule_cost = if is_spelling_rule {
            // The affix is visible in the input, so there is no penalty for choosing the wrong
            // rule.
            let cost = robust.unify(slot, daughter, MAX_SPELLING_RULE_COST)?;
            ClashCost { raw: cost, weighted: if is_dead { cost / 2 } else { cost } }
        } else if base.clash_cost.raw == 0 {
            ClashCost::compute(robust, slot, daughter, is_dead)?
        } else {
            ClashCost { raw: robust.unify(slot, daughter, 0)?, weighted: 0 }
        };
        Some(RobustWord {
            tree: create_derivation(
                EdgeLabel::Rule(rule),
                base.tree.start..base.tree.end,
                [base.tree.clone()],
            ),
            sign: robust.unifier.freeze(cells[0], &Restrictor::NONE)?,
            clash_cost: base.clash_cost + rule_cost,
            spelling_rule_count: base.spelling_rule_count + usize::from(is_spelling_rule),
        })
    }
}
