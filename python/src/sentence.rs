//! A sentence argument: a string, a list of tokens or a sentence of running text.

use headward::{Form, InputLine, Options};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::analysis::Analysis;
use crate::errors::to_exception;
use crate::interrupt::SignalWatcher;
use crate::running_text::TextSentence;

pub struct Sentence {
    line: InputLine,
    is_tokenized: bool,
}

impl FromPyObject<'_, '_> for Sentence {
    type Error = PyErr;

    fn extract(argument: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(text) = argument.cast::<PyString>() {
            let line = InputLine::new(text.to_string_lossy().into_owned());
            return Ok(Self { line, is_tokenized: false });
        }
        if let Ok(sentence) = argument.cast::<TextSentence>() {
            return Ok(Self { line: sentence.get().0.clone(), is_tokenized: false });
        }
        let tokens: Vec<String> = (argument.extract())
            .map_err(|_| PyTypeError::new_err("a sentence is a string or a list of strings"))?;
        match tokens.iter().find(|token| token.is_empty() || token.contains(char::is_whitespace)) {
            Some(token) => {
                Err(PyValueError::new_err(format!("{token:?} is empty or contains white space")))
            }
            None => Ok(Self { line: InputLine::new(tokens.join(" ")), is_tokenized: true }),
        }
    }
}

impl Sentence {
    /// Parses without the GIL, and raises the exception of a signal handler or a panic.
    pub fn parse(
        &self,
        py: Python,
        parser: &headward::Parser,
        mut options: Options,
    ) -> PyResult<Analysis> {
        let analysis = SignalWatcher::run_task(py, |watcher| {
            options.limits.cancel = Some(watcher);
            Analysis(self.parse_blocking(parser, &options).into())
        })?;
        analysis.0.check_internal_error().map_err(to_exception)?;
        Ok(analysis)
    }

    /// Parses without polling for signals. The caller must not hold the GIL.
    pub fn parse_blocking(
        &self,
        parser: &headward::Parser,
        options: &Options,
    ) -> headward::Analysis {
        let form = if self.is_tokenized { Form::Tokenized } else { options.form };
        parser.parse_line(&self.line, &Options { form, ..options.clone() })
    }
}
