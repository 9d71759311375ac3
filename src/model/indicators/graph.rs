//! Unification in the signature of argument structures.
//!
//! This signature is independent of the grammar, so the chart's unifier, which enforces the
//! grammar's type constraints, does not apply.

use smallvec::SmallVec;

use super::structure::LabelledStructure;
use crate::engine::types::{Hierarchy, TypeId};
use crate::ml::Symbol;

/// The string-valued features of a predicate.
pub const TEXT_FEATURES: [&str; 4] = ["WORD", "NAME", "SENSE", "TAG"];
/// The feature whose value is the lexical type of the predicate's word.
pub const TYPE_FEATURE: &str = "TYPE";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IndicatorValue {
    Any,
    Absent,
    /// A predicate that may have features besides its arcs.
    OpenPredicate,
    /// A predicate for which every feature without an arc is absent.
    ClosedPredicate,
    Text(Symbol),
    Type(TypeId),
}

impl IndicatorValue {
    pub fn compute_glb(self, other: Self, hierarchy: &Hierarchy) -> Option<Self> {
        match (self, other) {
            (Self::Any, value) | (value, Self::Any) => Some(value),
            (Self::OpenPredicate, Self::ClosedPredicate)
            | (Self::ClosedPredicate, Self::OpenPredicate) => Some(Self::ClosedPredicate),
            (Self::Type(left), Self::Type(right)) => hierarchy.glb(left, right).map(Self::Type),
            _ => (self == other).then_some(self),
        }
    }
}

#[derive(Clone, Debug)]
struct IndicatorNode {
    value: IndicatorValue,
    arcs: SmallVec<(Symbol, usize), 8>,
    /// The union-find parent, once the node has been unified into another.
    forward: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct IndicatorGraph {
    nodes: Vec<IndicatorNode>,
}

impl IndicatorGraph {
    /// Returns a graph in which each predicate of `structure` is the node with the same index.
    pub fn from_structure(structure: &LabelledStructure) -> Self {
        let mut graph = Self::default();
        for predicate in &structure.predicates {
            let node = graph.add_node(IndicatorValue::ClosedPredicate);
            graph.nodes[node].arcs.extend(predicate.arguments.iter().copied());
        }
        let text_features = TEXT_FEATURES.map(Symbol::from_text);
        for (node, predicate) in structure.predicates.iter().enumerate() {
            let texts = text_features.into_iter().zip(predicate.list_texts());
            let labels = texts
                .filter(|(_, text)| *text != Symbol::NONE)
                .map(|(feature, text)| (feature, IndicatorValue::Text(text)))
                .chain(
                    predicate
                        .lexical_type
                        .map(|id| (Symbol::from_text(TYPE_FEATURE), IndicatorValue::Type(id))),
                );
            for (feature, value) in labels {
                let label_node = graph.add_node(value);
                graph.nodes[node].arcs.push((feature, label_node));
            }
        }
        graph
    }

    pub fn add_node(&mut self, value: IndicatorValue) -> usize {
        self.nodes.push(IndicatorNode { value, arcs: SmallVec::new(), forward: None });
        self.nodes.len() - 1
    }

    /// Adds an open predicate whose `feature` has the value `target`.
    pub fn add_parent(&mut self, feature: Symbol, target: usize) -> usize {
        let node = self.add_node(IndicatorValue::OpenPredicate);
        self.nodes[node].arcs.push((feature, target));
        node
    }

    /// Copies the nodes of `other` into this graph, and returns the index of the first copy.
    pub fn append(&mut self, other: &Self) -> usize {
        let offset = self.nodes.len();
        self.nodes.extend(other.nodes.iter().map(|node| IndicatorNode {
            value: node.value,
            arcs: node.arcs.iter().map(|&(feature, target)| (feature, target + offset)).collect(),
            forward: node.forward.map(|target| target + offset),
        }));
        offset
    }

    pub fn dereference(&self, mut node: usize) -> usize {
        while let Some(target) = self.nodes[node].forward {
            node = target;
        }
        node
    }

    pub fn get_value(&self, node: usize) -> IndicatorValue {
        self.nodes[self.dereference(node)].value
    }

    pub fn get_arcs(&self, node: usize) -> impl Iterator<Item = (Symbol, usize)> {
        self.nodes[self.dereference(node)]
            .arcs
            .iter()
            .map(|&(feature, target)| (feature, self.dereference(target)))
    }

    pub fn follow_arc(&self, node: usize, feature: Symbol) -> Option<usize> {
        self.get_arcs(node)
            .find(|(arc_feature, _)| *arc_feature == feature)
            .map(|(_, target)| target)
    }

    /// Unifies two nodes destructively. If it returns `false`, the graph is left inconsistent.
    pub fn unify(&mut self, left: usize, right: usize, hierarchy: &Hierarchy) -> bool {
        let mut pending = vec![(left, right)];
        while let Some((left, right)) = pending.pop() {
            let (left, right) = (self.dereference(left), self.dereference(right));
            if left == right {
                continue;
            }
            let Some(value) = self.get_value(left).compute_glb(self.get_value(right), hierarchy)
            else {
                return false;
            };
            for (source, destination) in [(left, right), (right, left)] {
                for (feature, target) in self.nodes[source].arcs.clone() {
                    match self.follow_arc(destination, feature) {
                        Some(other_target) => pending.push((target, other_target)),
                        None if self.get_value(destination) == IndicatorValue::ClosedPredicate => {
                            pending.push((target, self.add_node(IndicatorValue::Absent)));
                        }
                        None => self.nodes[destination].arcs.push((feature, target)),
                    }
                }
            }
            // A closed predicate becomes the representative, because it never gains arcs.
            let (representative, merged) =
                if self.get_value(left) == value { (left, right) } else { (right, left) };
            self.nodes[representative].value = value;
            self.nodes[merged].forward = Some(representative);
        }
        true
    }
}
