//! The unpruned packed forest of a sentence, kept so that parts of it can be counted and ranked.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::analysis::{Analysis, Status};
use super::options::{Limits, Options};
use super::parse_error::ParseError;
use super::parser::{Parser, Pass};
use super::scores::SentenceScores;
use super::unpack::RankRequest;
use super::worker::Worker;
use crate::engine::chart::{Chart, LexicalItems};
use crate::engine::forest::Forest;
use crate::engine::unify::{Cancel, LimitError, ResourceLimiter, ResourceLimits};
use crate::files;
use crate::formats::corpus::prm::spans_cross;

/// A larger forest is pruned by the model's span scores before its readings are ranked.
const MAX_UNPRUNED_HYPEREDGES: usize = 3000;

/// It owns a worker, because the forest's signs are valid only until the worker's next sentence.
pub struct FullForest {
    worker: Worker,
    chart: Chart,
    limits: Limits,
    /// The lattice vertex of each vertex number of a derivation.
    vertices_by_number: Vec<Option<u32>>,
    /// It may hold trees that are not readings.
    pub packed: Forest,
    /// The sentence without readings. Its status is `Ok` unless `packed` is empty.
    pub analysis: Analysis,
}

/// Cancels an operation after a number of polls, which unlike a timeout is deterministic.
#[derive(Debug)]
struct PollLimit {
    remaining_count: AtomicUsize,
    cancel: Option<Arc<dyn Cancel>>,
}

impl Cancel for PollLimit {
    fn is_cancelled(&self) -> bool {
        let decrement = |count: usize| count.checked_sub(1);
        self.remaining_count.try_update(Ordering::Relaxed, Ordering::Relaxed, decrement).is_err()
            || self.cancel.as_ref().is_some_and(|cancel| cancel.is_cancelled())
    }
}

impl FullForest {
    /// Parses `sentence` without a beam. If `constituents`, which have the vertex numbers of
    /// derivations, are given, it builds no phrase that crosses one and uses no repair rule.
    pub fn new(
        parser: &Parser,
        sentence: &str,
        options: &Options,
        constituents: &[Range<u32>],
    ) -> Self {
        let start_time = Instant::now();
        let mut full = Self {
            worker: parser.create_worker(),
            chart: Chart::default(),
            limits: options.limits.clone(),
            vertices_by_number: Vec::new(),
            packed: Forest::default(),
            analysis: Analysis::new(parser, sentence),
        };
        if let Err(error) = full.parse(&Options { count: true, ..options.clone() }, constituents) {
            full.analysis.set_error(&error);
            full.packed = Forest::default();
        }
        full.analysis.strings = full.worker.chart().strings().clone();
        full.analysis.edges = full.chart.edge_count();
        full.analysis.time = start_time.elapsed();
        full
    }

    fn parse(&mut self, options: &Options, constituents: &[Range<u32>]) -> Result<(), ParseError> {
        let (parser, text) = (self.worker.parser.clone(), files::normalize(&self.analysis.input));
        let mut lattice = self.worker.build_lattice(options.form.to_input(&text), &self.limits)?;
        self.analysis.tokens = lattice.list_original_texts();
        let supertags = self.worker.score_supertags(&mut lattice, options)?;
        let chart = self.worker.tag_and_score(&mut lattice, options, false)?;
        let span_prior =
            parser.ranker().compute_span_prior(&lattice.tokens, &supertags.predicted_tags());
        self.analysis.scores = Some(Arc::new(SentenceScores { chart, span_prior, supertags }));
        self.analysis.lattice = lattice;
        let pass_count = if constituents.is_empty() { usize::MAX } else { 1 };
        let mut passes = parser.list_passes(options).take(pass_count).peekable();
        while let Some(pass) = passes.next() {
            let items = self.worker.build_lexical_items(&self.analysis.lattice, &pass)?;
            self.number_vertices(&items);
            let uncovered = items.find_uncovered_tokens().into_iter();
            self.analysis.unknown = uncovered.map(|index| index as usize).collect();
            if !self.analysis.unknown.is_empty() {
                self.analysis.status = Status::UnknownWord;
                continue;
            }
            let to_indices = |span: Range<u32>| span.start as usize..span.end as usize;
            let spans = constituents.iter().filter_map(|span| self.find_vertices(span));
            let spans = Vec::from_iter(spans.map(to_indices));
            let is_open =
                |start, end| !spans.iter().any(|span| spans_cross(span, &to_indices(start..end)));
            let chart_parser = self.worker.chart();
            self.chart = chart_parser.parse(&items, &Pass { is_open: Some(&is_open), ..pass })?;
            if passes.peek().is_none()
                || chart_parser.unpack_smallest_reading(&self.chart)?.is_some()
            {
                self.packed = self.chart.extract_forest();
                let has_tree = !self.packed.is_empty();
                self.analysis.status = if has_tree { Status::Ok } else { Status::NoParse };
                break;
            }
        }
        Ok(())
    }

