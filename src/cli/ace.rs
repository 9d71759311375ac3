//! `headward-ace`, which takes ACE's options and implements its protocol.

mod forest;
mod generation;
mod protocol;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::Instant;

use super::options::{EncodingOption, GrammarEncodingOption, parse_seconds};
use super::output::{print_note, print_output, print_warnings};
use crate::engine::grammar::Grammar;
use crate::engine::lexical::TokenizedSentence;
use crate::files::{self, Encoding};
use crate::pipeline::{
    Form, FullForest, GenerationOptions, Generator, InputLine, InputLines, Limits, LineReader,
    MrsReader, Options, Parser, all_cores,
};
use crate::{Error, Result};

/// The ACE release whose protocol is implemented. PyDelphin chooses its options by this version.
const PROTOCOL_VERSION: &str = "0.9.34";

/// ACE's exit status when there were sentences and none had a reading.
const NOTHING_PARSED_STATUS: u8 = 255;

const EXAMPLES: &str = "\
Examples:
  headward-ace -g ace/config.tdl -G grammar.dat
  echo 'the cat sleeps' | headward-ace -g grammar.dat -1
  delphin process -g grammar.dat --executable headward-ace my-profile";

/// A replacement for ACE, so that scripts written for it run unchanged
#[derive(clap::Parser)]
#[command(name = "headward-ace", after_help = EXAMPLES, args_override_self = true)]
#[command(infer_long_args = true)]
pub struct AceArguments {
    /// One sentence a line; `-` is standard input, which is the default
    input: Option<PathBuf>,
    /// Print the version
    #[arg(short = 'V', long)]
    version: bool,
    /// A compiled image or a config.tdl
    #[arg(short, value_name = "PATH", required_unless_present = "version")]
    grammar: Option<PathBuf>,
    /// Compile the grammar to this image
    #[arg(short = 'G', value_name = "IMAGE")]
    image: Option<PathBuf>,
    /// Rank with this model
    #[arg(long, value_name = "PATH")]
    maxent: Option<PathBuf>,
    /// Return the N best readings [default: all]
    #[arg(short, value_name = "N", overrides_with = "one")]
    n: Option<usize>,
    /// The same as -n 1
    #[arg(short = '1', short_alias = 'X')]
    one: bool,
    /// The root conditions, separated by spaces
    #[arg(short, value_name = "NAMES")]
    roots: Option<String>,
    /// Without a complete reading within the limits, return the best sequence of fragments
    #[arg(long)]
    fragments: bool,
    /// The input is in the YY format
    #[arg(short)]
    yy: bool,
    /// Apply the spelling rules that YY tokens name, and treat their forms as stems
    #[arg(long)]
    yy_rules: bool,
    /// Accepted with a warning: no übertagging model is read
    #[arg(long, aliases = ["uebertagging", "übertagging"], value_name = "THRESHOLD")]
    #[arg(num_args = 0..=1, require_equals = true)]
    ubertagging: Option<Option<f64>>,
    /// Only print each sentence's tokens
    #[arg(short = 'E')]
    tokenize: bool,
    /// Print each sentence's packed forest instead of its readings
    #[arg(short = 'O', long = "itsdb-forest")]
    forest: bool,
    #[command(flatten)]
    response_options: protocol::ResponseOptions,
    #[command(flatten)]
    realization_options: generation::RealizationOptions,
    #[command(flatten)]
    encoding: EncodingOption,
    #[command(flatten)]
    grammar_encoding: GrammarEncodingOption,
    /// The timeout for one sentence [default: no limit]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<f64>,
    /// The maximum number of tokens in a sentence
    #[arg(long, value_name = "N", default_value_t = Limits::TOKENS)]
    max_words: usize,
    /// The memory limit for one sentence
    #[arg(long, value_name = "N")]
    max_chart_megabytes: Option<usize>,
    /// Like --max-chart-megabytes; the larger of the two applies
    #[arg(long, value_name = "N")]
    max_unpack_megabytes: Option<usize>,
    /// The number of sentences to parse in parallel [default: all cores, or 1 with a memory limit]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// ACE's flags that affect its algorithm but not its readings.
    #[arg(short = 'p', short_aliases = ['i', 's'], hide = true, action = clap::ArgAction::Count)]
    #[arg(long = "disable-generalization", aliases = ["equivalence-packing", "packed-edge-ids"])]
    _ignored: u8,
    #[command(flatten)]
    unsupported: UnsupportedOptions,
}

