//! `headward parse`

mod batch;
mod formats;
mod profile;

use std::io::IsTerminal;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use batch::{BatchErrors, ParseBatch};
use clap::ValueHint;
use formats::{OutputFormat, OutputPosition, SentenceOutput};
use indicatif::ProgressBar;

use super::options::{EncodingOption, GrammarOptions, JobsOption, LimitOptions};
use super::output::{create_progress_bar, print_note, print_output, print_warnings};
use crate::formats::tsdb::{self, Profile};
use crate::pipeline::{Analysis, Form, InputLine, InputLines, LineReader, Options, Parser};
use crate::tools::render::Svg;
use crate::{Error, Result};

/// The exit status that clap gives for an invalid command line.
const USAGE_ERROR_STATUS: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  headward parse \"What do you want to drink?\"
  headward parse -n 5 --count \"I saw a man with a telescope.\"
  headward parse -i corpus.txt.gz --format jsonl > parsed.jsonl
  headward parse --split-sentences -i article.txt --format conllu
  headward parse -g my-grammar/ace/config.tdl --all --format mrs < items.txt
  headward parse -g my-grammar/ace/config.tdl --all -i items.txt --profile my-profile";

/// Parse sentences and print their readings, best first
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ParseArguments {
    /// Sentences, each in quotes [default: one a line from standard input]
    #[arg(value_name = "SENTENCE")]
    sentences: Vec<String>,
    /// One sentence a line: a file, a .gz file, a directory, a profile, or - for standard input
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    input: Vec<PathBuf>,
    #[command(flatten)]
    grammar: GrammarOptions,
    /// The maximum number of readings to return
    #[arg(short, value_name = "N", default_value_t = 1, conflicts_with = "all")]
    n: usize,
    /// Return every reading
    #[arg(long)]
    all: bool,
    /// Also count all readings exactly
    #[arg(long)]
    count: bool,
    /// The input is running text: a blank line ends a paragraph, and a line break does not
    #[arg(long, conflicts_with = "yy")]
    split_sentences: bool,
    /// The input is Penn-style tokens, split at spaces and kept as they are
    #[arg(long)]
    tokenized: bool,
    /// The input is token lattices in the YY format
    #[arg(long, conflicts_with = "tokenized")]
    yy: bool,
    /// Only complete analyses under the grammar's strict roots: no repairs, no fallback
    #[arg(long)]
    strict: bool,
    /// Without a complete reading within the limits, return the best sequence of fragments
    #[arg(long, conflicts_with = "strict")]
    fragments: bool,
    /// Give brackets Penn function tags and traces
    #[arg(long)]
    traces: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value_t = OutputFormat::Pretty)]
    format: OutputFormat,
    /// Write an [incr tsdb()] profile instead of printing
    #[arg(long, value_name = "DIRECTORY", conflicts_with = "format", value_hint = ValueHint::DirPath)]
    profile: Option<PathBuf>,
    #[command(flatten)]
    jobs: JobsOption,
    #[command(flatten)]
    encoding: EncodingOption,
    #[command(flatten)]
    limits: LimitOptions,
}

impl ParseArguments {
    fn build_options(&self) -> Options {
        Options {
            form: match (self.tokenized, self.yy) {
                (true, _) => Form::Tokenized,
                (_, true) => Form::Yy,
                _ => Form::Text,
            },
            readings: if self.all { Options::ALL } else { self.n },
            count: self.count,
            strict: self.strict,
            traces: self.traces,
            // CoNLL-U has a tree for every sentence.
            fragments: self.fragments || self.format == OutputFormat::Conllu,
            limits: self.limits.to_limits(),
            ..Options::default()
        }
    }

