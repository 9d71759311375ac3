//! Applies chart-mapping rules to one lattice.

use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::match_cache::RegexMatchCache;
use super::provenance::{Provenance, TypeConflict};
use super::rule::{MappingArgument, MappingRule, OutputSegment};
use super::rule_set::MappingRuleSet;
use crate::engine::lexical::lazy_regex::format_search_error;
use crate::engine::lexical::probes::ProbeCache;
use crate::engine::tfs::{FeatureStructure, FeatureStructureRef, Restrictor, Unifier};
use crate::engine::types::StringTable;
use crate::error::Result;

// Rules that do not terminate exceed one of these limits.
/// The maximum number of items for each input item.
const MAX_GROWTH_FACTOR: usize = 300;
/// The maximum number of times that an item is tried as an argument.
const MAX_SEARCH_STEPS: usize = 50_000_000;
const MAX_STRING_BYTES: usize = 100_000;

/// An item of the rewritten lattice.
pub enum MappedItem {
    /// The input item at this index.
    Kept(usize),
    Created(FeatureStructure),
}

/// Rewrites the lattice of `items`, whose vertices are in topological order. An inserted vertex
/// increments the later ones. `provenances` is parallel to `items` if they are lexical items, and
/// is otherwise empty.
pub fn apply_rules<'a, 'item: 'a>(
    rule_set: &'a MappingRuleSet,
    items: impl IntoIterator<Item = (Range<u32>, FeatureStructureRef<'item>)>,
    provenances: &'a [Provenance],
    unifier: &'a mut Unifier,
    strings: &'a mut StringTable,
    match_cache: &'a mut RegexMatchCache,
) -> Result<Vec<(Range<u32>, MappedItem)>> {
    match_cache.begin_sentence();
    let make_item = |(span, structure): (_, FeatureStructureRef<'item>)| {
        MappingItem::new(rule_set, ItemStructure::Input(structure), span)
    };
    let items: Vec<MappingItem<'a>> = items.into_iter().map(make_item).collect();
    let mut rewriter = LatticeRewriter {
        rule_set,
        provenances,
        unifier,
        strings,
        match_cache,
        active_indices: (0..items.len()).collect(),
        input_count: items.len(),
        end_vertex: items.iter().map(|item| item.span.end).max().unwrap_or(0),
        items,
        step_count: 0,
        candidates: Vec::new(),
        tried_tuples: FxHashSet::default(),
    };
    let mut rule_index = 0;
    while let Some(rule) = rule_set.rules.get(rule_index) {
        let has_applied =
            rewriter.apply_rule(rule).map_err(|cause| rule_set.make_error(rule, cause))?;
        rule_index = match rule_set.find_jump_target(rule) {
            Some(target_index) if has_applied => target_index,
            _ => rule_index + 1,
        };
    }
    let active_items = rewriter.items.into_iter().enumerate().filter(|(_, item)| item.is_active);
    let mapped_items = active_items.map(|(index, item)| match item.structure {
        ItemStructure::Input(_) => (item.span, MappedItem::Kept(index)),
        ItemStructure::Created(structure) => (item.span, MappedItem::Created(structure)),
    });
    Ok(mapped_items.collect())
}

enum ItemStructure<'a> {
    Input(FeatureStructureRef<'a>),
    Created(FeatureStructure),
}

impl ItemStructure<'_> {
    fn borrow(&self) -> FeatureStructureRef<'_> {
        match self {
            Self::Input(structure) => *structure,
            Self::Created(structure) => structure.borrow(),
        }
    }
}

struct MappingItem<'a> {
    structure: ItemStructure<'a>,
    span: Range<u32>,
    probe_cache: ProbeCache,
    /// False after a rule has consumed the item.
    is_active: bool,
}

impl<'a> MappingItem<'a> {
    fn new(rule_set: &MappingRuleSet, structure: ItemStructure<'a>, span: Range<u32>) -> Self {
        Self { structure, span, probe_cache: rule_set.probes.create_cache(), is_active: true }
    }
}

/// The index of one item for each argument of a rule.
type ArgumentTuple = SmallVec<usize, 6>;

struct LatticeRewriter<'a> {
    rule_set: &'a MappingRuleSet,
    provenances: &'a [Provenance],
    unifier: &'a mut Unifier,
    strings: &'a mut StringTable,
    match_cache: &'a mut RegexMatchCache,
    /// All items, including consumed ones. The input items come first.
    items: Vec<MappingItem<'a>>,
    /// The indices of the active items, in ascending order.
    active_indices: Vec<usize>,
    input_count: usize,
    end_vertex: u32,
    step_count: usize,
    /// For each argument of the current rule, the indices of the items that pass its tests.
    candidates: Vec<Vec<usize>>,
    /// The tuples to which the current rule has been applied, with or without success.
    tried_tuples: FxHashSet<ArgumentTuple>,
}

