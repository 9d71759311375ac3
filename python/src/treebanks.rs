//! `headward.train` and `headward.evaluate`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use headward::{
    Corpus, Encoding, EvalbParameters, EvaluationOptions, FeatureGroup, OutputKind, Preset,
    RareFeatureMethod, TrainingOptions, all_cores,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arguments::{Paths, parse_choice, parse_encoding};
use crate::errors::{emit_warnings, to_exception};
use crate::interrupt::run_interruptibly;
use crate::json::load_json;
use crate::parser::Parser;

fn read_gold(py: Python, paths: Paths, encoding: &'static Encoding) -> PyResult<Corpus> {
    let corpus = run_interruptibly(py, move |_| Corpus::read(&paths.into_vec(), encoding))?
        .map_err(to_exception)?;
    emit_warnings(py, &corpus.warnings)?;
    Ok(corpus)
}

/// Train a model on treebanks, write it to `output`, and return the report of `train --json`.
#[pyfunction]
#[pyo3(signature = (gold, output, *, grammar = None, preset = None, indicators = None, senses = None, variance = None, rare_features = "gaussian", without = Vec::new(), beam = true, network = None, encoder = None, teacher = None, unlabelled = Vec::new(), credit = String::new(), jobs = None, encoding = "utf-8", grammar_encoding = "utf-8"))]
#[allow(clippy::too_many_arguments)]
pub fn train<'py>(
    py: Python<'py>,
    gold: Paths,
    output: PathBuf,
    grammar: Option<PathBuf>,
    preset: Option<&str>,
    indicators: Option<PathBuf>,
    senses: Option<PathBuf>,
    variance: Option<f64>,
    rare_features: &str,
    without: Vec<String>,
    beam: bool,
    network: Option<bool>,
    encoder: Option<PathBuf>,
    teacher: Option<PathBuf>,
    unlabelled: Vec<String>,
    credit: String,
    jobs: Option<NonZeroUsize>,
    encoding: &str,
    grammar_encoding: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let encoding = parse_encoding(encoding)?;
    let grammar_encoding = parse_encoding(grammar_encoding)?;
    let read_source = |path: Option<PathBuf>| {
        path.map(|path| headward::read_text(&path, encoding)).transpose().map_err(to_exception)
    };
    if variance.is_some_and(|variance| !(variance > 0.0 && variance.is_finite())) {
        return Err(PyValueError::new_err("variance must be positive and finite"));
    }
    let mut inputs = gold.clone().into_vec();
    inputs.extend([&grammar, &indicators, &senses, &teacher].into_iter().flatten().cloned());
    headward::validate_outputs(&[(&output, OutputKind::Model)], &inputs).map_err(to_exception)?;
    let options = TrainingOptions {
        preset: preset.map(|name| parse_choice(&Preset::NAMES, name)).transpose()?,
        indicators: read_source(indicators)?,
        senses: senses.as_deref().map(headward::read_utf8).transpose().map_err(to_exception)?,
        variance,
        rare_features: parse_choice(&RareFeatureMethod::NAMES, rare_features)?,
        excluded_groups: without
            .iter()
            .map(|name| parse_choice(&FeatureGroup::NAMES, name))
            .collect::<PyResult<_>>()?,
        train_span_model: beam,
        network,
        encoder: encoder.map(|name| name.display().to_string()),
        teacher,
        unlabelled,
        credit,
        checkpoint_directory: None,
        jobs: jobs.unwrap_or_else(all_cores),
    };
    let model = run_interruptibly(py, move |cancel| {
        let parser = headward::Parser::load_without_model(grammar.as_deref(), grammar_encoding)?;
        let progress = |_, _, _| match cancel.load(Ordering::Relaxed) {
            true => Err(headward::Error::new("interrupted")),
            false => Ok(()),
        };
        parser.train_from_files(&gold.into_vec(), encoding, &output, &options, &progress)
    });
    let model = model?.map_err(to_exception)?;
    emit_warnings(py, &model.report().warnings)?;
    load_json(py, serde_json::to_string(model.report()))
}

/// Score a parser against treebanks, and return the summary of `eval --json`.
#[pyfunction]
#[pyo3(signature = (parser, gold, *, prm = None, quick = false, jobs = None, encoding = "utf-8"))]
pub fn evaluate<'py>(
    parser: &Bound<'py, Parser>,
    gold: Paths,
    prm: Option<PathBuf>,
    quick: bool,
    jobs: Option<NonZeroUsize>,
    encoding: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, parser, encoding) =
        (parser.py(), parser.get().inner.clone(), parse_encoding(encoding)?);
    let parameters = prm.map(|path| EvalbParameters::read(&headward::read_text(&path, encoding)?));
    let mut options = EvaluationOptions {
        parameters: parameters.transpose().map_err(to_exception)?.unwrap_or_default(),
        jobs: jobs.unwrap_or_else(all_cores),
        is_quick: quick,
        ..EvaluationOptions::default()
    };
    let corpus = read_gold(py, gold, encoding)?;
    let result = run_interruptibly(py, move |cancel| {
        options.limits.cancel = Some(cancel);
        let evaluation = parser.evaluate(&corpus, &options)?;
        Ok((evaluation.summarize(), evaluation.warnings()))
    });
    let (summary, warnings) = result?.map_err(to_exception)?;
    emit_warnings(py, warnings)?;
    load_json(py, serde_json::to_string(&summary))
}
