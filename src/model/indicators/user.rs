//! User-defined indicators of any depth, indexed so that few are unified with each predicate.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{IndicatorGraph, IndicatorValue};
use super::matching::{PathValue, unifies_with_predicate};
use super::reader::{build_indicator, read_definitions};
use super::structure::LabelledStructure;
use crate::engine::grammar::Grammar;
use crate::engine::types::Hierarchy;
use crate::error::{Result, Source};
use crate::formats::tdl::Definition;
use crate::ml::Symbol;

#[derive(Clone, Debug, Default)]
pub struct UserIndicators {
    indicators: Vec<(String, IndicatorGraph)>,
    /// Indicator indices, by the shortest path to a string value and then by that string.
    anchored: BTreeMap<Vec<Symbol>, FxHashMap<Symbol, Vec<usize>>>,
    /// The indices of the indicators that contain no string.
    unanchored: Vec<usize>,
    warnings: Vec<String>,
}

impl UserIndicators {
    /// Reads the TDL definitions in `source`.
    pub fn read(source: &Source, grammar: &Grammar) -> Result<Self> {
        Self::from_definitions(source, &read_definitions(source)?, grammar)
    }

    /// Builds an indicator from each of `definitions`, which come from `source`.
    pub fn from_definitions(
        source: &Source,
        definitions: &[Definition],
        grammar: &Grammar,
    ) -> Result<Self> {
        let mut result = Self::default();
        for definition in definitions {
            let graph = build_indicator(source, definition, grammar, &mut result.warnings)?;
            result.indicators.push((definition.name.text.clone(), graph));
        }
        for (index, (_, graph)) in result.indicators.iter().enumerate() {
            match find_anchor(graph) {
                Some((path, text)) => {
                    result.anchored.entry(path).or_default().entry(text).or_default().push(index);
                }
                None => result.unanchored.push(index),
            }
        }
        Ok(result)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.indicators.iter().map(|(name, _)| name.as_str())
    }

    /// A line for each tag that an indicator names and the grammar lacks.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Calls `visit` with the indicator name and predicate index of each pair that unifies.
    pub fn for_each_match(
        &self,
        structure: &LabelledStructure,
        hierarchy: &Hierarchy,
        mut visit: impl FnMut(&str, usize),
    ) {
        for predicate in 0..structure.predicates.len() {
            let anchored = self.anchored.iter().filter_map(|(path, by_text)| {
                let follow_arc = |value, &feature| structure.follow_arc(value, feature);
                let value = path.iter().fold(PathValue::Predicate(predicate), follow_arc);
                let PathValue::Atom(IndicatorValue::Text(text)) = value else { return None };
                by_text.get(&text)
            });
            for &candidate in anchored.flatten().chain(&self.unanchored) {
                let (name, indicator) = &self.indicators[candidate];
                if unifies_with_predicate(indicator, structure, predicate, hierarchy) {
                    visit(name, predicate);
                }
            }
        }
    }
}

/// Returns the shortest path from the root of `graph` to a string, and that string.
fn find_anchor(graph: &IndicatorGraph) -> Option<(Vec<Symbol>, Symbol)> {
    let (mut queue, mut visited) = (VecDeque::from([(Vec::new(), 0)]), FxHashSet::default());
    while let Some((path, node)) = queue.pop_front() {
        if let IndicatorValue::Text(text) = graph.get_value(node) {
            return Some((path, text));
        }
        for (feature, target) in graph.get_arcs(node).filter(|(_, target)| visited.insert(*target))
        {
            queue.push_back(([&path[..], &[feature]].concat(), target));
        }
    }
    None
}
