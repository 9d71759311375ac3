//! `headward indicators`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueHint;

use super::options::{CorpusOptions, GrammarOptions};
use super::output::{print_note, print_output};
use super::table::format_columns;
use crate::tools::render::sanitize_text;
use crate::{Error, IndicatorSummary, Result};

/// List a model's indicators, your own first, with their weights, counts and examples
#[derive(clap::Args)]
#[command(after_help = "Examples:
  headward indicators -m my.model
  headward indicators -m my.model --on novel.jsonl")]
pub struct IndicatorsArguments {
    #[command(flatten)]
    grammar: GrammarOptions,
    /// Count in this text, jsonl or profile; it may be repeated [default: the training corpus]
    #[arg(long, value_name = "CORPUS", value_hint = ValueHint::AnyPath)]
    on: Vec<PathBuf>,
    /// The number of induced indicators to list, by decreasing magnitude of weight
    #[arg(short, value_name = "N", default_value_t = 20)]
    n: usize,
    /// Print a line of JSON for each indicator
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    corpus_options: CorpusOptions,
}

fn format_table(summaries: &[IndicatorSummary]) -> String {
    let format_optional = |value: Option<String>| value.unwrap_or("-".into());
    let heading = ["weight", "error", "count", "indicator"].map(String::from).to_vec();
    let rows = summaries.iter().map(|summary| {
        vec![
            format!("{:+.3}", summary.weight),
            format_optional(summary.standard_error.map(|error| format!("{error:.3}"))),
            format_optional(summary.count.map(|count| count.to_string())),
            summary.name.clone() + if summary.is_user_defined { " (your own)" } else { "" },
        ]
    });
    let rows = Vec::from_iter([heading].into_iter().chain(rows));
    let mut lines = format_columns(&rows, |index| index < 3);
    let indent = " ".repeat(lines[0].find("indicator").unwrap_or(0) + 2);
    for (line, summary) in lines[1..].iter_mut().zip(summaries) {
        line.extend(
            summary.examples.iter().map(|text| format!("{indent}{}\n", sanitize_text(text))),
        );
    }
    lines.concat()
}

pub fn run(arguments: IndicatorsArguments) -> Result<ExitCode> {
    let parser = arguments.grammar.load()?;
    let mut summaries = match &arguments.on[..] {
        [] => parser.list_indicators()?,
        corpus => parser.count_indicators(corpus, &arguments.corpus_options.to_options())?,
    };
    if arguments.on.is_empty() && summaries.iter().all(|summary| summary.count.is_none()) {
        print_note(
            "The model records no counts and no names of induced indicators. --on CORPUS lists \
             those that occur in a corpus.",
        );
    }
    let user_count = summaries.partition_point(|summary| summary.is_user_defined);
    summaries.truncate(user_count.saturating_add(arguments.n));
    let format_json = |summary| Ok(serde_json::to_string(summary).map_err(Error::new)? + "\n");
    print_output(&match arguments.json {
        true => summaries.iter().map(format_json).collect::<Result<_>>()?,
        false => format_table(&summaries),
    })?;
    Ok(ExitCode::SUCCESS)
}
