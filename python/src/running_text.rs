//! `headward.TextSentence` and the iterator that `Parser.split_sentences` returns.

use headward::{InputLine, SentenceSplitter};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyString, PyTuple};

/// A sentence of running text. Parsing it gives offsets in that text.
#[pyclass(frozen, module = "headward")]
pub struct TextSentence(pub InputLine);

#[pymethods]
impl TextSentence {
    /// The sentence as it was typed, with any line breaks.
    #[getter]
    fn text(&self) -> &str {
        &self.0.text
    }

    /// The offsets of its first character and of the one after its last.
    #[getter]
    fn span(&self) -> (usize, usize) {
        let start = self.0.position.map_or(0, |position| position.offset);
        (start, start + self.0.text.chars().count())
    }

    #[getter]
    fn starts_paragraph(&self) -> bool {
        self.0.position.is_some_and(|position| position.starts_paragraph)
    }

    fn __str__(&self) -> &str {
        &self.0.text
    }

    fn __repr__(&self) -> String {
        format!("<TextSentence {:?}: {:?}>", self.span(), self.0.text)
    }
}

/// An iterator of sentences, which reads its text only as far as it needs to.
#[pyclass(module = "headward")]
pub struct SentenceIterator {
    splitter: SentenceSplitter,
    /// The pieces of the text. `None` once they are exhausted.
    pieces: Option<Py<PyIterator>>,
}

impl SentenceIterator {
    /// `text` is a string or an iterable of its pieces.
    pub fn new(parser: &headward::Parser, text: &Bound<PyAny>) -> PyResult<Self> {
        let pieces = match text.is_instance_of::<PyString>() {
            true => PyTuple::new(text.py(), [text])?.try_iter()?,
            false => text.try_iter()?,
        };
        Ok(Self { splitter: parser.create_sentence_splitter(), pieces: Some(pieces.unbind()) })
    }
}

#[pymethods]
impl SentenceIterator {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<TextSentence>> {
        loop {
            if let Some(sentence) = self.splitter.next() {
                return Ok(Some(TextSentence(sentence)));
            }
            let Some(pieces) = &self.pieces else { return Ok(None) };
            py.check_signals()?;
            match pieces.bind(py).clone().next() {
                Some(piece) => {
                    let text = piece?.cast::<PyString>()?.to_string_lossy().into_owned();
                    py.detach(|| self.splitter.push_text(&text));
                }
                None => {
                    self.splitter.end_paragraph();
                    self.pieces = None;
                }
            }
        }
    }
}
