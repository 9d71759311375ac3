//! Parses one gold sentence, and scores its best reading, the closest one and a random one.

use std::sync::Arc;

use super::outcome::compute_oracle_key;
use super::random::sample_reading;
use super::{
    Coverage, ErrorClass, EvaluationOptions, Prediction, Scorer, Scores, SentenceOutcome,
    is_correct,
};
use crate::engine::forest::{Derivation, Forest};
use crate::error::Result;
use crate::formats::corpus::relations::TokenRelation;
use crate::formats::corpus::{GoldInput, GoldSentence};
use crate::pipeline::{self, Form, Parser, Reading, Status, Worker};
use crate::training::{SentenceLexicon, contains_derivation, derive_gold, find_oracle_forest};

pub(super) struct SentenceEvaluator<'a> {
    pub scorer: &'a Scorer,
    pub gold: &'a GoldSentence,
}

impl SentenceEvaluator<'_> {
    pub fn run(
        &self,
        worker: &mut Worker,
        evaluation_options: &EvaluationOptions,
    ) -> Result<SentenceOutcome> {
        let options = pipeline::Options {
            form: if matches!(self.gold.input, GoldInput::Tokens(_)) {
                Form::Tokenized
            } else {
                Form::Text
            },

            limits: evaluation_options.limits.clone(),
            ..pipeline::Options::default()
        };
        let parse =
            if evaluation_options.is_quick { Worker::parse } else { Worker::parse_keeping_forest };
        let mut parsed = parse(worker, &self.gold.input.text(), &options);
        parsed.check_internal_error()?;
        let unparsed = || Prediction {
            tokens: parsed.tokens.clone(),
            relations: Some(Vec::new()),
            ..Prediction::default()
        };
        let analysis = parsed.best().map_or_else(unparsed, |best| self.build_analysis(best));
        let coverage = match parsed.status {
            Status::Ok => Coverage::Full,
            Status::Partial => Coverage::Partial,
            _ => Coverage::NoParse,
        };
        let scored = self.scorer.score_analysis(self.gold, &analysis);
        let mut outcome =
            SentenceOutcome { analysis, scored, coverage, ..SentenceOutcome::default() };
        if !evaluation_options.is_quick {
            self.analyse_errors(worker, &mut parsed, &mut outcome);
        }
        Ok(outcome)
    }

    /// Builds only the forms that the gold can be compared with.
    fn build_analysis(&self, reading: Reading) -> Prediction {
        let gold = self.gold;
        let relations = || reading.arguments().unwrap_or_default().relations().into_iter();
        let convert_relation = |relation: crate::engine::semantics::Relation| TokenRelation {
            predicate: relation.predicate,
            role: relation.role.to_string(),
            argument: relation.argument,
            is_long_distance: false,
        };
        Prediction {
            tokens: reading.analysis().tokens.clone(),
            tree: gold.tree.as_ref().and_then(|_| reading.brackets()),
            has_added_root: false,
            dependencies: gold.dependencies.as_ref().and_then(|_| reading.dependencies()),
            relations: (gold.tree.is_some() || !gold.relations.is_empty())
                .then(|| relations().map(convert_relation).collect()),
            derivation: Some(reading.udf().top.format_outline()),
            mrs: gold.gold_reading.as_ref().and_then(|_| reading.mrs()),
        }
    }

    /// A reading's tree and arcs, with the choices of conversion that come closest to the gold.
    fn convert_towards_gold(
        &self,
        parser: &Parser,
        pieces: &[Arc<Derivation>],
        base: Prediction,
    ) -> Prediction {
        let closest = parser.converter().zip(parser.ranker().conversion_model().ok());
        let closest = closest.map(|(converter, preferences)| {
            converter.convert_towards_gold(pieces, self.gold, preferences)
        });
        let (tree, dependencies) = closest.unwrap_or_default();
        Prediction { tree, dependencies, ..base }
    }

    fn build_oracle_analysis(&self, reading: Reading) -> Prediction {
        self.convert_towards_gold(
            reading.analysis().parser(),
            &reading.list_fragments(),
            self.build_analysis(reading),
        )
    }

    fn compute_scores(&self, analysis: &Prediction) -> Scores {
        self.scorer.score_analysis(self.gold, analysis).scores
    }

    /// The oracle readings of `forest`, as training selects them.
    fn find_closest_in_forest(
        &self,
        forest: &Forest,
        worker: &mut Worker,
        parsed: &pipeline::Analysis,
    ) -> Option<Forest> {
        let words = SentenceLexicon::new(&parsed.lattice, parsed.vertex_numbers.clone(), worker);
        let recovery = self.scorer.relation_extractor.as_ref();
        Some(find_oracle_forest(parsed.parser(), &words, forest, self.gold, recovery)?.forest)
    }

    /// The closest reading without pruning by the lexical filter or the beam.
    fn find_closest_in_grammar(&self, worker: &mut Worker) -> Option<Prediction> {
        let GoldInput::Tokens(tokens) = &self.gold.input else { return None };
        let reading = derive_gold(worker, self.gold)?.reading;
        let base = Prediction { tokens: tokens.clone(), ..Prediction::default() };
        Some(self.convert_towards_gold(worker.parser(), &[reading], base))
    }

    /// Makes `analysis` the oracle of `outcome` if it scores higher than the current one.
    fn update_oracle(&self, analysis: Option<Prediction>, outcome: &mut SentenceOutcome) {
        let scores = analysis.as_ref().map(|analysis| self.compute_scores(analysis));
        let Some(scores) = scores
            .filter(|scores| compute_oracle_key(scores) > compute_oracle_key(&outcome.oracle))
        else {
            return;
        };
        outcome.oracle.extend(scores);
        outcome.closest = analysis;
    }

    /// Searches for the oracle reading: in the best reading's conversions, then the forest, then
    /// the grammar. Also sets the random baseline, the confidence and the error class.
    fn analyse_errors(
        &self,
        worker: &mut Worker,
        parsed: &mut pipeline::Analysis,
        outcome: &mut SentenceOutcome,
    ) {
        let best_scores = outcome.scored.scores.clone();
        (outcome.oracle, outcome.random) = (best_scores.clone(), best_scores.clone());
        let forest = parsed.forest.take().unwrap_or_default();
        let probability = parsed.best().and_then(Reading::probability);
        self.update_oracle(parsed.best().map(|best| self.build_oracle_analysis(best)), outcome);
        let is_best_correct = is_correct(&outcome.oracle);
        let closest = self.find_closest_in_forest(&forest, worker, parsed).unwrap_or_default();
        let is_closest = parsed.best().is_some_and(|best| {
            best.list_fragments().iter().all(|piece| contains_derivation(&closest, piece))
        });
        let first = closest.iterate_best_first(&vec![0.0; closest.hyperedges().len()]).next();
        if let Some(tree) = first.filter(|_| !is_best_correct) {
            self.update_oracle(Some(self.build_oracle_analysis(parsed.add_reading(tree))), outcome);
        }
        if let Some(tree) = sample_reading(&forest, self.gold) {
            outcome.random = self.compute_scores(&self.build_analysis(parsed.add_reading(tree)));
        }
        if !is_correct(&outcome.oracle) {
            self.update_oracle(self.find_closest_in_grammar(worker), outcome);
        }
        outcome.confidence = probability
            .filter(|_| outcome.coverage == Coverage::Full && !closest.is_empty())
            .zip(Some(is_closest));
        outcome.error_class =
            Some(match (is_correct(&best_scores), is_best_correct, is_correct(&outcome.oracle)) {
                (true, ..) => ErrorClass::Correct,
                (_, true, _) => ErrorClass::ConventionOnly,
                (.., true) => ErrorClass::RankedWrongly,
                _ => ErrorClass::NoCorrectReading,
            });
    }
}
