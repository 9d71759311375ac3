//! Diagnoses a sentence that has no parse, or none with the expected constituents.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::bracketing::ExpectedSpans;
use super::candidates::CandidateTree;
use super::costs::{ATOMIC_CLASH_COST, Cost, MAX_STEP_COST, NODE_COST, PARTIAL_COST};
use super::dead_rules::find_dead_slots;
use super::diagnosis::{FailureDiagnosis, NamedPhrase, NearMiss};
use super::edits::EditSearch;
use super::explainer::Explainer;
use super::replay::DerivationReplay;
use super::robust_chart::{RobustChart, SearchGoal};
use super::robust_unifier::RobustUnifier;
use super::robust_words::{RobustWord, RobustWordBuilder};
use super::unknown_words::UnknownWord;
use crate::engine::forest::Derivation;
use crate::engine::lexical::{Lattice, LatticeWord};
use crate::files;
use crate::pipeline::{Options, ParseError, Pass, Worker};

const MAX_NEAR_MISSES: usize = 3;
const MAX_ALTERNATIVE_CONSTITUENTS: usize = 2;
/// The number of edges over one span that are tried to find one that is valid with unrestricted
/// signs.
const MAX_EDGES_PER_SPAN: usize = 20;
/// The number of morphological analyses of one token that are tried with affixes in a forbidden
/// order.
const MAX_MISORDERED_ANALYSES: usize = 200;

