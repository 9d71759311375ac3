//! `headward test`

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use itertools::Itertools;

use super::options::{EncodingOption, GrammarOptions, JobsOption, LimitOptions};
use super::output::{create_progress_bar, print_note, print_warnings, report_and_exit};
use crate::engine::grammar::Grammar;
use crate::engine::unify::RuleCost;
use crate::files::Encoding;
use crate::formats::tsdb::{self, Profile, ProfileItem, RunWriter};
use crate::pipeline::{GenerationOptions, Generator, Options, Parser};
use crate::tools::diagnose::format_count;
use crate::tools::regression::{
    ItemChange, ParseMode, RoundTrip, RunComparison, RunOptions, RunTotals, SuiteBaseline,
    SuiteRun, read_suite,
};
use crate::tools::render::sanitize_text;
use crate::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  headward test -g config.tdl sentences.txt --save baseline
  headward test -g config.tdl sentences.txt --against baseline
  headward test -g config.tdl tsdb/gold/mrs --rules";

/// Run a test suite and compare it with a saved run; exit with 1 on a regression
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct TestArguments {
    /// A profile, or a list with one sentence a line and * before the ungrammatical ones
    suite: PathBuf,
    /// The saved run to compare with [default: the suite's own results, if it has any]
    #[arg(long, value_name = "PROFILE")]
    against: Option<PathBuf>,
    /// Save this run as a profile
    #[arg(long, value_name = "PROFILE")]
    save: Option<PathBuf>,
    /// Generate from each sentence's best reading, and compare all strings instead of readings
    #[arg(long, conflicts_with_all = ["rules", "n", "robust", "strict"])]
    generate: bool,
    /// List each rule's edges and time
    #[arg(long)]
    rules: bool,
    /// The number of readings of each item to record and compare; all are counted
    #[arg(short, value_name = "N", default_value_t = 100)]
    n: usize,
    /// Allow repairs and every root, as `parse` does without --strict [default: as in the saved run]
    #[arg(long)]
    robust: bool,
    /// Parse strictly, even if the saved run is robust
    #[arg(long, conflicts_with = "robust")]
    strict: bool,
    #[command(flatten)]
    grammar: GrammarOptions,
    #[command(flatten)]
    jobs: JobsOption,
    #[command(flatten)]
    encoding: EncodingOption,
    #[command(flatten)]
    limits: LimitOptions,
}

pub fn run(arguments: TestArguments) -> Result<ExitCode> {
    let encoding = arguments.encoding.encoding;
    let source = if tsdb::is_profile(&arguments.suite) {
        Some(Profile::open(&arguments.suite, encoding)?)
    } else {
        None
    };
    let suite = source
        .as_ref()
        .map_or_else(|| read_suite(&arguments.suite, encoding), Profile::read_items)?;
    if suite.is_empty() {
        return Err(Error::new(format!(
            "{}: there are no sentences to test",
            arguments.suite.display()
        )));
    }
    let saved_run =
        arguments.against.as_deref().map(|path| read_saved_run(path, encoding)).transpose()?;
    // The results in the suite itself are readings, not realisations.
    let saved = saved_run.as_deref().unwrap_or(if arguments.generate { &[] } else { &suite });
    let baseline = SuiteBaseline::new(&suite, saved);
    let writer =
        arguments.save.as_deref().map(|path| RunWriter::new(path, source.as_ref())).transpose()?;
    let parser = arguments.grammar.load()?;
    if arguments.generate {
        return run_round_trip(&arguments, &parser, &suite, &baseline, writer);
    }
    let options = RunOptions {
        max_results: arguments.n,
        is_strict: if arguments.robust || arguments.strict { Some(arguments.strict) } else { None },
        limits: arguments.limits.to_limits(),
        jobs: arguments.jobs.job_count(),
        records_rule_costs: arguments.rules,
    };
    report_parse_modes(&baseline, options.is_strict);
    let bar = create_progress_bar("sentences", Some(suite.len()));
    let run = SuiteRun::new(&parser, &suite, &baseline, &options, || bar.inc(1))?;
    bar.finish_and_clear();
    let comparison = RunComparison::new(&baseline, &run.results)?;
    let current = run.results.into_iter().map(|result| result.item).collect_vec();
    if let Some(writer) = &writer {
        writer.write(&parser.grammar().origin().config_path().to_string_lossy(), &current)?;
    }
    let saved = saved.iter().filter(|item| item.parse.is_some()).collect_vec();
    // The first saved run records the failures that later runs tolerate.
    let is_first_record = saved.is_empty() && writer.is_some();
    report_and_exit(comparison.regressions.is_empty() || is_first_record, || {
        let output = &mut io::stdout().lock();
        write_rule_costs(output, parser.grammar(), &run.rule_costs)?;
        let noun = if saved.is_empty() { "failure" } else { "regression" };
        write_changes(output, &comparison.improvements, "improvement", source.is_some())?;
        write_changes(output, &comparison.regressions, noun, source.is_some())?;
        write_totals(output, &saved, &current)?;
        write_summary(output, &comparison, baseline.removed_count, noun)
    })
}

