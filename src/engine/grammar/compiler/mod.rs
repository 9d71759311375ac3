//! The compiler, which turns a configuration and its TDL files into a grammar.

mod attachments;
mod builder;
mod constraints;
mod declarations;
mod definitions;
mod description_compiler;
mod driver;
mod entries;
mod inconsistency;
mod instance_tables;
mod instances;
mod irregular_tables;
mod loading;
mod models;
mod rules;
mod user_instances;

pub use driver::{Compilation, compile_grammar};
pub use loading::{LABEL_STATUS, load_sources};
pub use user_instances::read_instances;
