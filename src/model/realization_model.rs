//! Ranks realisations with a `.mem` model.

use super::file::{Model, ModelContent};
use super::mem::Mem;
use super::mem_forest::LocalTree;
use crate::engine::forest::{EdgeLabel, Forest, Hypergraph};
use crate::engine::generator::RealizationScorer;
use crate::engine::grammar::{Grammar, MemLabel};
use crate::engine::lexical::Lattice;
use crate::engine::unify::LimitError;

pub struct RealizationModel {
    grammar: Grammar,
    mem: Mem,
}

impl RealizationModel {
    /// Uses `model` if it is a `.mem` model, and otherwise the grammar's. The features of other
    /// models need the tokens of a sentence.
    pub fn select(grammar: &Grammar, model: Option<&Model>) -> Option<Self> {
        let mem = match model.map(|model| &model.content) {
            Some(ModelContent::Mem(mem)) => mem.clone(),
            _ => Mem::from_grammar(grammar)?,
        };
        Some(Self { grammar: grammar.clone(), mem })
    }
}

impl RealizationScorer for RealizationModel {
    fn score_local_tree(&self, labels: &[EdgeLabel]) -> f32 {
        let labels: LocalTree =
            labels.iter().map(|&label| self.mem.get_label(label, &self.grammar)).collect();
        let table = self.mem.table();
        // No feature has this ancestor, so the context below it is empty.
        let context = table.get_daughter_context(table.get_root_context(), MemLabel::from_form(""));
        let mut score = 0.0;
        table.visit_weights(&labels, |weights| score += table.get_weight(weights, context));
        score
    }

    fn score_forest<'a>(
        &'a self,
        forest: &'a Forest,
        lattice: &Lattice,
        check_limits: &dyn Fn(usize) -> Result<(), LimitError>,
    ) -> Result<Box<dyn Hypergraph + 'a>, LimitError> {
        Ok(Box::new(self.mem.score(forest, &self.grammar, lattice, check_limits)?))
    }
}
