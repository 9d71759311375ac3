//! The figures of a whole run, as text and as JSON.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use itertools::Itertools;
use serde::Serialize;

use super::measure::compute_percent;
use super::{Counts, Coverage, ErrorClass, Measure, Scores, SentenceOutcome, evalb, statistics};
use crate::formats::corpus::GoldSentence;
use crate::formats::corpus::prm::EvalbParameters;

/// All figures are in percent. The JSON omits those that the gold does not support.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The number of gold sentences.
    pub sentences: usize,
    /// The number of sentences with a complete reading.
    pub fully_parsed: usize,
    /// The number of sentences with only a partial analysis.
    pub partial: usize,
    /// The number of sentences without an analysis.
    pub no_parse: usize,
    /// The number of predictions whose words differ from the gold.
    pub words_differ: usize,
    /// Labelled bracket `f1`, `precision` and `recall`, and `las` and `uas`.
    #[serde(flatten)]
    pub headline: BTreeMap<&'static str, f64>,
    /// The scores under each measure that the gold supports.
    pub measures: BTreeMap<Measure, MeasureSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub average_crossing: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration_error: Option<f64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub breakdown: BTreeMap<ErrorClass, usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evalb: Option<evalb::EvalbTotals>,
}

/// The scores of a corpus under one [`Measure`], in percent.
#[derive(Clone, Debug, Serialize)]
pub struct MeasureSummary {
    /// F1, or accuracy.
    pub score: f64,
    pub precision: f64,
    pub recall: f64,
    /// The 95% interval of the score.
    pub interval: [f64; 2],
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oracle: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub random: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<BaselineScore>,
}

/// Another system on the same sentences.
#[derive(Clone, Debug, Serialize)]
pub struct BaselineScore {
    pub score: f64,
    pub p_value: f64,
}

fn collect_counts(
    outcomes: &[SentenceOutcome],
    measure: Measure,
    get_scores: fn(&SentenceOutcome) -> &Scores,
) -> Vec<Counts> {
    outcomes.iter().filter_map(|outcome| get_scores(outcome).get(&measure).copied()).collect()
}

impl MeasureSummary {
    fn new(outcomes: &[SentenceOutcome], measure: Measure) -> Self {
        let sentences = collect_counts(outcomes, measure, |outcome| &outcome.scored.scores);
        let counts: Counts = sentences.iter().copied().sum();
        let compute_f1 = |get_scores| {
            let column = collect_counts(outcomes, measure, get_scores);
            (!column.is_empty()).then(|| column.into_iter().sum::<Counts>().f1())
        };
        Self {
            score: counts.f1(),
            precision: counts.precision(),
            recall: counts.recall(),
            interval: statistics::compute_interval(&sentences),
            counts,
            oracle: compute_f1(|outcome| &outcome.oracle),
            random: compute_f1(|outcome| &outcome.random),
            against: None,
        }
    }
}

impl Summary {
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn new(
        gold: &[GoldSentence],
        outcomes: &[SentenceOutcome],
        parameters: &EvalbParameters,
    ) -> Self {
        let evalb = evalb::EvalbReport::new(gold, outcomes, parameters).compute_totals();
        let mut measures = BTreeMap::new();
        for &measure in outcomes.iter().flat_map(|outcome| outcome.scored.scores.keys()) {
            measures.entry(measure).or_insert_with(|| MeasureSummary::new(outcomes, measure));
        }
        measures.retain(|_, figure| figure.counts != Counts::default());
        let mut headline = BTreeMap::new();
        if let Some(&MeasureSummary { score, precision, recall, .. }) =
            measures.get(&Measure::LabelledBrackets)
        {
            headline.extend([("f1", score), ("precision", precision), ("recall", recall)]);
        }
        for (name, measure) in [("las", Measure::Las), ("uas", Measure::Uas)] {
            headline.extend(measures.get(&measure).map(|figure| (name, figure.score)));
        }
        let error_classes = outcomes.iter().filter_map(|outcome| outcome.error_class).counts();
        let breakdown = (ErrorClass::ALL.into_iter().filter(|_| !error_classes.is_empty()))
            .map(|error_class| (error_class, error_classes.get(&error_class).copied().unwrap_or(0)))
            .collect();
        let count_coverage =
            |coverage| outcomes.iter().filter(|outcome| outcome.coverage == coverage).count();
        let crossing: usize = outcomes.iter().map(|outcome| outcome.scored.crossing_count).sum();
        let confidences: Vec<_> =
            outcomes.iter().filter_map(|outcome| outcome.confidence).collect();
        Self {
            sentences: outcomes.len(),
            fully_parsed: count_coverage(Coverage::Full),
            partial: count_coverage(Coverage::Partial),
            no_parse: count_coverage(Coverage::NoParse),
            words_differ: outcomes.iter().filter(|outcome| outcome.scored.words_differ).count(),
            headline,
            average_crossing: (measures.get(&Measure::NoCrossing))
                .map(|trees| crossing as f64 / trees.counts.gold as f64),
            measures,
            calibration_error: (!confidences.is_empty())
                .then(|| statistics::compute_calibration_error(&confidences)),
            breakdown,
            evalb: (evalb.sentences > 0).then_some(evalb),
        }
    }

