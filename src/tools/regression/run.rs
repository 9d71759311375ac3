//! Parses the items of a test suite.

use std::num::NonZeroUsize;

use itertools::Itertools;

use super::mode::ParseMode;
use super::record::{record_parse, record_reading};
use super::suite::SuiteBaseline;
use crate::Result;
use crate::engine::unify::RuleCost;
use crate::formats::tsdb::{Parse, ProfileItem, ResultRecord, Udf};
use crate::pipeline::{Form, Limits, Options, Parser, Worker, parallel_map_ordered};

pub struct RunOptions {
    /// How many readings of each item are recorded.
    pub max_results: usize,
    /// `None` parses each item as it was parsed in the baseline, and otherwise strictly.
    pub is_strict: Option<bool>,
    pub limits: Limits,
    pub jobs: NonZeroUsize,
    pub records_rule_costs: bool,
}

pub struct TestResult {
    /// The item with its new parse.
    pub item: ProfileItem,
    /// The baseline's derivations that are in the forest but not among the recorded results.
    pub recovered_results: Vec<ResultRecord>,
}

pub struct SuiteRun {
    pub results: Vec<TestResult>,
    /// By rule. Empty without [`RunOptions::records_rule_costs`].
    pub rule_costs: Vec<RuleCost>,
}

impl SuiteRun {
    pub fn new(
        parser: &Parser,
        suite: &[ProfileItem],
        baseline: &SuiteBaseline,
        options: &RunOptions,
        mut report_progress: impl FnMut() + Send,
    ) -> Result<Self> {
        let saved_parses = baseline.items.iter().map(|&item| item?.parse.as_ref());
        // New items follow the baseline if it has one mode, so that the run stays uniform.
        let common_mode =
            saved_parses.clone().flatten().map(ParseMode::from_parse).all_equal_value();
        let default_mode =
            common_mode.ok().flatten().unwrap_or(ParseMode { is_strict: true, form: Form::Text });
        let mut run = Self { results: Vec::new(), rule_costs: Vec::new() };
        parallel_map_ordered(
            options.jobs,
            suite.iter().zip(saved_parses),
            || parser.create_worker(),
            |worker: &mut Worker, (item, saved): (&ProfileItem, Option<&Parse>)| {
                if options.records_rule_costs {
                    worker.chart().record_rule_costs();
                }
                let mut mode = saved.and_then(ParseMode::from_parse).unwrap_or(default_mode);
                mode.is_strict = options.is_strict.unwrap_or(mode.is_strict);
                let result = run_item(worker, item, saved, mode, options);
                (result, worker.chart().rule_costs().to_vec())
            },
            |(result, costs)| {
                run.results.push(result?);
                run.rule_costs.resize(costs.len().max(run.rule_costs.len()), RuleCost::default());
                for (total, cost) in run.rule_costs.iter_mut().zip(costs) {
                    total.edge_count += cost.edge_count;
                    total.unification_count += cost.unification_count;
                    total.time += cost.time;
                }
                report_progress();
                Ok(())
            },
        )?;
        Ok(run)
    }
}

/// The saved results whose meanings must stay: the preferred ones if there are any, or else all.
pub(super) fn get_expected_results(saved: &Parse) -> Vec<&ResultRecord> {
    match &saved.annotation {
        Some(annotation) if annotation.is_rejected || !annotation.preferred.is_empty() => {
            saved.preferred_results().collect()
        }
        _ => saved.results.iter().collect(),
    }
}

fn run_item(
    worker: &mut Worker,
    item: &ProfileItem,
    saved: Option<&Parse>,
    mode: ParseMode,
    options: &RunOptions,
) -> Result<TestResult> {
    let expected_results = saved.map(get_expected_results).unwrap_or_default();
    let parse_options = Options {
        form: mode.form,
        readings: options.max_results,
        count: true,
        strict: mode.is_strict,

        limits: options.limits.clone(),
        ..Options::default()
    };
    let parse_item =
        if expected_results.is_empty() { Worker::parse } else { Worker::parse_keeping_forest };
    let mut analysis = parse_item(worker, &item.input, &parse_options);
    analysis.check_internal_error()?;
    let parse = record_parse(&analysis, &mut analysis.readings(), mode);
    let mut recovered_results = Vec::new();
    if let Some(forest) = analysis.forest.take()
        && parse.readings.is_some_and(|count| count > parse.results.len() as u64)
    {
        let outlines =
            analysis.readings().map(|reading| reading.udf().top.format_outline()).collect_vec();
        let derivations =
            expected_results.iter().filter_map(|result| result.derivation.parse::<Udf>().ok());
        for udf in derivations.filter(|udf| !outlines.contains(&udf.top.format_outline())) {
            let matches = analysis.select_derivation(&forest, &udf.top);
            let scores = vec![0.0; matches.hyperedges().len()];
            if let Some(derivation) = matches.iterate_best_first(&scores).next() {
                recovered_results.push(record_reading(analysis.add_reading(derivation)));
            }
        }
    }
    Ok(TestResult { item: ProfileItem { parse: Some(parse), ..item.clone() }, recovered_results })
}
