//! Fills the chart, shortest spans first, so that a cell is complete and packed before it is used.

use std::ops::Range;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::beam::{BeamState, ChartBeam, EdgeCost};
use super::edges::{Chart, ChartCell, ChartEdge, EdgeOrigin, NONE, PassiveEdge};
use super::items::{LexicalItem, LexicalItems};
use super::parser::ChartParser;
use crate::engine::forest::{EdgeLabel, SignId};
use crate::engine::grammar::{Grammar, RuleId};
use crate::engine::types::iterate_set_bits;
use crate::engine::unify::{LimitError, RuleFilter, RuleSlot, SignLevel, SlotRole};

/// The maximum number of consecutive unary rules. It ends rule cycles.
pub const MAX_UNARY_RULES: usize = 10;

/// Before packing, a beam keeps this many signs for each edge that a cell may have.
const SIGNS_PER_BEAM_EDGE: usize = 3;

/// What the parser may build, and what counts as a complete analysis.
#[derive(Clone, Copy, Default)]
pub struct ChartOptions<'a> {
    /// A reading must unify with one of these, which index [`Grammar::instances`].
    pub roots: &'a [usize],
    pub excluded_rules: &'a [RuleId],
    /// Returns whether branching rules may build a phrase between two vertices.
    pub is_open: Option<&'a dyn Fn(u32, u32) -> bool>,
}

/// The slots of the rules that may apply in a span.
struct AllowedSlots {
    /// A bit set of slots.
    unary: Vec<u64>,
    /// Bit sets for keys on the left, and for keys on the right.
    keys: [Vec<u64>; 2],
    /// The indices of the first slots of the rules with more than two daughters.
    long: Vec<usize>,
}

impl AllowedSlots {
    fn new(filter: &RuleFilter, is_allowed: impl Fn(RuleId) -> bool) -> Self {
        let is_selected =
            |slot: &RuleSlot, position| slot.position == position && is_allowed(slot.rule);
        let build_set = |role, position| {
            let add_bit = |bits: u64, slot| bits << 1 | u64::from(is_selected(slot, position));
            let chunks = filter.get_slots(role).chunks(64);
            chunks.map(|slots| slots.iter().rev().fold(0, add_bit)).collect()
        };
        let long_slots = filter.get_slots(SlotRole::Long).iter();
        Self {
            unary: build_set(SlotRole::Unary, 0),
            keys: [build_set(SlotRole::Key, 0), build_set(SlotRole::Key, 1)],
            long: long_slots.positions(|slot| is_selected(slot, 0)).collect(),
        }
    }
}

struct ChartBuilder<'a> {
    parser: &'a mut ChartParser,
    grammar: &'a Grammar,
    chart: Chart,
    /// The span whose cell is being filled.
    span: Range<u32>,
    allowed: &'a AllowedSlots,
    /// The signs that were built since the last packing, each with its last backpointer and
    /// its cost.
    results: IndexMap<SignId, (u32, EdgeCost), FxBuildHasher>,
    /// Without a beam, all costs are 0.
    beam: Option<BeamState<'a>>,
    max_cost: f32,
}

impl ChartParser {
    pub fn parse(
        &mut self,
        items: &LexicalItems,
        options: &ChartOptions,
    ) -> Result<Chart, LimitError> {
        self.parse_in_beam(items, options, None)
    }

    /// Like [`Self::parse`], but builds only the edges within `beam`.
    pub fn parse_in_beam(
        &mut self,
        items: &LexicalItems,
        options: &ChartOptions,
        beam: Option<ChartBeam>,
    ) -> Result<Chart, LimitError> {
        let grammar = self.grammar().clone();
        let [inner_slots, spanning_slots] = [false, true].map(|is_spanning| {
            AllowedSlots::new(&self.rule_filter, |rule| {
                (is_spanning || !grammar.rule(rule).is_spanning_only)
                    && !options.excluded_rules.contains(&rule)
            })
        });
        let chart = Chart::new(items, options.roots);
        let mut builder = ChartBuilder {
            parser: self,
            grammar: &grammar,
            beam: beam.map(|beam| BeamState::new(beam, &chart)),
            max_cost: beam.map_or(0.0, |beam| beam.max_cost),
            chart,
            span: 0..0,
            allowed: &inner_slots,
            results: IndexMap::default(),
        };
        let get_order = |item: &&LexicalItem| (item.end - item.start, item.start);
        let mut pending_items = items.complete.iter().sorted_by_key(get_order).peekable();
        for length in 1..=items.end {
            builder.allowed = if length == items.end { &spanning_slots } else { &inner_slots };
            for start in 0..=items.end - length {
                let end = start + length;
                builder.span = start..end;
                while let Some(item) =
                    pending_items.next_if(|item| (item.start, item.end) == (start, end))
                {
                    builder.add_lexical_item(items, item)?;
                }
                if length > 1 && options.is_open.is_none_or(|is_open| is_open(start, end)) {
                    builder.apply_branching_rules()?;
                }
                builder.complete_cell()?;
            }
        }
        let mut chart = builder.chart;
        chart.is_pruned = beam.is_some();
        if items.end > 0 {
            let spanning_edges = &chart.passive_edges[chart.get_cell(0, items.end).passive_edges];
            chart.root_edges = self.find_root_edges(spanning_edges, options.roots)?;
        }
        Ok(chart)
    }

