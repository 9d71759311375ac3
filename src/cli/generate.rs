//! `headward generate`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueHint;

use super::options::{EncodingOption, GrammarOptions, JobsOption, LimitOptions};
use super::output::{print_note, print_output};
use crate::error::{Error, Result};
use crate::formats::mrs::Mrs;
use crate::pipeline::{
    Generation, GenerationOptions, Generator, InputLine, InputLines, LineReader, MrsReader,
    Options, parallel_map_ordered,
};

const EXAMPLES: &str = "\
Examples:
  headward generate -g erg/ace/config.tdl -i meanings.mrs -n 5
  headward generate -g erg/ace/config.tdl --paraphrase --all 'Kim gave Sandy a book.'
  headward parse -g config.tdl --format mrs 'the cat sleeps' | headward generate -g config.tdl";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum GenerationFormat {
    /// One realisation a line, and a blank line after those of each input
    Text,
    /// One JSON object for each input, with derivations, MRSs and probabilities
    Jsonl,
}

/// Generate sentences from MRSs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct GenerateArguments {
    /// With --paraphrase, the sentences [default: the lines of the input]
    #[arg(requires = "paraphrase", conflicts_with = "input")]
    sentences: Vec<String>,
    /// A file of SimpleMRS or MRS-JSON [default: standard input]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    input: Option<PathBuf>,
    /// Parse sentences, and generate from the best reading of each
    #[arg(long)]
    paraphrase: bool,
    /// Print the N best realisations
    #[arg(short = 'n', value_name = "N", default_value = "1")]
    count: std::num::NonZeroUsize,
    /// Print all realisations; nothing is pruned, and --strict holds
    #[arg(long, conflicts_with = "count")]
    all: bool,
    /// Keep to the generation roots, trigger rules and ignore lists even if nothing is generated
    #[arg(long)]
    strict: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value = "text")]
    format: GenerationFormat,
    #[command(flatten)]
    grammar: GrammarOptions,
    #[command(flatten)]
    encoding: EncodingOption,
    #[command(flatten)]
    jobs: JobsOption,
    #[command(flatten)]
    limits: LimitOptions,
}

/// The status is a failure if an input is malformed, but not if it merely has no realisation.
pub fn run(arguments: GenerateArguments) -> Result<ExitCode> {
    let generator = Generator::new(&arguments.grammar.load()?)?;
    let options = GenerationOptions {
        realizations: if arguments.all { Options::ALL } else { arguments.count.get() },
        strict: arguments.strict,
        limits: arguments.limits.to_limits(),
        ..GenerationOptions::default()
    };
    let (name, lines) = arguments.open_input()?;
    let (job_count, mut input_count, mut has_error) = (arguments.jobs.job_count(), 0, false);
    let print = |result: Result<(Option<String>, Generation)>| {
        let (sentence, generation) = result?;
        input_count += 1;
        has_error |= generation.status() == "error" && sentence.is_none();
        arguments.print_generation(input_count, sentence, &generation)
    };
    if arguments.paraphrase {
        let paraphrase = |(): &mut (), line: Result<InputLine>| {
            let InputLine { text, decoding_error, .. } = line?;
            let paraphrase = || generator.paraphrase(&text, &options);
            let generation = decoding_error.map_or_else(paraphrase, Generation::from);
            Ok((Some(text), generation))
        };
        parallel_map_ordered(job_count, lines, || (), paraphrase, print)?;
    } else {
        let generate = |(): &mut (), input: Result<Result<Mrs, Error>>| {
            let generate = |mrs| generator.generate_with(&mrs, &options);
            Ok((None, input?.map_or_else(Generation::from, generate)))
        };
        parallel_map_ordered(job_count, MrsReader::new(&name, lines), || (), generate, print)?;
    }
    Ok(if has_error { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl GenerateArguments {
    /// Returns the name of the input and its lines.
    fn open_input(&self) -> Result<(String, InputLines)> {
        let (encoding, keeps_blank_lines) = (self.encoding.encoding, !self.paraphrase);
        if let Some(path) = self.input.as_deref().filter(|&path| path != "-") {
            let lines = LineReader::open_lines(path, encoding, keeps_blank_lines)?;
            return Ok((path.display().to_string(), lines));
        }
        let name = "<stdin>";
        let lines: InputLines = if self.sentences.is_empty() {
            let reader = LineReader::new(name, std::io::stdin(), encoding);
            Box::new(reader.keep_blank_lines(keeps_blank_lines))
        } else {
            let sentences = self.sentences.clone().into_iter();
            Box::new(sentences.map(|text| Ok(InputLine::new(text))))
        };
        Ok((name.to_owned(), lines))
    }

    /// `number` counts the inputs from 1.
    fn print_generation(
        &self,
        number: usize,
        sentence: Option<String>,
        generation: &Generation,
    ) -> Result<()> {
        if self.format == GenerationFormat::Jsonl {
            let mut record = generation.to_json();
            if let Some(sentence) = sentence {
                record["input"] = sentence.into();
            }
            return print_output(&format!("{record}\n"));
        }
        if let Some(problem) = generation.describe_problem() {
            print_note(format_args!("input {number}: {problem}"));
        }
        if let Some(best) =
            generation.realizations.first().filter(|best| !best.relaxations.is_empty())
        {
            let relaxations = itertools::join(&best.relaxations, " and ");
            print_note(format_args!("input {number}: with --strict, it would need {relaxations}"));
        }
        let texts =
            generation.realizations.iter().map(|realization| realization.text.clone() + "\n");
        print_output(&(texts.collect::<String>() + "\n"))
    }
}
