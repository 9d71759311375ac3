//! `headward eval`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::ValueHint::{AnyPath, FilePath};

use super::options::{EncodingOption, GrammarOptions, JobsOption, LimitOptions};
use super::output::{create_progress_bar, print_output, print_warnings};
use super::train::TrainingArguments;
use crate::{
    Corpus, CrossValidation, Error, EvalbParameters, Evaluation, EvaluationOptions, Figure, Result,
    TrainingOptions, files,
};

const CROSS_VALIDATION_HEADING: &str = "Cross-validation";

/// Score the parser, or another parser's output, against a treebank
#[derive(clap::Args)]
#[command(after_help = "Examples:
  headward eval treebank/
  headward eval dev.mrg -m my.model --html report.html
  headward eval train.mrg --folds 10 --preset paper-both
  headward eval dev.mrg --predicted other.trees --prm COLLINS.prm --evalb")]
#[command(mut_group("TrainingArguments", |group| group.requires("folds")))]
pub struct EvalArguments {
    /// Files or directories of Penn trees, CoNLL-U, relation tables or treebanked profiles
    #[arg(required = true, value_hint = AnyPath)]
    gold: Vec<PathBuf>,
    #[command(flatten)]
    parser: GrammarOptions,
    /// Score these trees or dependencies instead of parsing
    #[arg(long, value_name = "FILE", value_hint = AnyPath, conflicts_with = "model")]
    predicted: Option<PathBuf>,
    /// Test the difference from this model on the same sentences
    #[arg(long, value_name = "MODEL", value_hint = FilePath)]
    against: Option<PathBuf>,
    /// Test the difference from these trees or dependencies
    #[arg(long, value_name = "FILE", value_hint = AnyPath, conflicts_with = "against")]
    against_predicted: Option<PathBuf>,
    /// An EVALB parameter file [default: Collins's, also ignoring ROOT and PUNC]
    #[arg(short, long, value_name = "FILE", value_hint = FilePath)]
    prm: Option<PathBuf>,
    /// Score only the best reading: no oracle, random reading, breakdown or calibration
    #[arg(long)]
    quick: bool,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    /// Print EVALB's report, with a row for each sentence
    #[arg(long, conflicts_with = "json")]
    evalb: bool,
    /// Also write a page that shows each incorrect analysis beside its gold
    #[arg(long, value_name = "FILE", value_hint = FilePath)]
    html: Option<PathBuf>,
    /// Also write each sentence's scores and analyses, as JSON Lines
    #[arg(long, value_name = "FILE", value_hint = FilePath)]
    details: Option<PathBuf>,
    #[command(flatten)]
    jobs: JobsOption,
    #[command(flatten)]
    encoding: EncodingOption,
    /// Train K models, and score each sentence with the one that did not see it
    #[arg(long, value_name = "K", conflicts_with_all = ["predicted", "model", "against"], help_heading = CROSS_VALIDATION_HEADING)]
    folds: Option<usize>,
    /// Additional training data for every fold
    #[arg(long, value_name = "GOLD", value_hint = AnyPath, requires = "folds", help_heading = CROSS_VALIDATION_HEADING)]
    also_train: Vec<PathBuf>,
    #[command(flatten, next_help_heading = CROSS_VALIDATION_HEADING)]
    training: TrainingArguments,
    #[command(flatten)]
    limits: LimitOptions,
}

