//! Compares a run with its baseline.

use itertools::Itertools;

use super::run::{TestResult, get_expected_results};
use super::suite::SuiteBaseline;
use crate::formats::mrs::{Mrs, MrsGraph};
use crate::formats::tsdb::{Parse, ProfileItem, ResultRecord, Udf};
use crate::{Error, Result};

/// Whether the item had a reading. `None` if the parser stopped early or the profile does not say.
fn has_reading(parse: &Parse) -> Option<bool> {
    if parse.results.is_empty() { parse.readings.map(|count| count > 0) } else { Some(true) }
}

/// A treebank may count only the chosen reading, so the count of an annotated item is unknown.
fn get_reading_count(parse: &Parse) -> Option<u64> {
    parse.readings.filter(|_| parse.annotation.is_none())
}

/// Summary statistics of one run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RunTotals {
    /// The number of items that parse, and the number of items.
    pub grammatical: (usize, usize),
    pub ungrammatical: (usize, usize),
    /// Over the items that parse. `None` if the count of one of them is unknown.
    pub mean_readings: Option<f64>,
    pub milliseconds: u64,
}

impl RunTotals {
    pub fn compute<'a>(items: impl Iterator<Item = &'a ProfileItem>) -> Self {
        let mut totals = Self::default();
        let (mut reading_sum, mut parsed_count) = (Some(0.0), 0);
        for (item, parse) in items.filter_map(|item| Some((item, item.parse.as_ref()?))) {
            totals.milliseconds =
                totals.milliseconds.saturating_add(parse.milliseconds.unwrap_or(0));
            let is_parsed = has_reading(parse) == Some(true);
            if is_parsed {
                parsed_count += 1;
                reading_sum = reading_sum
                    .zip(get_reading_count(parse))
                    .map(|(sum, count)| sum + count as f64);
            }
            let ratio = match item.is_grammatical {
                Some(true) => &mut totals.grammatical,
                Some(false) => &mut totals.ungrammatical,
                None => continue,
            };
            *ratio = (ratio.0 + usize::from(is_parsed), ratio.1 + 1);
        }
        totals.mean_readings = reading_sum.map(|sum| sum / f64::from(parsed_count.max(1)));
        totals
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ItemChange {
    pub item_id: i64,
    /// With a leading `*` if the item is ungrammatical.
    pub input: String,
    pub description: String,
}

#[derive(Clone, Debug, Default)]
pub struct RunComparison {
    /// Items that got worse, and new items that fail.
    pub regressions: Vec<ItemChange>,
    pub improvements: Vec<ItemChange>,
    /// The number of items that fail in both runs.
    pub known_failure_count: usize,
    /// The number of failing items for which the baseline does not record whether they parsed.
    pub unverified_failure_count: usize,
}

impl RunComparison {
    pub fn new(baseline: &SuiteBaseline, results: &[TestResult]) -> Result<Self> {
        let mut comparison = Self::default();
        for (saved, result) in baseline.items.iter().zip(results) {
            comparison.add_result(saved.and_then(|item| item.parse.as_ref()), result)?;
        }
        Ok(comparison)
    }

    fn add_result(&mut self, saved: Option<&Parse>, result: &TestResult) -> Result<()> {
        let item = &result.item;
        let Some(current) = &item.parse else { return Ok(()) };
        let is_starred = item.is_grammatical == Some(false);
        let input = format!("{}{}", if is_starred { "*" } else { "" }, item.input);
        let create_change = |description: String| ItemChange {
            item_id: item.id,
            input: input.clone(),
            description,
        };
        let passes = |parse: &Parse| has_reading(parse) == Some(!is_starred);
        let is_unknown = |parse: &Parse| has_reading(parse).is_none() && parse.error.is_empty();
        match (saved, passes(current)) {
            (None, true) => {}
            (None, false) if item.is_grammatical.is_none() => {}
            (Some(saved), is_passing) if is_unknown(saved) => {
                self.unverified_failure_count += usize::from(!is_passing);
            }
            (Some(saved), false) if !passes(saved) => self.known_failure_count += 1,
            (Some(saved), true) if !passes(saved) => {
                let description = if is_starred { "is now rejected" } else { "now parses" };
                self.improvements.push(create_change(description.into()));
            }
            (_, false) => {
                let summary = match (saved.is_some(), is_starred) {
                    _ if has_reading(current).is_none() => "is undecided",
                    (true, true) => "now parses",
                    (false, true) => "parses",
                    (true, false) => "no longer parses",
                    (false, false) => "does not parse",
                };
                self.regressions.push(create_change(match current.error.as_str() {
                    "" => summary.to_owned(),
                    error => format!("{summary} ({error})"),
                }));
            }
            (Some(saved), true) => {
                let counts =
                    get_reading_count(saved).zip(current.readings).filter(|(old, new)| old != new);
                let loss =
                    describe_loss(saved, current, &result.recovered_results).map_err(|cause| {
                        Error::new(format!("the saved MRS of item {}: {cause}", item.id))
                    })?;
                let is_worse = counts.is_some_and(|(old, new)| new > old) || loss.is_some();
                let count_change =
                    counts.map(|(old, new)| format!("went from {old} to {new} readings"));
                let description = count_change.into_iter().chain(loss).join(", and ");
                if is_worse {
                    self.regressions.push(create_change(description));
                } else if !description.is_empty() {
                    self.improvements.push(create_change(description));
                }
            }
        }
        Ok(())
    }
}

fn parse_outline(result: &ResultRecord) -> Option<String> {
    Some(result.derivation.parse::<Udf>().ok()?.top.format_outline())
}

/// Describes the first expected result of `saved` that neither `current` nor `recovered` has.
fn describe_loss(
    saved: &Parse,
    current: &Parse,
    recovered: &[ResultRecord],
) -> Result<Option<String>> {
    let results = current.results.iter().chain(recovered).collect_vec();
    let has_gold = saved.preferred_results().next().is_some();
    let is_truncated = current.readings != Some(current.results.len() as u64);
    let mut candidates = None;
    for (rank, expected) in get_expected_results(saved).into_iter().enumerate() {
        let is_in_forest = || {
            let outline = parse_outline(expected);
            outline.is_none() || results.iter().any(|result| parse_outline(result) == outline)
        };
        if expected.mrs.is_empty() {
            if has_gold && !is_in_forest() {
                return Ok(Some("lost the chosen tree".into()));
            }
            continue;
        }
        if results.iter().any(|result| result.mrs == expected.mrs) {
            continue;
        }
        let candidates: &Vec<_> = candidates.get_or_insert_with(|| {
            let meanings = results.iter().filter_map(|result| result.mrs.parse::<Mrs>().ok());
            meanings.map(|mrs| (MrsGraph::new(&mrs), mrs)).collect()
        });
        let mrs: Mrs = expected.mrs.parse()?;
        let graph = MrsGraph::new(&mrs);
        if candidates.iter().any(|(candidate, _)| graph.is_isomorphic(candidate)) {
            continue;
        }
        // An unrecorded reading may still have this meaning, under renamed rules.
        if is_truncated && !is_in_forest() {
            let recorded_count = current.results.len();
            if has_gold || (rank == 0 && saved.results.len() == recorded_count) {
                let tree = if has_gold { "chosen" } else { "best" };
                return Ok(Some(format!(
                    "lost the {tree} tree, and its meaning is not among the {recorded_count} best readings"
                )));
            }
            continue;
        }
        let differences =
            candidates.iter().filter_map(|(_, candidate)| mrs.find_difference(candidate));
        return Ok(Some(match differences.min() {
            Some(nearest) => format!("lost a meaning; the nearest has {nearest}"),
            None => "lost a meaning".into(),
        }));
    }
    Ok(None)
}