impl LatticeRewriter<'_> {
    /// Applies `rule` until it changes nothing, or once if it has a jump target. Returns whether
    /// the lattice has changed.
    fn apply_rule(&mut self, rule: &MappingRule) -> Result<bool, String> {
        self.candidates.resize_with(self.candidates.len().max(rule.arguments.len()), Vec::new);
        for argument_index in 0..rule.arguments.len() {
            self.candidates[argument_index].clear();
            self.add_candidates(rule, argument_index, 0)?;
            if self.candidates[argument_index].is_empty() {
                return Ok(false);
            }
        }
        self.tried_tuples.clear();
        let mut has_applied = false;
        let mut cursor = 0;
        while let Some(&item_index) = self.candidates[0].get(cursor) {
            let previous_item_count = self.items.len();
            if !self.extend_tuple(rule, &mut ArgumentTuple::new(), item_index)? {
                cursor += 1;
                continue;
            }
            if rule.jump_target.is_some() {
                return Ok(true);
            }
            has_applied = true;
            for argument_index in 0..rule.arguments.len() {
                self.add_candidates(rule, argument_index, previous_item_count)?;
            }
            // A new item may complete a tuple that starts with an earlier item.
            if rule.arguments.len() > 1 && self.items.len() > previous_item_count {
                cursor = 0;
            }
        }
        Ok(has_applied)
    }

    /// Adds to `candidates` the active items from `min_item_index` on that pass the tests of the
    /// argument at `argument_index`.
    fn add_candidates(
        &mut self,
        rule: &MappingRule,
        argument_index: usize,
        min_item_index: usize,
    ) -> Result<(), String> {
        let start = self.active_indices.partition_point(|&index| index < min_item_index);
        for cursor in start..self.active_indices.len() {
            let item_index = self.active_indices[cursor];
            if self.matches_argument(&rule.arguments[argument_index], item_index)? {
                self.candidates[argument_index].push(item_index);
            }
        }
        Ok(())
    }

    fn matches_argument(
        &mut self,
        argument: &MappingArgument,
        item_index: usize,
    ) -> Result<bool, String> {
        let MappingRuleSet { grammar, probes, patterns, .. } = self.rule_set;
        let MappingItem { structure, probe_cache, .. } = &mut self.items[item_index];
        let item = grammar.get_root_node(structure.borrow());
        for test in &argument.regex_tests {
            let value = probes.get_type(item, probe_cache, test.probe_index);
            if !self.match_cache.is_match(patterns, test.pattern_index, value, self.strings)? {
                return Ok(false);
            }
        }
        Ok(probes.passes_tests(item, probe_cache, &argument.type_tests))
    }

    /// Appends `item_index` to `tuple`, and applies `rule` to each completion of the tuple until
    /// the lattice changes. Returns whether it has changed.
    fn extend_tuple(
        &mut self,
        rule: &MappingRule,
        tuple: &mut ArgumentTuple,
        item_index: usize,
    ) -> Result<bool, String> {
        self.step_count += 1;
        if self.step_count > MAX_SEARCH_STEPS
            || self.items.len() > MAX_GROWTH_FACTOR * self.input_count
        {
            return Err("chart mapping does not terminate on this input".into());
        }
        let argument_index = tuple.len();
        let get_span = |index| self.items[*tuple.get(index).unwrap_or(&item_index)].span.clone();
        if !self.items[item_index].is_active
            || !rule.positions.accepts_argument(argument_index, self.end_vertex, get_span)
            || tuple.contains(&item_index)
        {
            return Ok(false);
        }
        tuple.push(item_index);
        let mut has_changed = false;
        if tuple.len() == rule.arguments.len() {
            has_changed =
                self.tried_tuples.insert(tuple.clone()) && self.apply_to_tuple(rule, tuple)?;
        } else {
            for cursor in 0..self.candidates[argument_index + 1].len() {
                has_changed =
                    self.extend_tuple(rule, tuple, self.candidates[argument_index + 1][cursor])?;
                if has_changed {
                    break;
                }
            }
        }
        tuple.pop();
        Ok(has_changed)
    }

    /// Replaces the inputs in `tuple` by the outputs of `rule`. Returns whether anything changed.
    fn apply_to_tuple(
        &mut self,
        rule: &MappingRule,
        tuple: &ArgumentTuple,
    ) -> Result<bool, String> {
        let Some(outputs) = self.build_outputs(rule, tuple)? else { return Ok(false) };
        let is_on_shared_node = |conflict: &TypeConflict| {
            let items = conflict.argument_indices.map(|argument_index| {
                let item_index = tuple[argument_index];
                (self.items[item_index].structure.borrow(), &self.provenances[item_index])
            });
            conflict.is_on_shared_node(&self.rule_set.grammar, self.unifier, items)
        };
        let has_provenances = tuple.iter().all(|&index| index < self.provenances.len());
        if has_provenances && rule.conflicts.iter().any(is_on_shared_node) {
            return Ok(false);
        }
        let mut consumed_indices = ArgumentTuple::from(&tuple[..rule.arity.input_count]);
        let previous_item_count = self.items.len();
        for (structure, span) in outputs.into_iter().zip(self.allocate_output_spans(rule, tuple)?) {
            let is_duplicate = |&&index: &&usize| {
                self.items[index].span == span
                    && self.items[index].structure.borrow() == structure.borrow()
            };
            if let Some(duplicate_index) = self.active_indices.iter().find(is_duplicate) {
                consumed_indices.retain(|index| index != duplicate_index);
            } else {
                self.active_indices.push(self.items.len());
                self.items.push(MappingItem::new(
                    self.rule_set,
                    ItemStructure::Created(structure),
                    span,
                ));
            }
        }
        for &index in &consumed_indices {
            self.items[index].is_active = false;
            self.active_indices.remove(self.active_indices.partition_point(|&other| other < index));
        }
        Ok(!consumed_indices.is_empty() || self.items.len() > previous_item_count)
    }

    /// Returns the outputs of `rule`, or `None` if its arguments do not unify with `tuple`.
    fn build_outputs(
        &mut self,
        rule: &MappingRule,
        tuple: &ArgumentTuple,
    ) -> Result<Option<Vec<FeatureStructure>>, String> {
        self.unifier.clear();
        let root = self.unifier.load(self.rule_set.grammar.get_structure(&rule.instance));
        for (argument, &item_index) in rule.arguments.iter().zip(tuple) {
            let item = self.unifier.load(self.items[item_index].structure.borrow());
            let slot = self.unifier.descend_path(root, &argument.path);
            if !slot.is_some_and(|slot| self.unifier.unify(slot, item)) {
                return Ok(None);
            }
        }
        for (path, segments) in &rule.templates {
            let text = self.expand_template(segments, tuple)?;
            let value = self.unifier.create_node(self.strings.intern(&text));
            if let Some((&feature, parent_path)) = path.split_last()
                && let Some(parent) = self.unifier.descend_path(root, parent_path)
            {
                self.unifier.replace_value(parent, feature, value);
            }
        }
        let freeze_output = |(index, path): (usize, &Vec<_>)| {
            let cell = self.unifier.descend_path(root, path)?;
            // `freeze_in_place` avoids a copy of the unifier's heap, but invalidates its cells.
            if index + 1 == rule.output_paths.len() {
                let output = self.unifier.freeze_in_place(cell, &[], &Restrictor::NONE);
                output.map(FeatureStructureRef::to_structure)
            } else {
                self.unifier.freeze(cell, &Restrictor::NONE)
            }
        };
        Ok(rule.output_paths.iter().enumerate().map(freeze_output).collect())
    }

    /// Concatenates `segments`, with the captures taken from the items in `tuple`.
    fn expand_template(
        &mut self,
        segments: &[OutputSegment],
        tuple: &ArgumentTuple,
    ) -> Result<String, String> {
        let MappingRuleSet { grammar, probes, patterns, .. } = self.rule_set;
        let mut text = String::new();
        for segment in segments {
            match *segment {
                OutputSegment::Literal(ref literal) => text.push_str(literal),
                OutputSegment::Capture { argument_index, test, group_number, convert_case } => {
                    let MappingItem { structure, probe_cache, .. } =
                        &mut self.items[tuple[argument_index]];
                    let item = grammar.get_root_node(structure.borrow());
                    let value =
                        self.strings.text(probes.get_type(item, probe_cache, test.probe_index));
                    if let Some(regex) = patterns[test.pattern_index].get_regex_for(value)?
                        && let Some(captures) =
                            regex.captures(value).map_err(format_search_error)?
                        && let Some(group) = captures.get(group_number)
                    {
                        text.push_str(&convert_case(group.as_str()));
                    }
                }
            }
        }
        if text.len() > MAX_STRING_BYTES {
            return Err(format!("an output string of this rule exceeds {MAX_STRING_BYTES} bytes"));
        }
        Ok(text)
    }

    /// Returns the output spans. Inserts a vertex between adjacent outputs that divide one span.
    fn allocate_output_spans(
        &mut self,
        rule: &MappingRule,
        tuple: &ArgumentTuple,
    ) -> Result<Vec<Range<u32>>, String> {
        let get_span = |argument_index: usize| self.items[tuple[argument_index]].span.clone();
        let spans =
            rule.positions.compute_output_spans(rule.arity.output_count, self.end_vertex, get_span);
        let mut spans: Vec<Range<u32>> = spans.into_iter().flatten().collect();
        for (left, right) in rule.positions.iterate_adjacent_outputs() {
            if spans[left].end != spans[right].start {
                let vertex = spans[left].start + 1;
                for span in self.items.iter_mut().map(|item| &mut item.span).chain(&mut spans) {
                    span.start += u32::from(span.start >= vertex);
                    span.end += u32::from(span.end >= vertex);
                }
                self.end_vertex += 1;
                (spans[left].end, spans[right].start) = (vertex, vertex);
            }
        }
        if spans.iter().any(Range::is_empty) {
            return Err("the position constraints of this rule give an output an empty span".into());
        }
        Ok(spans)
    }
}
