//! Cross-validation: each sentence is scored by a model that was not trained on it.

use super::{EvaluationOptions, SentenceOutcome, evaluate};
use crate::engine::grammar::Grammar;
use crate::error::{Error, Result};
use crate::formats::corpus::GoldSentence;
use crate::pipeline::Parser;
use crate::training::{self, train};

/// The configuration of [`Parser::cross_validate`].
pub struct CrossValidation<'a> {
    /// The number of folds. Each is a contiguous block, because neighbouring sentences share their
    /// rare words.
    pub folds: usize,
    /// Additional training data for every fold. It is not scored.
    pub also_train: &'a [GoldSentence],
    /// The options with which each model is trained.
    pub training: &'a training::TrainingOptions,
}

impl CrossValidation<'_> {
    /// One outcome for each gold sentence, in its order. `on_sentence` is called as each is scored.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn run(
        &self,
        grammar: &Grammar,
        gold: &[GoldSentence],
        options: &EvaluationOptions,
        on_sentence: &(dyn Fn() + Sync),
    ) -> Result<Vec<SentenceOutcome>> {
        let (fold_count, sentence_count) = (self.folds, gold.len());
        if !(2..=sentence_count).contains(&fold_count) {
            return Err(Error::new(format!(
                "--folds is {fold_count}, but must be from 2 to the number of sentences \
                 ({sentence_count})"
            )));
        }
        let mut outcomes = Vec::with_capacity(sentence_count);
        for fold in 0..fold_count {
            let [start, end] = [fold, fold + 1].map(|index| index * sentence_count / fold_count);
            let training_set = [&gold[..start], &gold[end..], self.also_train].concat();
            let model = train(grammar, &training_set, self.training, &|_, _, _| Ok(()))?.model;
            let parser = Parser::with_model(grammar, Some(model))?;
            outcomes.extend(evaluate(&parser, &gold[start..end], options, on_sentence)?);
        }
        Ok(outcomes)
    }
}
