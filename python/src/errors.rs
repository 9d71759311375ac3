//! Exceptions and warnings.

use headward::{Error, ErrorKind};
use miette::Diagnostic;
use pyo3::create_exception;
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;

create_exception!(
    headward,
    HeadwardError,
    PyException,
    "An error in a grammar, a model or a data file, and the base class of Headward's exceptions."
);
create_exception!(
    headward,
    LimitError,
    HeadwardError,
    "A limit on time, memory or size was exceeded."
);
create_exception!(headward, InternalError, HeadwardError, "Headward panicked, which is a bug.");

/// Converts `error` to the exception of its kind. An I/O error becomes the matching `OSError`.
pub fn to_exception(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::Io(kind) => std::io::Error::new(kind, error.to_string()).into(),
        ErrorKind::Limit => LimitError::new_err(format_diagnostic(&error)),
        ErrorKind::Internal => InternalError::new_err(format_diagnostic(&error)),
        _ => HeadwardError::new_err(format_diagnostic(&error)),
    }
}

pub fn to_value_error(cause: impl ToString) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

/// Returns the message and the help text of `error` and of its related errors.
fn format_diagnostic(error: &dyn Diagnostic) -> String {
    let help = error.help().map(|help| format!("help: {help}"));
    let related = error.related().into_iter().flatten().map(format_diagnostic);
    Vec::from_iter(std::iter::once(error.to_string()).chain(help).chain(related)).join("\n")
}

pub fn emit_warnings(py: Python, warnings: impl IntoIterator<Item: ToString>) -> PyResult<()> {
    for warning in warnings {
        py.import("warnings")?.call_method1("warn", (warning.to_string(),))?;
    }
    Ok(())
}
