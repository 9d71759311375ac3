//! `headward update`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueHint;
use serde::Serialize;

use super::options::{EncodingOption, GrammarOptions, JobsOption, LimitOptions, RootOption};
use super::output::{create_progress_bar, print_output};
use crate::formats::tsdb::{Profile, RunWriter};
use crate::tools::diagnose::format_count;
use crate::tools::render::sanitize_text;
use crate::tools::treebanking::{UpdateOptions, UpdateOutcome, update_item};
use crate::{Error, Options, Result, parallel_map_ordered};

/// Replay a treebank's decisions against the current grammar, and write a new profile
#[derive(clap::Args)]
#[command(after_help = "Example:\n  headward update gold -g my-grammar/ace/config.tdl -o new-gold")]
pub struct UpdateArguments {
    /// A profile that was treebanked with `headward serve` or FFTB; it is not changed
    #[arg(value_hint = ValueHint::DirPath)]
    profile: PathBuf,
    /// The profile to write
    #[arg(short, long, value_name = "PROFILE", value_hint = ValueHint::DirPath)]
    output: PathBuf,
    #[command(flatten)]
    grammar: GrammarOptions,
    #[command(flatten)]
    roots: RootOption,
    /// Resolve an ambiguous item by its previous tree, if that is among the remaining readings
    #[arg(long)]
    keep_trees: bool,
    /// Report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: JobsOption,
    #[command(flatten)]
    encoding: EncodingOption,
    #[command(flatten)]
    limits: LimitOptions,
}

#[derive(Serialize)]
struct ItemUpdate {
    id: i64,
    input: String,
    /// Whether a decision follows an entry whose lexical type has changed.
    is_retyped: bool,
    #[serde(flatten)]
    outcome: UpdateOutcome,
}

#[derive(Default, Serialize)]
struct UpdateReport {
    resolved: usize,
    ambiguous: usize,
    lost: usize,
    unannotated: usize,
    /// The resolved items whose tree differs from the previous one.
    changed: usize,
    retyped: usize,
    items: Vec<ItemUpdate>,
}

impl UpdateReport {
    fn add_item(&mut self, item: ItemUpdate) {
        match item.outcome {
            UpdateOutcome::Resolved { is_changed } => {
                self.resolved += 1;
                self.changed += usize::from(is_changed);
            }
            UpdateOutcome::Ambiguous { .. } => self.ambiguous += 1,
            UpdateOutcome::Lost { .. } => self.lost += 1,
            UpdateOutcome::Unannotated { .. } => self.unannotated += 1,
        }
        self.retyped += usize::from(item.is_retyped);
        self.items.push(item);
    }

    fn to_text(&self) -> String {
        let mut text = String::new();
        for ItemUpdate { id, input, outcome, .. } in &self.items {
            let (state, detail) = match outcome {
                UpdateOutcome::Resolved { is_changed: true } => {
                    ("changed", "the decisions now select another tree".to_owned())
                }
                UpdateOutcome::Ambiguous { readings, has_previous_tree } => {
                    let count = format_count(readings.as_deref().unwrap_or("many"), "reading");
                    let relation = if *has_previous_tree { "including" } else { "without" };
                    ("ambiguous", format!("{count} remain, {relation} the previous tree"))
                }
                UpdateOutcome::Lost { reason, .. } => ("lost", reason.clone()),
                UpdateOutcome::Resolved { .. } | UpdateOutcome::Unannotated { .. } => continue,
            };
            let [input, detail] = [input, &detail].map(|text| sanitize_text(text));
            _ = writeln!(text, "{state:9} {id}: {input}\n          {detail}");
        }
        if self.retyped > 0 {
            let items = format_count(self.retyped, "item");
            _ = writeln!(text, "In {items}, a decision follows an entry to its new lexical type.");
        }
        let Self { resolved, changed, ambiguous, lost, unannotated, .. } = self;
        format!(
            "{text}{resolved} resolved ({changed} with another tree), {ambiguous} ambiguous, \
             {lost} lost, {unannotated} unannotated\n"
        )
    }
}

pub fn run(arguments: UpdateArguments) -> Result<ExitCode> {
    let source = Profile::open(&arguments.profile, arguments.encoding.encoding)?;
    let items = source.read_items()?;
    let writer = RunWriter::new(&arguments.output, Some(&source))?;
    let parser = arguments.grammar.load()?;
    let parsing = Options {
        roots: arguments.roots.resolve_roots(&parser)?,
        limits: arguments.limits.to_limits(),
        ..Options::default()
    };
    let options = UpdateOptions { parsing, keeps_trees: arguments.keep_trees };
    let progress = create_progress_bar("items", Some(items.len()));
    let (mut new_items, mut report) = (Vec::new(), UpdateReport::default());
    parallel_map_ordered(
        arguments.jobs.job_count(),
        items.iter(),
        || (),
        |(), item| update_item(&parser, item, &options),
        |result| {
            let (item, outcome) = result?;
            let [old, new] = [&items[new_items.len()], &item]
                .map(|item| item.annotation().map(|annotation| &annotation.decisions));
            let is_retyped = old != new;
            report.add_item(ItemUpdate {
                id: item.id,
                input: item.input.clone(),
                is_retyped,
                outcome,
            });
            new_items.push(item);
            progress.inc(1);
            Ok(())
        },
    )?;
    progress.finish_and_clear();
    writer.write(&parser.grammar().origin().config_path().to_string_lossy(), &new_items)?;
    print_output(&match arguments.json {
        true => serde_json::to_string(&report).map_err(Error::new)? + "\n",
        false => report.to_text(),
    })?;
    Ok(ExitCode::SUCCESS)
}
