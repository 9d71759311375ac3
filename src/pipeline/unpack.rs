//! Counts the readings of a forest, and unpacks the best ones.

use std::borrow::Cow;
use std::sync::Arc;

use num_bigint::BigUint;

use super::analysis::{Analysis, FALLBACK_READING_COUNT, ReadingData, Status};
use super::beam_schedule::SearchScope;
use super::idiom_filter::IdiomFilter;
use super::options::Options;
use super::parse_error::ParseError;
use super::reading::Reading;
use super::worker::Worker;
use crate::engine::chart::{self, Chart, KBest, UnpackRequest};
use crate::engine::forest::{Derivation, EdgeLabel, Forest};
use crate::engine::lexical::Lattice;
use crate::error::Result;
use crate::model::ranker::{Contribution, RankedReading, SentenceContext};

/// Making a larger forest exact may exceed a limit, so its best readings are unpacked first.
const MAX_HYPEREDGES_WITHOUT_FALLBACK: usize = 2000;

#[derive(Clone, Copy)]
pub(super) struct RankRequest<'a> {
    /// The chart that the forest comes from.
    pub chart: &'a Chart,
    pub max_count: usize,
    /// Whether every tree of the forest is known to unify.
    pub is_exact: bool,
    /// Whether the forest holds partial analyses.
    pub is_partial: bool,
}

/// What the caller needs of the exact forest, besides the readings.
#[derive(Clone, Copy)]
pub(super) enum ForestUse {
    Discard,
    /// Store it in the analysis.
    Keep,
}

impl Worker {
    /// Returns the weighted features of `reading`, whose sentence this worker parsed last.
    pub fn explain_score(&mut self, reading: Reading) -> Vec<Contribution> {
        let Analysis { parser, lattice, scores: Some(scores), .. } = reading.analysis() else {
            return Vec::new();
        };
        let mut read_arguments = |chart: &mut chart::ChartParser, reading: &Arc<Derivation>| {
            parser.extract_arguments(chart, lattice, reading)
        };
        let (sentence, predicted_tags) = (scores.to_context(lattice), scores.predicted_tags());
        parser.ranker().explain_score(
            self.chart(),
            reading.derivation(),
            sentence,
            &predicted_tags,
            &mut read_arguments,
        )
    }

    pub(super) fn analyse_lattice(
        &mut self,
        lattice: Lattice,
        analysis: &mut Analysis,
        options: &Options,
        scope: SearchScope,
        forest_use: ForestUse,
    ) -> Result<(), ParseError> {
        analysis.tokens = lattice.list_original_texts();
        let mut limit_message = None;
        let search =
            self.search_beams(lattice, options, scope, |worker, chart, forest, sentence| {
                match worker.unpack_readings(chart, forest, sentence, analysis, options, forest_use)
                {
                    Err(ParseError::Limit(message)) if !analysis.reading_data.is_empty() => {
                        limit_message = Some(message);
                        Ok(true)
                    }
                    result => result,
                }
            })?;
        if search.status == Status::Partial {
            let pruned_forest =
                self.prune_forest(&search.forest, search.sentence_context(), options);
            let forest = pruned_forest.as_ref().unwrap_or(&search.forest);
            let request = RankRequest {
                chart: &search.chart,
                max_count: options.readings.min(1),
                is_exact: !self.parser.fallback_roots(options).is_empty(),
                is_partial: true,
            };
            self.rank_readings(
                forest,
                search.sentence_context(),
                request,
                &mut analysis.reading_data,
            )?;
        }
        if search.has_no_reading {
            analysis.count = Some(BigUint::ZERO);
        }
        analysis.status = if limit_message.is_some() { Status::Limit } else { search.status };
        analysis.error = limit_message;
        analysis.unknown = search.unknown;
        analysis.tokens = search.lattice.list_original_texts();
        analysis.lattice = search.lattice;
        analysis.vertex_numbers = search.vertex_numbers;
        let keeps_forest = matches!(forest_use, ForestUse::Keep);
        analysis.forest =
            (keeps_forest && analysis.status != Status::Limit).then_some(search.forest);
        analysis.scores = Some(Arc::new(search.scores));
        analysis.edges = search.chart.edge_count();
        analysis.strings = self.chart().strings().clone();
        Ok(())
    }