    fn number_vertices(&mut self, items: &LexicalItems) {
        let spans = || items.complete.iter().map(|item| item.start..item.end);
        let lexical = self.worker.parser.lexical();
        let numbers = lexical.compute_vertex_numbers(&self.analysis.lattice, spans());
        self.vertices_by_number = vec![None; numbers.len()];
        for vertex in spans().flat_map(|span| [span.start, span.end]) {
            self.vertices_by_number[numbers[vertex as usize] as usize] = Some(vertex);
        }
        self.analysis.vertex_numbers = numbers;
    }

    /// Converts `numbers`, a span as derivations give it, to lattice vertices.
    pub fn find_vertices(&self, numbers: &Range<u32>) -> Option<Range<u32>> {
        let find_vertex = |number: u32| *self.vertices_by_number.get(number as usize)?;
        Some(find_vertex(numbers.start)?..find_vertex(numbers.end)?).filter(|span| !span.is_empty())
    }

    /// Converts lattice `vertices` to a span as derivations give it.
    pub fn get_vertex_numbers(&self, vertices: &Range<u32>) -> Range<u32> {
        let numbers = &self.analysis.vertex_numbers;
        numbers[vertices.start as usize]..numbers[vertices.end as usize]
    }

    /// Returns, for each root of `packed`, the index of the first root condition that accepts it.
    pub fn list_root_conditions(&mut self) -> Vec<Option<usize>> {
        let signs = self.packed.roots.iter().map(|&root| self.packed.get_node(root).sign);
        signs.map(|sign| self.worker.chart().find_root(&self.chart, sign)).collect()
    }

    /// Sets the limits of each later operation.
    pub fn set_limits(&mut self, limits: &Limits) {
        self.limits = limits.clone();
    }

    fn restart_limiter(&mut self, cancel: Option<Arc<dyn Cancel>>) {
        let limits = ResourceLimits { cancel, ..(&self.limits).into() };
        self.worker.chart().sign_table.limiter = ResourceLimiter::new(limits);
    }

    /// Removes the trees that are not readings from `forest`, a part of `packed`. Returns `None` if
    /// that takes more than about `max_unifications`.
    pub fn try_make_exact(
        &mut self,
        forest: &Forest,
        max_unifications: usize,
    ) -> Result<Option<Forest>, ParseError> {
        if !self.worker.chart().packs_exactly() && forest.hyperedges().len() > max_unifications {
            return Ok(None);
        }
        let poll_limit = Arc::new(PollLimit {
            // A unification counts as two steps.
            remaining_count: (2 * max_unifications / ResourceLimiter::STEPS_PER_CHECK as usize)
                .into(),
            cancel: self.limits.cancel.clone(),
        });
        self.restart_limiter(Some(poll_limit.clone()));
        let exact = match self.worker.chart().unpack_exact_forest(&self.chart, forest) {
            Err(LimitError::Cancelled)
                if poll_limit.remaining_count.load(Ordering::Relaxed) == 0 =>
            {
                return Ok(None);
            }
            result => result?,
        };
        self.restart_limiter(self.limits.cancel.clone());
        let parser = self.worker.parser.clone();
        Ok(Some(parser.semantics().apply_idiom_filter(self.worker.chart(), &exact)?.into_owned()))
    }

    /// Returns an analysis with the best `max_count` readings of `forest`, a part of `packed`.
    /// `is_exact` says that it is a result of [`Self::try_make_exact`], or a part of one.
    pub fn rank_readings(
        &mut self,
        forest: &Forest,
        is_exact: bool,
        max_count: usize,
    ) -> Result<Analysis, ParseError> {
        self.restart_limiter(self.limits.cancel.clone());
        let mut readings = Vec::new();
        if let Some(scores) = self.analysis.scores.as_ref().filter(|_| !forest.is_empty()) {
            let sentence = scores.to_context(&self.analysis.lattice);
            let mut pruned_forest = None;
            if forest.hyperedges().len() > MAX_UNPRUNED_HYPEREDGES {
                pruned_forest = self.worker.prune_forest(forest, sentence, &Options::default());
            }
            let request =
                RankRequest { chart: &self.chart, max_count, is_exact, is_partial: false };
            let forest = pruned_forest.as_ref().unwrap_or(forest);
            self.worker.rank_readings(forest, sentence, request, &mut readings)?;
        }
        Ok(Analysis {
            reading_data: readings,
            // Lexical rules may intern the forms that they spell.
            strings: self.worker.chart().strings().clone(),
            ..self.analysis.clone()
        })
    }
}
