//! `headward.Parser`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use std::sync::OnceLock;

use crate::generation::Generation;
use headward::{Form, Generator, Limits, Options};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyTuple};

use crate::analysis::Analysis;
use crate::arguments::{Paths, parse_encoding};
use crate::batch::{AnalysisIterator, BatchOutput};
use crate::errors::{emit_warnings, to_exception};
use crate::interrupt::run_interruptibly;
use crate::readings::ReadingIterator;
use crate::running_text::SentenceIterator;
use crate::search::{create_search_options, list_indicators, search_corpus};
use crate::sentence::Sentence;

/// A grammar and a ranking model. Any number of threads may share one.
///
/// `grammar` is a config.tdl or a compiled image (default: the bundled English grammar), and
/// `model` a trained model or a .mem file (default: the grammar's own).
#[pyclass(frozen, module = "headward")]
pub struct Parser {
    pub inner: headward::Parser,
    /// The absolute paths of the grammar and the model, for pickling.
    paths: (Option<PathBuf>, Option<PathBuf>),
    encoding: String,
    /// Built on first use.
    generator: OnceLock<headward::Result<Generator>>,
}

impl Parser {
    fn get_generator(&self, py: Python) -> PyResult<Generator> {
        py.detach(|| self.generator.get_or_init(|| Generator::new(&self.inner)).clone())
            .map_err(to_exception)
    }
}

#[pymethods]
impl Parser {
    #[new]
    #[pyo3(signature = (grammar = None, model = None, *, encoding = "utf-8"))]
    fn new(
        py: Python,
        grammar: Option<PathBuf>,
        model: Option<PathBuf>,
        encoding: &str,
    ) -> PyResult<Self> {
        let to_absolute =
            |path: &Option<PathBuf>| path.as_ref().map(std::path::absolute).transpose();
        let paths = (to_absolute(&grammar)?, to_absolute(&model)?);
        let file_encoding = parse_encoding(encoding)?;
        let load =
            move |_| headward::Parser::load(grammar.as_deref(), model.as_deref(), file_encoding);
        let inner = run_interruptibly(py, load)?.map_err(to_exception)?;
        emit_warnings(py, inner.warnings())?;
        Ok(Self { inner, paths, encoding: encoding.to_owned(), generator: OnceLock::new() })
    }

