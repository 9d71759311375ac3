//! The result of diagnosing a parse failure.

use serde::Serialize;

use super::constraint_sources::ClashOperand;
use super::definitions::SourceLine;
use super::unknown_words::UnknownWord;

#[derive(Clone, Debug, Default, Serialize)]
pub struct FailureDiagnosis {
    #[serde(rename = "unknown")]
    pub unknown_words: Vec<UnknownWord>,
    /// The first expected constituent that the grammar does not build.
    pub constituent: Option<String>,
    /// The widest phrases that do not overlap, from left to right.
    #[serde(rename = "pieces")]
    pub phrases: Vec<NamedPhrase>,
    /// Sorted by increasing cost.
    #[serde(rename = "nearest")]
    pub near_misses: Vec<NearMiss>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NamedPhrase {
    pub words: String,
    /// The rule or entry at the top of its derivation.
    pub name: String,
}

/// An analysis or an edit under which a sentence almost parses.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum NearMiss {
    /// An analysis that fails at some steps. A partial one does not cover the whole sentence.
    Clash {
        #[serde(rename = "misses")]
        failures: Vec<RuleFailure>,
        is_partial: bool,
    },
    /// The words parse in another order.
    Order {
        sentence: String,
        #[serde(rename = "placements")]
        rules: Vec<ReorderedRule>,
    },
    /// The sentence parses without some of its words.
    #[serde(rename = "surplus")]
    Deletion { words: String, sentence: String },
}

/// A rule that combines its daughters in another order than the input has.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReorderedRule {
    pub name: String,
    pub line: Option<SourceLine>,
    pub daughters: Vec<NamedPhrase>,
}

/// A rule that fails on its daughters, or a root condition that fails on a complete derivation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RuleFailure {
    /// The name of the rule or of the root.
    pub name: String,
    pub is_root: bool,
    pub line: Option<SourceLine>,
    pub daughters: Vec<NamedPhrase>,
    /// Empty if there is no type clash but the result is cyclic.
    pub clashes: Vec<TypeClash>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TypeClash {
    /// For each daughter that contains the clashing value, its index and the path to the value.
    pub paths: Vec<(usize, String)>,
    #[serde(rename = "sides")]
    pub operands: [ClashOperand; 2],
    /// A description in English, for a clash between two lists.
    #[serde(rename = "gloss")]
    pub description: Option<String>,
}
