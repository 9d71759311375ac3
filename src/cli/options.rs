//! Options that several commands share.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;

use clap::ValueHint;

use super::output::print_warnings;
use crate::Result;
use crate::files::Encoding;
use crate::pipeline::{Form, Limits, Options, Parser};
use crate::tools::diagnose::resolve_roots;
use crate::tools::search::SearchOptions;

#[derive(clap::Args)]
pub struct GrammarOptions {
    /// A config.tdl or a compiled image [default: the bundled English grammar]
    #[arg(short, long, value_name = "PATH", value_hint = ValueHint::FilePath)]
    pub grammar: Option<PathBuf>,
    /// A ranking model [default: the grammar's own]
    #[arg(short, long, value_name = "PATH", value_hint = ValueHint::FilePath)]
    pub model: Option<PathBuf>,
    #[command(flatten)]
    pub encoding: GrammarEncodingOption,
}

impl GrammarOptions {
    /// Loads the grammar and the model, and prints their warnings.
    pub fn load(&self) -> Result<Parser> {
        let encoding = self.encoding.grammar_encoding;
        let parser = Parser::load(self.grammar.as_deref(), self.model.as_deref(), encoding)?;
        print_warnings(parser.warnings());
        Ok(parser)
    }
}

#[derive(clap::Args)]
pub struct RootOption {
    /// A root condition to use instead of the grammar's; it may be repeated
    #[arg(long, value_name = "NAME")]
    root: Vec<String>,
}

impl RootOption {
    /// Returns a value for [`crate::Options::roots`].
    pub fn resolve_roots(&self, parser: &Parser) -> Result<Option<Vec<usize>>> {
        resolve_roots(parser, &self.root)
    }
}

/// How `search` and `indicators` read a corpus.
#[derive(clap::Args)]
pub struct CorpusOptions {
    /// Text is Penn-style tokens, split at spaces and kept as they are
    #[arg(long)]
    tokenized: bool,
    /// Parse text without repairs and partial analyses
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    jobs: JobsOption,
    #[command(flatten)]
    encoding: EncodingOption,
    #[command(flatten)]
    limits: LimitOptions,
}

impl CorpusOptions {
    pub fn to_options(&self) -> SearchOptions {
        let parsing = Options {
            form: if self.tokenized { Form::Tokenized } else { Form::Text },
            strict: self.strict,
            limits: self.limits.to_limits(),
            ..Options::default()
        };
        SearchOptions { parsing, jobs: self.jobs.job_count(), encoding: self.encoding.encoding }
    }
}

#[derive(clap::Args)]
pub struct JobsOption {
    /// The number of sentences to parse in parallel [default: all cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl JobsOption {
    pub fn job_count(&self) -> NonZeroUsize {
        self.jobs.unwrap_or_else(crate::pipeline::all_cores)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits on one sentence")]
pub struct LimitOptions {
    /// The timeout; 0 for no limit
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::SECONDS, value_parser = parse_seconds)]
    timeout: f64,
    /// The maximum memory for the chart and the readings
    #[arg(long, value_name = "N", default_value_t = Limits::MEGABYTES)]
    max_megabytes: usize,
    /// The maximum number of tokens
    #[arg(long, value_name = "N", default_value_t = Limits::TOKENS)]
    max_tokens: usize,
    /// The maximum number of edges in the chart
    #[arg(long, value_name = "N", default_value_t = Limits::EDGES)]
    max_edges: usize,
    /// The maximum number of readings to list; counting has no limit
    #[arg(long, value_name = "N", default_value_t = Limits::READINGS)]
    max_readings: usize,
    /// At first, drop lexical types less than X times as probable as their word's best; 0 keeps all
    #[arg(long, value_name = "X", default_value_t = Limits::WORD_BEAM, value_parser = parse_ratio)]
    word_beam: f32,
}

impl LimitOptions {
    pub fn to_limits(&self) -> Limits {
        Limits {
            tokens: self.max_tokens,
            time: Limits::timeout_from_seconds(self.timeout),
            megabytes: self.max_megabytes,
            edges: self.max_edges,
            readings: self.max_readings,
            cancel: None,
            word_beam: self.word_beam,
        }
    }
}

fn parse_ratio(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|ratio| (0.0..=1.0).contains(ratio))
        .ok_or("expected a number from 0 to 1")
}

/// Parses `START:END`.
pub(super) fn parse_span(text: &str) -> Result<Range<u32>, &'static str> {
    let parse_vertices = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    text.split_once(':').and_then(parse_vertices).ok_or("expected two vertices, as in 0:2")
}

pub(super) fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| *seconds >= 0.0)
        .ok_or("expected a non-negative number of seconds")
}

#[derive(clap::Args)]
pub struct EncodingOption {
    /// The encoding of input files that have no byte-order mark
    #[arg(long, value_name = "NAME", default_value = "utf-8", value_parser = parse_encoding)]
    pub encoding: &'static Encoding,
}

#[derive(Clone, Copy, clap::Args)]
pub struct GrammarEncodingOption {
    /// The encoding of grammar files that have no byte-order mark and no `coding:` comment
    #[arg(long, value_name = "NAME", default_value = "utf-8", value_parser = parse_encoding)]
    pub grammar_encoding: &'static Encoding,
}

/// Adds `--encoding` as an alias of `--grammar-encoding`, for commands that read no other file.
pub fn add_encoding_alias(argument: clap::Arg) -> clap::Arg {
    argument.alias("encoding")
}

fn parse_encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label(label.as_bytes()).ok_or("not a known encoding; try latin1 or euc-jp")
}
