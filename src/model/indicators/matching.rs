//! Tests whether an indicator unifies with a predicate, in most cases without copying either.

use smallvec::SmallVec;

use super::graph::{IndicatorGraph, IndicatorValue, TEXT_FEATURES, TYPE_FEATURE};
use super::structure::LabelledStructure;
use crate::engine::types::Hierarchy;
use crate::ml::Symbol;

/// What a path of a [`LabelledStructure`] leads to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PathValue {
    Predicate(usize),
    Atom(IndicatorValue),
}

impl LabelledStructure {
    pub(super) fn follow_arc(&self, value: PathValue, feature: Symbol) -> PathValue {
        let absent = PathValue::Atom(IndicatorValue::Absent);
        let PathValue::Predicate(index) = value else { return absent };
        let predicate = &self.predicates[index];
        if let Some(&(_, argument)) = predicate.arguments.iter().find(|(role, _)| *role == feature)
        {
            return PathValue::Predicate(argument);
        }
        let label = match TEXT_FEATURES.iter().position(|name| Symbol::from_text(name) == feature) {
            Some(position) => Some(predicate.list_texts()[position])
                .filter(|&text| text != Symbol::NONE)
                .map(IndicatorValue::Text),
            None if feature == Symbol::from_text(TYPE_FEATURE) => {
                predicate.lexical_type.map(IndicatorValue::Type)
            }
            None => None,
        };
        label.map_or(absent, PathValue::Atom)
    }
}

/// Follows the paths of an indicator through a structure.
struct PathMatcher<'a> {
    indicator: &'a IndicatorGraph,
    structure: &'a LabelledStructure,
    hierarchy: &'a Hierarchy,
    /// The visited nodes of the indicator, each with its first value in the structure.
    bindings: SmallVec<(usize, PathValue), 16>,
    type_count: usize,
    /// Whether a coreference joins two values of the structure, which only unification can compare.
    joins_values: bool,
}

impl PathMatcher<'_> {
    /// Returns false only if `node` of the indicator cannot unify with `value`.
    fn match_node(&mut self, node: usize, value: PathValue) -> bool {
        if let Some(&(_, bound)) = self.bindings.iter().find(|(other, _)| *other == node) {
            self.joins_values |= bound != value;
            return match (bound, value) {
                (PathValue::Predicate(left), PathValue::Predicate(right)) => {
                    let predicates = &self.structure.predicates;
                    predicates[left].list_texts() == predicates[right].list_texts()
                }
                (PathValue::Atom(_), PathValue::Atom(_)) => true,
                _ => false,
            };
        }
        self.bindings.push((node, value));
        let required = self.indicator.get_value(node);
        self.type_count += usize::from(matches!(required, IndicatorValue::Type(_)));
        let actual = match value {
            PathValue::Predicate(_) => IndicatorValue::ClosedPredicate,
            PathValue::Atom(atom) => atom,
        };
        required.compute_glb(actual, self.hierarchy).is_some()
            && self.indicator.get_arcs(node).all(|(feature, target)| {
                self.match_node(target, self.structure.follow_arc(value, feature))
            })
    }
}

/// Returns whether `indicator`, whose root is node 0, unifies with the predicate at `index`.
pub(super) fn unifies_with_predicate(
    indicator: &IndicatorGraph,
    structure: &LabelledStructure,
    index: usize,
    hierarchy: &Hierarchy,
) -> bool {
    let bindings = SmallVec::new();
    let mut matcher = PathMatcher {
        indicator,
        structure,
        hierarchy,
        bindings,
        type_count: 0,
        joins_values: false,
    };
    if !matcher.match_node(indicator.dereference(0), PathValue::Predicate(index)) {
        return false;
    }
    // Two paths may lead to one lexical type, which may unify with each type but not with both.
    if !matcher.joins_values && matcher.type_count < 2 {
        return true;
    }
    let mut graph = IndicatorGraph::from_structure(structure);
    let root = graph.append(indicator);
    graph.unify(index, root, hierarchy)
}
