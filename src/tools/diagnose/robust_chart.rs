//! A chart of analyses that contain type clashes.
//!
//! It extends the parser's chart by applying rules with robust unification. The cheapest tree over
//! the whole input shows which constraints reject the sentence.

use std::ops::Range;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::clash_cost::ClashCost;
use super::costs::Cost;
use super::dead_rules::DaughterSlot;
use super::replay::DerivationReplay;
use super::robust_edge::{RobustCell, RobustEdge, RobustEdgeOrigin, insert_if_cheaper};
use super::robust_unifier::RobustUnifier;
use super::robust_words::RobustWord;
use super::sentence_chart::unpack_smallest_trees;
use crate::engine::chart::{self, MAX_UNARY_RULES};
use crate::engine::forest::{Derivation, Forest, ForestNodeId};
use crate::engine::grammar::RuleId;
use crate::engine::tfs::FeatureStructure;

/// The number of edges with clashes that are kept over one span.
const BEAM_WIDTH: usize = 80;
/// In memory words unified. It corresponds to a few seconds.
const MAX_WORK: usize = 600_000_000;
/// The work that is counted for one hash table lookup.
const LOOKUP_WORK: usize = 20;

/// The conditions that a resulting tree must satisfy.
pub(super) struct SearchGoal<'a> {
    /// The tree must lie within `outer` and cover `inner`.
    pub outer: Range<u32>,
    pub inner: Range<u32>,
    /// Instance indices. Unless it is empty, the tree is also unified with one of these root
    /// conditions.
    pub roots: &'a [usize],
    /// Whether a tree without a clash does not count.
    pub requires_clash: bool,
}

impl SearchGoal<'_> {
    pub fn accepts_span(&self, span: &Range<u32>) -> bool {
        span.start <= self.inner.start && self.inner.end <= span.end
    }
}

/// An edge as a candidate for one daughter slot.
#[derive(Clone, Copy)]
struct SlotFiller {
    edge: usize,
    /// The weighted cost of the edge plus that of unifying it with the slot.
    weighted_cost: Cost,
    /// The raw cost of the clashes with the slot, which recur when the rule is applied.
    slot_cost: Cost,
}

type DaughterSigns = SmallVec<usize, 2>;

pub(super) struct RobustChart<'a> {
    pub robust: &'a mut RobustUnifier,
    pub replay: &'a DerivationReplay<'a>,
    chart: &'a chart::ChartParser,
    pass: &'a chart::ChartOptions<'a>,
    dead_slots: &'a [DaughterSlot],
    forest: Forest,
    /// By node of the forest, the size of its smallest tree.
    min_tree_sizes: Vec<u32>,
    pub signs: IndexSet<FeatureStructure, FxBuildHasher>,
    /// By sign index, the slots that it unifies with at a bounded cost.
    slot_cache: FxHashMap<usize, Arc<[(DaughterSlot, ClashCost)]>>,
    /// By rule and daughters, the mother and its cost, or else a bound that the cost exceeds.
    mother_cache: FxHashMap<(RuleId, DaughterSigns), Result<(usize, Cost), Cost>>,
    pub edges: Vec<RobustEdge>,
    /// By span and slot, the edges that may fill it, cheapest first.
    fillers: FxHashMap<(u32, u32, DaughterSlot), Arc<[SlotFiller]>>,
    pub cost_bound: Cost,
}

impl<'a> RobustChart<'a> {
    /// `parsed_chart` is the result of parsing with `chart` under `pass`.
    pub fn new(
        robust: &'a mut RobustUnifier,
        replay: &'a DerivationReplay<'a>,
        chart: &'a chart::ChartParser,
        parsed_chart: &chart::Chart,
        pass: &'a chart::ChartOptions<'a>,
        dead_slots: &'a [DaughterSlot],
    ) -> Self {
        let forest = parsed_chart.extract_all_edges();
        let mut min_tree_sizes: Vec<u32> = Vec::new();
        for id in forest.node_ids() {
            let hyperedges = forest.get_hyperedges(id).iter();
            let daughter_sizes = hyperedges.map(|hyperedge| {
                hyperedge
                    .daughters
                    .iter()
                    .map(|daughter| min_tree_sizes[daughter.index()])
                    .sum::<u32>()
            });
            min_tree_sizes.push(1 + daughter_sizes.min().unwrap_or(0));
        }
        robust.work_count = 0;
        let (signs, slot_cache, mother_cache, edges, fillers) = Default::default();
        Self {
            robust,
            replay,
            chart,
            pass,
            dead_slots,
            forest,
            min_tree_sizes,
            signs,
            slot_cache,
            mother_cache,
            edges,
            fillers,
            cost_bound: 0,
        }
    }

    /// Returns the edges of the parser's chart, widest first.
    pub fn list_parser_edges(&self) -> Vec<(Range<u32>, ForestNodeId)> {
        let get_span_and_id =
            |&id: &ForestNodeId| (self.forest.get_node(id).start..self.forest.get_node(id).end, id);
        let edges = self.forest.roots.iter().map(get_span_and_id);
        edges
            .sorted_by_key(|(span, id)| {
                (std::cmp::Reverse(span.len()), self.min_tree_sizes[id.index()])
            })
            .collect()
    }

