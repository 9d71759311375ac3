//! The values that the actions of `syntax.lalrpop` build, and their helper functions.

use super::ast::{Conjunction, Definition, Environment, LetterSet, Name, Span, Term};
use super::lexer::unescape;
use crate::files::compose;

pub enum TdlStatement {
    /// Its `environment` is a placeholder, which the loader replaces.
    Definition(Definition),
    LetterSet(LetterSet),
    Begin(Environment),
    End(Environment),
    Include(String),
}

/// The top level of a definition, where docstrings may occur between terms.
#[derive(Default)]
pub struct DefinitionBody {
    pub terms: Conjunction,
    pub docstring: Option<String>,
}

impl DefinitionBody {
    pub fn with_term(mut self, term: Term) -> Self {
        self.terms.push(term);
        self
    }

    pub fn with_docstring(mut self, text: &str) -> Self {
        let docstring = self.docstring.get_or_insert_default();
        if !docstring.is_empty() {
            docstring.push('\n');
        }
        docstring.push_str(&unescape(text));
        self
    }
}

/// Undoes Unicode normalisation in the strings of `value` if `path` ends in `PRED`, because other
/// tools compare predicates byte for byte.
pub fn keep_predicate_as_written(path: &[Name], value: &mut Conjunction, source: &str) {
    if path.last().is_some_and(|feature| feature.text == "PRED") {
        for term in value {
            if let Term::String(text, span) = term
                && !text.is_ascii()
                && let Some(written) = source[span.byte_range()]
                    .strip_prefix('"')
                    .and_then(|rest| rest.strip_suffix('"'))
            {
                *text = unescape(written);
            }
        }
    }
}

/// Returns the text of a string. An old `'symbol` stands for its name in upper case.
pub fn decode_string(text: &str, span: Span, source: &str) -> String {
    let text = unescape(&compose(text));
    if source[span.byte_range()].starts_with('\'') { text.to_uppercase() } else { text }
}
