//! EVALB's own report, which excludes sentences that have no parse or other words.

use std::fmt::{self, Display};

use serde::Serialize;

use super::SentenceOutcome;
use super::brackets::{TreeComparison, compare_trees};
use super::evalb_tree::build_scored_pair;
use super::measure::{Counts, compute_percent};
use crate::formats::corpus::prm::EvalbParameters;
use crate::formats::corpus::{GoldSentence, Tree, escape_symbol};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum EvalbStatus {
    #[default]
    Valid = 0,
    Error = 1,
    Skip = 2,
}

#[derive(Clone, Copy, Debug, Default)]
struct EvalbRow {
    length: usize,
    status: EvalbStatus,
    brackets: Counts,
    crossing: usize,
    tags: Counts,
}

impl EvalbRow {
    fn new(parameters: &EvalbParameters, gold: &Tree, predicted: &[Tree]) -> Self {
        let row = Self { length: parameters.compute_length(gold), ..Self::default() };
        let [gold, predicted] = build_scored_pair(parameters, gold, predicted);
        if predicted.leaves.is_empty() {
            return Self { status: EvalbStatus::Skip, ..row };
        }
        // A tree is written with escaped parentheses, and that is what EVALB would read.
        let are_equal = |left: &str, right: &str| {
            parameters.are_words_equal(&escape_symbol(left), &escape_symbol(right))
        };
        if !gold.has_words_of(&predicted, are_equal) {
            return Self { status: EvalbStatus::Error, ..row };
        }
        let TreeComparison { labelled, unlabelled, tags, crossing_count } =
            compare_trees(parameters, &gold, &predicted);
        let brackets = if parameters.is_labelled { labelled } else { unlabelled };
        Self { brackets, crossing: crossing_count, tags, ..row }
    }
}

/// It displays exactly as EVALB prints it.
#[derive(Clone, Debug)]
pub struct EvalbReport {
    rows: Vec<EvalbRow>,
    cutoff: usize,
}

/// One of the report's two summaries.
#[derive(Clone, Debug, Serialize)]
pub struct EvalbTotals {
    pub sentences: usize,
    pub errors: usize,
    pub skipped: usize,
    pub valid: usize,
    pub recall: f64,
    pub precision: f64,
    pub f1: f64,
    pub complete_match: f64,
    pub average_crossing: f64,
    pub no_crossing: f64,
    pub two_or_less_crossing: f64,
    pub tagging_accuracy: f64,
}

impl EvalbReport {
    /// Over the sentences whose gold has a tree.
    pub fn new(
        gold: &[GoldSentence],
        outcomes: &[SentenceOutcome],
        parameters: &EvalbParameters,
    ) -> Self {
        let rows = gold.iter().zip(outcomes).filter_map(|(gold, outcome)| {
            Some(EvalbRow::new(
                parameters,
                gold.tree.as_ref()?,
                outcome.analysis.get_top_level_trees(),
            ))
        });
        Self { rows: rows.collect(), cutoff: parameters.cutoff }
    }

    pub fn compute_totals(&self) -> EvalbTotals {
        self.compute_totals_up_to(usize::MAX)
    }

    fn compute_totals_up_to(&self, length: usize) -> EvalbTotals {
        let rows = || self.rows.iter().filter(|row| row.length <= length);
        let with_status = |status| rows().filter(move |row| row.status == status);
        let valid = with_status(EvalbStatus::Valid).count();
        let compute_percentage = |test: fn(&&EvalbRow) -> bool| {
            compute_percent(with_status(EvalbStatus::Valid).filter(test).count(), valid)
        };
        let brackets: Counts = rows().map(|row| row.brackets).sum();
        let (precision, recall) = (brackets.precision(), brackets.recall());
        EvalbTotals {
            sentences: rows().count(),
            errors: with_status(EvalbStatus::Error).count(),
            skipped: with_status(EvalbStatus::Skip).count(),
            valid,
            recall,
            precision,
            // The order of operations is EVALB's, so that the result rounds alike.
            f1: if brackets.matched == 0 {
                0.0
            } else {
                2.0 * precision * recall / (precision + recall)
            },
            complete_match: compute_percentage(|row| row.brackets.is_perfect()),
            average_crossing: rows().map(|row| row.crossing).sum::<usize>() as f64
                / valid.max(1) as f64,
            no_crossing: compute_percentage(|row| row.crossing == 0),
            two_or_less_crossing: compute_percentage(|row| row.crossing <= 2),
            tagging_accuracy: rows().map(|row| row.tags).sum::<Counts>().recall(),
        }
    }
}

impl Display for EvalbReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = "=".repeat(76);
        writeln!(
            out,
            "  Sent.                        Matched  Bracket   Cross        Correct Tag"
        )?;
        writeln!(
            out,
            " ID  Len.  Stat. Recal  Prec.  Bracket gold test Bracket Words  Tags Accracy"
        )?;
        writeln!(out, "{separator}")?;
        for (id, &EvalbRow { length, status, brackets, crossing, tags }) in (1..).zip(&self.rows) {
            let Counts { matched, gold, predicted } = brackets;
            write!(out, "{id:4}  {length:3}    {}  ", status as u8)?;
            write!(out, "{:6.2} {:6.2}   ", brackets.recall(), brackets.precision())?;
            write!(out, "{matched:3}    {gold:3}  {predicted:3}    {crossing:3}   ")?;
            writeln!(out, "{:4}  {:4}   {:6.2}", tags.gold, tags.matched, tags.recall())?;
        }
        writeln!(out, "{separator}")?;
        let brackets: Counts = self.rows.iter().map(|row| row.brackets).sum();
        let tags: Counts = self.rows.iter().map(|row| row.tags).sum();
        let crossing: usize = self.rows.iter().map(|row| row.crossing).sum();
        let Counts { matched, gold, predicted } = brackets;
        if gold > 0 && predicted > 0 {
            write!(out, "{:16}{:6.2} {:6.2} ", "", brackets.recall(), brackets.precision())?;
            write!(out, "{matched:6} {gold:5} {predicted:5}  {crossing:5}")?;
        }
        writeln!(out, "  {:5} {:5}   {:6.2}", tags.gold, tags.matched, tags.recall())?;
        write!(out, "=== Summary ===\n\n-- All --\n{}", self.compute_totals())?;
        write!(out, "\n-- len<={} --\n{}", self.cutoff, self.compute_totals_up_to(self.cutoff))
    }
}

impl Display for EvalbTotals {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, count) in [
            ("Number of sentence", self.sentences),
            ("Number of Error sentence", self.errors),
            ("Number of Skip  sentence", self.skipped),
            ("Number of Valid sentence", self.valid),
        ] {
            writeln!(out, "{name:26}= {count:6}")?;
        }
        for (name, value) in [
            ("Bracketing Recall", self.recall),
            ("Bracketing Precision", self.precision),
            ("Bracketing FMeasure", if self.f1 == 0.0 { f64::NAN } else { self.f1 }),
            ("Complete match", self.complete_match),
            ("Average crossing", self.average_crossing),
            ("No crossing", self.no_crossing),
            ("2 or less crossing", self.two_or_less_crossing),
            ("Tagging accuracy", self.tagging_accuracy),
        ] {
            if value.is_nan() {
                // What EVALB prints on x86 for 0 / 0, when no bracket matches.
                writeln!(out, "{name:26}=   -nan")?;
            } else {
                writeln!(out, "{name:26}= {value:6.2}")?;
            }
        }
        Ok(())
    }
}