    /// Returns whether `forest` has a reading. After an error, `analysis` has the readings that
    /// were found before it.
    fn unpack_readings(
        &mut self,
        chart: &Chart,
        forest: &mut Forest,
        sentence: SentenceContext,
        analysis: &mut Analysis,
        options: &Options,
        forest_use: ForestUse,
    ) -> Result<bool, ParseError> {
        let max_listed = options.limits.readings;
        let needs_count = options.is_exhaustive() || options.readings > max_listed;
        let keeps_forest = matches!(forest_use, ForestUse::Keep);
        let is_exact = needs_count || keeps_forest || self.chart().packs_exactly();
        let request =
            RankRequest { chart, max_count: options.readings, is_exact, is_partial: false };
        let fallback_count = options.readings.min(max_listed).min(FALLBACK_READING_COUNT);
        if is_exact && !self.chart().packs_exactly() {
            if forest.hyperedges().len() > MAX_HYPEREDGES_WITHOUT_FALLBACK && fallback_count > 0 {
                let request = RankRequest { max_count: fallback_count, is_exact: false, ..request };
                self.rank_readings(forest, sentence, request, &mut analysis.reading_data)?;
            }
            self.make_forest_exact(chart, forest)?;
        }
        if needs_count {
            let parser = self.parser.clone();
            let count = parser.semantics().count_readings(self.chart(), forest)?;
            let listed_count = options.readings.min(usize::try_from(&count).unwrap_or(usize::MAX));
            let has_reading = count != BigUint::ZERO;
            analysis.count = has_reading.then_some(count);
            if listed_count == 0 {
                return Ok(has_reading);
            }
            if listed_count > max_listed {
                let request = RankRequest { max_count: fallback_count, ..request };
                self.rank_readings(forest, sentence, request, &mut analysis.reading_data)?;
                let message = format!("reading count exceeded --max-readings ({max_listed})");
                return Err(ParseError::Limit(message));
            }
        }
        let pruned_forest = self.prune_forest(forest, sentence, options);
        let forest = pruned_forest.as_ref().unwrap_or(forest);
        let request = RankRequest { max_count: options.readings.max(1), ..request };
        self.rank_readings(forest, sentence, request, &mut analysis.reading_data)?;
        let has_reading = !analysis.reading_data.is_empty();
        analysis.reading_data.truncate(options.readings);
        Ok(has_reading)
    }

    /// Replaces `readings` by the best readings of `forest`. If a limit ends the search, it keeps
    /// whichever list is longer.
    pub(super) fn rank_readings(
        &mut self,
        forest: &Forest,
        sentence: SentenceContext,
        RankRequest { chart: source_chart, max_count, is_exact, is_partial }: RankRequest,
        readings: &mut Vec<ReadingData>,
    ) -> Result<(), ParseError> {
        let (parser, chart) = (self.parser.clone(), self.chart());
        let mut read_arguments = |chart: &mut chart::ChartParser, reading: &Arc<Derivation>| {
            parser.extract_arguments(chart, sentence.lattice, reading)
        };
        let ranker = parser.ranker();
        // Only a search that is approximate anyway may give up on an idiom.
        let limits_rejections = !is_exact && sentence.chart_scores.is_some();
        let mut filter =
            IdiomFilter::new(&parser, sentence.lattice, limits_rejections.then_some(max_count));
        let mut forest = Cow::Borrowed(forest);
        let KBest { readings: ranked, error } = loop {
            let mut request = UnpackRequest {
                max_count,
                unchecked_chart: (!is_exact).then_some(source_chart),
                filter: &mut |chart, reading| {
                    Ok(is_partial || filter.check_reading(chart, reading)?)
                },
            };
            let mut ranked = ranker.rank_readings(
                chart,
                &forest,
                sentence,
                &mut request,
                &mut read_arguments,
            )?;
            let Some(words) = filter.take_unlicensed_words() else { break ranked };
            ranked.error = None;
            if words.is_empty() || ranked.readings.len() == max_count {
                break ranked;
            }
            let is_kept = |index: usize| !matches!(forest.hyperedges()[index].label, EdgeLabel::Word { index, .. } if words.contains(&index));
            forest = Cow::Owned(forest.filter_hyperedges(&forest.roots, is_kept).0);
        };
        if error.is_none() || ranked.len() > readings.len() {
            // A partial analysis is not a reading of the grammar, so it has no probability.
            let has_probability = ranker.model().is_some() && !is_partial;
            let ranked =
                ranked.into_iter().map(|RankedReading { derivation, probability, .. }| {
                    ReadingData {
                        root: chart.find_root(source_chart, derivation.sign),
                        probability: has_probability.then_some(probability),
                        derivation,
                    }
                });
            *readings = ranked.collect();
        }
        error.map_or(Ok(()), |error| Err(error.into()))
    }
}
