//! Runs the beam schedule to find a forest of complete readings, or else of fragment covers.

use super::analysis::Status;
use super::beam_schedule::{BeamAttempt, MAX_EDGES_TO_WIDEN, SearchScope, build_beam_schedule};
use super::options::Options;
use super::parse_error::ParseError;
use super::parser::Pass;
use super::scores::SentenceScores;
use super::worker::Worker;
use crate::engine::chart::{Chart, LexicalItems};
use crate::engine::forest::Forest;
use crate::engine::lexical::Lattice;
use crate::formats::corpus::GoldSentence;
use crate::model::ranker::SentenceContext;
use crate::model::supertagger::{SupertagScores, TaggingMode};

pub struct SearchResult {
    pub status: Status,
    /// Empty unless the status is `Ok` or `Partial`.
    pub forest: Forest,
    /// The chart of the last attempt.
    pub chart: Chart,
    pub lattice: Lattice,
    pub scores: SentenceScores,
    /// The number that UDF derivations give to each vertex.
    pub vertex_numbers: Vec<u32>,
    /// The indices of the tokens that no word covers.
    pub unknown: Vec<usize>,
    /// Whether a search without pruning found nothing.
    pub has_no_reading: bool,
}

impl SearchResult {
    pub fn sentence_context(&self) -> SentenceContext<'_> {
        self.scores.to_context(&self.lattice)
    }
}

impl Worker {
    /// Returns the exact forest of the readings that [`Worker::parse`] would rank.
    pub fn search_forest(
        &mut self,
        sentence: &str,
        options: &Options,
        scope: SearchScope,
    ) -> Result<SearchResult, ParseError> {
        let lattice = self.build_lattice(options.form.to_input(sentence), &options.limits)?;
        self.search_beams(lattice, options, scope, |worker, chart, forest, _| {
            worker.make_forest_exact(chart, forest)?;
            Ok(!forest.is_empty())
        })
    }

    /// Adds the words that `gold` allows to `lattice`. Returns a score for each word, at most 0,
    /// that breaks ties between oracle readings.
    pub fn add_gold_candidates(
        &mut self,
        lattice: &mut Lattice,
        gold: &GoldSentence,
        free_tokens: &[usize],
    ) -> Result<Vec<f32>, ParseError> {
        let (supertagger, mut context) = self.borrow_supertagger();
        Ok(supertagger.add_gold_candidates(&mut context, lattice, gold, free_tokens)?)
    }

    /// Adds the model's entries and predicted types to `lattice`, and scores each of its words.
    pub fn score_supertags(
        &mut self,
        lattice: &mut Lattice,
        options: &Options,
    ) -> Result<SupertagScores, ParseError> {
        let mode =
            TaggingMode { is_strict: options.strict, is_exhaustive: options.is_exhaustive() };
        let (supertagger, mut context) = self.borrow_supertagger();
        Ok(supertagger.score_lattice(&mut context, lattice, mode)?)
    }

    pub(super) fn make_forest_exact(
        &mut self,
        chart: &Chart,
        forest: &mut Forest,
    ) -> Result<(), ParseError> {
        if !self.chart().packs_exactly() {
            *forest = self.chart().unpack_exact_forest(chart, forest)?;
        }
        Ok(())
    }

