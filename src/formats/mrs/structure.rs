//! The data model of an MRS.

use std::ops::Range;

pub(super) const INTRINSIC_ROLE: &str = "ARG0";
pub(super) const CONSTANT_ROLE: &str = "CARG";

/// An index into [`Mrs::variables`].
pub type VariableId = usize;

/// A semantic representation. It displays as SimpleMRS (indented under `{:#}`), serialises as
/// MRS-JSON, and is parsed from either.
///
/// ```
/// use headward::Mrs;
///
/// let text = "[ LTOP: h0 RELS: < [ _rain_v<3:9> LBL: h1 ARG0: e2 ] > HCONS: < h0 qeq h1 > ]";
/// let mrs: Mrs = text.parse()?;
/// assert_eq!(mrs.predications[0].predicate, "_rain_v");
/// assert_eq!(mrs.to_string(), text);
/// # Ok::<(), headward::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mrs {
    pub top: Option<VariableId>,
    pub index: Option<VariableId>,
    pub predications: Vec<Predication>,
    pub handle_constraints: Vec<MrsConstraint>,
    /// `None` for a grammar that has no ICONS.
    pub individual_constraints: Option<Vec<MrsConstraint>>,
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Such as `e`, `x` or `h`.
    pub sort: String,
    pub number: u32,
    pub properties: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Predication {
    pub predicate: String,
    /// Whether the predicate is a string and not a type.
    pub is_quoted: bool,
    /// The character range in the input.
    pub span: Option<Range<usize>>,
    pub label: VariableId,
    pub arguments: Vec<(String, Value)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Variable(VariableId),
    /// A string constant, such as `"Kim"`.
    Constant(String),
    /// A constant that names a type, such as `+`. SimpleMRS writes it without quotes.
    Symbol(String),
}

/// A handle constraint or an individual constraint, such as `h0 qeq h1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MrsConstraint {
    pub left: VariableId,
    pub relation: String,
    pub right: VariableId,
}

impl Predication {
    /// Returns the predicate in lower case and without `_rel`, for comparison.
    pub fn normalized_predicate(&self) -> String {
        normalize_predicate(&self.predicate)
    }

    /// Returns the variable that fills `role`.
    pub fn variable(&self, role: &str) -> Option<VariableId> {
        self.variables().find(|(name, _)| *name == role).map(|(_, variable)| variable)
    }

    /// Iterates over the arguments whose values are variables.
    pub fn variables(&self) -> impl Iterator<Item = (&str, VariableId)> {
        self.arguments.iter().filter_map(|(role, value)| match value {
            Value::Variable(variable) => Some((role.as_str(), *variable)),
            Value::Constant(_) | Value::Symbol(_) => None,
        })
    }

    /// The value of `CARG`, such as a name, or else the first other constant argument.
    pub fn constant(&self) -> Option<&str> {
        let constants = self.arguments.iter().filter_map(|(role, value)| match value {
            Value::Constant(text) | Value::Symbol(text) => Some((role, text.as_str())),
            Value::Variable(_) => None,
        });
        constants.min_by_key(|(role, _)| *role != CONSTANT_ROLE).map(|(_, text)| text)
    }
}

pub(crate) fn normalize_predicate(predicate: &str) -> String {
    let mut normalized = predicate.to_lowercase();
    normalized.truncate(normalized.strip_suffix("_rel").unwrap_or(&normalized).len());
    normalized
}

impl std::fmt::Display for Variable {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}{}", self.sort, self.number)
    }
}
