//! `headward.FeatureStructure` and `headward.Constituent`

use headward::{FeatureNode, Figure};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

/// A word or phrase of a reading, over the tokens from `start` up to `end`.
#[pyclass(frozen, get_all, module = "headward")]
pub struct Constituent {
    /// The name of its lexical entry or rule.
    pub name: String,
    pub start: u32,
    pub end: u32,
    pub sign: FeatureStructure,
}

impl From<headward::Constituent> for Constituent {
    fn from(headward::Constituent { name, span, sign }: headward::Constituent) -> Self {
        Self { name, start: span.start, end: span.end, sign: FeatureStructure(sign) }
    }
}

#[pymethods]
impl Constituent {
    fn __repr__(&self) -> String {
        format!("<Constituent {} {}:{}>", self.name, self.start, self.end)
    }
}

/// A node of a reading's feature structure. `node["A.B"]` follows a path, and two nodes of one
/// reading are equal if they are reentrant.
#[derive(Clone, PartialEq, Eq, Hash)]
#[pyclass(frozen, eq, hash, module = "headward")]
pub struct FeatureStructure(FeatureNode);

#[pymethods]
impl FeatureStructure {
    /// The name of its type, or the text of a string.
    #[getter]
    fn r#type(&self) -> &str {
        self.0.type_name()
    }

    #[getter]
    fn is_string(&self) -> bool {
        self.0.is_string()
    }

    /// Return the names of its features.
    fn keys(&self) -> Vec<&str> {
        self.0.list_features().into_iter().map(|(feature, _)| feature).collect()
    }

    /// Return its features with their values.
    fn items(&self) -> Vec<(&str, Self)> {
        self.0.list_features().into_iter().map(|(feature, value)| (feature, Self(value))).collect()
    }

    /// Return whether the type `name` subsumes its type.
    fn is_a(&self, name: &str) -> PyResult<bool> {
        let create_error = || PyKeyError::new_err(format!("the grammar has no type {name}"));
        self.0.has_type(name).ok_or_else(create_error)
    }

    /// Return the matrix in LaTeX, for the `langsci-avm` package.
    fn to_latex(&self) -> String {
        self.0.to_latex()
    }

    fn __getitem__(&self, path: &str) -> PyResult<Self> {
        self.0.follow_path(path).map(Self).ok_or_else(|| PyKeyError::new_err(path.to_owned()))
    }

    fn __contains__(&self, path: &str) -> bool {
        self.0.follow_path(path).is_some()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(self.keys().into_pyobject(py)?.try_iter()?.into_any())
    }

    fn __str__(&self) -> String {
        self.0.to_text()
    }

    fn __repr__(&self) -> String {
        format!("<FeatureStructure {}>", self.r#type())
    }

    fn _repr_svg_(&self) -> String {
        self.0.to_svg().to_string()
    }
}