pub fn run(arguments: EvalArguments) -> Result<ExitCode> {
    let encoding = arguments.encoding.encoding;
    let corpus = Corpus::read(&arguments.gold, encoding)?;
    print_warnings(&corpus.warnings);
    if arguments.evalb && corpus.sentences.iter().all(|gold| gold.tree.is_none()) {
        return Err(Error::new("--evalb scores trees, and the gold has none"));
    }
    let outputs = [
        arguments.html.as_deref().map(|path| (path, files::OutputKind::EvaluationPage)),
        arguments.details.as_deref().map(|path| (path, files::OutputKind::EvaluationDetails)),
    ];
    files::validate_outputs(
        &Vec::from_iter(outputs.into_iter().flatten()),
        &arguments.list_input_paths(),
    )?;
    let parameters = match &arguments.prm {
        Some(path) => EvalbParameters::read(&files::read_text(path, encoding)?)?,
        None => EvalbParameters::default(),
    };
    let (limits, jobs) = (arguments.limits.to_limits(), arguments.jobs.job_count());
    let options = EvaluationOptions {
        parameters,
        limits,
        jobs,
        is_quick: arguments.quick || arguments.evalb,
    };
    let evaluator = CorpusEvaluator { arguments: &arguments, corpus: &corpus, options: &options };
    let evaluation = match (&arguments.predicted, arguments.folds) {
        (Some(path), _) => evaluator.score_file(path)?,
        (_, Some(fold_count)) => evaluator.cross_validate(fold_count)?,
        _ => evaluator.evaluate_parser(&arguments.parser, options.is_quick)?,
    };
    print_warnings(evaluation.warnings());
    let summary = match evaluator.evaluate_baseline()? {
        Some(baseline) => evaluation.summarize_against(&baseline),
        None => evaluation.summarize(),
    };
    print_output(&match (arguments.evalb, arguments.json) {
        (true, _) => evaluation.format_evalb_report(),
        (_, true) => serde_json::to_string_pretty(&summary).map_err(Error::new)? + "\n",
        _ => summary.to_string(),
    })?;
    if let Some(path) = &arguments.html {
        let page = evaluation.render_html(&summary, &|tree| tree.to_svg().to_string());
        files::write_atomically(path, page.as_bytes())?;
    }
    if let Some(path) = &arguments.details {
        files::write_atomically(path, evaluation.format_details().as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

impl EvalArguments {
    fn list_input_paths(&self) -> Vec<PathBuf> {
        let GrammarOptions { grammar, model, .. } = &self.parser;
        let Self { predicted, against, against_predicted, prm, .. } = self;
        let optional_paths = [grammar, model, predicted, against, against_predicted, prm];
        let paths =
            self.gold.iter().chain(&self.also_train).chain(optional_paths.into_iter().flatten());
        paths.flat_map(|path| files::list_files_recursively(path).unwrap_or_default()).collect()
    }
}

/// Evaluates each of the systems that the arguments name on one corpus.
struct CorpusEvaluator<'a> {
    arguments: &'a EvalArguments,
    corpus: &'a Corpus,
    options: &'a EvaluationOptions,
}

impl<'a> CorpusEvaluator<'a> {
    fn score_file(&self, path: &Path) -> Result<Evaluation<'a>> {
        let (encoding, mut warnings) = (self.arguments.encoding.encoding, Vec::new());
        let result =
            Evaluation::score_file(path, encoding, self.corpus, self.options, &mut warnings);
        print_warnings(warnings);
        result
    }

    fn evaluate_parser(&self, grammar: &GrammarOptions, is_quick: bool) -> Result<Evaluation<'a>> {
        let parser = grammar.load()?;
        let progress = create_progress_bar("sentences", Some(self.corpus.sentences.len()));
        let options = EvaluationOptions { is_quick, ..self.options.clone() };
        parser.evaluate_with_progress(self.corpus, &options, &|| progress.inc(1))
    }

    fn cross_validate(&self, fold_count: usize) -> Result<Evaluation<'a>> {
        let EvalArguments { also_train, training, parser, encoding, .. } = self.arguments;
        let additional_corpus = Corpus::read(also_train, encoding.encoding)?;
        print_warnings(additional_corpus.warnings);
        let training = &TrainingOptions {
            jobs: self.options.jobs,
            ..training.load_options(encoding.encoding)?
        };
        let parser = parser.load()?;
        let progress = create_progress_bar("sentences", Some(self.corpus.sentences.len()));
        let validation = CrossValidation {
            folds: fold_count,
            also_train: &additional_corpus.sentences,
            training,
        };
        parser.cross_validate(self.corpus, &validation, self.options, &|| progress.inc(1))
    }

    fn evaluate_baseline(&self) -> Result<Option<Evaluation<'a>>> {
        let EvalArguments { against, against_predicted, parser, .. } = self.arguments;
        let grammar =
            GrammarOptions { grammar: parser.grammar.clone(), model: against.clone(), ..*parser };
        match against_predicted {
            Some(path) => self.score_file(path).map(Some),
            None => against.as_ref().map(|_| self.evaluate_parser(&grammar, true)).transpose(),
        }
    }
}
