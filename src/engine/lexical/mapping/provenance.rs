//! Finds the nodes that two lexical items share, from how the items were built.
//!
//! ACE does not copy what a lexical rule leaves unchanged, so an entry and its inflections share
//! nodes. A filtering rule cannot give one node two incompatible types. Grammars depend on this: an
//! entry that is underspecified between native and generic is not removed by its own inflections.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::engine::grammar::{EntryId, Grammar, RuleId};
use crate::engine::lexical::probes::traverse_breadth_first;
use crate::engine::tfs::{Feature, FeatureStructureRef, Node, Unifier};

/// The entry, tokens and lexical rules from which a lexical item was built.
pub struct Provenance {
    pub entry: EntryId,
    /// The first and the last vertex.
    pub vertices: (u32, u32),
    /// Under token mapping, one entry is built once for each sequence of tokens in a span.
    pub token_indices: SmallVec<u32, 2>,
    /// The lexical rules, outermost first.
    pub rules: SmallVec<RuleId, 4>,
}

/// The structure in which a node was created.
#[derive(PartialEq)]
enum NodeSource {
    Entry(EntryId, (u32, u32), SmallVec<u32, 2>),
    /// All applications of a rule that start at one vertex use one copy of it.
    Rule(RuleId, u32),
}

impl Provenance {
    /// Returns a key that sorts items as ACE builds them, which decides which of two items
    /// removes the other.
    pub fn make_sort_key<'a>(&self, grammar: &'a Grammar) -> impl Ord + use<'a> {
        let entry = grammar.entry(self.entry);
        let rules: SmallVec<RuleId, 4> = self.rules.iter().rev().copied().collect();
        (rules.len(), self.vertices.0, entry.is_generic(), entry.name(), rules)
    }

    /// Follows the node at `path` down through the rules that share it with their daughters.
    /// Returns the structure that created the node, and the path to the node in that structure.
    fn trace_node(
        &self,
        grammar: &Grammar,
        unifier: &mut Unifier,
        path: &[Feature],
    ) -> (NodeSource, Vec<Feature>) {
        let mut path = path.to_vec();
        for &rule in &self.rules {
            unifier.clear();
            let cells = grammar.load_rule(rule, unifier);
            let path_in_daughter = (1..=path.len()).find_map(|length| {
                let node = unifier.find_value(cells[0], &path[..length])?;
                Some([&unifier.find_path(cells[1], node)?, &path[length..]].concat())
            });
            match path_in_daughter {
                Some(daughter_path) => path = daughter_path,
                None => return (NodeSource::Rule(rule, self.vertices.0), path),
            }
        }
        (NodeSource::Entry(self.entry, self.vertices, self.token_indices.clone()), path)
    }
}

/// A path at which two arguments of a rule have incompatible types.
pub struct TypeConflict {
    pub argument_indices: [usize; 2],
    path: Vec<Feature>,
}

impl TypeConflict {
    pub fn find_all(arguments: &[Node<'_>]) -> Vec<Self> {
        let mut conflicts = Vec::new();
        for [(left_index, &left), (right_index, right)] in
            arguments.iter().enumerate().array_combinations()
        {
            let hierarchy = left.signature().hierarchy();
            for (path, node) in traverse_breadth_first(Vec::new(), left) {
                let right_type = right.follow_path(&path).map(Node::type_id);
                if right_type
                    .is_some_and(|type_id| hierarchy.glb(node.type_id(), type_id).is_none())
                {
                    conflicts.push(Self { argument_indices: [left_index, right_index], path });
                }
            }
        }
        conflicts
    }

    /// Returns whether the two `items` share the node at `self.path`.
    pub fn is_on_shared_node(
        &self,
        grammar: &Grammar,
        unifier: &mut Unifier,
        items: [(FeatureStructureRef<'_>, &Provenance); 2],
    ) -> bool {
        let [left_type, right_type] = items.map(|(sign, _)| {
            grammar.get_root_node(sign).follow_path(&self.path).map(Node::type_id)
        });
        left_type.is_some() && left_type == right_type && {
            let [left, right] =
                items.map(|(_, item)| item.trace_node(grammar, unifier, &self.path));
            left == right
        }
    }
}
