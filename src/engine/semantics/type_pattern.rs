//! Tests whether a sign is compatible with a template, without unifying them.

use crate::engine::tfs::{Feature, Node};
use crate::engine::types::TypeId;

/// Compares types path by path below the root. That is much faster than unification, and gives the
/// same result unless the template depends on a reentrancy.
pub(super) struct TypePattern {
    /// Each feature with the type of its value and the pattern below that value.
    arcs: Vec<(Feature, TypeId, TypePattern)>,
}

impl TypePattern {
    pub fn new(template: Node) -> Self {
        Self::from_difference(template, get_type_constraint(template))
    }

    /// Returns a pattern for the information in `node` that is not in `implied`, the constraint
    /// that every well-formed value at this path satisfies.
    fn from_difference(node: Node, implied: Node) -> Self {
        if node.is_bare() {
            return Self { arcs: Vec::new() };
        }
        let make_arc = |(feature, value): (Feature, Node)| {
            let implied_value =
                implied.get(feature).filter(|other| other.type_id() == value.type_id());
            let subpattern = Self::from_difference(
                value,
                implied_value.unwrap_or_else(|| get_type_constraint(value)),
            );
            let is_informative = implied_value.is_none() || !subpattern.arcs.is_empty();
            is_informative.then(|| (feature, value.type_id(), subpattern))
        };
        Self { arcs: node.informative_arcs().filter_map(make_arc).collect() }
    }

    pub fn matches(&self, node: Node) -> bool {
        self.arcs.iter().all(|(feature, type_id, subpattern)| {
            node.get(*feature).is_none_or(|value| {
                node.signature().hierarchy().glb(value.type_id(), *type_id).is_some()
                    && subpattern.matches(value)
            })
        })
    }
}

fn get_type_constraint(node: Node) -> Node {
    node.signature().get_root_node(node.signature().constraint(node.type_id()))
}
