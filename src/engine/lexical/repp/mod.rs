//! REPP, the regular-expression preprocessor that splits a sentence into tokens.

mod aligned_text;
mod interpreter;
mod reader;
mod rule;

pub use interpreter::Repp;
