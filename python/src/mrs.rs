//! `headward.convert_mrs`

use headward::SemanticFormat;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::to_exception;

/// Convert one MRS, in SimpleMRS or MRS-JSON, to the line that `parse --format FORMAT` prints.
#[pyfunction]
pub fn convert_mrs(mrs: &str, format: &str) -> PyResult<String> {
    let semantic_format = SemanticFormat::from_name(format).ok_or_else(|| {
        let names = SemanticFormat::NAMES.map(|(name, _)| name).join(", ");
        PyValueError::new_err(format!("format is {format:?}, but must be one of {names}"))
    })?;
    Ok(semantic_format.encode_mrs(&mrs.parse().map_err(to_exception)?))
}
