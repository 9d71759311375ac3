//! The entry points of the commands that the wheel installs.

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::prelude::*;

fn to_exit_status(status: ExitCode) -> u8 {
    (0..=u8::MAX).find(|&value| ExitCode::from(value) == status).unwrap_or(1)
}

#[pyfunction(name = "main")]
pub fn run_main(py: Python, arguments: Vec<OsString>) -> u8 {
    to_exit_status(py.detach(|| headward::cli::main(arguments)))
}

#[pyfunction]
pub fn ace_main(py: Python, arguments: Vec<OsString>) -> u8 {
    to_exit_status(py.detach(|| headward::cli::ace_main(arguments)))
}