impl Explainer<'_> {
    /// Returns `None` if `sentence` has a strict reading that has all of `expected_spans`.
    pub(super) fn diagnose_failure(
        &self,
        worker: &mut Worker,
        sentence: &str,
        expected_spans: Option<&ExpectedSpans>,
    ) -> Result<Option<FailureDiagnosis>, ParseError> {
        let strict = Options { strict: true, ..self.options.clone() };
        let is_open = |start, end| expected_spans.is_none_or(|spans| spans.allows_span(start..end));
        let Some(pass) = self.parser.list_passes(&strict).next() else { return Ok(None) };
        let pass = Pass { is_open: Some(&is_open), ..pass };
        let mut lattice = worker
            .build_lattice(strict.form.to_input(&files::normalize(sentence)), &strict.limits)?;
        let mut items = worker.build_lexical_items(&lattice, &pass)?;
        items.complete.retain(|item| is_open(item.start, item.end));
        let chart = worker.chart();
        let parsed_chart = chart.parse(&items, &pass)?;
        let is_parsed = chart.unpack_smallest_reading(&parsed_chart)?.is_some();
        if is_parsed && expected_spans.is_none() {
            return Ok(None);
        }

        let (grammar, chart, uncovered) =
            (self.parser.grammar(), &*chart, items.find_uncovered_tokens());
        uncovered.iter().for_each(|&token| self.add_misordered_words(&mut lattice, token));
        let (strings, definitions) = (chart.strings(), self.definitions);
        let replay = DerivationReplay {
            grammar,
            lattice: &lattice,
            strings,
            definitions,
            max_step_cost: MAX_STEP_COST,
        };
        let mut robust = RobustUnifier::new(grammar);
        let dead_slots = find_dead_slots(&mut robust);
        let words = RobustWordBuilder {
            robust: &mut robust,
            excluded_rules: pass.excluded_rules,
            dead_slots: &dead_slots,
        }
        .build_words(&lattice);
        let mut robust_chart =
            RobustChart::new(&mut robust, &replay, chart, &parsed_chart, &pass, &dead_slots);
        let mut goal = SearchGoal {
            outer: 0..lattice.end_vertex,
            inner: 0..lattice.end_vertex,
            roots: pass.roots,
            requires_clash: false,
        };
        let mut failure = FailureDiagnosis::default();
        if let Some(expected_spans) = expected_spans {
            let is_missing = |span: &&Range<u32>| {
                find_valid_tree_over(&mut robust_chart, |other| {
                    expected_spans.trim_punctuation(other.clone()) == **span
                })
                .is_none()
            };
            match expected_spans.constituents.iter().find(is_missing) {
                Some(span) => {
                    failure.constituent = Some(lattice.join_original_texts(span.clone()));
                    let outer = expected_spans.include_punctuation(span);
                    if outer != goal.outer {
                        goal = SearchGoal { outer, inner: span.clone(), roots: &[], ..goal };
                    }
                }
                None if is_parsed => return Ok(None),
                None => {}
            }
        }
        failure.phrases = find_widest_phrases(&mut robust_chart, &replay, &goal.outer);
        failure.unknown_words = self.find_generic_words(&lattice);
        if !uncovered.is_empty() {
            for token in uncovered {
                self.explain_uncovered_token(&mut failure, &replay, &mut robust, &words, token);
            }
        } else {
            let phrase_spans =
                robust_chart.list_parser_edges().into_iter().map(|(span, _)| span).collect();
            let candidates = robust_chart.find_candidates(&goal, &words);
            let alternatives = match expected_spans.filter(|_| failure.constituent.is_none()) {
                Some(spans) => find_constituent_alternatives(&mut robust_chart, spans, &words),
                None => Vec::new(),
            };
            let mut near_misses = describe_candidates(&replay, &mut robust, &candidates, &goal);
            if expected_spans.is_none() {
                let max_cost =
                    candidates.first().filter(|candidate| candidate.satisfies_goal(&goal));
                let max_cost =
                    max_cost.map_or(Cost::MAX, |best| best.weighted_cost + 2 * NODE_COST);
                let mut edits = EditSearch {
                    worker,
                    lattice: &lattice,
                    pass: &pass,
                    definitions,
                    phrase_spans,
                };
                near_misses.extend(edits.find_edits(max_cost));
            }
            near_misses.sort_by_key(|(cost, _)| *cost);
            let max_cost = near_misses.first().map_or(0, |(best, _)| best + ATOMIC_CLASH_COST);
            // The best clash is kept whatever its cost, because only a clash names source lines.
            let best_clash_index =
                near_misses.iter().position(|entry| matches!(entry.1, NearMiss::Clash { .. }));
            let close_misses = near_misses.into_iter().enumerate();
            let close_misses = close_misses
                .filter(|(index, (cost, _))| *cost <= max_cost || Some(*index) == best_clash_index);
            failure.near_misses =
                close_misses.map(|(_, (_, near_miss))| near_miss).take(MAX_NEAR_MISSES).collect();
            failure.near_misses.extend(alternatives);
        }
        failure.unknown_words =
            failure.unknown_words.into_iter().unique_by(|word| word.token.clone()).collect();
        Ok(Some(failure))
    }

    /// Adds the words for `token` that lexical lookup omits because their affixes are in a
    /// forbidden order, so that the resulting clash can be reported.
    fn add_misordered_words(&self, lattice: &mut Lattice, token: u32) {
        let grammar = self.parser.grammar();
        let analyses = self
            .parser
            .lexical()
            .analyze_form_unfiltered(&lattice.join_original_texts(token..token + 1));
        let words = analyses.iter().flat_map(|analysis| {
            let entries = grammar.find_entries_by_last_word(&analysis.stem).iter();
            let single_word_entries =
                entries.filter(|&&entry| grammar.entry(entry).stem().len() == 1);
            single_word_entries
                .map(|&entry| LatticeWord::new(entry, token..token + 1, analysis.rules.clone()))
        });
        let is_new = |word: &LatticeWord| {
            let get_key =
                |word: &LatticeWord| (word.entry, word.start, word.orthographic_rules.clone());
            lattice.words.iter().all(|old| get_key(old) != get_key(word))
        };
        let new_words = words.filter(is_new).take(MAX_MISORDERED_ANALYSES).collect_vec();
        lattice.words.extend(new_words);
    }

    fn describe_unknown_word(&self, token: &str) -> UnknownWord {
        UnknownWord::new(
            self.parser.grammar(),
            self.definitions,
            token,
            &self.parser.lexical().analyze_form_unfiltered(token),
        )
    }

    /// Returns the tokens that only generic entries cover, except names and numbers.
    fn find_generic_words(&self, lattice: &Lattice) -> Vec<UnknownWord> {
        let is_generic = |word: &LatticeWord| self.parser.grammar().entry(word.entry).is_generic();
        let generic_tokens = lattice.tokens.iter().zip(0..).filter(|(token, index)| {
            let mut covering_words =
                lattice.words.iter().filter(|word| (word.start..word.end).contains(index));
            token.text.starts_with(char::is_lowercase)
                && covering_words.next().is_some_and(is_generic)
                && covering_words.all(is_generic)
        });
        let describe =
            |text| UnknownWord { has_generic_entry: true, ..self.describe_unknown_word(text) };
        generic_tokens.map(|(token, _)| describe(&token.text)).collect()
    }

    /// Adds to `failure` the reason why `token` has no lexical item in the chart.
    fn explain_uncovered_token(
        &self,
        failure: &mut FailureDiagnosis,
        replay: &DerivationReplay,
        robust: &mut RobustUnifier,
        words: &[RobustWord],
        token: u32,
    ) {
        let covering_words =
            words.iter().filter(|word| (word.tree.start..word.tree.end).contains(&token));
        let covering_words = covering_words.min_set_by_key(|word| word.clash_cost.weighted);
        if let Some(word) = covering_words.first().filter(|word| word.clash_cost.weighted > 0) {
            let failures = replay.list_failures(robust, &word.tree, None);
            let near_miss = NearMiss::Clash { failures, is_partial: false };
            if !failure.near_misses.contains(&near_miss) {
                failure.near_misses.push(near_miss);
            }
        } else {
            let entries = covering_words.iter().filter_map(|word| word.tree.preorder().last());
            let removed_entries =
                entries.map(|entry| replay.get_name(entry).to_owned()).unique().collect();
            let word =
                self.describe_unknown_word(&replay.lattice.join_original_texts(token..token + 1));
            failure.unknown_words.push(UnknownWord { removed_entries, ..word });
        }
    }
}

