//! Syntax errors and variable names, shared by the SimpleMRS and MRS-JSON readers.

use indexmap::IndexMap;
use serde::Deserialize;

use super::structure::{Variable, VariableId};
use crate::error::{Error, Source};

pub(super) struct SyntaxError {
    /// In bytes.
    pub offset: usize,
    pub message: String,
}

impl SyntaxError {
    /// An error about the first word at or after byte `offset` of `text`.
    pub fn expected(expected: &str, text: &str, offset: usize) -> Self {
        let remainder = text[offset..].trim_start();
        match remainder.split_whitespace().next() {
            Some(word) => Self {
                offset: text.len() - remainder.len(),
                message: format!("expected {expected}, found `{word:.30}`"),
            },
            None => Self { offset, message: format!("expected {expected}, found the end") },
        }
    }

    pub fn locate_in(self, source: &Source) -> Error {
        let prefix = &source.text[..source.text.floor_char_boundary(self.offset)];
        let column = 1 + prefix.chars().rev().take_while(|&character| character != '\n').count();
        source.error(self.offset..self.offset + 1, format!("column {column}: {}", self.message))
    }
}

/// A sort in lower case and a number, such as `x3`.
#[derive(PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct VariableName(String, u32);

impl VariableName {
    pub fn parse(text: &str) -> Option<Self> {
        let sort = text.trim_end_matches(|character: char| character.is_ascii_digit());
        if !sort.contains(char::is_alphabetic) || sort.contains(is_delimiter) {
            return None;
        }
        Some(Self(sort.to_lowercase(), text[sort.len()..].parse().ok()?))
    }
}

impl TryFrom<String> for VariableName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| format!("expected a variable, found `{text:.30}`"))
    }
}

/// Whether `character` ends an unquoted symbol in SimpleMRS.
pub(super) fn is_delimiter(character: char) -> bool {
    character.is_whitespace() || "\"<>[]:".contains(character)
}

/// The variables of one MRS with their properties, in order of first mention.
#[derive(Default)]
pub(super) struct VariableTable(IndexMap<VariableName, IndexMap<String, String>>);

impl VariableTable {
    pub fn intern(&mut self, name: VariableName) -> VariableId {
        let entry = self.0.entry(name);
        let id = entry.index();
        entry.or_default();
        id
    }

    pub fn set_property(&mut self, id: VariableId, property: String, value: String) {
        self.0[id].insert(property, value);
    }

    pub fn into_variables(self) -> Vec<Variable> {
        let variables = self.0.into_iter().map(|(VariableName(sort, number), properties)| {
            Variable { sort, number, properties: properties.into_iter().collect() }
        });
        variables.collect()
    }
}
