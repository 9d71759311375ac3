//! What is measured, and the counts that every measure reduces to.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::iter::Sum;
use std::ops::Add;

use itertools::Itertools;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    LabelledBrackets,
    UnlabelledBrackets,
    ExactMatch,
    NoCrossing,
    Tags,
    Las,
    Uas,
    UniversalTags,
    Features,
    Lemmas,
    Tokens,
    Words,
    Sentences,
    ExactDerivation,
    ElementaryDependencies,
    LabelledRelations,
    UnlabelledRelations,
    LongDistanceRelations,
}

impl Measure {
    pub fn title(self) -> &'static str {
        match self {
            Self::LabelledBrackets => "labelled brackets",
            Self::UnlabelledBrackets => "unlabelled brackets",
            Self::ExactMatch => "exact match",
            Self::NoCrossing => "no crossing brackets",
            Self::Tags => "tags",
            Self::Las => "LAS",
            Self::Uas => "UAS",
            Self::UniversalTags => "universal tags",
            Self::Features => "features",
            Self::Lemmas => "lemmas",
            Self::Tokens => "tokens",
            Self::Words => "words",
            Self::Sentences => "sentences",
            Self::ExactDerivation => "exact derivation",
            Self::ElementaryDependencies => "elementary dependencies",
            Self::LabelledRelations => "labelled relations",
            Self::UnlabelledRelations => "unlabelled relations",
            Self::LongDistanceRelations => "long-distance relations",
        }
    }

    /// Whether precision and recall can differ. The others are accuracies if the words agree.
    pub fn has_precision(self) -> bool {
        matches!(
            self,
            Self::LabelledBrackets
                | Self::UnlabelledBrackets
                | Self::Tokens
                | Self::Words
                | Self::Sentences
                | Self::ElementaryDependencies
                | Self::LabelledRelations
                | Self::UnlabelledRelations
                | Self::LongDistanceRelations
        )
    }
}

/// The counts of one sentence for each measure that its gold allows.
pub type Scores = BTreeMap<Measure, Counts>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub matched: usize,
    pub gold: usize,
    pub predicted: usize,
}

impl Counts {
    /// Counts whose F1 is an accuracy.
    pub fn from_accuracy(correct_count: usize, total: usize) -> Self {
        Self { matched: correct_count, gold: total, predicted: total }
    }

    pub fn from_boolean(is_correct: bool) -> Self {
        Self::from_accuracy(is_correct.into(), 1)
    }

    /// Compares two multisets: an item that occurs twice must be predicted twice.
    pub fn from_multisets<T: Eq + Hash>(
        gold: impl IntoIterator<Item = T>,
        predicted: impl IntoIterator<Item = T>,
    ) -> Self {
        let (gold, predicted) = (gold.into_iter().counts(), predicted.into_iter().counts());
        let shared = gold.iter().filter_map(|(item, count)| Some(count.min(predicted.get(item)?)));
        Self {
            matched: shared.sum(),
            gold: gold.values().sum(),
            predicted: predicted.values().sum(),
        }
    }

    pub fn is_perfect(self) -> bool {
        self.matched == self.gold && self.matched == self.predicted
    }

    pub fn precision(self) -> f64 {
        compute_percent(self.matched, self.predicted)
    }

    pub fn recall(self) -> f64 {
        compute_percent(self.matched, self.gold)
    }

    pub fn f1(self) -> f64 {
        compute_percent(2 * self.matched, self.gold + self.predicted)
    }
}

pub(super) fn compute_percent(count: usize, total: usize) -> f64 {
    100.0 * count as f64 / total.max(1) as f64
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            matched: self.matched + other.matched,
            gold: self.gold + other.gold,
            predicted: self.predicted + other.predicted,
        }
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), Add::add)
    }
}
