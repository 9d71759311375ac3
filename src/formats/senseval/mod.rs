//! Sense-tagged text: the Senseval-1 directory layout, Senseval-2 XML and plain tables.

mod corpus;
mod instance;
mod senseval1;
mod senseval2;
mod table;

pub use corpus::SenseCorpus;
pub use instance::{SenseInstance, SenseTask, SenseToken, TokenSeparator, tokenize_context};
pub use table::{TARGET_END, TARGET_START};
