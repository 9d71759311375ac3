//! The public interface of decision lists: examples as plain tokens, and list files.

use std::fmt::{self, Display};
use std::path::Path;

use crate::error::{Error, Result};
use crate::files::{self, Encoding};
use crate::formats::senseval::{SenseInstance, SenseTask, SenseToken};
use crate::ml::decision_list::{DecisionList, SenseDecision, read_lists, write_lists};

impl SenseTask {
    /// Creates a task without examples. `name` must be words that are separated by single spaces.
    pub fn from_name(name: &str) -> Result<Self> {
        Ok(Self { name: validate_name(name)?, ..Self::default() })
    }

    /// Adds a training example in which `tokens[target]` has `sense`.
    pub fn add_example(
        &mut self,
        tokens: &[impl AsRef<str>],
        target: usize,
        sense: &str,
    ) -> Result<()> {
        self.train.push(SenseInstance {
            id: self.train.len().to_string(),
            tokens: build_context(tokens, target)?,
            target,
            senses: vec![validate_name(sense)?],
        });
        Ok(())
    }
}

impl DecisionList {
    /// Like [`DecisionList::decide`], for tokens without annotation. Returns an error if `target`
    /// is out of range or a token is empty.
    pub fn decide_tokens(
        &self,
        tokens: &[impl AsRef<str>],
        target: usize,
    ) -> Result<Option<SenseDecision<'_>>> {
        Ok(self.decide(&build_context(tokens, target)?, target))
    }

    /// Reads all lists in the file at `path`.
    pub fn load_all(path: impl AsRef<Path>, encoding: &'static Encoding) -> Result<Vec<Self>> {
        read_lists(&files::read_text(path.as_ref(), encoding)?)
    }

    /// Writes `lists` to `path` atomically, as editable text.
    pub fn save_all(lists: &[Self], path: impl AsRef<Path>) -> Result<()> {
        files::write_atomically(path.as_ref(), write_lists(lists).as_bytes())
    }
}

/// The content of a file that holds only this list.
impl Display for DecisionList {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&write_lists(std::slice::from_ref(self)))
    }
}

fn build_context(tokens: &[impl AsRef<str>], target: usize) -> Result<Vec<SenseToken>> {
    if target >= tokens.len() {
        return Err(Error::new(format!(
            "target {target} is out of range for {} tokens",
            tokens.len()
        )));
    }
    if let Some(index) = tokens.iter().position(|token| token.as_ref().is_empty()) {
        return Err(Error::new(format!("token {index} is empty")));
    }
    Ok(tokens.iter().map(|token| SenseToken::new(&files::compose(token.as_ref()))).collect())
}

/// Returns `name` in NFC. The file format preserves no white space but single inner spaces.
fn validate_name(name: &str) -> Result<String> {
    if name.split(' ').any(|word| word.is_empty() || word.contains(char::is_whitespace)) {
        return Err(Error::new(format!("{name:?} is not a name: use words with single spaces")));
    }
    Ok(files::compose(name).into_owned())
}
