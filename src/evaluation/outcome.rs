//! The result of parsing and scoring one sentence.

use serde::Serialize;

use super::{Counts, Measure, Prediction, Scores, SentenceScore};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    Full,
    Partial,
    #[default]
    NoParse,
}

/// Why the best reading is or is not the gold one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorClass {
    Correct,
    /// The best reading matches the gold under other choices of the conversion.
    ConventionOnly,
    /// Another reading matches the gold.
    RankedWrongly,
    #[serde(rename = "no_right_reading")]
    NoCorrectReading,
}

impl ErrorClass {
    pub const ALL: [Self; 4] =
        [Self::Correct, Self::ConventionOnly, Self::RankedWrongly, Self::NoCorrectReading];

    pub fn title(self) -> &'static str {
        match self {
            Self::Correct => "correct",
            Self::ConventionOnly => "differs only in convention",
            Self::RankedWrongly => "ranked wrongly",
            Self::NoCorrectReading => "no right reading",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct SentenceOutcome {
    pub analysis: Prediction,
    pub scored: SentenceScore,
    pub coverage: Coverage,
    /// The best reading's probability, and whether no other reading is closer to the gold.
    pub confidence: Option<(f64, bool)>,
    pub error_class: Option<ErrorClass>,
    /// The analysis closest to the gold, if that is not the predicted one, and the best scores.
    pub closest: Option<Prediction>,
    pub oracle: Scores,
    /// The scores of a reading drawn uniformly.
    pub random: Scores,
}

/// Returns the counts of the first of `measures` that `scores` has.
fn get_primary_counts(scores: &Scores, measures: &[Measure]) -> Option<Counts> {
    measures.iter().find_map(|measure| scores.get(measure)).copied()
}

/// Whether `scores` show no error.
pub fn is_correct(scores: &Scores) -> bool {
    let measures =
        [Measure::ExactMatch, Measure::Las, Measure::ExactDerivation, Measure::LabelledRelations];
    get_primary_counts(scores, &measures).is_some_and(Counts::is_perfect)
}

/// Returns a key that orders the readings of one sentence by their agreement with the gold.
pub(super) fn compute_oracle_key(scores: &Scores) -> (bool, f64) {
    let measures = [
        Measure::LabelledBrackets,
        Measure::Las,
        Measure::ElementaryDependencies,
        Measure::LabelledRelations,
    ];
    (is_correct(scores), get_primary_counts(scores, &measures).map_or(0.0, Counts::f1))
}
