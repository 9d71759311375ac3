//! `headward explain`

use std::fmt::Display;
use std::ops::Range;
use std::process::ExitCode;

use serde::Serialize;

use super::options::{GrammarOptions, LimitOptions, RootOption, parse_span};
use super::output::print_output;
use crate::pipeline::{Form, Options};
use crate::tools::diagnose::{
    Bracketing, DaughterChoice, DefinitionIndex, Explainer, SentenceChart,
};
use crate::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  headward explain \"The dogs barks.\"
  headward explain --expect \"I saw [a man [with a telescope]].\"
  headward explain \"I know him sleeps.\" --rule subject_head --spans 2:3,3:4";

/// Say why a sentence has no parse, or why its best reading is the best
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("grammar_encoding", super::options::add_encoding_alias))]
pub struct ExplainArguments {
    /// The sentence, in quotes
    #[arg(required_unless_present = "expect")]
    sentence: Option<String>,
    /// The sentence with [square brackets] around the constituents that you expect, or a Penn tree
    #[arg(short, long, value_name = "BRACKETS")]
    expect: Option<String>,
    #[command(flatten)]
    grammar: GrammarOptions,
    /// The sentence is Penn-style tokens, split at spaces and kept as they are
    #[arg(long)]
    tokenized: bool,
    #[command(flatten)]
    roots: RootOption,
    /// Apply only this rule to the edges over --spans, and print every clash
    #[arg(long, value_name = "NAME", requires = "spans", conflicts_with = "expect")]
    rule: Option<String>,
    /// The vertices of each daughter; 0:1,1:3 is the first token and the next two
    #[arg(long, value_name = "START:END,...", requires = "rule", value_delimiter = ',', value_parser = parse_span)]
    spans: Vec<Range<u32>>,
    /// Print the explanation as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    limits: LimitOptions,
}

pub fn run(arguments: ExplainArguments) -> Result<ExitCode> {
    let expected = arguments.expect.as_deref().map(Bracketing::read).transpose()?;
    let remove_whitespace =
        |text: &str| crate::files::normalize(text).replace(char::is_whitespace, "");
    if let Some((sentence, expected)) = arguments.sentence.as_ref().zip(expected.as_ref())
        && remove_whitespace(sentence) != remove_whitespace(&expected.sentence)
    {
        return Err(Error::new(format!(
            "the brackets hold another sentence: {}",
            expected.sentence
        ))
        .with_help("with --expect, the sentence itself may be left out"));
    }
    let sentence =
        expected.as_ref().map(|bracketing| bracketing.sentence.clone()).or(arguments.sentence);
    let parser = arguments.grammar.load()?;
    let options = Options {
        form: if arguments.tokenized { Form::Tokenized } else { Form::Text },
        roots: arguments.roots.resolve_roots(&parser)?,
        limits: arguments.limits.to_limits(),
        ..Options::default()
    };
    let definitions = DefinitionIndex::read(parser.grammar());
    let explainer = Explainer { parser: &parser, definitions: &definitions, options: &options };
    let sentence = sentence.unwrap_or_default();
    match &arguments.rule {
        None => print_report(explainer.explain(&sentence, expected.as_ref())?, arguments.json),
        Some(rule) => {
            let mut chart = SentenceChart::new(&parser, &sentence, &options)?;
            let spans = arguments.spans.into_iter();
            let daughters = Vec::from_iter(spans.map(|span| DaughterChoice { span, edge: None }));
            print_report(explainer.try_rule(&mut chart, rule, &daughters)?, arguments.json)
        }
    }
}

fn print_report(report: impl Display + Serialize, is_json: bool) -> Result<ExitCode> {
    print_output(&match is_json {
        true => serde_json::to_string(&report).map_err(Error::new)? + "\n",
        false => report.to_string(),
    })?;
    Ok(ExitCode::SUCCESS)
}
