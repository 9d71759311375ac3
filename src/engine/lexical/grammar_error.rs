//! Errors that are located in the grammar's source files.

use std::fmt::Display;

use crate::engine::grammar::Grammar;
use crate::error::Error;
use crate::formats::tdl::Span;

/// Returns an error with `message` that quotes `location`, if its source file can still be read.
pub fn make_grammar_error(
    grammar: &Grammar,
    location: Option<Span>,
    message: impl Display,
) -> Error {
    if let Some(location) = location
        && let Ok(source) = grammar.read_source(location.file)
    {
        return source.error(location.byte_range(), message);
    }
    Error::new(message)
}
