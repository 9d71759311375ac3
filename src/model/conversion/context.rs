//! Locates a grammar's declaration files, and collects the warnings from parsing them.

use crate::engine::grammar::Grammar;
use crate::error::{Error, Result, Source};

/// Reads `file_name` from the directory of declarations. Returns `None` if either is missing.
pub fn read_declaration_file(grammar: &Grammar, file_name: &str) -> Result<Option<Source>> {
    let Some(directory) = grammar.config().conversion.value.first() else { return Ok(None) };
    grammar.read_attachment(&format!("{}/{file_name}", directory.trim_end_matches('/')))
}

/// The state of parsing one declaration file.
pub struct DeclarationContext<'a> {
    pub source: &'a Source,
    pub grammar: &'a Grammar,
    pub warnings: &'a mut Vec<Error>,
}

impl DeclarationContext<'_> {
    /// Records a warning that points at `text`, which is a slice of the source.
    pub fn add_warning(&mut self, text: &str, message: String) {
        self.warnings.push(self.source.error_in(text, message).into_warning());
    }
}
