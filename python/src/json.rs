//! Converts serialised results to Python objects.

use pyo3::prelude::*;

use crate::errors::HeadwardError;

pub fn load_json(py: Python<'_>, json: serde_json::Result<String>) -> PyResult<Bound<'_, PyAny>> {
    let json = json.map_err(|cause| HeadwardError::new_err(cause.to_string()))?;
    py.import("json")?.call_method1("loads", (json,))
}
