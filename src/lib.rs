#![doc = include_str!("../docs/library.md")]
// Some re-exports of internal modules are only for tests, fuzzers and benchmarks.
#![cfg_attr(not(feature = "internals"), allow(unused_imports))]
// The commands are the only callers of some internal items.
#![cfg_attr(not(feature = "workbench"), allow(dead_code))]

#[cfg(doctest)]
#[doc = include_str!("../tests/released/docs/library.md")]
struct ReleasedExamples;

#[cfg(feature = "cli")]
pub mod cli;

// Tests, fuzzers and benchmarks enable `internals`. No macro declares these modules, because
// rustfmt would skip their files.
#[cfg(feature = "internals")]
pub mod engine;
#[cfg(feature = "internals")]
pub mod error;
#[cfg(feature = "internals")]
pub mod evaluation;
#[cfg(feature = "internals")]
pub mod files;
#[cfg(feature = "internals")]
pub mod formats;
#[cfg(feature = "internals")]
pub mod ml;
#[cfg(feature = "internals")]
pub mod model;
#[cfg(feature = "internals")]
pub mod pipeline;
#[cfg(feature = "internals")]
pub mod senses;
#[cfg(feature = "internals")]
pub mod tools;
#[cfg(feature = "internals")]
pub mod training;

#[cfg(not(feature = "internals"))]
mod engine;
#[cfg(not(feature = "internals"))]
mod error;
#[cfg(not(feature = "internals"))]
mod evaluation;
#[cfg(not(feature = "internals"))]
mod files;
#[cfg(not(feature = "internals"))]
mod formats;
#[cfg(not(feature = "internals"))]
mod ml;
#[cfg(not(feature = "internals"))]
mod model;
#[cfg(not(feature = "internals"))]
mod pipeline;
#[cfg(not(feature = "internals"))]
mod senses;
#[cfg(not(feature = "internals"))]
mod tools;
#[cfg(not(feature = "internals"))]
mod training;

pub use engine::generator::{GenerationFailure, Realization, Relaxation};
pub use engine::semantics::{ArgumentStructure, Predicate, Relation};
pub use engine::unify::Cancel;
pub use error::{Error, ErrorKind, Location, Result, Source};
pub use evaluation::{
    CrossValidation, Evaluation, EvaluationOptions, Measure, MeasureSummary, Summary,
};
pub use files::{
    Encoding, OutputKind, UTF_8, read_text, read_utf8, validate_outputs, write_atomically,
};
pub use formats::corpus::conllu::{ConlluSentence, ConlluWord, MultiwordToken};
pub use formats::corpus::prm::EvalbParameters;
pub use formats::corpus::{Corpus, GoldSentence, Tree, select_listed_paths};
pub use formats::mrs::{DependencyNode, Dmrs, DmrsLink, Eds, Mrs, SemanticFormat};
pub use formats::senseval::{SenseCorpus, SenseInstance, SenseTask, SenseToken};
pub use formats::tsdb::Udf;
pub use ml::RareFeatureMethod;
pub use ml::decision_list::{
    DecisionList, DecisionListConfig, Estimator, EvidenceType, SenseDecision, StemmerLanguage,
};
pub use model::feature_group::FeatureGroup;
pub use model::indicators::IndicatorSummary;
pub use pipeline::{
    Analysis, Constituent, FeatureNode, Form, Generation, GenerationOptions, Generator, InputLine,
    InputLines, Limits, LineReader, LocatedRelation, Options, Parser, Reading, ReadingKey,
    SentenceSplitter, Status, TextPosition, all_cores, parallel_map_ordered,
};
pub use tools::render::{ArgumentGraph, Figure, Svg};
pub use tools::search::{
    MatchGroup, SearchMatch, SearchOptions, SearchQuery, SearchSummary, SentenceMatches,
};
pub use training::{
    Preset, ProgressCallback, TrainedModel, TrainingOptions, TrainingReport, UnderivedConstruction,
    UnusableCause, UnusableTreeGroup,
};
