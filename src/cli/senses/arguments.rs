//! The arguments of `headward senses`.

use std::path::PathBuf;

use crate::cli::choices::create_estimator_parser;
use crate::cli::options::{EncodingOption, GrammarOptions, JobsOption};
use crate::ml::decision_list::{Estimator, StemmerLanguage};

/// Train and apply decision lists for word senses
#[derive(clap::Args)]
#[command(after_help = "Examples:
  headward senses train bank.tsv -o bank.senses
  headward senses apply bank.senses sentences.txt
  headward senses eval senseval1/ --estimator uniform,beta --figures figures/")]
pub struct SensesArguments {
    #[command(subcommand)]
    pub action: SensesCommand,
}

#[derive(clap::Subcommand)]
pub enum SensesCommand {
    Train(TrainListsArguments),
    Apply(ApplyListsArguments),
    Eval(EvalListsArguments),
    Show(ShowListsArguments),
    Pseudo(PseudoWordArguments),
}

/// Train a list for each task, and save them as editable text
#[derive(clap::Args)]
pub struct TrainListsArguments {
    #[command(flatten)]
    pub training: ListTrainingArguments,
    /// The estimator of rule reliability
    #[arg(long, default_value = "beta", value_parser = create_estimator_parser())]
    pub estimator: Estimator,
    /// The file to write
    #[arg(short, long, value_name = "LISTS")]
    pub output: PathBuf,
}

/// Give each marked word a sense, with its probability and the rule that decided
#[derive(clap::Args)]
pub struct ApplyListsArguments {
    /// A file written by `senses train`
    pub lists: PathBuf,
    /// Sentences with a [[word]] marked, Senseval-2 XML or a Senseval-1 directory [default: standard
    /// input]
    pub input: Vec<PathBuf>,
    /// Use this task's list for every sentence
    #[arg(long, value_name = "NAME")]
    pub task: Option<String>,
    #[command(flatten)]
    pub annotation: AnnotationArguments,
    /// Write one JSON object for each decision
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub encoding: EncodingOption,
}

/// Train and test each task
#[derive(clap::Args)]
pub struct EvalListsArguments {
    #[command(flatten)]
    pub training: ListTrainingArguments,
    /// The estimator of rule reliability; name several to compare them
    #[arg(long, default_value = "beta", value_parser = create_estimator_parser(), value_delimiter = ',')]
    pub estimator: Vec<Estimator>,
    /// Write one JSON object for each estimator
    #[arg(long)]
    pub json: bool,
    /// Draw the fitted priors and a reliability diagram, as SVG files in this directory
    #[arg(long, value_name = "DIRECTORY")]
    pub figures: Option<PathBuf>,
}

/// Print the priors and the first rules of saved lists
#[derive(clap::Args)]
pub struct ShowListsArguments {
    /// A file written by `senses train`
    pub lists: PathBuf,
    /// Only this task's list
    #[arg(long, value_name = "NAME")]
    pub task: Option<String>,
    /// Only the rules for this sense
    #[arg(long, value_name = "NAME")]
    pub sense: Option<String>,
    /// The maximum number of rules to print for each list
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub top: usize,
    #[command(flatten)]
    pub encoding: EncodingOption,
}

/// Build pseudo-word tasks from a segmented corpus
#[derive(clap::Args)]
pub struct PseudoWordArguments {
    /// Files or directories with a sentence on each line and spaces between words
    #[arg(required = true)]
    pub corpus: Vec<PathBuf>,
    /// The words of one task; repeat the option, or use commas, for more tasks
    #[arg(long, required = true, value_name = "A/B", value_delimiter = ',')]
    pub words: Vec<String>,
    /// The directory to write the tasks in
    #[arg(short, long, value_name = "DIRECTORY")]
    pub output: PathBuf,
    /// The maximum number of training instances per task
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = clap::value_parser!(u32).range(1..))]
    pub train: u32,
    /// The maximum number of test instances per task
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    pub test: u32,
    /// The seed for sampling instances
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    #[command(flatten)]
    pub encoding: EncodingOption,
}

#[derive(clap::Args)]
pub struct AnnotationArguments {
    /// Parse each sentence, for evidence from tags, lemmas and argument relations
    #[arg(long)]
    pub parse: bool,
    #[command(flatten)]
    pub parser: GrammarOptions,
}

#[derive(clap::Args)]
pub struct ListTrainingArguments {
    /// Senseval-1 directories, Senseval-2 XML, tables, or directories of such files
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    /// Evidence types or templates such as `word[-2]`; `all` is every named type
    #[arg(
        long,
        value_name = "TYPES",
        default_value = "window,adjacent,pair",
        value_delimiter = ','
    )]
    pub evidence: Vec<String>,
    /// Keep only the evidence types that cross-validation on the training data favours
    #[arg(long)]
    pub choose: bool,
    /// The language of the stemmer for tokens without a lemma
    #[arg(long, value_name = "LANGUAGE")]
    pub stemmer: Option<StemmerLanguage>,
    #[command(flatten)]
    pub annotation: AnnotationArguments,
    /// Also train on the examples in a Senseval-1 dictionary
    #[arg(long)]
    pub dictionary_examples: bool,
    /// The minimum count of a piece of evidence, for `pruned`
    #[arg(long, value_name = "N", default_value_t = Estimator::DEFAULT_THRESHOLD)]
    pub threshold: u32,
    /// The constant that `log-odds` adds to each count
    #[arg(long, value_name = "X", default_value_t = Estimator::DEFAULT_ALPHA, value_parser = parse_alpha)]
    pub alpha: f64,
    #[command(flatten)]
    pub jobs: JobsOption,
    #[command(flatten)]
    pub encoding: EncodingOption,
}

fn parse_alpha(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|alpha: &f64| alpha.is_finite() && *alpha > 0.0);
    number.ok_or("expected a number above 0")
}
