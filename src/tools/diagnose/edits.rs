//! Searches for small edits that make a sentence parse: reordering and deleting words.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::costs::{Cost, DELETION_COST, MAX_STEP_COST, MOVE_COST, NODE_COST, REPETITION_COST};
use super::definitions::DefinitionIndex;
use super::diagnosis::{NearMiss, ReorderedRule};
use super::replay::DerivationReplay;
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::grammar::fold_case;
use crate::engine::lexical::{Lattice, LatticeWord};
use crate::pipeline::{Pass, Worker};

/// The total number of chart edges for each kind of edit, which takes about one second.
const MAX_EDGES: usize = 60_000;
/// Two moves are tried only in sentences with at most this many words.
const MAX_DOUBLE_MOVE_WORDS: usize = 7;
/// The approximate number of derivation nodes per word.
const NODES_PER_WORD: Cost = 3;

/// The token indices of an edited sentence.
type TokenOrder = Vec<u32>;

pub(super) struct EditSearch<'a> {
    pub worker: &'a mut Worker,
    pub lattice: &'a Lattice,
    pub pass: &'a Pass<'a>,
    pub definitions: &'a DefinitionIndex,
    /// The spans that have an edge in the chart of the original sentence.
    pub phrase_spans: FxHashSet<Range<u32>>,
}

struct ParsedEdit {
    order: TokenOrder,
    lattice: Lattice,
    tree: Arc<Derivation>,
    cost: Cost,
}

