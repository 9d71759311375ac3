//! Converts a feature structure to an attribute-value matrix (AVM): a tree with coreference tags.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::engine::grammar::Grammar;
use crate::engine::tfs::{Feature, Node, NodeId};
use crate::engine::types::{StringTable, TypeId};

/// Values beyond these limits are elided. Both are several times what the largest grammars need.
const MAX_DEPTH: usize = 50;
const MAX_NODES: usize = 200_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AvmDetail {
    /// Omits unshared values that have the most general type that their feature allows.
    #[default]
    Informative,
    Complete,
}

/// One value of an AVM. A shared value is expanded once, at its shortest path.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Avm {
    /// The coreference tag of a shared value, numbered from 1 in display order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<usize>,
    #[serde(flatten)]
    pub content: AvmContent,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum AvmContent {
    /// The value is expanded at another occurrence of the tag.
    #[serde(rename = "elsewhere")]
    Reference,
    Elided,
    String {
        text: String,
    },
    /// A type, with its features if it has any.
    Matrix {
        name: String,
        features: Vec<(String, Avm)>,
    },
    /// `rest` is the tail after `members`, or `None` if the list ends there.
    List {
        members: Vec<Avm>,
        rest: Option<Box<Avm>>,
    },
}

/// The arc by which breadth-first search first reaches a node, and whether another arc leads to it.
struct AvmVisit {
    first_arc: Option<(NodeId, Feature)>,
    is_shared: bool,
    tag: Option<usize>,
}

struct AvmBuilder<'a> {
    grammar: &'a Grammar,
    strings: &'a StringTable,
    detail: AvmDetail,
    /// The features `FIRST` and `REST`.
    list_features: Option<[Feature; 2]>,
    null_type: Option<TypeId>,
    visits: FxHashMap<NodeId, AvmVisit>,
    tag_count: usize,
}

/// Returns the type of the empty list.
pub(crate) fn get_null_type(grammar: &Grammar) -> Option<TypeId> {
    grammar.resolve_list_type(&grammar.config().null_type)
}

impl Avm {
    pub fn new(grammar: &Grammar, root: Node, strings: &StringTable, detail: AvmDetail) -> Self {
        let mut builder = AvmBuilder {
            grammar,
            strings,
            detail,
            list_features: grammar
                .find_feature("FIRST")
                .zip(grammar.find_feature("REST"))
                .map(Into::into),
            null_type: get_null_type(grammar),
            visits: FxHashMap::default(),
            tag_count: 0,
        };
        builder.mark_shared_nodes(root);
        builder.build_value(root, None, 0)
    }
}

impl AvmBuilder<'_> {
    fn list_arcs<'n>(&self, node: Node<'n>) -> Vec<(Feature, Node<'n>)> {
        let mut arcs: Vec<_> = match self.detail {
            AvmDetail::Informative => node.informative_arcs().collect(),
            AvmDetail::Complete => node.arcs().collect(),
        };
        // A list shows its members and its tail even if they are unconstrained.
        for &feature in self.list_features.iter().flatten() {
            if arcs.iter().all(|arc| arc.0 != feature) {
                arcs.extend(node.get(feature).map(|value| (feature, value)));
            }
        }
        arcs
    }

    fn mark_shared_nodes(&mut self, root: Node) {
        let mut pending = VecDeque::from([(root, None)]);
        while let Some((node, first_arc)) = pending.pop_front() {
            if let Some(visit) = self.visits.get_mut(&node.id()) {
                visit.is_shared = true;
            } else if self.visits.len() < MAX_NODES {
                self.visits.insert(node.id(), AvmVisit { first_arc, is_shared: false, tag: None });
                let arcs = self.list_arcs(node).into_iter();
                pending.extend(arcs.map(|(feature, value)| (value, Some((node.id(), feature)))));
            }
        }
    }

    /// Converts `node`, which was reached by `arc`.
    fn build_value(&mut self, node: Node, arc: Option<(NodeId, Feature)>, depth: usize) -> Avm {
        let Some(visit) = self.visits.get_mut(&node.id()) else {
            return Avm { tag: None, content: AvmContent::Elided };
        };
        if visit.is_shared && visit.tag.is_none() {
            self.tag_count += 1;
            visit.tag = Some(self.tag_count);
        }
        let (tag, name) = (visit.tag, self.strings.text(node.type_id()).to_owned());
        let content = if visit.first_arc != arc {
            AvmContent::Reference
        } else if depth >= MAX_DEPTH {
            AvmContent::Elided
        } else if self.strings.is_string(node.type_id()) {
            AvmContent::String { text: name }
        } else if self.is_null(node) || self.as_cons(node).is_some() {
            self.build_list(node, depth)
        } else {
            let arcs = self.list_arcs(node).into_iter();
            let features = arcs.map(|(feature, value)| {
                let value = self.build_value(value, Some((node.id(), feature)), depth + 1);
                (self.grammar.feature_name(feature).to_owned(), value)
            });
            AvmContent::Matrix { name, features: features.collect() }
        };
        Avm { tag, content }
    }

    fn is_null(&self, node: Node) -> bool {
        self.null_type
            .is_some_and(|null_type| self.grammar.hierarchy().subsumes(null_type, node.type_id()))
            && self.list_arcs(node).is_empty()
    }

    /// Returns the `FIRST` and `REST` arcs of `node` if it displays no other arc.
    fn as_cons<'n>(&self, node: Node<'n>) -> Option<[(Feature, Node<'n>); 2]> {
        let [first, rest] = self.list_features?.map(|feature| Some((feature, node.get(feature)?)));
        (self.list_arcs(node).len() == 2).then_some([first?, rest?])
    }

    fn build_list(&mut self, mut node: Node, depth: usize) -> AvmContent {
        let mut members = Vec::new();
        while let Some([(first, member), (rest, next)]) = self.as_cons(node) {
            members.push(self.build_value(member, Some((node.id(), first)), depth + 1));
            let is_unshared = self.visits.get(&next.id()).is_some_and(|visit| !visit.is_shared);
            if !(is_unshared && (self.is_null(next) || self.as_cons(next).is_some())) {
                let rest = self.build_value(next, Some((node.id(), rest)), depth + 1);
                return AvmContent::List { members, rest: Some(Box::new(rest)) };
            }
            node = next;
        }
        AvmContent::List { members, rest: None }
    }
}
