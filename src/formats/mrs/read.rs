//! Reads text in SimpleMRS or MRS-JSON, which its first character identifies.

use std::str::FromStr;

use super::structure::Mrs;
use super::syntax::SyntaxError;
use super::{json_reader, simple_reader};
use crate::error::{Error, Result, Source};

impl FromStr for Mrs {
    type Err = Error;

    /// Reads exactly one MRS. An error names its line and column in `text`.
    fn from_str(text: &str) -> Result<Self> {
        let read_single = || {
            let (mrs, end) = read_next(text, 0)?;
            if text[end..].trim().is_empty() {
                Ok(mrs)
            } else {
                Err(SyntaxError::expected("the end of the text", text, end))
            }
        };
        read_single().map_err(|error| error.locate_in(&Source::new("MRS", text)))
    }
}

impl Mrs {
    /// Reads a sequence of MRSs separated by whitespace, or one JSON array of them. Errors call
    /// the text `source_name`.
    pub fn read_all(source_name: &str, text: &str) -> Result<Vec<Self>> {
        read_sequence(text).map_err(|error| error.locate_in(&Source::new(source_name, text)))
    }
}

fn read_sequence(text: &str) -> Result<Vec<Mrs>, SyntaxError> {
    let after_bracket = text.trim_start().strip_prefix('[').map(str::trim);
    if after_bracket.is_some_and(|elements| elements.starts_with('{') || elements == "]") {
        return json_reader::read_array(text);
    }
    let (mut sequence, mut offset) = (Vec::new(), 0);
    while !text[offset..].trim_start().is_empty() {
        let (mrs, end) = read_next(text, offset)?;
        sequence.push(mrs);
        offset = end;
    }
    Ok(sequence)
}

/// Returns the MRS at byte `offset` of `text`, and the offset of its end.
fn read_next(text: &str, offset: usize) -> Result<(Mrs, usize), SyntaxError> {
    if text[offset..].trim_start().starts_with('{') {
        json_reader::read_mrs(text, offset)
    } else {
        simple_reader::read_mrs(text, offset)
    }
}
