//! The data of a parsed training sentence that outlives its chart.

use std::sync::Arc;

use crate::engine::forest::Derivation;
use crate::engine::lexical::Lattice;
use crate::engine::semantics::{ArgumentStructure, SignBuilder};
use crate::engine::tfs::Unifier;
use crate::engine::types::StringTable;
use crate::formats::corpus::relations::TokenRelation;
use crate::model::ranker::{IndicatorVector, Reranker};
use crate::model::span_model::SpanTable;
use crate::pipeline::{Parser, Worker};

pub struct GoldDerivation {
    /// The words that the grammar's lexicon gives the sentence.
    pub base_lattice: Lattice,
    /// Those words and the ones that the gold licenses. `reading` indexes this lattice.
    pub gold_lattice: Lattice,
    pub reading: Arc<Derivation>,
    /// Whether `reading` is a complete analysis rather than a sequence of fragments.
    pub is_complete: bool,
    /// See [`super::OracleForest::agreement`].
    pub agreement: f64,
    /// The relations that the gold lists and `reading` lacks.
    pub missing_relations: Vec<TokenRelation>,
    /// The spans that oracle readings have or are compatible with.
    pub gold_spans: SpanTable<bool>,
}

/// The words and strings of one sentence, which suffice to rebuild the sign of any reading.
pub struct SentenceLexicon {
    pub lattice: Lattice,
    /// The number of each lattice vertex in a treebanked derivation.
    pub vertex_numbers: Vec<u32>,
    strings: StringTable,
}

impl SentenceLexicon {
    pub fn new(lattice: &Lattice, vertex_numbers: Vec<u32>, worker: &mut Worker) -> Self {
        Self { lattice: lattice.clone(), vertex_numbers, strings: worker.chart().strings().clone() }
    }

    /// Returns the argument structure of `reading`, or `None` if its sign does not unify.
    pub fn build_arguments(
        &self,
        parser: &Parser,
        unifier: &mut Unifier,
        reading: &Derivation,
    ) -> Option<ArgumentStructure> {
        let Self { lattice, strings, .. } = self;
        let builder =
            SignBuilder { grammar: parser.grammar(), lexical: parser.lexical(), lattice, strings };
        parser.semantics().extract_arguments(&builder.build(unifier, reading)?)
    }

    /// Returns the indicators of each of `readings`.
    pub(super) fn extract_indicators(
        &self,
        parser: &Parser,
        unifier: &mut Unifier,
        reranker: &Reranker,
        readings: &[Arc<Derivation>],
    ) -> Vec<IndicatorVector> {
        reranker.extract_indicators(&self.lattice, readings, |reading| {
            self.build_arguments(parser, unifier, reading)
        })
    }
}