/// The options of ACE that Headward rejects.
#[derive(clap::Args)]
struct UnsupportedOptions {
    #[arg(long = "disable-subsumption-test", alias = "show-gen-chart", hide = true)]
    debug_generation: bool,
    #[arg(short = 'l', short_alias = 't', long = "input-from-lui", hide = true)]
    serve: bool,
    #[arg(short = 'L', hide = true, num_args = 0..=1, default_missing_value = "")]
    lexemes: Option<String>,
    #[arg(long = "pcfg", aliases = ["tnt-model", "tnt-max-tags"], hide = true)]
    #[arg(num_args = 0..=1, default_missing_value = "")]
    other_model: Option<String>,
}

impl UnsupportedOptions {
    fn validate(&self) -> Result<()> {
        let features = [
            (self.debug_generation, "skip the subsumption test or show the generation chart"),
            (
                self.serve,
                "talk to LUI or [incr tsdb()] (-l, -t); try `headward serve` or `delphin process`",
            ),
            (self.lexemes.is_some(), "disable lexemes (-L)"),
            (
                self.other_model.is_some(),
                "read TnT or PCFG models; `headward train` learns a lexical filter",
            ),
        ];
        let requested_feature = features.iter().find(|(is_requested, _)| *is_requested);
        requested_feature
            .map_or(Ok(()), |(_, action)| Err(Error::new(format!("headward-ace cannot {action}"))))
    }
}

impl AceArguments {
    fn memory_limit(&self) -> Option<usize> {
        self.max_chart_megabytes.max(self.max_unpack_megabytes)
    }

    /// ACE parses one sentence at a time, so scripts assume that its memory limits bound the process.
    fn job_count(&self) -> NonZeroUsize {
        self.jobs.or(self.memory_limit().map(|_| NonZeroUsize::MIN)).unwrap_or_else(all_cores)
    }

    fn build_options(&self, parser: &Parser) -> Result<Options> {
        let find_root = |name| {
            parser
                .find_root(name)
                .ok_or_else(|| Error::new(format!("-r: the grammar has no root `{name}`")))
        };
        Ok(Options {
            form: match (self.yy, self.yy_rules) {
                (true, true) => Form::Yy,
                (true, false) => Form::YyWithoutRules,
                (false, _) => Form::Text,
            },
            readings: if self.one { 1 } else { self.n.filter(|&n| n > 0).unwrap_or(Options::ALL) },
            fragments: self.fragments,
            roots: self
                .roots
                .as_ref()
                .map(|names| names.split_whitespace().map(find_root).collect())
                .transpose()?,
            limits: Limits {
                tokens: self.max_words,
                time: self.timeout.and_then(Limits::timeout_from_seconds),
                megabytes: self.memory_limit().unwrap_or(Limits::MEGABYTES),
                ..Limits::default()
            },
            ..Options::default()
        })
    }
}

pub fn run(arguments: AceArguments) -> Result<ExitCode> {
    let Some(grammar) = arguments.grammar.as_deref().filter(|_| !arguments.version) else {
        let version = env!("CARGO_PKG_VERSION");
        print_output(&format!(
            "headward-ace {version}, with the protocol of ACE version {PROTOCOL_VERSION}\n"
        ))?;
        return Ok(ExitCode::SUCCESS);
    };
    arguments.unsupported.validate()?;
    if arguments.ubertagging.is_some() {
        print_warnings(["--ubertagging has no effect, because übertagging models are not read"]);
    }
    let Some(image) = &arguments.image else { return parse_input(&arguments, grammar) };
    if arguments.maxent.is_some() {
        let error = Error::new("--maxent cannot be combined with -G");
        return Err(error.with_help("to store a model in the image, set `maxent-model`"));
    }
    super::compile::write_image(grammar, image, arguments.grammar_encoding.grammar_encoding)?;
    Ok(ExitCode::SUCCESS)
}

