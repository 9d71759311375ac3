//! `headward train`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueHint;

use super::choices::{
    create_feature_group_parser, create_preset_parser, create_rare_feature_method_parser,
};
use super::options::{EncodingOption, GrammarEncodingOption, JobsOption};
use super::output::{create_progress_bar, print_warnings};
use super::progress::StageProgress;
use crate::Generator;
use crate::engine::grammar::Grammar;
use crate::formats::tsdb;
use crate::pipeline::{InputLine, LineReader};
use crate::training::train_realization_model;
use crate::{
    Encoding, Error, FeatureGroup, OutputKind, Parser, Preset, RareFeatureMethod, Result,
    TrainingOptions, TrainingReport, files, select_listed_paths,
};

/// The maximum number of underived constructions, and of unused sentences, in the text report.
const MAX_REPORT_ROWS: usize = 15;

/// Train a model on treebanks
#[derive(clap::Args)]
#[command(after_help = "Examples:
  headward train treebank/ -o my.model
  headward train train.trees train.conllu -o mixed.model
  headward train train.trees --preset paper-both --indicators mine.tdl -o paper.model
  headward train -g config.tdl tsdb/gold --list train.txt -o redwoods.model")]
pub struct TrainArguments {
    /// Penn trees, CoNLL-U, relation tables or treebanked profiles: any mix of files and directories
    #[arg(required = true, value_hint = ValueHint::AnyPath)]
    gold: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// Use only the profiles or files that FILE names, one a line, within the GOLD directories
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    list: Option<PathBuf>,
    /// Keep the progress on treebanked profiles here [default: MODEL.checkpoint, deleted at the end]
    #[arg(long, value_name = "DIRECTORY", value_hint = ValueHint::DirPath)]
    checkpoint: Option<PathBuf>,
    /// A config.tdl or a compiled image [default: the bundled English grammar]
    #[arg(short, long, value_name = "PATH", value_hint = ValueHint::FilePath)]
    grammar: Option<PathBuf>,
    #[command(flatten)]
    training: TrainingArguments,
    /// An attribution of the training data, to store in the model
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    credit: String,
    /// Also write the acquired lexical entries, as TDL
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    export_lexicon: Option<PathBuf>,
    /// Learn from treebanked profiles how to rank realisations, and write a .mem model
    #[arg(long, conflicts_with_all = ["preset", "indicators", "senses", "without", "export_lexicon", "encoder", "network", "teacher"])]
    generation: bool,
    /// Report as JSON, with every unused sentence and underived construction
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: JobsOption,
    #[command(flatten)]
    encoding: EncodingOption,
    #[command(flatten)]
    grammar_encoding: GrammarEncodingOption,
}

/// The options that select the kind of model.
#[derive(clap::Args)]
pub struct TrainingArguments {
    /// One of the paper's models [default: a conditional model over the packed forest]
    #[arg(long, value_parser = create_preset_parser())]
    preset: Option<Preset>,
    /// A TDL file of your own indicators
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    indicators: Option<PathBuf>,
    /// Decision lists from `senses train`, which give predicates a SENSE
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    senses: Option<PathBuf>,
    /// The variance of the Gaussian prior on weights
    #[arg(long, value_name = "X", value_parser = parse_variance)]
    variance: Option<f64>,
    /// How to regularise rare features
    #[arg(long, value_name = "METHOD", default_value = "gaussian", conflicts_with = "preset")]
    #[arg(value_parser = create_rare_feature_method_parser())]
    rare_features: RareFeatureMethod,
    /// Exclude these groups of features
    #[arg(long, value_name = "GROUP", value_delimiter = ',', conflicts_with = "preset")]
    #[arg(value_parser = create_feature_group_parser())]
    without: Vec<FeatureGroup>,
    /// Train no span model, so that the chart is built over every span
    #[arg(long)]
    no_beam: bool,
    /// A pretrained transformer: OWNER/MODEL on the Hugging Face hub, or a directory
    #[arg(long, value_name = "NAME_OR_DIRECTORY", conflicts_with_all = ["preset", "network"])]
    encoder: Option<String>,
    /// Whether to train a recurrent network [default: only for treebanked profiles]
    #[arg(long, value_name = "BOOL", conflicts_with = "preset")]
    network: Option<bool>,
    /// Also learn from this model's confident readings of the --unlabelled text
    #[arg(long, value_name = "MODEL", requires = "unlabelled", value_hint = ValueHint::FilePath)]
    teacher: Option<PathBuf>,
    /// Text for the --teacher, one sentence a line
    #[arg(long, value_name = "TEXT", requires = "teacher", value_hint = ValueHint::AnyPath)]
    unlabelled: Vec<PathBuf>,
}

impl TrainingArguments {
    pub fn load_options(&self, encoding: &'static Encoding) -> Result<TrainingOptions> {
        let read_source = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| files::read_text(path, encoding)).transpose()
        };
        let mut unlabelled = Vec::new();
        for path in &self.unlabelled {
            for line in LineReader::open(path, encoding)? {
                let InputLine { text, decoding_error, .. } = line?;
                Error::gather(decoding_error)?;
                unlabelled.push(text);
            }
        }
        Ok(TrainingOptions {
            network: self.network,
            encoder: self.encoder.clone(),
            teacher: self.teacher.clone(),
            unlabelled,
            preset: self.preset,
            indicators: read_source(&self.indicators)?,
            senses: self.senses.as_deref().map(files::read_utf8).transpose()?,
            variance: self.variance,
            rare_features: self.rare_features,
            excluded_groups: self.without.clone(),
            train_span_model: !self.no_beam,
            ..TrainingOptions::default()
        })
    }
}