    /// Returns a tree of the packed edge `node` that also unifies with unrestricted signs.
    pub fn find_valid_tree(&mut self, node: ForestNodeId) -> Option<Arc<Derivation>> {
        let mut trees = self.unpack_trees(node).into_iter();
        trees.find(|tree| self.replay.compute_cost(self.robust, tree, None) == Some(0))
    }

    pub fn unpack_trees(&self, node: ForestNodeId) -> Vec<Arc<Derivation>> {
        unpack_smallest_trees(&self.forest, node)
    }

    /// Fills the chart within `outer`. Returns false if [`MAX_WORK`] or a parser limit was
    /// exceeded.
    pub fn fill_chart(&mut self, outer: Range<u32>, words: &[RobustWord]) -> bool {
        self.edges.clear();
        self.fillers.clear();
        let parser_edges = self.list_parser_edges().into_iter().into_group_map();
        for length in 1..=outer.end - outer.start {
            for span in (outer.start..=outer.end - length).map(|start| start..start + length) {
                let mut cell = RobustCell::default();
                let parsed = parser_edges.get(&span).into_iter().flatten().map(|&node| {
                    let sign = self.chart.get_sign(self.forest.get_node(node).sign).to_structure();
                    (
                        sign,
                        ClashCost::default(),
                        self.min_tree_sizes[node.index()],
                        RobustEdgeOrigin::Chart(node),
                    )
                });
                let robust_words = words.iter().filter(|word| {
                    (word.tree.start..word.tree.end) == span
                        && (1..=self.cost_bound).contains(&word.clash_cost.weighted)
                });
                let robust_words =
                    robust_words.map(|RobustWord { tree, sign, clash_cost, .. }| {
                        (
                            sign.clone(),
                            *clash_cost,
                            tree.preorder().count() as u32,
                            RobustEdgeOrigin::Word(tree.clone()),
                        )
                    });
                for (sign, clash_cost, node_count, origin) in parsed.chain(robust_words) {
                    let sign = self.signs.insert_full(sign).0;
                    insert_if_cheaper(
                        &mut cell,
                        RobustEdge { span: span.clone(), sign, clash_cost, node_count, origin },
                    );
                }
                if length > 1
                    && self.pass.is_open.is_none_or(|is_open| is_open(span.start, span.end))
                {
                    for (rule, _) in
                        self.replay.grammar.rules().filter(|(_, rule)| rule.arity() > 1)
                    {
                        self.extend_daughters(&mut cell, rule, &span, &mut Vec::new());
                    }
                }
                self.close_cell(cell, &span);
                if self.is_limit_exceeded() {
                    return false;
                }
            }
        }
        true
    }

    fn is_limit_exceeded(&self) -> bool {
        self.robust.work_count > MAX_WORK || self.chart.check_limits(0).is_err()
    }

    /// Applies `rule` to every extension of the daughters in `chosen` that reaches the end of
    /// `span`.
    fn extend_daughters(
        &mut self,
        cell: &mut RobustCell,
        rule: RuleId,
        span: &Range<u32>,
        chosen: &mut Vec<SlotFiller>,
    ) {
        let missing_count = (self.replay.grammar.rule(rule).arity() - chosen.len()) as u32;
        if missing_count == 0 {
            return self.apply_rule(cell, rule, span, chosen);
        }
        let remaining_cost =
            self.cost_bound - chosen.iter().map(|filler| filler.weighted_cost).sum::<Cost>();
        let start = chosen.last().map_or(span.start, |last| self.edges[last.edge].span.end);
        let first_end = if missing_count == 1 { span.end } else { start + 1 };
        for end in first_end..(span.end + 2).saturating_sub(missing_count) {
            self.robust.work_count += LOOKUP_WORK;
            let Some(fillers) = self.fillers.get(&(start, end, (rule, chosen.len()))).cloned()
            else {
                continue;
            };
            for &filler in
                fillers.iter().take_while(|filler| filler.weighted_cost <= remaining_cost)
            {
                if missing_count > 1 && self.is_limit_exceeded() {
                    return;
                }
                chosen.push(filler);
                self.extend_daughters(cell, rule, span, chosen);
                chosen.pop();
            }
        }
    }

    fn apply_rule(
        &mut self,
        cell: &mut RobustCell,
        rule: RuleId,
        span: &Range<u32>,
        daughters: &[SlotFiller],
    ) {
        let spans_input = span.len() == self.replay.lattice.end_vertex as usize;
        if self.replay.grammar.rule(rule).is_spanning_only && !spans_input {
            return;
        }
        let weighted_cost: Cost = daughters.iter().map(|filler| filler.weighted_cost).sum();
        let slot_cost: Cost = daughters.iter().map(|filler| filler.slot_cost).sum();
        let signs = daughters.iter().map(|filler| self.edges[filler.edge].sign).collect();
        let Some((sign, cost)) =
            self.build_mother(rule, signs, self.cost_bound - weighted_cost + slot_cost)
        else {
            return;
        };
        let daughter_edges = || daughters.iter().map(|filler| &self.edges[filler.edge]);
        let clash_cost = ClashCost {
            raw: cost + daughter_edges().map(|edge| edge.clash_cost.raw).sum::<Cost>(),
            weighted: weighted_cost + cost.saturating_sub(slot_cost),
        };
        // Edges without clashes are already in the parser's chart.
        if clash_cost.weighted > 0 {
            let node_count = 1 + daughter_edges().map(|edge| edge.node_count).sum::<u32>();
            let origin =
                RobustEdgeOrigin::Rule(rule, daughters.iter().map(|filler| filler.edge).collect());
            insert_if_cheaper(
                cell,
                RobustEdge { span: span.clone(), sign, clash_cost, node_count, origin },
            );
        }
    }