/// Prints a note if the baseline makes the run robust, or was parsed in another mode than `is_strict`.
fn report_parse_modes(baseline: &SuiteBaseline, is_strict: Option<bool>) {
    let parses = baseline.items.iter().filter_map(|&item| item?.parse.as_ref());
    let modes = parses.filter_map(ParseMode::from_parse);
    let count = modes.filter(|mode| mode.is_strict != is_strict.unwrap_or(true)).count();
    let item_count = format_count(count, "item");
    match is_strict {
        _ if count == 0 => {}
        None => print_note(format_args!("parsing {item_count} with --robust, as in the saved run")),
        Some(true) => print_warnings([format!(
            "this run is strict, but the saved run is robust for {item_count}"
        )]),
        Some(false) => print_warnings([format!(
            "this run is robust, but the saved run is strict for {item_count}"
        )]),
    }
}

fn read_saved_run(path: &Path, encoding: &'static Encoding) -> Result<Vec<ProfileItem>> {
    let items = if tsdb::is_profile(path) { tsdb::read_items(path, encoding)? } else { Vec::new() };
    if items.iter().all(|item| item.parse.is_none()) {
        let error = Error::new(format!("{}: this is not a saved run", path.display()));
        return Err(error.with_help("make one with --save"));
    }
    Ok(items)
}

fn write_changes(
    output: &mut impl Write,
    changes: &[ItemChange],
    noun: &str,
    shows_ids: bool,
) -> io::Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    writeln!(output, "{}:", format_count(changes.len(), noun))?;
    for ItemChange { item_id, input, description } in changes {
        let prefix = if shows_ids { format!("[{item_id}] ") } else { String::new() };
        writeln!(output, "  {prefix}{}\n    {}", sanitize_text(input), sanitize_text(description))?;
    }
    writeln!(output)
}

fn write_totals(
    output: &mut impl Write,
    saved: &[&ProfileItem],
    current: &[ProfileItem],
) -> io::Result<()> {
    let format_column = |title: &str, totals: RunTotals| {
        let format_ratio = |(parsed_count, item_count)| format!("{parsed_count}/{item_count}");
        [
            title.to_owned(),
            format_ratio(totals.grammatical),
            format_ratio(totals.ungrammatical),
            totals.mean_readings.map_or("unknown".into(), |mean| format!("{mean:.2}")),
            format!("{:.2} s", totals.milliseconds as f64 / 1000.0),
        ]
    };
    let mut columns = Vec::new();
    if !saved.is_empty() {
        columns.push(format_column("saved", RunTotals::compute(saved.iter().copied())));
    }
    columns.push(format_column("now", RunTotals::compute(current.iter())));
    for (row, name) in
        ["", "coverage", "overgeneration", "mean readings", "time"].iter().enumerate()
    {
        let cells = columns.iter().map(|column| format!("{:>14}", column[row])).join("");
        writeln!(output, "{name:14}{cells}")?;
    }
    Ok(())
}

fn write_summary(
    output: &mut impl Write,
    comparison: &RunComparison,
    removed_count: usize,
    noun: &str,
) -> io::Result<()> {
    for (count, counted_noun, description) in [
        (comparison.known_failure_count, "failure", "as in the saved run"),
        (comparison.unverified_failure_count, "failure", "for which the saved run has no result"),
        (removed_count, "item", "of the saved run not in the suite"),
    ] {
        if count > 0 {
            writeln!(output, "{} {description}", format_count(count, counted_noun))?;
        }
    }
    match comparison.regressions.len() {
        0 => writeln!(output, "no {noun}s"),
        count => writeln!(output, "{}", format_count(count, noun)),
    }
}

fn write_rule_costs(
    output: &mut impl Write,
    grammar: &Grammar,
    rule_costs: &[RuleCost],
) -> io::Result<()> {
    if rule_costs.is_empty() {
        return Ok(());
    }
    writeln!(output, "{:>10} {:>13} {:>10}  rule", "edges", "unifications", "time")?;
    let rules = grammar.rules().map(|(_, rule)| rule.name()).zip(rule_costs);
    for (name, cost) in rules.sorted_by_key(|(_, cost)| Reverse(cost.edge_count)) {
        let milliseconds = cost.time.as_secs_f64() * 1000.0;
        writeln!(
            output,
            "{:>10} {:>13} {milliseconds:>7.1} ms  {name}",
            cost.edge_count, cost.unification_count
        )?;
    }
    writeln!(output)
}

fn run_round_trip(
    arguments: &TestArguments,
    parser: &Parser,
    suite: &[ProfileItem],
    baseline: &SuiteBaseline,
    writer: Option<RunWriter>,
) -> Result<ExitCode> {
    let limits = arguments.limits.to_limits();
    let options = GenerationOptions { realizations: Options::ALL, limits, ..Default::default() };
    let (generator, job_count) = (Generator::new(parser)?, arguments.jobs.job_count());
    let bar = create_progress_bar("sentences", None);
    let run = RoundTrip::run(&generator, suite, baseline, &options, job_count, || bar.inc(1))?;
    bar.finish_and_clear();
    if let Some(writer) = &writer {
        writer.write(&parser.grammar().origin().config_path().to_string_lossy(), &run.items)?;
    }
    // The first saved run records the failures that later runs tolerate.
    let is_first_record = arguments.against.is_none() && writer.is_some();
    report_and_exit(
        run.failures.is_empty() && run.new_strings.is_empty() || is_first_record,
        || {
            let (output, shows_ids) =
                (&mut io::stdout().lock(), tsdb::is_profile(&arguments.suite));
            write_changes(output, &run.known_failures, "known failure", shows_ids)?;
            write_changes(output, &run.failures, "failure", shows_ids)?;
            write_changes(output, &run.new_strings, "changed item", shows_ids)?;
            writeln!(
                output,
                "{} of {} items regenerate themselves",
                run.regenerated_count,
                run.items.len()
            )
        },
    )
}
