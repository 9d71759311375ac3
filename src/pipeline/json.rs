//! Serialises an analysis as one line of JSON.

use std::cell::RefCell;
use std::ops::Range;

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::analysis::Analysis;
use super::annotations::LocatedRelation;
use super::options::Limits;
use super::reading::{Reading, ReadingStream};
use crate::engine::semantics::Relation;
use crate::model::indicators::AnnotatedArguments;

#[derive(Serialize)]
struct AnalysisRecord<'a, 'i, 'r> {
    input: &'a str,
    span: [usize; 2],
    tokens: &'a [String],
    token_spans: Vec<[usize; 2]>,
    status: String,
    /// A count may be too large for any integer type.
    readings: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unknown: &'a [usize],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    results: ReadingRecords<'a, 'i, 'r>,
}

#[derive(Serialize)]
struct ReadingRecord<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    probability: Option<f64>,
    derivation: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    brackets: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mrs: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    relations: Option<Vec<RelationRecord>>,
    arguments: AnnotatedArguments<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    repairs: Vec<&'a str>,
}

#[derive(Serialize)]
struct RelationRecord {
    #[serde(flatten)]
    relation: Relation,
    predicate_span: [usize; 2],
    argument_span: [usize; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    long_distance: Option<bool>,
}

impl From<LocatedRelation> for RelationRecord {
    fn from(located: LocatedRelation) -> Self {
        Self {
            relation: located.relation,
            predicate_span: to_pair(located.predicate_span),
            argument_span: to_pair(located.argument_span),
            long_distance: located.is_long_distance,
        }
    }
}

fn to_pair(span: Range<usize>) -> [usize; 2] {
    [span.start, span.end]
}

/// Serialises the readings lazily, so that only one is held in memory at a time.
struct ReadingRecords<'a, 'i, 'r>(&'a RefCell<ReadingStream<'i, 'r>>);

impl Analysis {
    /// Like [`Analysis::json`], within the time that remains of `limits.time`. On a timeout, the
    /// status becomes [`super::Status::Limit`] and only the first readings are written.
    pub fn to_json_with_timeout(&mut self, limits: &Limits) -> String {
        self.write_with_timeout(limits, |analysis, readings| analysis.to_json_with(readings))
    }

    /// Returns the record that `--format jsonl` prints.
    pub fn json(&self) -> String {
        self.to_json_with(&mut self.readings())
    }

    /// Like [`Analysis::json`], with `readings` as the results.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn to_json_with(&self, readings: ReadingStream) -> String {
        let record = AnalysisRecord {
            input: &self.input,
            span: to_pair(self.span()),
            tokens: &self.tokens,
            token_spans: self.token_spans().into_iter().map(to_pair).collect(),
            status: self.status.to_string(),
            readings: self
                .count
                .as_ref()
                .and_then(|count| RawValue::from_string(count.to_string()).ok()),
            unknown: &self.unknown,
            error: self.error.as_deref(),
            results: ReadingRecords(&RefCell::new(readings)),
        };
        serde_json::to_string(&record).expect("a record has only strings, numbers and lists")
    }
}

impl Serialize for ReadingRecords<'_, '_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}

impl Serialize for Reading<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mrs, arguments) = self.extract_semantics();
        let relations =
            arguments.as_ref().map(|arguments| self.locate_relations(arguments.relations()));
        let (arguments, lemmas) = (arguments.unwrap_or_default(), self.lemmas());
        let mut annotated = self.annotate_arguments(&arguments);
        for (annotated, predicate) in annotated.predicates.iter_mut().zip(&arguments.predicates) {
            annotated.lemma =
                predicate.token.and_then(|token| Some(lemmas.get(token)?.clone().into()));
        }
        let record = ReadingRecord {
            probability: self.probability(),
            derivation: self.udf().to_string(),
            brackets: self.brackets().map(|tree| tree.to_string()),
            mrs: mrs.map(|mrs| mrs.to_string()),
            relations: relations.map(|relations| relations.into_iter().map(Into::into).collect()),
            arguments: annotated,
            repairs: self.repairs(),
        };
        record.serialize(serializer)
    }
}
