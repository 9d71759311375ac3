//! The node that DMRS and EDS derive from a predication.

use std::ops::Range;

use indexmap::IndexMap;

use super::quoting::Quoted;
use super::structure::{CONSTANT_ROLE, Mrs, Predication, Value};

/// The sort of a variable that is unspecified or absent.
pub(super) const UNSPECIFIC_SORT: &str = "u";

/// A predication without its variables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DependencyNode {
    /// In lower case, and without `_rel`.
    pub predicate: String,
    /// The character range in the input.
    pub span: Option<Range<usize>>,
    /// The value of `CARG`.
    pub constant: Option<String>,
    /// The sort of `ARG0`; `None` for a quantifier.
    pub sort: Option<String>,
    /// The properties of `ARG0`, with names in upper case and values in lower case.
    pub properties: IndexMap<String, String>,
}

impl DependencyNode {
    pub(super) fn new(mrs: &Mrs, predication: &Predication) -> Self {
        let constant = predication.arguments.iter().find_map(|(role, value)| match value {
            Value::Constant(text) | Value::Symbol(text) if role == CONSTANT_ROLE => {
                Some(text.clone())
            }
            _ => None,
        });
        let mut node = Self {
            predicate: predication.normalized_predicate(),
            span: predication.span.clone(),
            constant,
            sort: None,
            properties: IndexMap::new(),
        };
        if !predication.is_quantifier() {
            let variable = predication.intrinsic_variable().map(|id| &mrs.variables[id]);
            node.sort = Some(variable.map_or(UNSPECIFIC_SORT, |variable| &variable.sort).into());
            for (property, value) in variable.iter().flat_map(|variable| &variable.properties) {
                node.properties.insert(property.to_uppercase(), value.to_lowercase());
            }
        }
        node
    }

    /// Returns the predicate with its span, or else `absent_span`, and its constant.
    pub(super) fn format_label(&self, absent_span: &str) -> String {
        let span = self.span.as_ref().map(|span| format!("<{}:{}>", span.start, span.end));
        let constant = self.constant.as_ref().map(|constant| format!("({})", Quoted(constant)));
        let span = span.as_deref().unwrap_or(absent_span);
        format!("{}{span}{}", self.predicate, constant.unwrap_or_default())
    }
}
