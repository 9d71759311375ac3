//! The statistical models that an image stores in a form ready for look-up.

mod hash_index;
mod mem_compiler;
mod mem_table;
mod tagger_table;

pub use mem_compiler::CompiledMem;
pub use mem_table::{LocalTreeWeights, MemContext, MemLabel, MemTable};
pub(crate) use tagger_table::StoredTagger;
pub use tagger_table::TaggerTable;