fn parse_input(arguments: &AceArguments, grammar_path: &Path) -> Result<ExitCode> {
    let (encoding, response_options) = (arguments.encoding.encoding, &arguments.response_options);
    let GrammarEncodingOption { grammar_encoding } = arguments.grammar_encoding;
    // Scripts for ACE keep the image of an earlier grammar to compare the edited one with.
    let grammar = match Grammar::is_image(grammar_path)? {
        true => Grammar::open_image(grammar_path)?,
        false => Grammar::load(grammar_path, grammar_encoding)?,
    };
    let parser = Parser::with_model_file(&grammar, arguments.maxent.as_deref(), grammar_encoding)?;
    print_warnings(parser.warnings());
    let options = arguments.build_options(&parser)?;
    let lines = open_input(arguments.input.as_deref(), encoding)?;
    let is_generating = arguments.realization_options.generate;
    let generator = is_generating.then(|| Generator::new(&parser)).transpose()?;
    print_output(&response_options.format_run_note(&grammar, grammar_path))?;
    if let Some(generator) = generator {
        return generate_input(arguments, generator, options, lines);
    }
    let (start_time, mut parsed_count, mut sentence_count) = (Instant::now(), 0, 0);
    let internal_error = OnceLock::new();
    let process_line = |(): &mut (), line: Result<InputLine>| {
        let line = line?;
        if arguments.tokenize && !arguments.yy {
            return Ok(tokenize_line(&parser, &line, response_options));
        }
        if arguments.forest && line.decoding_error.is_none() {
            let mut full = FullForest::new(&parser, &line.text, &options, &[]);
            let (response, note) = response_options.format_forest(&mut full);
            return Ok((response, note, !full.packed.is_empty()));
        }
        // A worker is borrowed for each line, so that an interactive session reuses one and its caches.
        let mut analysis = parser.create_worker().parse_line(&line, &options);
        let response = analysis.write_with_timeout(&options.limits, |analysis, readings| {
            response_options.format_response(analysis, readings, options.form)
        });
        if let Err(error) = analysis.check_internal_error() {
            internal_error.get_or_init(|| error);
        }
        Ok((response, response_options.format_note(&analysis), analysis.best().is_some()))
    };
    parser.map_sentences(
        arguments.job_count(),
        (lines, &|line| Some((line.as_ref().ok()?.text.clone(), options.form))),
        || (),
        process_line,
        |result: Result<(String, Option<String>, _)>| {
            let (response, note, has_reading) = result?;
            if let Some(note) = note {
                print_note(format_args!("NOTE: {note}"));
            }
            parsed_count += usize::from(has_reading);
            sentence_count += 1;
            print_output(&response)
        },
    )?;
    let seconds = start_time.elapsed().as_secs_f64();
    print_note(format_args!(
        "NOTE: parsed {parsed_count} / {sentence_count} sentences, time {seconds:.5}s"
    ));
    Error::gather(internal_error.into_inner())?;
    Ok(if sentence_count > 0 && parsed_count == 0 {
        NOTHING_PARSED_STATUS.into()
    } else {
        ExitCode::SUCCESS
    })
}

/// Opens `path`, or standard input. Every line of a file is answered, blank ones too.
fn open_input(path: Option<&Path>, encoding: &'static Encoding) -> Result<InputLines> {
    let reader = match path.filter(|&path| path != "-") {
        Some(path) if path.is_dir() => return LineReader::open(path, encoding),
        Some(path) => LineReader::new(&path.display().to_string(), files::open(path)?, encoding),
        None => LineReader::new("<stdin>", std::io::stdin(), encoding),
    };
    Ok(Box::new(reader.into_interactive()))
}

/// Returns the response of `-E` to `line`, a note if it is skipped, and that it has no reading.
fn tokenize_line(
    parser: &Parser,
    line: &InputLine,
    response_options: &protocol::ResponseOptions,
) -> (String, Option<String>, bool) {
    let tokenized = match &line.decoding_error {
        Some(error) => Err(error.clone()),
        None => parser.lexical().tokenize(Form::Text.to_input(&line.text)),
    };
    let tokens = tokenized.as_ref().ok().filter(|_| !line.text.is_empty());
    let response =
        response_options.format_tokens(&line.text, tokens.map(TokenizedSentence::tokens));
    (response, tokenized.err().map(|error| error.to_string()), false)
}

fn generate_input(
    arguments: &AceArguments,
    generator: Generator,
    options: Options,
    lines: InputLines,
) -> Result<ExitCode> {
    let Options { readings: realizations, roots, limits, .. } = options;
    let session = generation::GenerationSession {
        generator,
        options: GenerationOptions {
            realizations,
            strict: false,
            keep_duplicates: true,
            roots,
            limits,
        },
        realization_options: &arguments.realization_options,
        response_options: &arguments.response_options,
    };
    let name = arguments.input.as_ref().map_or("<stdin>".into(), |path| path.display().to_string());
    let (realized_count, input_count) =
        session.run(MrsReader::new(&name, lines), arguments.job_count())?;
    print_note(format_args!("NOTE: generated {realized_count} / {input_count} sentences"));
    Ok(ExitCode::SUCCESS)
}
