//! The signs of a generation chart, which have markers instead of skolems.

use super::skolem::{Skolem, Skolems};
use crate::engine::forest::SignId;
use crate::engine::tfs::UnifierCell;

/// The number of a marker. Those of two operands are numbered in one sequence.
pub(super) type Position = u8;
pub(super) const NO_POSITION: Position = Position::MAX;
pub(super) const NO_SKOLEM: Skolem = Skolem::MAX;

/// A sign or a partly applied rule, with the skolem of each of its markers. A rule's words are
/// followed by the addresses of its mother and of its open daughters, the next one last.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct BoundSign {
    pub sign: SignId,
    pub skolems: Skolems,
}

/// The node of a skolem or a marker in a unifier, and the variable that has it.
#[derive(Clone, Copy)]
pub(super) struct VariableCells {
    pub skolem: UnifierCell,
    pub variable: UnifierCell,
}

/// What the chart compares before it unifies: of a sign, or of the next daughter of a rule.
#[derive(Clone, Copy, Default)]
pub(super) struct Fingerprint<T> {
    /// The id of a quick-check vector.
    pub class: u32,
    /// INDEX, LTOP and XARG.
    pub hook: [T; 3],
}

impl Fingerprint<Position> {
    pub fn new(class: u32, hook: [Option<usize>; 3]) -> Self {
        let encode =
            |position: Option<usize>| position.map_or(NO_POSITION, |index| index as Position);
        Self { class, hook: hook.map(encode) }
    }

    pub fn bind(self, left: &[Skolem], right: &[Skolem]) -> Fingerprint<Skolem> {
        let hook = self.hook.map(|position| match position {
            NO_POSITION => NO_SKOLEM,
            _ => get_skolem(left, right, position),
        });
        Fingerprint { class: self.class, hook }
    }
}

/// Returns the skolem of the marker at `position`, given those of both operands.
#[inline]
pub(super) fn get_skolem(left: &[Skolem], right: &[Skolem], position: Position) -> Skolem {
    let position = usize::from(position);
    left.get(position).copied().unwrap_or_else(|| right[position - left.len()])
}
