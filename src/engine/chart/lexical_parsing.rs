//! Lexical parsing: applies lexical rules to words until their spelling is accounted for.

use smallvec::SmallVec;

use super::items::{LexicalEdge, LexicalItem, LexicalItems};
use super::parser::ChartParser;
use crate::engine::forest::{EdgeLabel, SignId};
use crate::engine::grammar::{EntryId, RuleId};
use crate::engine::lexical::{Lattice, LatticeWord, RuleChain};
use crate::engine::tfs::FeatureStructure;
use crate::engine::unify::{LimitError, RuleSlot, SlotRole};

/// The maximum number of consecutive lexical rules without an affix. It ends rule cycles.
pub const MAX_LEXICAL_RULES: u32 = 30;

/// A lexical edge to which rules have yet to be applied.
struct PendingEdge {
    index: u32,
    /// The rules that have applied, innermost first.
    rules: RuleChain,
    /// The number of the word's orthographic rules that have applied.
    orthographic_count: usize,
    /// The number of other rules that have applied since the last of those.
    free_count: u32,
}

impl ChartParser {
    /// Builds the words of `lattice`, applies all lexical rules except `excluded_rules`, and drops
    /// the items whose chart dependencies are not satisfied.
    pub fn build_lexical_items(
        &mut self,
        lattice: &Lattice,
        excluded_rules: &[RuleId],
    ) -> Result<LexicalItems, LimitError> {
        self.build_selected_items(lattice, excluded_rules, &|_, _| true)
    }

    /// Like [`Self::build_lexical_items`], but builds an edge only if `is_selected` accepts the
    /// index of its word and its rules, innermost first.
    pub fn build_selected_items(
        &mut self,
        lattice: &Lattice,
        excluded_rules: &[RuleId],
        is_selected: &dyn Fn(u32, &[RuleId]) -> bool,
    ) -> Result<LexicalItems, LimitError> {
        let mut items = LexicalItems { end: lattice.end_vertex, ..LexicalItems::default() };
        let mut words = Vec::new();
        for (word, index) in lattice.words.iter().zip(0..) {
            let has_valid_span = word.start < word.end && word.end <= lattice.end_vertex;
            let constraint = word.token_constraint.as_ref().map(FeatureStructure::borrow);
            let sign = if has_valid_span && is_selected(index, &[]) {
                self.sign_table.build_word(word.entry, constraint)?
            } else {
                None
            };
            items.word_signs.push(sign);
            words.extend(sign.map(|sign| (word, index, sign)));
        }
        if self.dependencies.precede_lexical_rules {
            self.dependencies.filter_words(&mut words, |&(.., sign)| sign, &self.sign_table);
        }
        for (word, index, sign) in words {
            let is_allowed = |rules: &[RuleId]| {
                rules.last().is_none_or(|rule| !excluded_rules.contains(rule))
                    && is_selected(index, rules)
            };
            self.apply_lexical_rules(word, index, sign, &is_allowed, &mut items)?;
        }
        if !self.dependencies.precede_lexical_rules {
            self.dependencies.filter_words(&mut items.complete, |item| item.sign, &self.sign_table);
        }
        Ok(items)
    }

    /// Returns every item that the lexical rules derive from `entry`, in any context.
    pub fn inflect_entry(
        &mut self,
        entry: EntryId,
        orthographic_rules: &[RuleId],
    ) -> Result<LexicalItems, LimitError> {
        let mut items = LexicalItems { end: 1, ..LexicalItems::default() };
        if let Some(sign) = self.sign_table.build_word(entry, None)? {
            let word = LatticeWord::new(entry, 0..1, orthographic_rules.into());
            self.apply_lexical_rules(&word, 0, sign, &|_| true, &mut items)?;
        }
        Ok(items)
    }

    fn apply_lexical_rules(
        &mut self,
        word: &LatticeWord,
        word_index: u32,
        sign: SignId,
        is_allowed: &dyn Fn(&[RuleId]) -> bool,
        items: &mut LexicalItems,
    ) -> Result<(), LimitError> {
        let &LatticeWord { entry, start, end, ref orthographic_rules, .. } = word;
        let (grammar, level) = (self.grammar().clone(), self.sign_table.lexical_level());
        let index = items.edges.len() as u32;
        let mut pending = SmallVec::<_, 16>::new();
        pending.push(PendingEdge {
            index,
            rules: RuleChain::new(),
            orthographic_count: 0,
            free_count: 0,
        });
        let label = EdgeLabel::Word { index: word_index, entry };
        items.edges.push(LexicalEdge { label, daughter: None, sign, start, end });
        while let Some(PendingEdge { index: edge, mut rules, orthographic_count, free_count }) =
            pending.pop()
        {
            let sign = items.edges[edge as usize].sign;
            if orthographic_count == orthographic_rules.len() {
                items.complete.push(LexicalItem {
                    word: word_index,
                    entry,
                    start,
                    end,
                    sign,
                    edge,
                });
            }
            let class = self.rule_filter.classify_sign(sign, &self.sign_table).class;
            self.rule_filter.compute_slot_set(class, SlotRole::Lexical, &grammar);
            let slots = self.rule_filter.iterate_compatible_slots(class, SlotRole::Lexical);
            for RuleSlot { rule, .. } in slots {
                // An irregular form may name a rule that has no affix, so a rule can be both.
                let is_required = orthographic_rules.get(orthographic_count) == Some(&rule);
                let is_free = !grammar.rule(rule).has_affix() && free_count < MAX_LEXICAL_RULES;
                rules.push(rule);
                if (is_required || is_free)
                    && is_allowed(&rules)
                    && let Some(mother) = self.sign_table.apply_rule(level, rule, &[sign])?
                {
                    let (index, rules) = (items.edges.len() as u32, rules.clone());
                    if is_required {
                        let orthographic_count = orthographic_count + 1;
                        pending.push(PendingEdge {
                            index,
                            rules,
                            orthographic_count,
                            free_count: 0,
                        });
                    } else if mother != sign {
                        let free_count = free_count + 1;
                        pending.push(PendingEdge { index, rules, orthographic_count, free_count });
                    }
                    let (label, daughter) = (EdgeLabel::Rule(rule), Some(edge));
                    items.edges.push(LexicalEdge { label, daughter, sign: mother, start, end });
                    self.sign_table.count_edge(rule);
                }
                rules.pop();
            }
            let byte_count = size_of_val(&items.edges[..]) + size_of_val(&items.complete[..]);
            self.check_chart_size(items.edges.len(), byte_count)?;
        }
        Ok(())
    }
}
