//! `headward.read_sentences`, and atomic writes for `headward.cluster`.

use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;

use crate::arguments::parse_encoding;
use crate::errors::to_exception;

/// The sentences of a file.
#[pyclass(frozen, module = "headward")]
pub struct SentenceIterator(Mutex<headward::InputLines>);

#[pymethods]
impl SentenceIterator {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self) -> PyResult<Option<String>> {
        let line = self.0.lock().ok().and_then(|mut lines| lines.next());
        let text =
            line.map(|line| line.and_then(|line| line.decoding_error.map_or(Ok(line.text), Err)));
        text.transpose().map_err(to_exception)
    }
}

/// Iterate over the non-blank lines of a file, a .gz file or a directory, or the items of a profile.
#[pyfunction]
#[pyo3(signature = (path, *, encoding = "utf-8"))]
pub fn read_sentences(path: PathBuf, encoding: &str) -> PyResult<SentenceIterator> {
    let lines = headward::LineReader::open(&path, parse_encoding(encoding)?);
    Ok(SentenceIterator(Mutex::new(lines.map_err(to_exception)?)))
}

#[pyfunction]
pub fn write_atomically(py: Python, path: PathBuf, text: &str) -> PyResult<()> {
    py.detach(|| headward::write_atomically(&path, text.as_bytes())).map_err(to_exception)
}
