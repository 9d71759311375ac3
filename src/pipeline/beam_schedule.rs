//! The sequence of parse attempts for a sentence: beams of increasing width, then repair rules.

use super::options::Options;
use super::parser::{Parser, Pass};
use super::scores::SentenceScores;
use crate::engine::chart::ChartBeam;
use crate::model::chart_model::ChartScores;

/// The word beam of each attempt, relative to that of the first. The second attempt widens only the
/// spans, so that an improbable guess does not hide an error from the repair rules.
const WORD_BEAM_RATIOS: [f32; 3] = [1.0, 1.0, 0.02];

/// Repair rules are first tried in this beam, after it has failed without them. An error in the
/// input is then more probable than the supertags that a wider beam would add.
const FIRST_BEAM_WITH_REPAIRS: usize = 1;

/// A longer sentence that fails in every beam gets a partial analysis, if the grammar allows it.
/// Its full chart would cost more than all other sentences together, and seldom has a good reading.
const MAX_LENGTH_WITHOUT_BEAM: u32 = 25;

/// For the same reason, a beam is not widened once its chart has more edges than this.
pub(super) const MAX_EDGES_TO_WIDEN: usize = 12_000;

/// For each attempt under a chart model, the maximum cost of an edge relative to the cost that
/// `word_beam` allows a supertag, and the maximum number of edges in a cell.
const CHART_BEAMS: [(f32, usize); 4] = [(1.3, 16), (2.0, 24), (3.0, 40), (f32::INFINITY, 60)];

/// Restrictions on a search. The default has none.
#[derive(Clone, Copy, Default)]
pub struct SearchScope<'a> {
    /// Whether to make only the first attempt of the schedule.
    pub is_first_beam_only: bool,
    /// Whether the model may not change the parts of speech of the lattice.
    pub keeps_tags: bool,
    /// Returns whether a phrase may lie between two vertices.
    pub is_open: Option<&'a dyn Fn(u32, u32) -> bool>,
}

pub(super) struct BeamAttempt<'a> {
    pub pass: Pass<'a>,
    /// The index of the beam, from the narrowest; `None` for no beam.
    pub beam: Option<usize>,
    /// The minimum ratio of a supertag's probability to that of its token's best supertag.
    pub word_beam: f32,
    /// An element of [`CHART_BEAMS`], under a chart model.
    chart_beam: Option<(f32, usize)>,
}

impl BeamAttempt<'_> {
    /// Returns the beam of this attempt under a chart model that gave `scores`.
    pub fn get_chart_beam<'a>(
        &self,
        scores: &'a ChartScores,
        options: &Options,
    ) -> Option<ChartBeam<'a>> {
        let (ratio, max_edges_per_cell) = self.chart_beam?;
        let max_cost = ratio * -options.limits.word_beam.min(0.5).ln();
        Some(ChartBeam { costs: scores, max_cost, max_edges_per_cell })
    }
}

pub(super) fn build_beam_schedule<'a>(
    parser: &'a Parser,
    options: &'a Options,
    scores: &SentenceScores,
    token_count: u32,
) -> Vec<BeamAttempt<'a>> {
    let prunes_supertags =
        scores.chart.is_none() && scores.supertags.is_scored() && options.limits.word_beam > 0.0;
    // Beside the linear models, the network alone is too inaccurate for the narrowest beam.
    let chart_beams = &CHART_BEAMS[usize::from(scores.supertags.is_scored())..];
    let is_pruning_beam = |beam| match scores.chart {
        Some(_) => options.limits.word_beam > 0.0 && beam < chart_beams.len(),
        None => {
            scores.span_prior.has_beam(beam) || prunes_supertags && beam < WORD_BEAM_RATIOS.len()
        }
    };
    let beam_count =
        (0..).take_while(|&beam| !options.is_exhaustive() && is_pruning_beam(beam)).count();
    let allows_fragments = !parser.fallback_roots(options).is_empty();
    let ends_without_beam =
        beam_count == 0 || !allows_fragments || token_count <= MAX_LENGTH_WITHOUT_BEAM;
    let list_attempts = |beam: Option<usize>| {
        let ratio = beam.and_then(|beam| WORD_BEAM_RATIOS.get(beam)).unwrap_or(&0.0);
        let word_beam = if prunes_supertags { ratio * options.limits.word_beam } else { 0.0 };
        let allows_repairs =
            beam.is_none_or(|beam| beam >= FIRST_BEAM_WITH_REPAIRS.min(beam_count - 1));
        let passes = parser.list_passes(options).take(if allows_repairs { usize::MAX } else { 1 });
        let chart_beam = beam.and_then(|beam| chart_beams.get(beam)).copied();
        passes.map(move |pass| BeamAttempt { pass, beam, word_beam, chart_beam })
    };
    (0..beam_count)
        .map(Some)
        .chain(ends_without_beam.then_some(None))
        .flat_map(list_attempts)
        .collect()
}
