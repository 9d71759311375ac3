//! The brackets that one step puts around its daughters.

use std::ops::Range;

use smallvec::SmallVec;

use crate::error::{Result, Source};
use crate::model::conversion::case_table::CaseAction;
use crate::model::conversion::flags::FlagInventory;
use crate::model::conversion::notation::parse_daughter_index;

/// An action such as `1 (S [2])`: each daughter once and in order, with brackets around some.
#[derive(Debug, Default)]
pub struct BracketTemplate {
    /// For each daughter, whether the `close` step gives it its own bracket.
    pub is_closed: SmallVec<bool, 4>,
    /// Each label with the range of daughters that it covers, innermost first.
    pub brackets: Vec<(String, Range<usize>)>,
}

impl CaseAction for BracketTemplate {
    fn parse(source: &Source, _: &FlagInventory, text: &str) -> Result<Self> {
        let syntax_error =
            || source.error_in(text, "expected the daughters in order, as in `1 (S [2])`");
        let (mut template, mut open_brackets) = (Self::default(), Vec::new());
        for word in text.split_whitespace() {
            if let Some(label) = word.strip_prefix('(') {
                open_brackets.push((label, template.is_closed.len()));
                continue;
            }
            let daughter = word.trim_end_matches(')');
            if parse_daughter_index(daughter.trim_matches(['[', ']']))
                != Some(template.is_closed.len())
            {
                return Err(syntax_error());
            }
            template.is_closed.push(daughter.starts_with('['));
            for _ in daughter.len()..word.len() {
                let (label, start) = open_brackets.pop().ok_or_else(syntax_error)?;
                template.brackets.push((label.to_owned(), start..template.is_closed.len()));
            }
        }
        if open_brackets.is_empty() { Ok(template) } else { Err(syntax_error()) }
    }

    fn is_valid_for(&self, arity: usize) -> bool {
        self.is_closed.len() == arity
    }
}

impl BracketTemplate {
    /// Returns the template of a step with `arity` daughters that no case matches.
    pub fn default_for(arity: usize) -> Self {
        Self { is_closed: std::iter::repeat_n(arity > 1, arity).collect(), brackets: Vec::new() }
    }
}
