//! Parses a gold sentence like unseen text, and finds the oracle readings of the resulting forest.

use itertools::Itertools;

use super::oracle::{OracleForest, find_oracle_forest, list_missing_relations};
use super::sentence::{GoldDerivation, SentenceLexicon};
use super::trainer::Trainer;
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::formats::corpus::GoldSentence;
use crate::formats::corpus::prm::spans_cross;
use crate::model::span_model::{SpanTable, iterate_phrasal_spans};
use crate::pipeline::{Form, Limits, Options, SearchResult, SearchScope, Worker};

/// A sentence whose oracle readings have a lower agreement with its gold is not trained on.
const MIN_AGREEMENT: f64 = 0.3;
/// Larger forests are skipped, because a few of them would dominate the training time.
pub const MAX_HYPEREDGE_COUNT: usize = 150_000;
/// The chart of a longer sentence is built only near its gold, unless a span model prunes it.
pub const MAX_UNCONSTRAINED_LENGTH: usize = 20;

/// Returns the parser options for `gold`. They have no timeout, so that training is deterministic.
pub fn create_parse_options(gold: &GoldSentence) -> Options {
    let limits = Limits { time: None, edges: 100_000, ..Limits::default() };
    Options { form: Form::from(&gold.input), limits, ..Options::default() }
}

/// Returns the forest that the parser would rank for `gold`, and its oracle readings. Returns
/// `None` if the sentence is unsuitable for training.
pub fn parse_with_oracle(
    trainer: &Trainer,
    worker: &mut Worker,
    (gold, derivation): (&GoldSentence, Option<&GoldDerivation>),
) -> Option<(SearchResult, SentenceLexicon, OracleForest)> {
    let has_span_model = worker.parser().ranker().has_span_model();
    let near_spans = derivation
        .filter(|derivation| {
            !has_span_model && derivation.reading.end as usize > MAX_UNCONSTRAINED_LENGTH
        })
        .map(|derivation| find_near_spans(&derivation.reading));
    let is_open = |start: u32, end: u32| {
        near_spans.as_ref().is_none_or(|spans| spans[(start as usize, end as usize)])
    };
    let scope = SearchScope { is_open: Some(&is_open), ..SearchScope::default() };
    let mut parse = |options: &Options| {
        let mut parsed = worker.search_forest(&gold.input.text(), options, scope).ok()?;
        if options.limits.word_beam > 0.0
            && let Some(pruned) =
                worker.prune_forest(&parsed.forest, parsed.sentence_context(), options)
        {
            parsed.forest = pruned;
        }
        if parsed.forest.hyperedges().len() > MAX_HYPEREDGE_COUNT {
            return None;
        }
        let lexicon = SentenceLexicon::new(&parsed.lattice, parsed.vertex_numbers.clone(), worker);
        let (parser, extractor) = (worker.parser(), trainer.relation_extractor.as_ref());
        let oracle = find_oracle_forest(parser, &lexicon, &parsed.forest, gold, extractor)?;
        // A reading that lacks a listed relation would be taught in place of the one that has it.
        let missing_count = list_missing_relations(parser, &lexicon, &oracle.forest, gold).len();
        let max_missing_count = derivation.map_or(usize::MAX, |best| best.missing_relations.len());
        (oracle.agreement >= MIN_AGREEMENT && missing_count <= max_missing_count)
            .then_some((parsed, lexicon, oracle))
    };
    let mut options = create_parse_options(gold);
    parse(&options).or_else(|| {
        options.limits.word_beam = 0.0;
        if gold.relations.is_empty() { None } else { parse(&options) }
    })
}

/// Marks the spans that cross at most one phrase of `reading`.
fn find_near_spans(reading: &Derivation) -> SpanTable<bool> {
    let phrases = reading.preorder().filter(|node| node.label != EdgeLabel::Glue);
    let phrases = phrases.map(|node| node.start as usize..node.end as usize).unique().collect_vec();
    let mut is_near = SpanTable::new(reading.end as usize, true);
    for (start, end) in iterate_phrasal_spans(reading.end as usize) {
        let mut crossed = phrases.iter().filter(|phrase| spans_cross(phrase, &(start..end)));
        is_near[(start, end)] = crossed.nth(1).is_none();
    }
    is_near
}
