//! The parsed form of REPP modules.

use std::fmt::Display;
use std::ops::Range;

use crate::engine::lexical::lazy_regex::LazyRegex;
use crate::error::{Error, Source};

/// The maximum depth of calls between groups and modules, and of file includes.
pub const MAX_NESTING_DEPTH: usize = 40;

/// The contents of a top module and of the modules that it may call.
pub struct ReppProgram {
    /// The rules of each module and numbered group. The top module has the index 0.
    pub groups: Vec<Vec<ReppRule>>,
    /// The pattern that separates tokens, from a `:` line.
    pub separator: (LazyRegex, ReppLine),
    pub warnings: Vec<Error>,
}

pub struct ReppRule {
    pub action: ReppAction,
    pub location: ReppLine,
}

pub enum ReppAction {
    Rewrite(LazyRegex, Vec<ReplacementSegment>),
    /// Protects the matches of the pattern from later rewrite rules.
    Mask(LazyRegex),
    /// Applies the group at this index once.
    Call(usize),
    /// Applies the group at this index until it changes nothing.
    Iterate(usize),
}

pub enum ReplacementSegment {
    Literal(String),
    /// The text of the capture group with this number.
    Group(usize),
}

/// A line of a `.rpp` file, kept for errors that occur only when its rule is applied.
#[derive(Clone, Debug)]
pub struct ReppLine {
    pub source: Source,
    pub byte_range: Range<usize>,
}

impl ReppLine {
    pub fn make_error(&self, message: impl Display) -> Error {
        self.source.error(self.byte_range.clone(), message)
    }
}