    /// Parse a string, or a list of Penn-style tokens. A failure to parse is a status, not an error.
    ///
    /// The options are n (readings to return; None for all), count, strict, fragments, traces, tokenized, yy, timeout,
    /// max_tokens, max_megabytes, max_edges, max_readings and word_beam, as on the command line.
    #[pyo3(signature = (sentence, **options))]
    fn parse(
        &self,
        py: Python,
        sentence: Sentence,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Analysis> {
        sentence.parse(py, &self.inner, read_options(options)?)
    }

    /// Yield the sentences of running text, which is a string or an iterable of its pieces, such as
    /// an open file. A blank line ends a paragraph, and a line break does not.
    fn split_sentences(&self, text: &Bound<PyAny>) -> PyResult<SentenceIterator> {
        SentenceIterator::new(&self.inner, text)
    }

    /// Parse any iterable of sentences on `jobs` threads (default: all cores), and yield the
    /// analyses in order. The read-ahead is bounded, so the iterable may be infinite.
    #[pyo3(signature = (sentences, *, jobs = None, **options))]
    fn parse_many(
        &self,
        sentences: &Bound<PyAny>,
        jobs: Option<NonZeroUsize>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<AnalysisIterator> {
        AnalysisIterator::start(
            &self.inner,
            sentences,
            jobs,
            read_options(options)?,
            BatchOutput::from_analysis,
        )
    }

    /// Like `parse_many`, but yield the records of `--format jsonl`, which the threads write.
    #[pyo3(signature = (sentences, *, jobs = None, **options))]
    fn parse_to_json(
        &self,
        sentences: &Bound<PyAny>,
        jobs: Option<NonZeroUsize>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<AnalysisIterator> {
        AnalysisIterator::start(
            &self.inner,
            sentences,
            jobs,
            read_options(options)?,
            BatchOutput::serialize_analysis,
        )
    }

    /// Yield all readings of a sentence, best first, unpacking more only as they are needed.
    #[pyo3(signature = (sentence, **options))]
    fn readings(
        &self,
        sentence: Sentence,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<ReadingIterator> {
        if options.map_or(Ok(false), |options| options.contains("n"))? {
            return Err(PyTypeError::new_err(
                "readings does not take the option n; use itertools.islice",
            ));
        }
        Ok(ReadingIterator::new(&self.inner, sentence, read_options(options)?))
    }

    /// Generate from an MRS in SimpleMRS or MRS-JSON. No realisation is a result, not an error.
    ///
    /// The options are n (realisations to return; None for all), strict and the limits of `parse`.
    #[pyo3(signature = (mrs, **options))]
    fn generate(
        &self,
        py: Python,
        mrs: &str,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Generation> {
        let (generator, mrs) = (self.get_generator(py)?, mrs.parse().map_err(to_exception)?);
        Generation::run(py, read_options(options)?, |options| {
            generator.generate_with(&mrs, options)
        })
    }

    /// Parse a sentence, and generate from its best reading. The options are those of `generate`.
    #[pyo3(signature = (sentence, **options))]
    fn paraphrase(
        &self,
        py: Python,
        sentence: &str,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Generation> {
        let generator = self.get_generator(py)?;
        Generation::run(py, read_options(options)?, |options| {
            generator.paraphrase(sentence, options)
        })
    }

    /// Count `query` in text files, which are parsed, or in saved jsonl files or profiles.
    ///
    /// `query` is an indicator, the name of a rule or a lexical type, TDL definitions of these, or
    /// the path of a file with them. `group_by` holds paths such as "NAME" or "ARG2.WORD". With
    /// `once`, a predicate counts once and not once for each path.
    #[pyo3(signature = (query, corpus, *, group_by = Vec::new(), once = false, jobs = None, encoding = "utf-8", **options))]
    #[allow(clippy::too_many_arguments)]
    fn search<'py>(
        this: &Bound<'py, Self>,
        query: PathBuf,
        corpus: Paths,
        group_by: Vec<String>,
        once: bool,
        jobs: Option<NonZeroUsize>,
        encoding: &str,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let options = create_search_options(read_options(options)?, jobs, encoding)?;
        search_corpus(this.py(), this.get().inner.clone(), query, corpus, group_by, once, options)
    }

    /// List the model's indicators with their counts in `corpus` (default: the training corpus).
    #[pyo3(signature = (corpus = None, *, jobs = None, encoding = "utf-8", **options))]
    fn indicators<'py>(
        &self,
        py: Python<'py>,
        corpus: Option<Paths>,
        jobs: Option<NonZeroUsize>,
        encoding: &str,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let options = create_search_options(read_options(options)?, jobs, encoding)?;
        list_indicators(py, self.inner.clone(), corpus, options)
    }

    /// A hash of the compiled grammar.
    #[getter]
    fn grammar_digest(&self) -> u64 {
        self.inner.grammar_digest()
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (self.paths.clone(), [("encoding", &self.encoding)].into_py_dict(py)?).into_pyobject(py)
    }

    fn __repr__(&self) -> String {
        let grammar = self.paths.0.as_ref().map(|path| path.display().to_string());
        format!("<Parser {}>", grammar.as_deref().unwrap_or("with the bundled grammar"))
    }
}

fn read_options(keywords: Option<&Bound<PyDict>>) -> PyResult<Options> {
    let mut options = Options::default();
    for (name, value) in keywords.into_iter().flatten() {
        let limits = &mut options.limits;
        match name.to_string().as_str() {
            "n" => options.readings = value.extract::<Option<_>>()?.unwrap_or(Options::ALL),
            "count" => options.count = value.extract()?,
            "fragments" => options.fragments = value.extract()?,
            "traces" => options.traces = value.extract()?,
            "strict" => options.strict = value.extract()?,
            "tokenized" | "yy" if !value.extract::<bool>()? => {}
            "tokenized" | "yy" if options.form != Form::Text => {
                return Err(PyValueError::new_err("the input cannot be both tokenized and yy"));
            }
            "tokenized" => options.form = Form::Tokenized,
            "yy" => options.form = Form::Yy,
            "timeout" => match value.extract::<Option<f64>>()?.unwrap_or(0.0) {
                seconds @ 0.0.. => limits.time = Limits::timeout_from_seconds(seconds),
                _ => return Err(PyValueError::new_err("timeout must be at least 0 seconds")),
            },
            "max_tokens" => limits.tokens = value.extract()?,
            "max_megabytes" => limits.megabytes = value.extract()?,
            "max_edges" => limits.edges = value.extract()?,
            "max_readings" => limits.readings = value.extract()?,
            "word_beam" => match value.extract()? {
                ratio @ 0.0..=1.0 => limits.word_beam = ratio,
                _ => return Err(PyValueError::new_err("word_beam must be from 0 to 1")),
            },
            other => return Err(PyTypeError::new_err(format!("unknown option: {other}"))),
        }
    }
    Ok(options)
}
