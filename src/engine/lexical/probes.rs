//! A quick check for tokens and lexical items: types at a few paths, compared before unifying.

use std::collections::VecDeque;

use indexmap::IndexSet;

use crate::engine::tfs::{Feature, Node};
use crate::engine::types::TypeId;

/// The maximum number of type tests for one constraint.
const MAX_TEST_COUNT: usize = 24;
/// The maximum number of nodes that one traversal visits.
const MAX_NODE_COUNT: usize = 400;

/// Marks a type that has not been read yet.
const UNREAD: TypeId = TypeId(u32::MAX);

/// The index of a probe, and a type that must be compatible with an item's type at that probe.
pub type TypeTest = (usize, TypeId);

/// The *probes*: the paths at which items are tested.
#[derive(Default)]
pub struct ProbeSet(IndexSet<Vec<Feature>>);

/// The types of one item by probe. Most items are tested at few probes, so each is read on demand.
pub struct ProbeCache(Vec<TypeId>);

impl ProbeSet {
    /// Returns the index of the probe for `path`, or `None` for the empty path.
    pub fn add_path(&mut self, path: &[Feature]) -> Option<usize> {
        (!path.is_empty()).then(|| self.0.insert_full(path.to_vec()).0)
    }

    /// Returns tests that an item must pass to unify with `constraint`.
    pub fn add_tests(&mut self, constraint: Node<'_>) -> Vec<TypeTest> {
        let is_informative = |(path, node): &(Vec<Feature>, Node<'_>)| {
            path.last()
                .is_some_and(|&feature| node.type_id() != node.signature().value_type(feature))
        };
        let nodes = traverse_breadth_first(Vec::new(), constraint).filter(is_informative);
        let tests = nodes.filter_map(|(path, node)| Some((self.add_path(&path)?, node.type_id())));
        tests.take(MAX_TEST_COUNT).collect()
    }

    pub fn create_cache(&self) -> ProbeCache {
        ProbeCache(vec![UNREAD; self.0.len()])
    }

    /// Returns the type of `item` at `probe_index`, or the top type if it has no such path.
    #[inline]
    pub fn get_type(&self, item: Node<'_>, cache: &mut ProbeCache, probe_index: usize) -> TypeId {
        if cache.0[probe_index] == UNREAD {
            cache.0[probe_index] =
                item.follow_path(&self.0[probe_index]).map_or(TypeId::TOP, Node::type_id);
        }
        cache.0[probe_index]
    }

    #[inline]
    pub fn passes_tests(&self, item: Node<'_>, cache: &mut ProbeCache, tests: &[TypeTest]) -> bool {
        tests.iter().all(|&(probe_index, expected)| {
            let actual = self.get_type(item, cache, probe_index);
            actual == expected || item.signature().hierarchy().glb(actual, expected).is_some()
        })
    }
}

/// Yields `node`, which is at `path`, and the nodes below it that their types do not imply.
pub fn traverse_breadth_first(
    path: Vec<Feature>,
    node: Node<'_>,
) -> impl Iterator<Item = (Vec<Feature>, Node<'_>)> {
    let mut queue = VecDeque::from([(path, node)]);
    let nodes = std::iter::from_fn(move || {
        let (path, node) = queue.pop_front()?;
        if !node.is_bare() {
            let arcs = node.informative_arcs();
            queue.extend(arcs.map(|(feature, value)| ([&path[..], &[feature]].concat(), value)));
        }
        Some((path, node))
    });
    nodes.take(MAX_NODE_COUNT)
}