    /// Rejects `-n 0` for the formats in which it would be indistinguishable from a failure to parse.
    fn find_usage_error(&self) -> Option<&'static str> {
        let reports_status = match self.profile {
            Some(_) => self.count,
            None => matches!(self.format, OutputFormat::Pretty | OutputFormat::Jsonl),
        };
        (self.n == 0 && !reports_status).then_some(
            "-n 0 returns no readings, so it needs --format pretty, --format jsonl, or --profile \
             with --count",
        )
    }

    fn open_input(&self, parser: &Parser) -> Result<InputLines> {
        let encoding = self.encoding.encoding;
        // One-line formats stay aligned with their input.
        let keeps_blank_lines = self.format.get_placeholder_line().is_some();
        let open_standard_input = || -> InputLines {
            if self.split_sentences {
                return parser.split_stream("<stdin>", std::io::stdin(), encoding);
            }
            let reader = LineReader::new("<stdin>", std::io::stdin(), encoding);
            Box::new(reader.keep_blank_lines(keeps_blank_lines))
        };
        if self.sentences.is_empty() && self.input.is_empty() {
            if std::io::stdin().is_terminal() {
                print_note(if self.split_sentences {
                    "Type text, with a blank line after each paragraph; Ctrl-D ends."
                } else {
                    "Type one sentence a line; Ctrl-D ends."
                });
            }
            return Ok(open_standard_input());
        }
        let read_argument = |text: &String| match self.split_sentences {
            true => parser.split_sentences(text),
            false if keeps_blank_lines || !text.trim().is_empty() => {
                vec![InputLine::new(text.clone())]
            }
            false => Vec::new(),
        };
        let argument_lines = Vec::from_iter(self.sentences.iter().flat_map(read_argument).map(Ok));
        let mut lines: InputLines = Box::new(argument_lines.into_iter());
        for path in &self.input {
            let file_lines = if path == "-" {
                open_standard_input()
            } else if self.split_sentences {
                parser.split_files(path, encoding)?
            } else {
                LineReader::open_lines(path, encoding, keeps_blank_lines)?
            };
            lines = Box::new(lines.chain(file_lines));
        }
        Ok(lines)
    }

    /// Opens the input if it is a single profile. The output then keeps its ids and annotations,
    /// so that the two can be compared.
    fn open_source_profile(&self) -> Result<Option<Profile>> {
        match (&self.sentences[..], &self.input[..]) {
            ([], [path]) if tsdb::is_profile(path) => {
                Profile::open(path, self.encoding.encoding).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The bar is hidden if the input or the results are on the terminal.
    fn create_progress_bar(&self) -> ProgressBar {
        let is_interactive = self.input.is_empty() && std::io::stdin().is_terminal();
        if is_interactive || (self.profile.is_none() && std::io::stdout().is_terminal()) {
            return ProgressBar::hidden();
        }
        create_progress_bar("sentences", None)
    }
}

pub fn run(arguments: ParseArguments) -> Result<ExitCode> {
    if let Some(message) = arguments.find_usage_error() {
        print_note(format_args!("error: {message}"));
        return Ok(ExitCode::from(USAGE_ERROR_STATUS));
    }
    let parser = arguments.grammar.load()?;
    if arguments.traces && !parser.converter().is_some_and(|converter| converter.has_traces()) {
        let error = Error::new("this grammar declares no traces");
        return Err(error.with_help("--traces needs brackets.txt, dependencies.txt and traces.txt"));
    }
    let lines = arguments.open_input(&parser)?;
    let file_names = arguments.sentences.iter().filter(|text| Path::new(text).is_file());
    print_warnings(
        file_names.map(|name| format!("`{name}` is taken as a sentence; -i reads the file")),
    );
    let batch = ParseBatch {
        parser,
        options: arguments.build_options(),
        jobs: arguments.jobs.job_count(),
        progress: arguments.create_progress_bar(),
    };
    print_warnings(check_strict_roots(&batch.parser).filter(|_| arguments.strict));
    let errors = match &arguments.profile {
        Some(directory) => {
            profile::write_profile(&batch, lines, directory, arguments.open_source_profile()?)?
        }
        None => print_analyses(&batch, lines, arguments.format)?,
    };
    errors.into_result()
}

/// Returns a warning if the grammar gives `--strict` no narrower roots than the default.
fn check_strict_roots(parser: &Parser) -> Option<String> {
    let config = parser.grammar().config();
    let roots = config.parsing_roots.value.as_slice();
    (config.strict_roots.value.is_empty() && roots.len() > 1).then(|| {
        let roots = roots.join(" ");
        format!("the grammar sets no `strict-roots`, so --strict accepts all of these: {roots}")
    })
}

fn print_analyses(
    batch: &ParseBatch,
    lines: InputLines,
    format: OutputFormat,
) -> Result<BatchErrors> {
    format.validate_grammar(&batch.parser)?;
    let (header, footer) = format.get_header_and_footer();
    let mut images = Vec::new();
    print_output(header)?;
    let format_output = |sentence_number, analysis: &mut Analysis| {
        let position = OutputPosition {
            sentence_number,
            allows_multiple_readings: batch.options.readings > 1,
        };
        let output = analysis.write_with_timeout(&batch.options.limits, |analysis, readings| {
            format.format_analysis(analysis, readings, position)
        });
        (output, format.format_note(analysis))
    };
    let errors = batch.run(lines, format_output, |(output, note)| {
        if let Some(note) = note {
            batch.progress.suspend(|| print_note(note));
        }
        match output {
            SentenceOutput::Text(text) => print_output(&text)?,
            SentenceOutput::Image(image) => images.push(image),
        }
        Ok(())
    })?;
    if format == OutputFormat::Svg {
        print_output(&Svg::stack_vertically(images).to_string())?;
    }
    print_output(footer)?;
    Ok(errors)
}
