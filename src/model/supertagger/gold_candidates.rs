//! The words from which a gold sentence may be derived.

use super::acquisition_rules::{AcquisitionRules, TokenConstraint, TypeChoice};
use super::candidates::are_equivalent_words;
use super::inventory::{SupertagRange, TaggingContext, select_best_stems};
use crate::engine::grammar::Grammar;
use crate::engine::lexical::{Lattice, LatticeWord};
use crate::engine::types::TypeId;
use crate::error::Result;
use crate::formats::corpus::GoldSentence;

// The oracle reading with the lowest sum of these costs is chosen. A listed entry costs 0, unless
// the acquisition rules prefer another.
const UNLICENSED_CLOSED_TYPE_COST: f32 = 0.8;
const ACQUIRED_ENTRY_COST: f32 = 1.0;
const COST_PER_CHOICE_RANK: f32 = 0.15;
const UNLICENSED_LISTED_ENTRY_COST: f32 = 2.0;
const UNLICENSED_GUESS_COST: f32 = 3.0;
/// Prefers the inflected analysis of a form that has one.
const UNINFLECTED_COST: f32 = 0.05;
const MAX_CHOICE_RANK: usize = 5;

struct GoldCandidate {
    word: LatticeWord,
    cost: f32,
    /// Whether the word can have the gold part of speech.
    has_gold_pos: bool,
}

pub struct GoldCandidateFinder<'a> {
    pub grammar: &'a Grammar,
    pub rules: &'a AcquisitionRules,
    /// The indices of the tokens that may have any open type.
    pub free_tokens: &'a [usize],
}

