//! Converts the arguments that several functions share.

use std::path::PathBuf;

use headward::Encoding;
use pyo3::exceptions::{PyLookupError, PyValueError};
use pyo3::prelude::*;

#[derive(Clone, FromPyObject)]
pub enum Paths {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

impl Paths {
    pub fn into_vec(self) -> Vec<PathBuf> {
        match self {
            Self::One(path) => vec![path],
            Self::Many(paths) => paths,
        }
    }
}

pub fn parse_encoding(label: &str) -> PyResult<&'static Encoding> {
    Encoding::for_label(label.as_bytes())
        .ok_or_else(|| PyLookupError::new_err(format!("unknown encoding: {label}")))
}

/// Returns the value that has `name` in `choices`, ignoring case.
pub fn parse_choice<T: Copy>(choices: &[(&str, T)], name: &str) -> PyResult<T> {
    let choice = choices.iter().find(|(choice_name, _)| choice_name.eq_ignore_ascii_case(name));
    choice.map(|&(_, value)| value).ok_or_else(|| {
        let names = Vec::from_iter(choices.iter().map(|&(name, _)| name));
        PyValueError::new_err(format!("{name:?} is not one of {}", names.join(", ")))
    })
}