fn find_valid_tree_over(
    robust_chart: &mut RobustChart,
    accepts_span: impl Fn(&Range<u32>) -> bool,
) -> Option<Arc<Derivation>> {
    let edges = robust_chart.list_parser_edges().into_iter().filter(|(span, _)| accepts_span(span));
    edges.take(MAX_EDGES_PER_SPAN).find_map(|(_, node)| robust_chart.find_valid_tree(node))
}

/// An expected constituent may be built by the wrong rule, so that only the phrase above it fails.
/// Returns the cheapest analysis with a clash of each of the smallest `spans`.
fn find_constituent_alternatives(
    robust_chart: &mut RobustChart,
    spans: &ExpectedSpans,
    words: &[RobustWord],
) -> Vec<NearMiss> {
    let replay = robust_chart.replay;
    let goals = spans.constituents.iter().map(|span| SearchGoal {
        outer: spans.include_punctuation(span),
        inner: span.clone(),
        roots: &[],
        requires_clash: true,
    });
    let goals = goals.filter(|goal| goal.outer != (0..replay.lattice.end_vertex));
    let goals = goals.sorted_by_key(|goal| goal.inner.len()).take(MAX_ALTERNATIVE_CONSTITUENTS);
    robust_chart.robust.work_count = 0;
    let near_misses = goals.filter_map(|goal| {
        let candidates = robust_chart.find_candidates(&goal, words);
        let best = candidates.iter().find(|candidate| candidate.satisfies_goal(&goal))?;
        let failures = replay.list_failures(robust_chart.robust, &best.tree, None);
        (!failures.is_empty()).then_some(NearMiss::Clash { failures, is_partial: true })
    });
    near_misses.collect()
}

/// Greedily selects the widest valid phrases inside `outer_span` that do not overlap.
fn find_widest_phrases(
    robust_chart: &mut RobustChart,
    replay: &DerivationReplay,
    outer_span: &Range<u32>,
) -> Vec<NamedPhrase> {
    let mut trees: Vec<Arc<Derivation>> = Vec::new();
    for span in robust_chart.list_parser_edges().into_iter().map(|(span, _)| span).unique() {
        let is_disjoint = trees.iter().all(|tree| tree.end <= span.start || span.end <= tree.start);
        if is_disjoint && outer_span.start <= span.start && span.end <= outer_span.end {
            trees.extend(find_valid_tree_over(robust_chart, |other| *other == span));
        }
    }
    trees.sort_by_key(|tree| tree.start);
    trees.iter().map(|tree| replay.describe_phrase(tree)).collect()
}

/// Returns the cheapest `candidates` that fail on different source lines, with their costs.
fn describe_candidates(
    replay: &DerivationReplay,
    robust: &mut RobustUnifier,
    candidates: &[CandidateTree],
    goal: &SearchGoal,
) -> Vec<(Cost, NearMiss)> {
    let max_cost = candidates.first().map_or(0, |best| best.cost() + ATOMIC_CLASH_COST);
    let close_candidates = candidates.iter().take_while(|candidate| candidate.cost() <= max_cost);
    let replayed = close_candidates.map(|candidate| {
        (candidate, replay.list_failures(robust, &candidate.tree, candidate.root))
    });
    let distinct =
        replayed.filter(|(_, failures)| !failures.is_empty()).unique_by(|(_, failures)| {
            let operands = failures
                .iter()
                .flat_map(|failure| &failure.clashes)
                .flat_map(|clash| &clash.operands);
            let lines = operands
                .map(|operand| operand.sources.first().map(|source| source.line.to_string()));
            lines.sorted().collect_vec()
        });
    let described = distinct.map(|(candidate, failures)| {
        let is_partial = !candidate.satisfies_goal(goal);
        let cost = candidate.cost() + if is_partial { PARTIAL_COST } else { 0 };
        (cost, NearMiss::Clash { failures, is_partial })
    });
    described.take(MAX_NEAR_MISSES).collect()
}
