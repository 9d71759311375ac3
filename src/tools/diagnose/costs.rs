//! The cost of each kind of failure. A lower cost marks a more probable cause, which is reported
//! first.
//!
//! The most common mistake is a pair of sisters that disagree in one value. A daughter that clashes
//! with the rule itself costs more, because it suggests that the rule is the wrong one.

pub(super) type Cost = u32;

/// A clash between two values without features, such as two cases.
pub(super) const ATOMIC_CLASH_COST: Cost = 10;
/// A clash between an empty list and a non-empty one.
pub(super) const LIST_CLASH_COST: Cost = 14;
/// The base cost of a clash between values with features, such as two parts of speech. Each feature
/// adds 1, because more information is discarded.
pub(super) const MIN_STRUCTURAL_CLASH_COST: Cost = 16;
pub(super) const MAX_STRUCTURAL_CLASH_COST: Cost = 28;
/// Each swap of two adjacent spans.
pub(super) const MOVE_COST: Cost = 15;
/// A deletion. It is less informative than a clash, so it is expensive unless the words repeat the
/// preceding ones.
pub(super) const DELETION_COST: Cost = 30;
pub(super) const REPETITION_COST: Cost = 8;
/// An analysis that does not cover the whole sentence.
pub(super) const PARTIAL_COST: Cost = 40;
/// Each derivation node, because the smaller of two analyses is more probably the intended one.
pub(super) const NODE_COST: Cost = 2;
/// A search discards a derivation if one unification costs more.
pub(super) const MAX_STEP_COST: Cost = 200;
/// A bound that no unification reaches, and that sums of costs do not overflow.
pub(super) const UNBOUNDED_COST: Cost = 1 << 20;
