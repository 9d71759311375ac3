//! The feeding relation: which orthographic rules can apply to an entry or to the output of another
//! orthographic rule, with only non-orthographic lexical rules between them.
//!
//! It prunes the rule chains of a form, and is computed on demand.

use std::sync::OnceLock;

use fixedbitset::FixedBitSet;

use crate::engine::grammar::{Grammar, LexicalEntry, RuleId};
use crate::engine::tfs::{Unifier, UnifierCell};

pub struct FeedingRelation {
    grammar: Grammar,
    non_orthographic_rules: Vec<RuleId>,
    /// For each rule, the non-orthographic rules whose mother unifies with its daughter.
    feeders: Vec<OnceLock<Vec<RuleId>>>,
}

impl FeedingRelation {
    pub fn new(grammar: &Grammar) -> Self {
        let rules = grammar.rules().filter(|(_, rule)| rule.is_lexical && !rule.has_affix());
        Self {
            grammar: grammar.clone(),
            non_orthographic_rules: rules.map(|(id, _)| id).collect(),
            feeders: grammar.rules().map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn can_rule_feed(&self, inner: RuleId, outer: RuleId, unifier: &mut Unifier) -> bool {
        self.can_feed(outer, unifier, |unifier| Some(self.grammar.load_rule(inner, unifier)[0]))
    }

    pub fn can_entry_feed(
        &self,
        entry: LexicalEntry<'_>,
        outer: RuleId,
        unifier: &mut Unifier,
    ) -> bool {
        self.can_feed(outer, unifier, |unifier| entry.load(unifier))
    }

    /// Returns whether the sign that `load_sign` loads unifies with the daughter of `outer`, or of
    /// a rule that feeds `outer` through non-orthographic rules.
    fn can_feed(
        &self,
        outer: RuleId,
        unifier: &mut Unifier,
        load_sign: impl Fn(&mut Unifier) -> Option<UnifierCell>,
    ) -> bool {
        let mut visited = FixedBitSet::with_capacity(self.feeders.len());
        let mut stack = vec![outer];
        while let Some(rule) = stack.pop() {
            if self.unifies_with_daughter(rule, unifier, &load_sign) {
                return true;
            }
            let feeders = self.feeders[rule.index()].get_or_init(|| {
                let is_feeder = |&inner: &RuleId| {
                    self.unifies_with_daughter(rule, unifier, |unifier| {
                        Some(self.grammar.load_rule(inner, unifier)[0])
                    })
                };
                self.non_orthographic_rules.iter().copied().filter(is_feeder).collect()
            });
            stack.extend(feeders.iter().filter(|feeder| !visited.put(feeder.index())));
        }
        false
    }

    fn unifies_with_daughter(
        &self,
        rule: RuleId,
        unifier: &mut Unifier,
        load_sign: impl Fn(&mut Unifier) -> Option<UnifierCell>,
    ) -> bool {
        unifier.clear();
        let daughter = self.grammar.load_rule(rule, unifier)[1];
        load_sign(unifier).is_some_and(|sign| unifier.unify(daughter, sign))
    }
}
