//! References to the nodes in a unifier, and the failures that identify them.

use crate::engine::types::TypeId;

/// A node inside a [`Unifier`], valid until it is cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnifierCell(pub(crate) u32);

impl UnifierCell {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Why the last operation failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnificationFailure {
    /// Two nodes whose types have no glb. [`Unifier::find_path`] locates them.
    Clash(UnifierCell, UnifierCell),
    Cycle,
    TooLarge,
    /// The result depends on the members of a summarised list.
    Undecided,
    /// During compilation: the constraint of this type has not been expanded yet.
    Unexpanded(TypeId),
}
