//! A derivation in a form that can be stored.

use std::sync::Arc;

use crate::engine::forest::{Derivation, EdgeLabel, SignId};

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct FlatNode {
    label: EdgeLabel,
    start: u32,
    end: u32,
    daughter_count: u32,
}

/// The nodes of a derivation in preorder, without signs or scores.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct FlatTree(Vec<FlatNode>);

impl FlatTree {
    pub fn new(tree: &Derivation) -> Self {
        let flatten = |&Derivation { label, start, end, ref daughters, .. }: &Derivation| {
            FlatNode { label, start, end, daughter_count: daughters.len() as u32 }
        };
        Self(tree.preorder().map(flatten).collect())
    }

    pub fn to_derivation(&self) -> Arc<Derivation> {
        let mut stack = Vec::new();
        for &FlatNode { label, start, end, daughter_count } in self.0.iter().rev() {
            let daughters = stack.drain(stack.len() - daughter_count as usize..).rev().collect();
            stack.push(create_node(label, start..end, daughters));
        }
        stack.pop().expect("a derivation has a root")
    }
}

/// Creates a node that belongs to no forest.
pub fn create_node(
    label: EdgeLabel,
    std::ops::Range { start, end }: std::ops::Range<u32>,
    daughters: smallvec::SmallVec<Arc<Derivation>, 2>,
) -> Arc<Derivation> {
    let sign = SignId::default();
    Arc::new(Derivation { label, start, end, daughters, sign, score: 0.0, hyperedge_index: 0 })
}

/// Returns whether two derivations of a sentence have the same rules, entries and spans.
pub fn is_same_tree(left: &Derivation, right: &Derivation) -> bool {
    let describe = |node: &Derivation| match node.label {
        EdgeLabel::Word { entry, .. } => {
            (EdgeLabel::Word { index: 0, entry }, node.start, node.end)
        }
        label => (label, node.start, node.end),
    };
    left.preorder().map(describe).eq(right.preorder().map(describe))
}
