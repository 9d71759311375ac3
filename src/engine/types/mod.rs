//! The type hierarchy and greatest lower bounds.

mod bits;
mod closure;
mod hierarchy;
mod name_table;
mod string_table;
mod type_id;

pub(crate) use bits::iterate_set_bits;
pub use closure::{ClosureError, MAX_TYPES};
pub use hierarchy::Hierarchy;
pub use name_table::NameTable;
pub use string_table::StringTable;
pub use type_id::TypeId;
