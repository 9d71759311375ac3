//! The result of parsing one sentence.

use std::any::Any;
use std::fmt::{self, Display};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use num_bigint::BigUint;

use super::line_reader::TextPosition;
use super::parse_error::ParseError;
use super::parser::Parser;
use super::scores::SentenceScores;
use crate::engine::forest::{Derivation, Forest};
use crate::engine::lexical::Lattice;
use crate::engine::types::StringTable;
use crate::error::{Error, ErrorKind, Result};

/// The number of readings that are returned when listing all of them exceeds a limit.
pub(super) const FALLBACK_READING_COUNT: usize = 100;

/// The outcome of parsing a sentence. It displays as the `status` of `--format jsonl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// There is a complete reading.
    Ok,
    /// There is no complete reading. The result is the best sequence of fragments.
    Partial,
    /// The grammar rejects the sentence.
    NoParse,
    /// Some token has no lexical entry.
    UnknownWord,
    /// The sentence exceeded one of the [`super::Limits`]. It has the readings found by then.
    Limit,
    /// The parser panicked. This is a bug in Headward; the sentence may be grammatical.
    InternalError,
}

impl Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Ok => "ok",
            Self::Partial => "partial",
            Self::NoParse => "no-parse",
            Self::UnknownWord => "unknown-word",
            Self::Limit => "limit",
            Self::InternalError => "internal-error",
        })
    }
}

/// A sentence with its readings. It does not depend on the thread that parsed it.
#[derive(Clone)]
pub struct Analysis {
    /// The sentence as it was given.
    pub input: String,
    /// Its position, if it is a sentence of running text.
    pub position: Option<TextPosition>,
    /// The tokens, which relations and [`Analysis::unknown`] index.
    pub tokens: Vec<String>,
    /// Whether there is a complete reading and, if not, why.
    pub status: Status,
    /// The number of complete readings, when it is known exactly.
    pub count: Option<BigUint>,
    /// The indices of the tokens that no word covers.
    pub unknown: Vec<usize>,
    /// The message of the limit or the error that stopped the parser.
    pub error: Option<String>,
    /// The number of packed edges in the last chart.
    pub edges: usize,
    /// The duration of parsing and ranking.
    pub time: Duration,
    #[cfg(feature = "internals")]
    pub lattice: Lattice,
    #[cfg(not(feature = "internals"))]
    pub(crate) lattice: Lattice,
    /// After [`super::Worker::parse_keeping_forest`], the exact forest that was ranked.
    #[cfg(feature = "internals")]
    pub forest: Option<Forest>,
    #[cfg(not(feature = "internals"))]
    pub(crate) forest: Option<Forest>,
    /// The number that UDF derivations give to each vertex of the lattice.
    pub(crate) vertex_numbers: Vec<u32>,
    /// The value of [`super::Options::traces`].
    pub(super) writes_traces: bool,
    pub(super) scores: Option<Arc<SentenceScores>>,
    pub(super) parser: Parser,
    pub(super) strings: StringTable,
    pub(super) reading_data: Vec<ReadingData>,
}

#[derive(Clone)]
pub(super) struct ReadingData {
    pub derivation: Arc<Derivation>,
    pub probability: Option<f64>,
    /// The index of the root condition among the grammar's instances.
    pub root: Option<usize>,
}

impl Analysis {
    pub(super) fn new(parser: &Parser, input: &str) -> Self {
        Self {
            input: input.to_owned(),
            position: None,
            tokens: Vec::new(),
            status: Status::NoParse,
            count: None,
            unknown: Vec::new(),
            error: None,
            edges: 0,
            time: Duration::ZERO,
            lattice: Lattice::default(),
            forest: None,
            vertex_numbers: Vec::new(),
            writes_traces: false,
            scores: None,
            parser: parser.clone(),
            strings: parser.grammar().create_string_table(),
            reading_data: Vec::new(),
        }
    }

    pub(super) fn set_error(&mut self, error: &ParseError) {
        self.status =
            if matches!(error, ParseError::Limit(_)) { Status::Limit } else { Status::NoParse };
        self.error = Some(error.to_string());
        self.reading_data.clear();
        if self.tokens.is_empty() {
            self.tokens = self.input.split_whitespace().map(str::to_owned).collect();
        }
    }

    pub(super) fn record_panic(&mut self, payload: &(dyn Any + Send)) {
        let activity = format!("parsing `{:.200}`", self.input);
        self.set_error(&Error::from_panic(activity, payload).into());
        (self.status, self.count) = (Status::InternalError, None);
    }

    /// Returns an error if the status is [`Status::InternalError`].
    pub fn check_internal_error(&self) -> Result<()> {
        match &self.error {
            Some(message) if self.status == Status::InternalError => {
                Err(Error::new(message).with_kind(ErrorKind::Internal))
            }
            _ => Ok(()),
        }
    }

    /// Returns the parser that produced the analysis.
    pub fn parser(&self) -> &Parser {
        &self.parser
    }

    /// Returns a message that says why there is no complete reading, or `None` if there is one.
    pub fn problem(&self) -> Option<String> {
        let unknown = self.unknown.iter().map(|&index| &self.tokens[index]).unique();
        match self.status {
            Status::Ok => None,
            _ if self.error.is_some() => self.error.clone(),
            Status::UnknownWord => Some(format!("unknown words: {}", unknown.format(" "))),
            Status::Partial => {
                Some("no complete parse; the result is the best sequence of fragments".into())
            }
            Status::NoParse | Status::Limit | Status::InternalError => Some("no parse".into()),
        }
    }
}

impl fmt::Debug for Analysis {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = formatter.debug_struct("Analysis");
        builder
            .field("input", &self.input)
            .field("status", &self.status)
            .field("count", &self.count);
        builder.finish_non_exhaustive()
    }
}
