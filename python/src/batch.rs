//! The iterator that `Parser.parse_many` and `Parser.parse_to_json` return.

use std::num::NonZeroUsize;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use headward::{Limits, Options, parallel_map_ordered};
use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyString};

use crate::analysis::Analysis;
use crate::errors::to_exception;
use crate::interrupt::BackgroundTask;
use crate::sentence::Sentence;

/// The read-ahead per thread, which keeps the other threads busy during one slow sentence.
const MAX_PENDING_PER_THREAD: usize = 512;

/// Waking Python for each result costs as much as parsing with a small grammar, so results
/// accumulate for this long. No thread exhausts its read-ahead in that time.
const BATCHING_DELAY: Duration = Duration::from_millis(2);

/// The value that a batch yields for a sentence.
#[derive(IntoPyObject)]
pub enum BatchOutput {
    Analysis(Analysis),
    Json(String),
}

/// The result for a sentence, and its internal error if the parser panicked.
type BatchItem = (BatchOutput, Option<headward::Error>);

impl BatchOutput {
    pub fn from_analysis(analysis: headward::Analysis, _: &Limits) -> BatchItem {
        let internal_error = analysis.check_internal_error().err();
        (Self::Analysis(Analysis(analysis.into())), internal_error)
    }

    pub fn serialize_analysis(mut analysis: headward::Analysis, limits: &Limits) -> BatchItem {
        let json = analysis.to_json_with_timeout(limits);
        (Self::Json(json), analysis.check_internal_error().err())
    }
}

/// An iterator of analyses, in the order of their sentences.
#[pyclass(module = "headward")]
pub struct AnalysisIterator {
    /// The input iterator and the queue that it fills. `None` once the iterator is exhausted.
    input: Option<(Py<PyIterator>, Sender<Sentence>)>,
    /// The iterator's exception or the first internal error. It is raised after the last result.
    deferred_error: Option<PyErr>,
    pending_count: usize,
    max_pending_count: usize,
    task: BackgroundTask<BatchItem>,
}

impl AnalysisIterator {
    pub fn start(
        parser: &headward::Parser,
        sentences: &Bound<PyAny>,
        jobs: Option<NonZeroUsize>,
        mut options: Options,
        convert_analysis: fn(headward::Analysis, &Limits) -> BatchItem,
    ) -> PyResult<Self> {
        if sentences.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err(
                "expected an iterable of sentences; use parse for one",
            ));
        }
        let (sentences, jobs) = (sentences.try_iter()?, jobs.unwrap_or_else(headward::all_cores));
        let (sender, queue) = mpsc::channel::<Sentence>();
        let parser = parser.clone();
        let task = BackgroundTask::start(move |results, cancel| {
            options.limits.cancel = Some(cancel);
            let parse = |(): &mut (), sentence: Sentence| {
                convert_analysis(sentence.parse_blocking(&parser, &options), &options.limits)
            };
            let send = |analysis| results.send(analysis).map_err(headward::Error::new);
            // This fails only if the iterator was dropped.
            let _ = parallel_map_ordered(jobs, queue.into_iter(), || (), parse, send);
        })?;
        Ok(Self {
            input: Some((sentences.unbind(), sender)),
            deferred_error: None,
            pending_count: 0,
            max_pending_count: MAX_PENDING_PER_THREAD.saturating_mul(jobs.get()),
            task,
        })
    }
}

#[pymethods]
impl AnalysisIterator {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<BatchOutput>> {
        py.check_signals()?;
        while self.pending_count < self.max_pending_count
            && let Some((sentences, sender)) = &self.input
        {
            match sentences.bind(py).clone().next().map(|sentence| sentence?.extract()) {
                Some(Ok(sentence)) => {
                    self.pending_count += usize::from(sender.send(sentence).is_ok())
                }
                Some(Err(error)) if !error.is_instance_of::<PyException>(py) => return Err(error),
                end => {
                    self.input = None;
                    self.deferred_error = end.and_then(Result::err).or(self.deferred_error.take());
                }
            }
        }
        if self.pending_count == 0 {
            return self.deferred_error.take().map_or(Ok(None), Err);
        }
        let has_backlog = self.pending_count == self.max_pending_count;
        let (output, internal_error) = match self.task.try_receive() {
            Some(item) => item,
            None => {
                if has_backlog {
                    py.detach(|| std::thread::sleep(BATCHING_DELAY));
                }
                self.task.receive(py)?
            }
        };
        self.deferred_error = self.deferred_error.take().or(internal_error.map(to_exception));
        self.pending_count -= 1;
        Ok(Some(output))
    }
}
