//! `headward.DecisionList` and `headward.Decision`

use std::collections::BTreeMap;
use std::path::PathBuf;

use headward::{DecisionListConfig, OutputKind, SenseCorpus, SenseTask};
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;

use crate::arguments::{Paths, parse_encoding};
use crate::errors::{emit_warnings, to_exception, to_value_error};
use crate::interrupt::run_interruptibly;

/// A sense, with the rule that chose it.
#[pyclass(frozen, get_all, module = "headward")]
pub struct Decision {
    sense: String,
    probability: f64,
    /// The evidence that the rule tests.
    evidence: String,
    /// The one-based index of the rule in the list.
    rank: usize,
}

#[pymethods]
impl Decision {
    fn __repr__(&self) -> String {
        format!("<Decision {} {:.4} by {}>", self.sense, self.probability, self.evidence)
    }
}

/// Rules "evidence => sense" for one ambiguous word, most reliable first. `str` gives the file text.
#[pyclass(frozen, module = "headward")]
pub struct DecisionList(headward::DecisionList);

type ListsByName = BTreeMap<String, DecisionList>;

#[pymethods]
impl DecisionList {
    /// Train a list on triples (tokens, index of the ambiguous word, sense).
    #[staticmethod]
    #[pyo3(signature = (name, examples, *, estimator = None, evidence = None))]
    fn train(
        name: &str,
        examples: &Bound<PyAny>,
        estimator: Option<&str>,
        evidence: Option<Vec<String>>,
    ) -> PyResult<Self> {
        let config = build_config(estimator, evidence)?;
        let mut task = SenseTask::from_name(name).map_err(to_value_error)?;
        for example in examples.try_iter()? {
            let (tokens, target, sense): (Vec<String>, usize, String) = example?.extract()?;
            validate_target(&tokens, target)?;
            task.add_example(&tokens, target, &sense).map_err(to_value_error)?;
        }
        if task.train.is_empty() {
            return Err(PyValueError::new_err("examples is empty"));
        }
        run_interruptibly(examples.py(), move |_| {
            Self(headward::DecisionList::train(&task, &config))
        })
    }

    /// Train a list for each task in Senseval data or tables, as `headward senses train` does.
    #[staticmethod]
    #[pyo3(signature = (paths, *, estimator = None, evidence = None, encoding = "utf-8"))]
    fn train_files(
        py: Python,
        paths: Paths,
        estimator: Option<&str>,
        evidence: Option<Vec<String>>,
        encoding: &str,
    ) -> PyResult<ListsByName> {
        let (config, encoding) = (build_config(estimator, evidence)?, parse_encoding(encoding)?);
        let read = move |_| SenseCorpus::read(&paths.into_vec(), encoding)?.into_labelled_tasks();
        let (tasks, warnings) = run_interruptibly(py, read)?.map_err(to_exception)?;
        emit_warnings(py, warnings)?;
        let train_list = |mut task: SenseTask| {
            let config = config.clone();
            task.dictionary_examples.clear();
            run_interruptibly(py, move |_| headward::DecisionList::train(&task, &config))
        };
        Ok(index_by_name(tasks.into_iter().map(train_list).collect::<PyResult<_>>()?))
    }

    /// Return the lists in a file, by name.
    #[staticmethod]
    #[pyo3(signature = (path, *, encoding = "utf-8"))]
    fn load(py: Python, path: PathBuf, encoding: &str) -> PyResult<ListsByName> {
        let encoding = parse_encoding(encoding)?;
        let lists = py.detach(|| headward::DecisionList::load_all(path, encoding));
        Ok(index_by_name(lists.map_err(to_exception)?))
    }

    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    /// Return the sense of `tokens[target]`, or None if the list's default rule was removed.
    fn decide(&self, tokens: Vec<String>, target: usize) -> PyResult<Option<Decision>> {
        validate_target(&tokens, target)?;
        let decision = self.0.decide_tokens(&tokens, target).map_err(to_value_error)?;
        Ok(decision.map(|decision| Decision {
            sense: decision.sense.to_owned(),
            probability: decision.probability,
            evidence: decision.evidence.to_owned(),
            rank: decision.rank,
        }))
    }

    /// Write the list as editable text, which `headward senses` reads too.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        headward::validate_outputs(&[(&path, OutputKind::DecisionLists)], &[])
            .map_err(to_exception)?;
        let lists = std::slice::from_ref(&self.0);
        py.detach(|| headward::DecisionList::save_all(lists, path)).map_err(to_exception)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<DecisionList {}>", self.0.name)
    }
}

fn index_by_name(lists: Vec<headward::DecisionList>) -> ListsByName {
    lists.into_iter().map(|list| (list.name.clone(), DecisionList(list))).collect()
}

fn build_config(
    estimator: Option<&str>,
    evidence: Option<Vec<String>>,
) -> PyResult<DecisionListConfig> {
    let mut config = DecisionListConfig::default();
    if let Some(name) = estimator {
        config.estimator = name.parse().map_err(to_value_error)?;
    }
    if let Some(names) = evidence {
        let evidence_types = names.iter().map(|name| name.parse().map_err(to_value_error));
        config.evidence = evidence_types.collect::<PyResult<_>>()?;
    }
    Ok(config)
}

fn validate_target(tokens: &[String], target: usize) -> PyResult<()> {
    if target >= tokens.len() {
        return Err(PyIndexError::new_err(format!("there is no token at index {target}")));
    }
    Ok(())
}