    /// Adds another system's score on the same sentences, and a paired test, to each figure.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn add_baseline(
        &mut self,
        outcomes: &[SentenceOutcome],
        baseline_outcomes: &[SentenceOutcome],
    ) {
        for (measure, figure) in &mut self.measures {
            let counts = |outcome: &SentenceOutcome| outcome.scored.scores.get(measure).copied();
            let pairs: Vec<_> = outcomes
                .iter()
                .zip(baseline_outcomes)
                .filter_map(|(a, b)| counts(a).zip(counts(b)))
                .collect();
            figure.against = (!pairs.is_empty()).then(|| BaselineScore {
                score: pairs.iter().map(|pair| pair.1).sum::<Counts>().f1(),
                p_value: statistics::compute_p_value(&pairs),
            });
        }
    }

    /// The lines above the table.
    pub(super) fn format_coverage(&self) -> Vec<String> {
        let Self { sentences, fully_parsed, partial, no_parse, words_differ, .. } = *self;
        let percentage = compute_percent(fully_parsed, sentences);
        let noun = if sentences == 1 { "sentence" } else { "sentences" };
        let mut lines = vec![format!(
            "{sentences} {noun}: {fully_parsed} fully parsed ({percentage:.1}%), \
             {partial} partial, {no_parse} without a parse"
        )];
        lines.extend((words_differ > 0).then(|| {
            format!("{words_differ} with other words than the gold, scored as without a parse")
        }));
        lines
    }

    /// The lines below the table.
    pub(super) fn format_notes(&self) -> Vec<String> {
        let figures = [
            ("crossing brackets a sentence", self.average_crossing),
            ("calibration error of the best reading", self.calibration_error),
        ];
        let figures = figures.map(|(name, figure)| Some(format!("{name}: {:.2}", figure?)));
        let classes = self.breakdown.iter().map(|(error_class, &count)| {
            format!(
                "{count:6} {:5.1}%  {}",
                compute_percent(count, self.sentences),
                error_class.title()
            )
        });
        figures.into_iter().flatten().chain(classes).collect()
    }

    /// The table of figures, its heading first, without empty columns.
    pub(super) fn build_table(&self) -> Vec<Vec<String>> {
        let heading =
            ["", "score", "95% interval", "precision", "recall", "oracle", "random", "other", "p"];
        let format_value =
            |figure: Option<f64>| figure.map(|figure| format!("{figure:.2}")).unwrap_or_default();
        let rows: Vec<_> = (self.measures.iter())
            .map(|(measure, figure)| {
                [
                    measure.title().to_owned(),
                    format_value(Some(figure.score)),
                    format!("{:.1}-{:.1}", figure.interval[0], figure.interval[1]),
                    format_value(measure.has_precision().then_some(figure.precision)),
                    format_value(measure.has_precision().then_some(figure.recall)),
                    format_value(figure.oracle),
                    format_value(figure.random),
                    format_value(figure.against.as_ref().map(|baseline| baseline.score)),
                    figure
                        .against
                        .as_ref()
                        .map(|baseline| format!("{:.4}", baseline.p_value))
                        .unwrap_or_default(),
                ]
            })
            .collect();
        let has_values = |index: &usize| rows.iter().any(|row| !row[*index].is_empty());
        let column_indices: Vec<usize> = (0..heading.len()).filter(has_values).collect();
        let heading = heading.map(String::from);
        let all = std::iter::once(&heading).chain(&rows);
        all.map(|row| column_indices.iter().map(|&index| row[index].clone()).collect()).collect()
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n", self.format_coverage().join("\n"))?;
        let table = self.build_table();
        let width = |index: usize| table.iter().map(|row| row[index].len()).max().unwrap_or(0);
        for row in &table {
            let cells = row.iter().enumerate().map(|(index, cell)| match index {
                0 => format!("{cell:0$}", width(index)),
                _ => format!("{cell:>0$}", width(index) + 2),
            });
            writeln!(out, "{}", cells.collect::<String>().trim_end())?;
        }
        writeln!(out)?;
        self.format_notes().iter().try_for_each(|note| writeln!(out, "{note}"))?;
        if let Some(totals) = self.evalb.as_ref().filter(|totals| totals.valid < totals.sentences) {
            write!(out, "\nEVALB, which leaves out the sentences that it cannot score:\n{totals}")?;
        }
        Ok(())
    }
}

/// Returns a warning for each reason why the elementary dependencies are absent or too low.
pub fn collect_warnings(gold: &[GoldSentence], outcomes: &[SentenceOutcome]) -> Vec<String> {
    let mut warnings = Vec::new();
    let has_unscored_mrs = |(gold, outcome): (&GoldSentence, &SentenceOutcome)| {
        gold.gold_reading.as_ref().is_some_and(|item| item.mrs.is_some())
            && !outcome.scored.scores.contains_key(&Measure::ElementaryDependencies)
    };
    if gold.iter().zip(outcomes).any(has_unscored_mrs) {
        warnings.push("the parser builds no MRS, so elementary dependencies are not scored".into());
    }
    let mut stale = gold.iter().zip(outcomes).filter(|(_, outcome)| outcome.scored.has_stale_spans);
    if let Some((first, _)) = stale.next() {
        warnings.push(format!(
            "{}: the character spans of the gold MRS belong to another text or tokenisation, which \
             lowers the elementary dependency score ({} of {} items); update the treebank",
            first.location,
            1 + stale.count(),
            gold.len(),
        ));
    }
    warnings
}
