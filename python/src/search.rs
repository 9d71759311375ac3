//! `Parser.search` and `Parser.indicators`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use headward::{Options, SearchOptions, SearchQuery, all_cores};
use pyo3::prelude::*;
use serde_json::json;

use crate::arguments::{Paths, parse_encoding};
use crate::errors::{emit_warnings, to_exception};
use crate::interrupt::run_interruptibly;
use crate::json::load_json;

pub fn create_search_options(
    parsing: Options,
    jobs: Option<NonZeroUsize>,
    encoding: &str,
) -> PyResult<SearchOptions> {
    Ok(SearchOptions {
        parsing,
        jobs: jobs.unwrap_or_else(all_cores),
        encoding: parse_encoding(encoding)?,
    })
}

/// `query` is the text of a query or the path of its file.
pub fn search_corpus<'py>(
    py: Python<'py>,
    parser: headward::Parser,
    query: PathBuf,
    corpus: Paths,
    group_paths: Vec<String>,
    counts_once: bool,
    mut options: SearchOptions,
) -> PyResult<Bound<'py, PyAny>> {
    let query = SearchQuery::open(&parser, &query.to_string_lossy(), options.encoding)
        .and_then(|query| group_paths.iter().try_fold(query, |query, path| query.group_by(path)))
        .map_err(to_exception)?;
    let query = query.count_once(counts_once);
    emit_warnings(py, query.warnings())?;
    let names = Vec::from_iter(query.names().map(str::to_owned));
    let result = run_interruptibly(py, move |cancel| {
        options.parsing.limits.cancel = Some(cancel);
        let mut sentences = Vec::new();
        let summary = parser.search(&query, &corpus.into_vec(), &options, |sentence| {
            sentences.push(sentence);
            Ok(())
        });
        summary.map(|summary| (summary, sentences))
    });
    let (summary, sentences) = result?.map_err(to_exception)?;
    emit_warnings(py, &summary.warnings)?;
    let mut result = json!(summary);
    (result["names"], result["results"]) = (json!(names), json!(sentences));
    load_json(py, serde_json::to_string(&result))
}

pub fn list_indicators(
    py: Python<'_>,
    parser: headward::Parser,
    corpus: Option<Paths>,
    mut options: SearchOptions,
) -> PyResult<Bound<'_, PyAny>> {
    let summaries = run_interruptibly(py, move |cancel| {
        options.parsing.limits.cancel = Some(cancel);
        match corpus {
            Some(corpus) => parser.count_indicators(&corpus.into_vec(), &options),
            None => parser.list_indicators(),
        }
    });
    load_json(py, serde_json::to_string(&summaries?.map_err(to_exception)?))
}