    /// Returns the ids of the `edges` that unify with one of `roots`.
    pub(super) fn find_root_edges(
        &mut self,
        edges: &[PassiveEdge],
        roots: &[usize],
    ) -> Result<Vec<u32>, LimitError> {
        let mut ids = Vec::new();
        for edge in edges {
            ids.extend(self.sign_table.find_root(edge.content.sign, roots)?.map(|_| edge.id));
        }
        Ok(ids)
    }
}

impl ChartBuilder<'_> {
    fn check_size(&mut self) -> Result<(), LimitError> {
        self.parser.check_chart_size(self.chart.edges.len(), self.chart.count_bytes())
    }

    #[inline]
    fn add_result(&mut self, sign: SignId, origin: EdgeOrigin, cost: EdgeCost) {
        let (last_backpointer, min_cost) = self.results.entry(sign).or_insert((NONE, cost));
        *min_cost = min_cost.select_cheaper(cost);
        *last_backpointer = self.chart.add_backpointer(origin, *last_backpointer);
        if let EdgeOrigin::Short(EdgeLabel::Rule(rule), _)
        | EdgeOrigin::Long(EdgeLabel::Rule(rule), _) = origin
        {
            self.parser.sign_table.count_edge(rule);
        }
    }

    fn add_lexical_item(
        &mut self,
        items: &LexicalItems,
        item: &LexicalItem,
    ) -> Result<(), LimitError> {
        let sign = if self.parser.packs_exactly() {
            Some(item.sign)
        } else {
            self.parser.sign_table.restrict_sign(item.sign)?
        };
        if let Some(sign) = sign {
            let cost = self.beam.as_ref().map_or(0.0, |state| {
                state.beam.costs.get_supertag_cost(item.word, &items.list_rules(item))
            });
            self.add_result(
                sign,
                EdgeOrigin::Packed(item.edge),
                EdgeCost { cost, unary_rule: None },
            );
        }
        Ok(())
    }

    fn apply_branching_rules(&mut self) -> Result<(), LimitError> {
        let Range { start, end } = self.span;
        for middle in start + 1..end {
            let (left, right) =
                (self.chart.get_cell(start, middle), self.chart.get_cell(middle, end));
            if !left.passive_edges.is_empty()
                && !right.passive_edges.is_empty()
                && self.beam.as_mut().is_none_or(|beam| beam.select_split(start..end, middle))
            {
                self.combine_cells(0, &left, &right)?;
                self.combine_cells(1, &right, &left)?;
                self.check_size()?;
            }
        }
        let span_cost =
            self.beam.as_ref().map_or(0.0, |state| state.beam.costs.get_span_cost(start, end));
        let max_cost = self.max_cost;
        for &slot_index in self.allowed.long.iter().filter(|_| span_cost <= max_cost) {
            self.extend_long_rule(slot_index, start, &mut SmallVec::new())?;
        }
        Ok(())
    }

    /// Applies the binary rules whose key is the daughter at `key_position`.
    fn combine_cells(
        &mut self,
        key_position: usize,
        keys: &ChartCell,
        sisters: &ChartCell,
    ) -> Result<(), LimitError> {
        for (word_index, allowed) in self.allowed.keys[key_position].iter().enumerate() {
            let open_slots = self.chart.get_open_slots(sisters, word_index) & allowed;
            if open_slots == 0 {
                continue;
            }
            for key_index in keys.passive_edges.clone() {
                let key = self.chart.passive_edges[key_index];
                let key_slots =
                    self.parser.rule_filter.get_slot_set(key.content.class, SlotRole::Key);
                for bit in iterate_set_bits(open_slots & key_slots[word_index]) {
                    self.apply_binary_rule(word_index * 64 + bit, key, sisters)?;
                }
            }
        }
        Ok(())
    }

    /// Applies one binary rule to `key` and each compatible edge of `sisters`.
    #[inline]
    fn apply_binary_rule(
        &mut self,
        slot_index: usize,
        key: PassiveEdge,
        sisters: &ChartCell,
    ) -> Result<(), LimitError> {
        let ChartParser { sign_table, rule_filter, .. } = &mut *self.parser;
        sign_table.count_step()?;
        let slot = rule_filter.get_slots(SlotRole::Key)[slot_index];
        let active_cost = self.beam.as_ref().map_or(0.0, |beam| beam.get_active_cost(slot, key.id));
        if active_cost > self.max_cost {
            return Ok(());
        }
        let Some(active) = rule_filter.create_active_edge(slot_index, key.content, sign_table)?
        else {
            return Ok(());
        };
        let quick_check = self.grammar.quick_check();
        let slot_prefix = rule_filter.get_sister_vector(active).prefix();
        for word_index in 0..sisters.passive_edges.len().div_ceil(64) {
            let first_index = sisters.passive_edges.start + word_index * 64;
            let prefixes = &self.chart.prefixes[first_index..];
            let edge_set =
                self.chart.get_sisters(sisters, slot_index, word_index, &self.parser.rule_filter);
            // This loop has no branch on the outcome, which could not be predicted.
            let candidates = iterate_set_bits(edge_set).fold(0, |bits, bit| {
                bits | u64::from(quick_check.may_unify_prefixes(&slot_prefix, &prefixes[bit]))
                    << bit
            });
            for bit in iterate_set_bits(candidates) {
                let sister = self.chart.passive_edges[first_index + bit];
                let cost = self
                    .beam
                    .as_ref()
                    .map_or(0.0, |beam| active_cost + beam.get_final_cost(sister.id));
                if cost <= self.max_cost
                    && let Some(mother) = self.complete_active_edge(active, slot, key, sister)?
                {
                    let daughters =
                        if slot.position == 0 { [key.id, sister.id] } else { [sister.id, key.id] };
                    self.add_result(
                        mother,
                        EdgeOrigin::Short(EdgeLabel::Rule(slot.rule), daughters),
                        EdgeCost { cost, unary_rule: None },
                    );
                }
            }
        }
        Ok(())
    }

    /// Returns the mother of the edge `active`, created from `slot` and `key`, given `sister`.
    #[inline(always)]
    fn complete_active_edge(
        &mut self,
        active: usize,
        slot: RuleSlot,
        key: PassiveEdge,
        sister: PassiveEdge,
    ) -> Result<Option<SignId>, LimitError> {
        let ChartParser { sign_table, rule_filter, .. } = &mut *self.parser;
        let sister_vector = rule_filter.get_vector(sister.content.class);
        if self
            .grammar
            .quick_check()
            .may_unify(rule_filter.get_sister_vector(active), sister_vector)
            && let Some(structure) =
                rule_filter.get_active_structure(active, slot, key.content.sign, sign_table)?
        {
            return Ok(sign_table.complete_active_structure(
                slot.rule,
                structure,
                sister.content.sign,
            )?);
        }
        Ok(None)
    }

    /// Tries every continuation of `daughters`, the first daughters of a rule with more than two,
    /// which end at `vertex`. `slot_index` is the slot that follows them.
    fn extend_long_rule(
        &mut self,
        slot_index: usize,
        vertex: u32,
        daughters: &mut SmallVec<PassiveEdge, 4>,
    ) -> Result<(), LimitError> {
        let slots = self.parser.rule_filter.get_slots(SlotRole::Long);
        let rule = slots[slot_index - usize::from(!daughters.is_empty())].rule;
        let missing_count = (self.grammar.rule(rule).arity() - daughters.len()) as u32;
        if !daughters.is_empty() {
            let signs: SmallVec<_, 4> = daughters.iter().map(|edge| edge.content.sign).collect();
            let mother = self.parser.sign_table.apply_rule(SignLevel::Chart, rule, &signs)?;
            let Some(mother) = mother else { return Ok(()) };
            if missing_count == 0 {
                let index = self.chart.long_daughters.len() as u32;
                self.chart.long_daughters.push(daughters.iter().map(|edge| edge.id).collect());
                self.add_result(
                    mother,
                    EdgeOrigin::Long(EdgeLabel::Rule(rule), index),
                    EdgeCost::ZERO,
                );
                return self.check_size();
            }
        }
        let first_end = if missing_count == 1 { self.span.end } else { vertex + 1 };
        for end in first_end..(self.span.end + 2).saturating_sub(missing_count) {
            for index in self.chart.get_cell(vertex, end).passive_edges {
                let edge = self.chart.passive_edges[index];
                let slot_set =
                    self.parser.rule_filter.get_slot_set(edge.content.class, SlotRole::Long);
                if slot_set[slot_index / 64] >> (slot_index % 64) & 1 == 1 {
                    daughters.push(edge);
                    self.extend_long_rule(slot_index + 1, end, daughters)?;
                    daughters.pop();
                }
            }
        }
        Ok(())
    }

    /// Applies the unary rules in layers, which keeps the forest acyclic, and packs the cell.
    fn complete_cell(&mut self) -> Result<(), LimitError> {
        let cell_start = self.chart.passive_edges.len();
        for depth in 0..=MAX_UNARY_RULES {
            if self.results.is_empty() {
                break;
            }
            let layer_start = self.chart.passive_edges.len();
            let Range { start, end } = self.span;
            let is_spanning = end - start == self.chart.token_count;
            if let Some(state) = self.beam.as_ref().filter(|_| !is_spanning) {
                self.results
                    .sort_by(|_, (_, left), _, (_, right)| left.cost.total_cmp(&right.cost));
                self.results.truncate(SIGNS_PER_BEAM_EDGE * state.beam.max_edges_per_cell);
            }
            for (sign, (last_backpointer, cost)) in self.results.drain(..) {
                let id = self.chart.add_edge(ChartEdge { sign, start, end, last_backpointer });
                self.beam.iter_mut().for_each(|beam| beam.add_edge(start..end, cost));
                let content = self.parser.rule_filter.classify_sign(sign, &self.parser.sign_table);
                self.chart.passive_edges.push(PassiveEdge { id, content });
            }
            self.pack_edges(layer_start)?;
            if depth < MAX_UNARY_RULES {
                for index in layer_start..self.chart.passive_edges.len() {
                    self.apply_unary_rules(self.chart.passive_edges[index])?;
                }
            }
            if self.results.is_empty() && depth > 0 {
                self.pack_edges(cell_start)?;
            }
            self.check_size()?;
        }
        if let Some(beam) = &mut self.beam {
            // The best edges over the whole sentence may fail the root conditions.
            let is_spanning = self.span.len() == self.chart.token_count as usize;
            beam.close_cell(&mut self.chart, cell_start, is_spanning);
        }
        if self.chart.passive_edges.len() > cell_start {
            let rule_filter = &mut self.parser.rule_filter;
            for edge in &self.chart.passive_edges[cell_start..] {
                for role in [SlotRole::Key, SlotRole::Sister, SlotRole::Long] {
                    rule_filter.compute_slot_set(edge.content.class, role, self.grammar);
                }
            }
            self.chart.close_cell(self.span.clone(), cell_start, rule_filter);
        }
        Ok(())
    }

    fn pack_edges(&mut self, first_index: usize) -> Result<(), LimitError> {
        self.parser.pack_edges(&mut self.chart, first_index)?;
        self.beam.iter_mut().for_each(|beam| beam.add_host_edges(&self.chart));
        Ok(())
    }

    fn apply_unary_rules(&mut self, daughter: PassiveEdge) -> Result<(), LimitError> {
        let (sign, class) = (daughter.content.sign, daughter.content.class);
        self.parser.rule_filter.compute_slot_set(class, SlotRole::Unary, self.grammar);
        let costs =
            self.beam.as_mut().map(|beam| beam.get_unary_costs(self.span.clone(), daughter.id));
        for (word_index, allowed) in self.allowed.unary.iter().enumerate() {
            let slots = self.parser.rule_filter.get_slot_set(class, SlotRole::Unary)[word_index];
            for slot_index in iterate_set_bits(allowed & slots).map(|bit| word_index * 64 + bit) {
                let rule = self.parser.rule_filter.get_slots(SlotRole::Unary)[slot_index].rule;
                let cost = costs.as_ref().map_or(0.0, |(cost, unary)| cost + unary.0[rule.index()]);
                if cost > self.max_cost {
                    continue;
                }
                let mother = self.parser.sign_table.apply_rule(SignLevel::Chart, rule, &[sign])?;
                if let Some(mother) = mother
                    && !(mother == sign && self.parser.packs_exactly())
                {
                    let origin = EdgeOrigin::Short(EdgeLabel::Rule(rule), [daughter.id, NONE]);
                    self.add_result(mother, origin, EdgeCost { cost, unary_rule: Some(rule) });
                }
            }
        }
        Ok(())
    }
}
