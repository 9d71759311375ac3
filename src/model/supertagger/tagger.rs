//! The supertagger's public interface.

use super::acquired::format_entries_as_tdl;
use super::acquisition_rules::AcquisitionRules;
use super::gold_candidates::GoldCandidateFinder;
use super::inventory::{SupertagInventory, TaggingContext};
use super::model::SupertagModel;
use super::scores::{SupertagScores, TaggingMode};
use crate::engine::grammar::Grammar;
use crate::engine::lexical::Lattice;
use crate::error::{Error, Result};
use crate::formats::corpus::GoldSentence;

/// A grammar's acquisition rules, with an optional trained supertag model.
pub struct Supertagger {
    grammar: Grammar,
    rules: AcquisitionRules,
    model: Option<SupertagModel>,
}

impl Supertagger {
    /// `model_bytes` is one of the results of `train_supertagger`, or empty.
    pub fn new(grammar: &Grammar, model_bytes: &[u8]) -> Result<Self> {
        let model = if model_bytes.is_empty() {
            None
        } else {
            Some(SupertagModel::from_bytes(model_bytes)?)
        };
        Ok(Self { grammar: grammar.clone(), rules: AcquisitionRules::load(grammar)?, model })
    }

    /// Returns a per-worker cache, which is valid only with this supertagger.
    pub fn create_inventory(&self) -> SupertagInventory {
        SupertagInventory::new(
            &self.grammar,
            self.model.iter().flat_map(SupertagModel::label_names),
        )
    }

    /// Returns a warning for each name in the acquisition rules that the grammar does not define.
    pub fn warnings(&self) -> &[Error] {
        &self.rules.warnings
    }

    /// Returns the acquired entries as TDL that can be added to the grammar's lexicon.
    pub fn export_acquired_entries(&self) -> String {
        let entries = self.model.as_ref().map(SupertagModel::acquired_entries).unwrap_or_default();
        format_entries_as_tdl(&self.grammar, entries)
    }

    /// Adds the acquired entries and probable guesses to `lattice`, and scores all its words.
    pub fn score_lattice(
        &self,
        context: &mut TaggingContext,
        lattice: &mut Lattice,
        mode: TaggingMode,
    ) -> Result<SupertagScores> {
        match &self.model {
            Some(model) => SupertagScores::compute(model, context, lattice, mode),
            None => Ok(SupertagScores::default()),
        }
    }

    /// Adds to `lattice` the open types that `gold` licenses for each token, and all of them for
    /// `free_tokens`. Returns a non-positive score for each word, which breaks ties between oracle
    /// readings.
    pub fn add_gold_candidates(
        &self,
        context: &mut TaggingContext,
        lattice: &mut Lattice,
        gold: &GoldSentence,
        free_tokens: &[usize],
    ) -> Result<Vec<f32>> {
        GoldCandidateFinder { grammar: &self.grammar, rules: &self.rules, free_tokens }
            .extend_lattice(context, lattice, gold)
    }
}
