//! The iterator that `Parser.readings` returns.

use headward::{Options, ReadingKey, Status};
use pyo3::prelude::*;
use rustc_hash::FxHashSet;

use crate::analysis::Reading;
use crate::errors::LimitError;
use crate::sentence::Sentence;

/// The factor by which the number of unpacked readings grows when the buffer is empty. The total
/// cost is then proportional to the number of readings that are consumed.
const GROWTH_FACTOR: usize = 8;

/// An iterator of the readings of one sentence, best first.
#[pyclass(module = "headward")]
pub struct ReadingIterator {
    parser: headward::Parser,
    sentence: Sentence,
    options: Options,
    buffer: std::vec::IntoIter<Reading>,
    /// Needed because a model that reranks a fixed number may order a longer list differently.
    yielded_keys: FxHashSet<ReadingKey>,
    has_more: bool,
}

impl ReadingIterator {
    pub fn new(parser: &headward::Parser, sentence: Sentence, options: Options) -> Self {
        Self {
            parser: parser.clone(),
            sentence,
            options: Options { readings: GROWTH_FACTOR, count: true, ..options },
            buffer: Vec::new().into_iter(),
            yielded_keys: FxHashSet::default(),
            has_more: true,
        }
    }
}

#[pymethods]
impl ReadingIterator {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<Reading>> {
        loop {
            let is_new = |reading: &Reading| self.yielded_keys.insert(reading.as_inner().key());
            if let reading @ Some(_) = self.buffer.find(is_new) {
                return Ok(reading);
            }
            if !self.has_more {
                return Ok(None);
            }
            let analysis = self.sentence.parse(py, &self.parser, self.options.clone())?;
            if analysis.0.status == Status::Limit {
                return Err(LimitError::new_err(analysis.0.problem()));
            }
            let (requested_count, max_count) =
                (self.options.readings, self.options.limits.readings);
            self.buffer = analysis.readings().into_iter();
            self.has_more = self.buffer.len() == requested_count;
            self.options.readings = if requested_count < max_count {
                max_count.min(requested_count * GROWTH_FACTOR)
            } else {
                requested_count + 1
            };
        }
    }
}
