//! `headward.Generation` and `headward.Realization`

use headward::{GenerationOptions, Options};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::interrupt::SignalWatcher;

/// The realisations of one MRS, best first.
#[pyclass(frozen, module = "headward")]
pub struct Generation(headward::Generation);

/// A sentence that expresses an MRS.
#[pyclass(frozen, get_all, module = "headward")]
pub struct Realization {
    text: String,
    /// In UDF.
    derivation: String,
    /// In SimpleMRS.
    mrs: String,
    score: f64,
    /// Normalised over the realisations that are returned. None without a model.
    probability: Option<f64>,
    /// What it uses although the grammar's settings for generation exclude it.
    relaxations: Vec<String>,
}

impl Generation {
    /// Runs `task` without the GIL, with the generation options that `options` stand for.
    pub fn run(
        py: Python,
        options: Options,
        task: impl FnOnce(&GenerationOptions) -> headward::Generation + Send,
    ) -> PyResult<Self> {
        if options.count || options.form != headward::Form::Text {
            return Err(PyTypeError::new_err("generation takes no count, tokenized or yy"));
        }
        let Options { readings: realizations, strict, mut limits, .. } = options;
        SignalWatcher::run_task(py, |watcher| {
            limits.cancel = Some(watcher);
            Self(task(&GenerationOptions { realizations, strict, limits, ..Default::default() }))
        })
    }
}

#[pymethods]
impl Generation {
    #[getter]
    fn status(&self) -> &'static str {
        self.0.status()
    }

    /// Why the status is not "ok".
    #[getter]
    fn problem(&self) -> Option<String> {
        self.0.describe_problem()
    }

    #[getter]
    fn realizations(&self) -> Vec<Realization> {
        let convert = |realization: &headward::Realization| Realization {
            text: realization.text.clone(),
            derivation: realization.derivation.to_string(),
            mrs: realization.mrs.to_string(),
            score: realization.score,
            probability: realization.probability,
            relaxations: realization.relaxations.iter().map(ToString::to_string).collect(),
        };
        self.0.realizations.iter().map(convert).collect()
    }

    /// The record that `headward generate --format jsonl` prints.
    fn to_json(&self) -> String {
        self.0.to_json().to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Generation {}, {} realizations>", self.0.status(), self.0.realizations.len())
    }
}
