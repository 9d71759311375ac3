//! Typed feature structures: how they are stored, read, unified and generalised.
//!
//! A structure is an immutable array of 32-bit words (see `layout`). It is *unfilled*: values that
//! its types imply are omitted, and read from the type constraints. A [`Unifier`] works on scratch
//! copies and freezes results into a canonical form, so equal structures have equal words.

mod cell;
mod feature;
mod freeze;
mod freezer;
mod generalise;
pub(crate) mod layout;
mod node;
mod paths;
mod pool;
mod restrictor;
mod signature;
mod structure;
mod subsume;
mod unifier;

pub use cell::{UnificationFailure, UnifierCell};
pub use feature::Feature;
pub use node::{Node, NodeId};
pub(crate) use pool::{PoolSlice, WordPool};
pub use restrictor::Restrictor;
pub use signature::TypeSignature;
pub(crate) use signature::{Appropriateness, TypeConstraint};
pub use structure::{FeatureStructure, FeatureStructureRef};
pub use unifier::Unifier;
