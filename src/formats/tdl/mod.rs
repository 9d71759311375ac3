//! The Type Description Language: its syntax, and files that include one another.

mod actions;
mod ast;
mod config;
mod lexer;
mod loader;
mod partial_definition;
mod recovery;
mod statements;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    syntax,
    "/formats/tdl/syntax.rs"
);

pub use ast::*;
pub use config::ConfigStatement;
pub(crate) use lexer::{take_until, unescape};
pub use loader::{Loader, normalize_path};
pub use statements::MAX_NESTING;
