//! The public interface of evaluation.

use std::path::Path;

use super::evalb::EvalbReport;
use super::folds::CrossValidation;
use super::options::EvaluationOptions;
use super::outcome::SentenceOutcome;
use super::run::evaluate;
use super::score::Scorer;
use super::summary::{Summary, collect_warnings};
use super::{details, html, predicted};
use crate::error::{Error, Result};
use crate::files::Encoding;
use crate::formats::corpus::prm::EvalbParameters;
use crate::formats::corpus::{Corpus, GoldSentence, Tree};
use crate::pipeline::Parser;

/// The predictions of one system for each sentence of a corpus, with their scores.
pub struct Evaluation<'a> {
    gold: &'a [GoldSentence],
    outcomes: Vec<SentenceOutcome>,
    parameters: EvalbParameters,
}

impl Parser {
    /// Parses each sentence of `corpus`, and scores the best reading against its annotation.
    pub fn evaluate<'a>(
        &self,
        corpus: &'a Corpus,
        options: &EvaluationOptions,
    ) -> Result<Evaluation<'a>> {
        self.evaluate_with_progress(corpus, options, &|| ())
    }

    /// Like [`Parser::evaluate`], but calls `on_sentence` after each sentence.
    pub fn evaluate_with_progress<'a>(
        &self,
        corpus: &'a Corpus,
        options: &EvaluationOptions,
        on_sentence: &(dyn Fn() + Sync),
    ) -> Result<Evaluation<'a>> {
        let outcomes = evaluate(self, &corpus.sentences, options, on_sentence)?;
        Ok(Evaluation::new(corpus, outcomes, options))
    }

    /// Trains a model for this parser's grammar on each fold's complement, and scores the fold
    /// with it. Calls `on_sentence` after each scored sentence.
    pub fn cross_validate<'a>(
        &self,
        corpus: &'a Corpus,
        validation: &CrossValidation,
        options: &EvaluationOptions,
        on_sentence: &(dyn Fn() + Sync),
    ) -> Result<Evaluation<'a>> {
        let outcomes = validation.run(self.grammar(), &corpus.sentences, options, on_sentence)?;
        Ok(Evaluation::new(corpus, outcomes, options))
    }
}

impl<'a> Evaluation<'a> {
    fn new(
        corpus: &'a Corpus,
        outcomes: Vec<SentenceOutcome>,
        options: &EvaluationOptions,
    ) -> Self {
        Self { gold: &corpus.sentences, outcomes, parameters: options.parameters.clone() }
    }

    /// Scores another parser's output against `corpus`. `path` is a file or a directory of Penn
    /// trees or CoNLL-U. Warnings about its content are appended to `warnings`.
    pub fn score_file(
        path: &Path,
        encoding: &'static Encoding,
        corpus: &'a Corpus,
        options: &EvaluationOptions,
        warnings: &mut Vec<Error>,
    ) -> Result<Self> {
        let scorer = Scorer { parameters: options.parameters.clone(), ..Scorer::default() };
        let outcomes = predicted::score_file(&scorer, path, encoding, &corpus.sentences, warnings)?;
        Ok(Self::new(corpus, outcomes, options))
    }

    /// Returns the totals. They display as the table of `headward eval`, and serialise as its JSON.
    pub fn summarize(&self) -> Summary {
        Summary::new(self.gold, &self.outcomes, &self.parameters)
    }

    /// Like [`Evaluation::summarize`], with a paired significance test against `baseline`, which
    /// must be an evaluation on the same corpus.
    pub fn summarize_against(&self, baseline: &Self) -> Summary {
        let mut summary = self.summarize();
        summary.add_baseline(&self.outcomes, &baseline.outcomes);
        summary
    }

    /// Returns warnings about annotation that could not be scored, one line each.
    pub fn warnings(&self) -> Vec<String> {
        collect_warnings(self.gold, &self.outcomes)
    }

    /// Returns the report that EVALB would print, with a row for each sentence.
    pub fn format_evalb_report(&self) -> String {
        EvalbReport::new(self.gold, &self.outcomes, &self.parameters).to_string()
    }

    /// Returns the scores and the analyses of each sentence, as JSON Lines.
    pub fn format_details(&self) -> String {
        details::format_json_lines(self.gold, &self.outcomes)
    }

    /// Returns an HTML page with `summary`, and each incorrect analysis beside its annotation.
    /// `render_tree` returns the markup of a tree, such as its SVG.
    pub fn render_html(&self, summary: &Summary, render_tree: &dyn Fn(&Tree) -> String) -> String {
        html::render_report(summary, self.gold, &self.outcomes, &self.parameters, render_tree)
    }
}