fn parse_variance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (1e-6..=1e6).contains(number))
        .ok_or("expected a number from 0.000001 to 1000000")
}

pub fn run(arguments: TrainArguments) -> Result<ExitCode> {
    let encoding = arguments.encoding.encoding;
    validate_output_paths(&arguments)?;
    let grammar_encoding = arguments.grammar_encoding.grammar_encoding;
    let parser = Parser::load_without_model(arguments.grammar.as_deref(), grammar_encoding)?;
    print_warnings(parser.warnings());
    let gold = match &arguments.list {
        Some(path) => select_listed_paths(&files::read_text(path, encoding)?, &arguments.gold)?,
        None => arguments.gold.clone(),
    };
    if arguments.generation {
        return train_for_generation(&arguments, &gold, parser.grammar());
    }
    let options = TrainingOptions {
        credit: arguments.credit,
        checkpoint_directory: arguments.checkpoint,
        jobs: arguments.jobs.job_count(),
        ..arguments.training.load_options(encoding)?
    };
    let display = StageProgress::new()?;
    let progress = |stage, completed_count, step_count| {
        display.update(stage, completed_count, step_count);
        Ok(())
    };
    let result = parser.train_from_files(&gold, encoding, &arguments.output, &options, &progress);
    drop(display);
    let model = result?;
    print_warnings(&model.report().warnings);
    if let Some(path) = &arguments.export_lexicon {
        files::write_atomically(path, model.export_lexicon()?.as_bytes())?;
    }
    let mut output = std::io::stdout().lock();
    if arguments.json {
        writeln!(output, "{}", serde_json::to_string(model.report()).map_err(Error::new)?)?;
    } else {
        write_report(&mut output, model.report())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn validate_output_paths(arguments: &TrainArguments) -> Result<()> {
    let TrainArguments { gold, grammar, training, output, export_lexicon, .. } = arguments;
    let other_inputs = [grammar, &training.indicators, &training.senses, &training.teacher]
        .into_iter()
        .flatten()
        .chain(&training.unlabelled);
    let inputs: Vec<_> = gold.iter().chain(other_inputs).cloned().collect();
    let mut outputs = vec![(output.as_path(), OutputKind::Model)];
    outputs.extend(export_lexicon.as_deref().map(|path| (path, OutputKind::ExportedLexicon)));
    files::validate_outputs(&outputs, &inputs)
}

fn write_report(output: &mut impl Write, report: &TrainingReport) -> Result<()> {
    let TrainingReport { sentence_count, derived_count, used_count, feature_count, .. } = report;
    writeln!(
        output,
        "Used {used_count} of {sentence_count} sentences; the grammar derives \
         {derived_count} without contradicting their gold."
    )?;
    writeln!(output, "The ranker has {feature_count} features.")?;
    if let Some(accuracy) = report.held_out_accuracy {
        writeln!(
            output,
            "It ranks an oracle reading first for {:.1}% of held-out sentences.",
            100.0 * accuracy
        )?;
    }
    if !report.underived.is_empty() {
        writeln!(output, "\nConstructions that could not be derived, most frequent first:")?;
    }
    for entry in report.underived.iter().take(MAX_REPORT_ROWS) {
        let words: String = entry.words.chars().take(60).collect();
        writeln!(
            output,
            "{:6}  {}    {}: {words}",
            entry.count, entry.construction, entry.location
        )?;
    }
    if !report.unusable_trees.is_empty() {
        writeln!(output, "\nDerivations that could not be rebuilt, most frequent cause first:")?;
        for group in report.unusable_trees.iter().take(MAX_REPORT_ROWS) {
            writeln!(output, "{:6}  {group}    {}", group.locations.len(), group.locations[0])?;
        }
    } else if !report.unused_locations.is_empty() {
        writeln!(output, "\nNot used, because no reading is close to the gold:")?;
        report
            .unused_locations
            .iter()
            .take(MAX_REPORT_ROWS)
            .try_for_each(|location| writeln!(output, "  {location}"))?;
    }
    if report.underived.len().max(report.unused_locations.len()) > MAX_REPORT_ROWS {
        writeln!(output, "\n--json lists them all.")?;
    }
    Ok(())
}

fn train_for_generation(
    arguments: &TrainArguments,
    gold: &[PathBuf],
    grammar: &Grammar,
) -> Result<ExitCode> {
    let generator = Generator::new(&Parser::new(grammar)?)?;
    let mut items = Vec::new();
    for path in gold {
        for profile in tsdb::list_files_and_profiles(path)? {
            items.extend(tsdb::read_gold(&profile, arguments.encoding.encoding)?.items);
        }
    }
    let (variance, job_count) = (arguments.training.variance, arguments.jobs.job_count());
    let bar = create_progress_bar("sentences", Some(items.len()));
    let result = train_realization_model(&generator, &items, variance, job_count, || bar.inc(1));
    bar.finish_and_clear();
    let (model, report) = result?;
    files::write_atomically(&arguments.output, model.as_bytes())?;
    let [before, after] = report.correct_counts;
    let summary = match arguments.json {
        true => serde_json::to_string(&report).map_err(Error::new)?,
        false => format!(
            "Used {} of {} sentences. Of these, {before} came first before training, and {after} after.",
            report.used_count, report.item_count
        ),
    };
    writeln!(std::io::stdout().lock(), "{summary}")?;
    Ok(ExitCode::SUCCESS)
}
