//! `headward search`

use std::io::{BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueHint;
use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::options::{CorpusOptions, GrammarOptions};
use super::output::{print_note, print_warnings};
use super::table::{format_columns, format_csv_row};
use crate::tools::diagnose::format_count;
use crate::tools::render::sanitize_text;
use crate::{Error, Result, SearchQuery, SearchSummary, SentenceMatches};

/// The width of the context on each side of a match, in columns.
const CONTEXT_WIDTH: usize = 36;

const EXAMPLES: &str = "\
Examples:
  headward search '[ NAME \"give\", ARG3 predicate ]' novel.txt
  headward search '[ ARG2 long-distance ]' novel.jsonl --csv
  headward search subject_head novel.jsonl --count
  headward search constructions.tdl novel.jsonl --group-by NAME";

/// Find and count an indicator, a rule or a lexical type in a corpus
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct SearchArguments {
    /// An indicator, the name of a rule or of a lexical type, or a TDL file of named ones
    query: String,
    /// Text with one sentence a line, which is parsed; or saved jsonl or profiles; `-` is standard input
    #[arg(required = true, value_hint = ValueHint::AnyPath)]
    corpus: Vec<PathBuf>,
    /// Print a table of counts by the label at this path, such as NAME or ARG2.WORD; it may be repeated
    #[arg(short = 'b', long, value_name = "PATH", value_delimiter = ',')]
    group_by: Vec<String>,
    /// Count each matching predicate once, and not once for each path that leads to it
    #[arg(long)]
    once: bool,
    /// Print only the count of each pattern
    #[arg(short, long, conflicts_with_all = ["group_by", "json"])]
    count: bool,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print a line of JSON for each matching sentence
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    grammar: GrammarOptions,
    #[command(flatten)]
    corpus_options: CorpusOptions,
}

/// Returns the first `characters` that fit the context, with `…` if they are not all.
fn truncate_context(characters: impl Iterator<Item = char>) -> String {
    let mut context = String::new();
    for character in characters {
        if context.width() + character.width().unwrap_or(1) >= CONTEXT_WIDTH {
            return context + "…";
        }
        context.push(character);
    }
    context
}

fn format_concordance(sentence: &SentenceMatches, shows_names: bool) -> String {
    let (input, mut text) = (sanitize_text(&sentence.input), String::new());
    for found in &sentence.matches {
        let [before, inside, after] = found.split_sentence(&input);
        let before = String::from_iter(truncate_context(before.chars().rev()).chars().rev());
        let padding = " ".repeat(CONTEXT_WIDTH.saturating_sub(before.width()));
        let after = truncate_context(after.chars());
        text += &format!("{:>6}  {padding}{before}[{inside}]{after}", sentence.number);
        if shows_names {
            text.extend(["  ", &found.name]);
        }
        text += &if found.count > 1 { format!("  ×{}\n", found.count) } else { "\n".into() };
    }
    text
}

const CSV_COLUMNS: [&str; 7] = ["file", "number", "name", "count", "before", "match", "after"];

fn format_csv_matches(sentence: &SentenceMatches) -> String {
    let rows = sentence.matches.iter().map(|found| {
        let [before, inside, after] = found.split_sentence(&sentence.input);
        let (number, count) = (sentence.number.to_string(), found.count.to_string());
        format_csv_row([&*sentence.file, &number, &found.name, &count, before, inside, after])
    });
    rows.collect()
}

/// Returns a heading and a row for each group or, without groups, for each pattern. The counts
/// start at the returned column index.
fn build_table(query: &SearchQuery, summary: &SearchSummary) -> (Vec<Vec<String>>, usize) {
    let (paths, mut names) = (query.group_paths().collect_vec(), query.names().collect_vec());
    if paths.is_empty() {
        let rows = names
            .iter()
            .zip(&summary.counts)
            .map(|(name, count)| [name.to_string(), count.to_string()]);
        let heading = ["name", "count"].map(String::from);
        return ([heading].into_iter().chain(rows).map(Vec::from).collect(), 1);
    }
    let has_total = names.len() > 1;
    if has_total {
        names.push("total");
    } else {
        names = vec!["count"];
    }
    let heading = paths.iter().chain(&names).map(ToString::to_string).collect();
    let rows = summary.groups.iter().map(|group| {
        let counts = group.counts.iter().copied().chain(has_total.then(|| group.total()));
        group.values.iter().cloned().chain(counts.map(|count| count.to_string())).collect()
    });
    ([heading].into_iter().chain(rows).collect(), paths.len())
}

fn format_totals(summary: &SearchSummary) -> String {
    let count = summary.counts.iter().fold(0u64, |sum, &count| sum.saturating_add(count));
    let sentences = format_count(summary.sentence_count, "sentence");
    let totals = format!("count {count}, in {} of {sentences}", summary.matching_count);
    match summary.unparsed_count {
        0 => totals,
        unparsed_count => format!("{totals}; {unparsed_count} without a reading"),
    }
}

pub fn run(arguments: SearchArguments) -> Result<ExitCode> {
    let (parser, options) = (arguments.grammar.load()?, arguments.corpus_options.to_options());
    let query =
        SearchQuery::open(&parser, &arguments.query, options.encoding)?.count_once(arguments.once);
    let query = arguments.group_by.iter().try_fold(query, |query, path| query.group_by(path))?;
    print_warnings(query.warnings());
    let prints_table = !arguments.json && (arguments.count || !arguments.group_by.is_empty());
    let shows_names = query.names().count() > 1;
    let mut output = BufWriter::new(std::io::stdout());
    let is_terminal = std::io::stdout().is_terminal();
    if arguments.csv && !prints_table {
        output.write_all(format_csv_row(CSV_COLUMNS).as_bytes())?;
    }
    let summary = parser.search(&query, &arguments.corpus, &options, |sentence| {
        let text = match (arguments.json, arguments.csv) {
            _ if prints_table => return Ok(()),
            (true, _) => serde_json::to_string(&sentence).map_err(Error::new)? + "\n",
            (_, true) => format_csv_matches(&sentence),
            _ => format_concordance(&sentence, shows_names),
        };
        output.write_all(text.as_bytes())?;
        Ok(if is_terminal { output.flush() } else { Ok(()) }?)
    })?;
    if prints_table {
        let (rows, first_count_index) = build_table(&query, &summary);
        let lines = match arguments.csv {
            true => rows.iter().map(format_csv_row).collect(),
            false => format_columns(&rows, |index| index >= first_count_index),
        };
        output.write_all(lines.concat().as_bytes())?;
    }
    output.flush()?;
    print_warnings(&summary.warnings);
    print_note(format_totals(&summary));
    Ok(ExitCode::SUCCESS)
}