    /// Returns the sign index and raw cost of the mother of `rule` over `signs`, or `None` if the
    /// cost exceeds `max_cost`.
    fn build_mother(
        &mut self,
        rule: RuleId,
        signs: DaughterSigns,
        max_cost: Cost,
    ) -> Option<(usize, Cost)> {
        let key = (rule, signs);
        self.robust.work_count += LOOKUP_WORK;
        match self.mother_cache.get(&key) {
            Some(&Ok(cached)) => return Some(cached).filter(|cached| cached.1 <= max_cost),
            Some(&Err(exceeded)) if max_cost <= exceeded => return None,
            _ => {}
        }
        let (grammar, robust) = (self.replay.grammar, &mut *self.robust);
        robust.clear();
        let cells = grammar.load_rule(rule, &mut robust.unifier);
        let cost = cells[1..].iter().zip(&key.1).try_fold(0, |cost, (&slot, &sign)| {
            let daughter = robust.unifier.load(&self.signs[sign]);
            Some(cost + robust.unify(slot, daughter, max_cost - cost)?)
        });
        let result = cost.and_then(|cost| {
            robust.generalize_top_type(cells[0]);
            let mother =
                robust.unifier.freeze_in_place(cells[0], &[], grammar.packing_restrictor())?;
            Some((self.signs.insert_full(mother.to_structure()).0, cost))
        });
        self.mother_cache.insert(key, result.ok_or(max_cost));
        result
    }

    fn find_matching_slots(&mut self, sign: usize) -> Arc<[(DaughterSlot, ClashCost)]> {
        let Self { robust, signs, replay, pass, dead_slots, .. } = self;
        let compute_slots = || {
            let rules = replay.grammar.rules();
            let rules =
                rules.filter(|(id, rule)| !rule.is_lexical && !pass.excluded_rules.contains(id));
            let slots =
                rules.flat_map(|(id, rule)| (0..rule.arity()).map(move |position| (id, position)));
            let matching_slots = slots.filter_map(|slot @ (rule, position)| {
                robust.clear();
                let cell = replay.grammar.load_rule(rule, &mut robust.unifier)[1 + position];
                let daughter = robust.unifier.load(&signs[sign]);
                Some((
                    slot,
                    ClashCost::compute(robust, cell, daughter, dead_slots.contains(&slot))?,
                ))
            });
            matching_slots.collect()
        };
        self.slot_cache.entry(sign).or_insert_with(compute_slots).clone()
    }

    /// Applies the unary rules in `cell`, and registers its cheapest edges as fillers for longer
    /// spans.
    fn close_cell(&mut self, mut cell: RobustCell, span: &Range<u32>) {
        let mut best_costs = FxHashMap::<usize, Cost>::default();
        let mut fillers = IndexMap::<DaughterSlot, Vec<_>, FxBuildHasher>::default();
        for depth in 0..MAX_UNARY_RULES {
            let layer = std::mem::take(&mut cell).into_values();
            let layer = layer
                .filter(|edge| best_costs.get(&edge.sign).is_none_or(|&cost| edge.cost() < cost));
            let mut remaining_count = BEAM_WIDTH >> depth;
            for edge in layer.sorted_by_key(RobustEdge::cost) {
                let (index, sign, edge_cost) =
                    (self.edges.len(), edge.sign, edge.clash_cost.weighted);
                if edge_cost > 0 && remaining_count == 0 || self.is_limit_exceeded() {
                    continue;
                }
                remaining_count -= usize::from(edge_cost > 0);
                best_costs.insert(sign, edge.cost());
                self.edges.push(edge);
                for &(slot, clash_cost) in self.find_matching_slots(sign).iter() {
                    let filler = SlotFiller {
                        edge: index,
                        weighted_cost: edge_cost + clash_cost.weighted,
                        slot_cost: clash_cost.raw,
                    };
                    if filler.weighted_cost > self.cost_bound {
                        continue;
                    }
                    if self.replay.grammar.rule(slot.0).arity() == 1 {
                        self.apply_rule(&mut cell, slot.0, span, &[filler]);
                    } else {
                        fillers.entry(slot).or_default().push(filler);
                    }
                }
            }
        }
        for (slot, mut fillers) in fillers {
            fillers.sort_by_key(|filler: &SlotFiller| filler.weighted_cost);
            self.fillers.insert((span.start, span.end, slot), fillers.into());
        }
    }
}
