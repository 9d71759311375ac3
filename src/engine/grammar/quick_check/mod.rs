//! The quick check, which rejects most failing unifications by comparing bit vectors that encode
//! the types at the paths that clash most often.
//!
//! Each path has a *lane*, a range of bits. The leaf types that can occur at the path are
//! partitioned into classes, one per bit, and a type sets the bits of the classes that it subsumes.
//! Compatible types share a bit, so two structures cannot unify if the intersection of their
//! vectors has an empty lane.
//!
//! Two kinds of failure are not visible at any path before unification, and have dedicated bits. A
//! type such as "list of optional things" constrains a path only *if* the path comes to exist; such
//! a conditional value keeps the lane's *absent* bit, which stored values clear. A difference list
//! is empty through a reentrancy, not through a type.

mod check;
mod difference_lists;
mod lane;
mod reader;
mod vector;

pub(crate) use check::{ProbeKind, QuickCheck, QuickCheckProbe};
pub(crate) use difference_lists::DifferenceLists;
pub(crate) use reader::QuickCheckReader;
pub(crate) use vector::{QuickCheckPrefix, QuickCheckVector};