    /// Parses with each step of the beam schedule until `has_reading` accepts a forest.
    pub(super) fn search_beams(
        &mut self,
        mut lattice: Lattice,
        options: &Options,
        scope: SearchScope,
        mut has_reading: impl FnMut(
            &mut Self,
            &Chart,
            &mut Forest,
            SentenceContext,
        ) -> Result<bool, ParseError>,
    ) -> Result<SearchResult, ParseError> {
        let parser = self.parser.clone();
        let fallback_roots = parser.fallback_roots(options);
        let covers_by_edges = options.fragments && !options.strict && fallback_roots.is_empty();
        let supertags = self.score_supertags(&mut lattice, options)?;
        let chart_scores = self.tag_and_score(&mut lattice, options, scope.keeps_tags)?;
        let mut result = SearchResult {
            status: Status::NoParse,
            forest: Forest::default(),
            chart: Chart::default(),
            scores: SentenceScores {
                chart: chart_scores,
                span_prior: parser
                    .ranker()
                    .compute_span_prior(&lattice.tokens, &supertags.predicted_tags()),
                supertags,
            },
            lattice,
            vertex_numbers: Vec::new(),
            unknown: Vec::new(),
            has_no_reading: false,
        };
        let mut schedule =
            build_beam_schedule(&parser, options, &result.scores, result.lattice.end_vertex);
        schedule.truncate(if scope.is_first_beam_only { 1 } else { usize::MAX });
        let attempt_count = schedule.len();
        for (attempt, number) in schedule.into_iter().zip(1..) {
            result.has_no_reading = attempt.beam.is_none() && scope.is_open.is_none();
            let items = self.build_attempt_items(&mut result, &attempt, options)?;
            let needs_chart =
                !fallback_roots.is_empty() || covers_by_edges && number == attempt_count;
            if !result.unknown.is_empty() && !needs_chart {
                continue;
            }
            // The previous chart is freed first, so that the two are never held together.
            result.chart = Chart::default();
            result.chart =
                self.build_attempt_chart(&result.scores, &items, &attempt, (options, scope))?;
            let mut forest = result.chart.extract_forest();
            if !forest.is_empty()
                && has_reading(self, &result.chart, &mut forest, result.sentence_context())?
            {
                return Ok(SearchResult {
                    status: Status::Ok,
                    forest,
                    has_no_reading: false,
                    ..result
                });
            }
            let is_chart_too_large =
                attempt.beam.is_some() && result.chart.edge_count() > MAX_EDGES_TO_WIDEN;
            if !fallback_roots.is_empty() && (is_chart_too_large || !result.unknown.is_empty()) {
                break;
            }
        }
        if !fallback_roots.is_empty() {
            result.forest = self.chart().build_fragment_cover(&result.chart, fallback_roots)?;
        } else if covers_by_edges {
            result.forest = self.chart().build_edge_cover(&result.chart)?;
        }
        if !result.forest.is_empty() {
            result.status = Status::Partial;
        } else if !result.unknown.is_empty() {
            result.status = Status::UnknownWord;
        }
        Ok(result)
    }

    /// Returns the items within the beam of `attempt`, and records the tokens that they leave
    /// uncovered and the vertex numbers in `result`.
    fn build_attempt_items(
        &mut self,
        result: &mut SearchResult,
        attempt: &BeamAttempt,
        options: &Options,
    ) -> Result<LexicalItems, ParseError> {
        let SearchResult { lattice, scores, .. } = &*result;
        let chart_beam = (scores.chart.as_ref())
            .and_then(|scores| Some((scores, attempt.get_chart_beam(scores, options)?)));
        let mut items = match chart_beam {
            Some((scores, beam)) => {
                self.build_probable_items(lattice, &attempt.pass, scores, beam.max_cost)?
            }
            None => self.build_lexical_items(lattice, &attempt.pass)?,
        };
        if attempt.word_beam > 0.0 {
            scores.supertags.prune_items(&mut items, attempt.word_beam);
        }
        // A pruned word counts as if it had an item, so that the numbers seldom depend on the beam.
        let words = lattice.words.iter().zip(0..);
        let pruned_words =
            words.filter(|&(_, index)| chart_beam.is_some() && !items.has_word(index));
        let spans = (items.complete.iter().map(|item| item.start..item.end))
            .chain(pruned_words.map(|(word, _)| word.start..word.end));
        result.vertex_numbers = self.parser.lexical().compute_vertex_numbers(lattice, spans);
        result.unknown =
            items.find_uncovered_tokens().into_iter().map(|index| index as usize).collect();
        Ok(items)
    }

    fn build_attempt_chart(
        &mut self,
        scores: &SentenceScores,
        items: &LexicalItems,
        attempt: &BeamAttempt,
        (options, scope): (&Options, SearchScope),
    ) -> Result<Chart, ParseError> {
        let chart_scores = scores.chart.as_ref().filter(|scores| scores.prunes_phrases());
        let chart_beam = chart_scores.and_then(|scores| attempt.get_chart_beam(scores, options));
        let span_beam = attempt.beam.filter(|_| chart_beam.is_none());
        let is_open = |start, end| {
            scope.is_open.is_none_or(|is_open| is_open(start, end))
                && span_beam.is_none_or(|beam| scores.span_prior.is_open(beam, start, end))
        };
        let pass = Pass { is_open: Some(&is_open), ..attempt.pass };
        Ok(self.chart().parse_in_beam(items, &pass, chart_beam)?)
    }
}
