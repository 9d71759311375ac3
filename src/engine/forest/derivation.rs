//! One tree of a forest.

use std::sync::Arc;

use smallvec::SmallVec;

use super::packed::{EdgeLabel, SignId};

/// The derivations of one k-best search share their common subtrees.
#[derive(Clone, Debug)]
pub struct Derivation {
    pub label: EdgeLabel,
    pub start: u32,
    pub end: u32,
    pub daughters: SmallVec<Arc<Derivation>, 2>,
    /// The exact sign, its restricted features apart.
    pub sign: SignId,
    /// The sum of the scores of the hyperedges in this tree.
    pub score: f64,
    /// The index of its top hyperedge in the forest that it comes from.
    #[cfg_attr(not(feature = "internals"), allow(dead_code, reason = "only tests read it"))]
    pub hyperedge_index: u32,
}

impl Derivation {
    /// Yields this tree and its subtrees, mothers first and left to right.
    pub fn preorder(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let tree = pending.pop()?;
            pending.extend(tree.daughters.iter().rev().map(|daughter| &**daughter));
            Some(tree)
        })
    }
}