impl EditSearch<'_> {
    /// Returns the best edit of each kind whose cost, excluding that of its tree, is at most
    /// `max_cost`.
    pub fn find_edits(&mut self, max_cost: Cost) -> Vec<(Cost, NearMiss)> {
        [self.find_reordering(max_cost), self.find_deletion(max_cost)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Returns the vertices from the first word to the last. Punctuation outside them is not
    /// edited.
    fn get_inner_vertices(&self) -> Range<usize> {
        let mut tokens = self.lattice.tokens.iter();
        let end = tokens.clone().rposition(|token| is_word(&token.text)).map_or(0, |last| last + 2);
        tokens.position(|token| is_word(&token.text)).unwrap_or(0)..end
    }

    fn is_phrase(&self, tokens: &[u32]) -> bool {
        let span = tokens[0]..tokens[0] + tokens.len() as u32;
        self.phrase_spans.contains(&span) && tokens.iter().copied().eq(span)
    }

    /// Returns the orders that result from moving one phrase of `order`, shortest moves first.
    fn list_moves(&self, order: &TokenOrder) -> Vec<TokenOrder> {
        let vertices = self.get_inner_vertices();
        let ranges = (2..vertices.len()).flat_map(|width| {
            (vertices.start..vertices.end - width).map(move |start| (start, start + width))
        });
        let swaps = ranges
            .flat_map(|(start, end)| (start + 1..end).map(move |middle| (start, middle, end)));
        let moved = swaps
            .filter(|&(start, middle, end)| {
                self.is_phrase(&order[start..middle]) || self.is_phrase(&order[middle..end])
            })
            .map(|(start, middle, end)| {
                [&order[..start], &order[middle..end], &order[start..middle], &order[end..]]
                    .concat()
            });
        moved.take(MAX_EDGES / order.len()).collect()
    }

    fn find_reordering(&mut self, max_cost: Cost) -> Option<(Cost, NearMiss)> {
        let single_moves = (MOVE_COST <= max_cost)
            .then(|| self.list_moves(&(0..self.lattice.end_vertex).collect()))?;
        let parsed = self
            .find_cheapest_parse(single_moves.iter().map(|order| (order.clone(), MOVE_COST)))
            .or_else(|| {
                let allows_two_moves = 2 * MOVE_COST <= max_cost
                    && self.get_inner_vertices().len() <= MAX_DOUBLE_MOVE_WORDS + 1;
                let double_moves = single_moves
                    .iter()
                    .filter(|_| allows_two_moves)
                    .flat_map(|order| self.list_moves(order));
                let double_moves =
                    double_moves.unique().map(|order| (order, 2 * MOVE_COST)).collect_vec();
                self.find_cheapest_parse(double_moves.into_iter())
            })?;
        let grammar = self.worker.parser().grammar();
        let (lattice, strings) = (&parsed.lattice, &grammar.create_string_table());
        let replay = DerivationReplay {
            grammar,
            lattice,
            strings,
            definitions: self.definitions,
            max_step_cost: MAX_STEP_COST,
        };
        let is_reordered_at =
            |vertex: u32| parsed.order[vertex as usize - 1] > parsed.order[vertex as usize];
        let rules = parsed.tree.preorder().filter_map(|tree| {
            let EdgeLabel::Rule(rule) = tree.label else { return None };
            tree.daughters.iter().skip(1).any(|daughter| is_reordered_at(daughter.start)).then(
                || ReorderedRule {
                    name: replay.get_name(tree).to_owned(),
                    line: self.definitions.get_line(grammar.rule(rule).instance.location),
                    daughters: tree
                        .daughters
                        .iter()
                        .map(|daughter| replay.describe_phrase(daughter))
                        .collect(),
                },
            )
        });
        let sentence = lattice.join_original_texts(0..lattice.end_vertex);
        Some((parsed.cost, NearMiss::Order { sentence, rules: rules.collect() }))
    }

    fn find_deletion(&mut self, max_cost: Cost) -> Option<(Cost, NearMiss)> {
        let (lattice, vertices) = (self.lattice, self.get_inner_vertices());
        let get_folded_text = |span: Range<u32>| fold_case(&lattice.join_original_texts(span));
        let spans = self.phrase_spans.iter().filter(|span| {
            vertices.contains(&(span.start as usize))
                && vertices.contains(&(span.end as usize))
                && 2 * span.len() < vertices.len()
        });
        let deletions = spans.map(|Range { start, end }| {
            let is_repeated = get_folded_text(*start..*end)
                == get_folded_text(start.saturating_sub(end - start)..*start);
            (if is_repeated { REPETITION_COST } else { DELETION_COST }, end - start, *start)
        });
        let shortened = deletions.filter(|deletion| deletion.0 <= max_cost).sorted().map(
            |(edit_cost, length, start)| {
                let order = (0..start).chain(start + length..lattice.end_vertex).collect();
                // Deleted words cost more than their nodes would add to a tree.
                (order, edit_cost + length * (NODES_PER_WORD * NODE_COST + 1))
            },
        );
        let parsed = self.find_cheapest_parse(shortened)?;
        let deleted_tokens = (0..lattice.end_vertex).filter(|token| !parsed.order.contains(token));
        let words = deleted_tokens.map(|token| &lattice.tokens[token as usize].text).join(" ");
        let sentence = parsed.lattice.join_original_texts(0..parsed.lattice.end_vertex);
        Some((parsed.cost, NearMiss::Deletion { words, sentence }))
    }

    /// Parses `orders`, each paired with its edit cost, and returns the parse with the lowest total
    /// cost.
    fn find_cheapest_parse(
        &mut self,
        orders: impl Iterator<Item = (TokenOrder, Cost)>,
    ) -> Option<ParsedEdit> {
        let (mut edge_count, mut parses) = (0, Vec::new());
        for (order, edit_cost) in orders {
            let lattice = reorder_lattice(self.lattice, &order);
            let Ok(chart) = self.worker.build_chart(&lattice, self.pass) else { break };
            let smallest = self.worker.chart().unpack_smallest_reading(&chart);
            parses.extend(smallest.ok().flatten().map(|tree| {
                let cost = edit_cost + NODE_COST * tree.preorder().count() as Cost;
                ParsedEdit { order, lattice, tree, cost }
            }));
            edge_count += chart.edge_count() + self.lattice.tokens.len();
            if edge_count > MAX_EDGES {
                break;
            }
        }
        parses.into_iter().min_by_key(|parsed| parsed.cost)
    }
}

pub(super) fn is_word(token: &str) -> bool {
    token.contains(char::is_alphanumeric)
}

/// Returns `lattice` with its tokens in `order`, keeping the words whose tokens stay contiguous.
fn reorder_lattice(lattice: &Lattice, order: &[u32]) -> Lattice {
    let move_word = |word: &LatticeWord| {
        let start = order.iter().position(|&token| token == word.start)?;
        let end = start + (word.end - word.start) as usize;
        let is_contiguous = order.get(start..end)?.iter().copied().eq(word.start..word.end);
        is_contiguous.then(|| LatticeWord { start: start as u32, end: end as u32, ..word.clone() })
    };
    Lattice {
        tokens: order.iter().map(|&token| lattice.tokens[token as usize].clone()).collect(),
        words: lattice.words.iter().filter_map(move_word).sorted_by_key(|word| word.end).collect(),
        original_texts: order
            .iter()
            .map(|&token| lattice.join_original_texts(token..token + 1))
            .collect(),
        end_vertex: order.len() as u32,
        ..lattice.clone()
    }
}
