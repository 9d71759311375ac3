//! Why an MRS has no realisation, or has one only outside the grammar's settings for generation.

use std::fmt;

use itertools::Itertools;

/// Something that a realisation uses although the grammar's settings for generation exclude it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Relaxation {
    /// An entry without relations that no trigger rule activates.
    UntriggeredEntry(String),
    /// An entry or a rule in an ignore list.
    IgnoredSign(String),
    /// A generic entry that `generic-les-for-semantic-index` lacks.
    GenericEntry(String),
    /// A root that `generation-roots` lacks.
    Root(String),
}

impl fmt::Display for Relaxation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UntriggeredEntry(name) => write!(formatter, "a trigger rule for `{name}`"),
            Self::IgnoredSign(name) => write!(formatter, "`{name}`, which is in an ignore list"),
            Self::GenericEntry(name) => write!(formatter, "the generic entry `{name}`"),
            Self::Root(name) => write!(formatter, "the root `{name}`"),
        }
    }
}

/// Why nothing was generated. A predication is written with its label and its ARG0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GenerationFailure {
    /// No entry or rule has the predicate.
    UnknownPredicate { predicate: String, similar: Vec<String> },
    /// No entry or rule that has its predicate fits the predication.
    UncoveredPredication(String),
    /// The largest phrase lacks these predications.
    Uncombined(Vec<String>),
    /// The largest phrase, or a word, leaves a property of the input unexpressed.
    Unexpressed(String),
    /// Phrases cover all predications, but none is a valid tree under a root.
    NoRoot,
    /// The input does not subsume the MRS of any candidate. This is about the best one.
    NotSubsumed { text: String, cause: String },
    /// The text can be generated with these relaxations.
    NeedsRelaxations { text: String, relaxations: Vec<Relaxation> },
}

impl fmt::Display for GenerationFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownPredicate { predicate, similar } => {
                write!(formatter, "no entry or rule has the predicate `{predicate}`")?;
                match similar[..] {
                    [] => Ok(()),
                    _ => write!(formatter, "; the nearest are `{}`", similar.join("`, `")),
                }
            }
            Self::UncoveredPredication(predication) => write!(
                formatter,
                "no entry or rule fits the arguments, properties and neighbours of {predication}"
            ),
            Self::Uncombined(predications) => {
                write!(
                    formatter,
                    "the largest phrase never combined with {}",
                    predications.join(", ")
                )
            }
            Self::Unexpressed(cause) => {
                write!(formatter, "the largest phrase fails the subsumption check: {cause}")
            }
            Self::NoRoot => {
                formatter.write_str("no phrase that covers all predications satisfies a root")
            }
            Self::NotSubsumed { text, cause } => {
                write!(formatter, "`{text}` fails the subsumption check: {cause}")
            }
            Self::NeedsRelaxations { text, relaxations } => {
                write!(formatter, "`{text}` needs {}", relaxations.iter().join(" and "))
            }
        }
    }
}
