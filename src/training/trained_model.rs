//! The public interface of training.

use std::path::{Path, PathBuf};

use super::network::remove_checkpoint;
use super::options::TrainingOptions;
use super::report::{TrainingReport, TrainingResult};
use super::run::{train, train_linear_models};
use super::trainer::ProgressCallback;
use super::treebank::{TreebankSource, train_on_treebank};
use crate::engine::grammar::Grammar;
use crate::error::Result;
use crate::files::Encoding;
use crate::formats::corpus::{Corpus, list_profiles};
use crate::pipeline::Parser;

/// A model that [`Parser::train`] produced, with the report of its training.
pub struct TrainedModel {
    grammar: Grammar,
    result: TrainingResult,
}

impl Parser {
    /// Trains a model for this parser's grammar on `corpus`. The parser's own model is not used.
    /// The same grammar, `corpus` and `options` always give the same model.
    pub fn train(&self, corpus: &Corpus, options: &TrainingOptions) -> Result<TrainedModel> {
        self.train_with_progress(corpus, options, &|_, _, _| Ok(()))
    }

    /// Like [`Parser::train`], but calls `progress` after each step. An error of `progress`
    /// cancels training and is returned.
    pub fn train_with_progress(
        &self,
        corpus: &Corpus,
        options: &TrainingOptions,
        progress: ProgressCallback,
    ) -> Result<TrainedModel> {
        let result = train(self.grammar(), &corpus.sentences, options, progress)?;
        Ok(TrainedModel { grammar: self.grammar().clone(), result })
    }

    /// Trains on the gold at `paths`, and writes the model to `output_path`. Treebanked profiles are
    /// read one at a time. Without a checkpoint directory in `options`, progress is kept beside
    /// `output_path` until the model is written, so that the same call resumes an interrupted one.
    pub fn train_from_files(
        &self,
        paths: &[PathBuf],
        encoding: &'static Encoding,
        output_path: &Path,
        options: &TrainingOptions,
        progress: ProgressCallback,
    ) -> Result<TrainedModel> {
        let (grammar, mut options) = (self.grammar(), options.clone());
        let is_device = output_path.exists() && !output_path.is_file();
        let default_checkpoint = (options.checkpoint_directory.is_none() && !is_device)
            .then(|| output_path.with_added_extension("checkpoint"));
        options.checkpoint_directory = options.checkpoint_directory.or(default_checkpoint.clone());
        let has_teacher = options.teacher.is_some() || !options.unlabelled.is_empty();
        let chart_result = match list_profiles(paths)? {
            Some(profiles) if !has_teacher && options.allows_chart_model(grammar)? => {
                let source = TreebankSource::Profiles(&profiles, encoding);
                train_on_treebank(grammar, source, &options, progress)?
            }
            _ => None,
        };
        let result = match chart_result {
            Some(result) => result,
            None => {
                let corpus = Corpus::read(paths, encoding)?;
                let train = if has_teacher { train } else { train_linear_models };
                let mut result = train(grammar, &corpus.sentences, &options, progress)?;
                result.report.warnings.extend(corpus.warnings.iter().map(ToString::to_string));
                result
            }
        };
        result.model.save(output_path)?;
        default_checkpoint.as_deref().map_or(Ok(()), remove_checkpoint)?;
        Ok(TrainedModel { grammar: grammar.clone(), result })
    }
}

impl TrainedModel {
    /// Returns the report that `headward train --json` prints.
    pub fn report(&self) -> &TrainingReport {
        &self.result.report
    }

    /// Writes the model to `path` atomically, for [`Parser::load`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.result.model.save(path.as_ref())
    }

    /// Returns a parser that ranks with this model.
    pub fn to_parser(&self) -> Result<Parser> {
        Parser::with_model(&self.grammar, Some(self.result.model.clone()))
    }

    /// Returns the lexical entries that training acquired, as TDL.
    pub fn export_lexicon(&self) -> Result<String> {
        Ok(self.to_parser()?.supertagger().export_acquired_entries())
    }
}