impl GoldCandidateFinder<'_> {
    /// Replaces the words of `lattice` with those that `gold` licenses. Returns their negated
    /// costs.
    pub fn extend_lattice(
        &self,
        context: &mut TaggingContext,
        lattice: &mut Lattice,
        gold: &GoldSentence,
    ) -> Result<Vec<f32>> {
        let mut constraints = self.rules.compute_constraints(gold);
        if constraints.is_empty() && !self.free_tokens.is_empty() {
            constraints
                .resize_with(lattice.tokens.len(), || TokenConstraint { pos: None, choices: None });
        }
        if constraints.len() != lattice.tokens.len() || self.grammar.open_entries().len() == 0 {
            return Ok(vec![0.0; lattice.words.len()]);
        }
        let mut words_by_start = vec![Vec::new(); constraints.len()];
        lattice.words.drain(..).for_each(|word| words_by_start[word.start as usize].push(word));
        let mut scores = Vec::new();
        for ((words, constraint), start) in words_by_start.into_iter().zip(&constraints).zip(0..) {
            let mut candidates = self.score_lattice_words(context, words, constraint)?;
            let form = &lattice.tokens[start as usize].text;
            self.add_open_types(context, form, start, constraint, &mut candidates)?;
            let is_pos_covered = candidates
                .iter()
                .any(|candidate| candidate.has_gold_pos && candidate.word.end == start + 1);
            for GoldCandidate { word, cost, has_gold_pos } in candidates {
                if has_gold_pos || !is_pos_covered || !self.grammar.entry(word.entry).is_generic() {
                    lattice.words.push(word);
                    scores.push(-cost);
                }
            }
        }
        Ok(scores)
    }

    fn score_lattice_words(
        &self,
        context: &mut TaggingContext,
        words: Vec<LatticeWord>,
        constraint: &TokenConstraint,
    ) -> Result<Vec<GoldCandidate>> {
        let mut candidates = Vec::new();
        let licenses_closed_type = words
            .iter()
            .map(|word| self.grammar.entry(word.entry).lexical_type())
            .filter(|&lexical_type| self.grammar.find_open_entry(lexical_type).is_none())
            .any(|lexical_type| self.compute_rank_cost(constraint, lexical_type, true).is_some());
        for word in words {
            let supertags = context.find_supertags(word.entry, &word.orthographic_rules)?;
            let entry = self.grammar.entry(word.entry);
            let lexical_type = entry.lexical_type();
            let is_open = self.grammar.find_open_entry(lexical_type).is_some();
            let is_guess = is_open && entry.is_generic();
            let cost = if is_guess {
                self.compute_guess_cost(constraint, &word).unwrap_or(UNLICENSED_GUESS_COST)
            } else {
                match self.compute_rank_cost(constraint, lexical_type, true) {
                    Some(rank_cost) => rank_cost,
                    None if is_open && self.is_unconstrained(constraint, lexical_type) => {
                        ACQUIRED_ENTRY_COST / 2.0
                    }
                    None if is_open => UNLICENSED_LISTED_ENTRY_COST,
                    None if licenses_closed_type => UNLICENSED_CLOSED_TYPE_COST,
                    None => 0.0,
                }
            };
            let is_duplicate = is_guess && self.has_equivalent_word(&candidates, &word);
            if !supertags.is_empty() && !is_duplicate {
                let has_gold_pos = allows_gold_pos(context, &supertags, constraint);
                candidates.push(GoldCandidate { word, cost, has_gold_pos });
            }
        }
        Ok(candidates)
    }

    fn add_open_types(
        &self,
        context: &mut TaggingContext,
        form: &str,
        start: u32,
        constraint: &TokenConstraint,
        candidates: &mut Vec<GoldCandidate>,
    ) -> Result<()> {
        let analyses = context.analyze_form(form)?;
        let score_stem =
            |stem: &str| u32::from(!self.grammar.find_entries_by_last_word(stem).is_empty());
        for analysis in select_best_stems(&analyses, score_stem) {
            for (entry, supertags) in context.find_open_entries(&analysis.rules)?.iter() {
                let word = LatticeWord::new(*entry, start..start + 1, analysis.rules.clone());
                let has_gold_pos = allows_gold_pos(context, supertags, constraint);
                let lexical_type = self.grammar.entry(*entry).lexical_type();
                let is_licensed_by_pos = has_gold_pos
                    && (self.free_tokens.contains(&(start as usize))
                        || constraint.pos.is_some()
                            && self.is_unconstrained(constraint, lexical_type));
                let cost = self
                    .compute_guess_cost(constraint, &word)
                    .or(is_licensed_by_pos.then_some(UNLICENSED_GUESS_COST));
                if let Some(cost) = cost
                    && !self.has_equivalent_word(candidates, &word)
                {
                    let stem = Some(context.chart.strings_mut().intern(&analysis.stem));
                    candidates.push(GoldCandidate {
                        word: LatticeWord { stem, ..word },
                        cost,
                        has_gold_pos,
                    });
                }
            }
        }
        Ok(())
    }

    /// Returns whether the acquisition rules are silent on this token or on `lexical_type`.
    fn is_unconstrained(&self, constraint: &TokenConstraint, lexical_type: TypeId) -> bool {
        constraint.choices.is_none() || !self.rules.mentions_type(lexical_type)
    }

    /// Returns the cost of acquiring `word`, or `None` if `constraint` does not license its type.
    fn compute_guess_cost(&self, constraint: &TokenConstraint, word: &LatticeWord) -> Option<f32> {
        let rank_cost = self.compute_rank_cost(
            constraint,
            self.grammar.entry(word.entry).lexical_type(),
            false,
        )?;
        let inflection_cost =
            if word.orthographic_rules.is_empty() { UNINFLECTED_COST } else { 0.0 };
        Some(ACQUIRED_ENTRY_COST + rank_cost + inflection_cost)
    }

    /// Returns the cost of the rank of `lexical_type` in the choices of `constraint`, if it has
    /// one.
    fn compute_rank_cost(
        &self,
        constraint: &TokenConstraint,
        lexical_type: TypeId,
        is_listed: bool,
    ) -> Option<f32> {
        let is_match = |choice: &TypeChoice| {
            if choice.must_be_listed {
                is_listed && self.grammar.hierarchy().subsumes(choice.lexical_type, lexical_type)
            } else {
                choice.lexical_type == lexical_type
            }
        };
        let rank = constraint.choices?.iter().position(is_match)?;
        Some(COST_PER_CHOICE_RANK * rank.min(MAX_CHOICE_RANK) as f32)
    }

    fn has_equivalent_word(&self, candidates: &[GoldCandidate], word: &LatticeWord) -> bool {
        candidates.iter().any(|candidate| are_equivalent_words(self.grammar, word, &candidate.word))
    }
}

fn allows_gold_pos(
    context: &TaggingContext,
    supertags: &SupertagRange,
    constraint: &TokenConstraint,
) -> bool {
    let inventory = &*context.inventory;
    constraint.pos.is_none_or(|gold_pos| {
        inventory
            .get_supertags(supertags)
            .iter()
            .any(|supertag| inventory.get_label_name(supertag.pos) == gold_pos)
    })
}
