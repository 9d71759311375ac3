//! Finds an oracle derivation for a sentence, using its gold to constrain the chart.

use itertools::Itertools;

use super::allowed_spans::list_allowed_spans;
use super::oracle::{OracleForest, find_oracle_forest, list_missing_relations};
use super::search::{MAX_HYPEREDGE_COUNT, MAX_UNCONSTRAINED_LENGTH, create_parse_options};
use super::sentence::{GoldDerivation, SentenceLexicon};
use crate::engine::chart::Chart;
use crate::engine::forest::{Derivation, EdgeLabel, Forest, Hyperedge};
use crate::formats::corpus::GoldSentence;
use crate::model::span_model::{SpanTable, find_compatible_spans, iterate_phrasal_spans};
use crate::pipeline::{Pass, Worker};

/// The score of each rule application. It makes the shortest of the oracle derivations win ties.
const RULE_SCORE: f64 = -0.1;
/// The agreement at which no wider spans are tried falls by this for each token, because the
/// search gets slower.
const TOLERANCE_PER_TOKEN: f64 = 0.005;

/// Returns the best oracle derivation of `gold`, or `None` if none is found within the limits.
pub fn derive_gold(worker: &mut Worker, gold: &GoldSentence) -> Option<GoldDerivation> {
    let options = create_parse_options(gold);
    let lattice = worker.build_lattice(options.form.to_input(&gold.input.text()), &options.limits);
    let token_count = lattice.ok()?.tokens.len();
    let (mut attempts, mut best) = (list_allowed_spans(gold, token_count), None::<GoldDerivation>);
    let min_agreement = 1.0 - TOLERANCE_PER_TOKEN * token_count as f64;
    for allowed_spans in &attempts {
        if !best.as_ref().is_some_and(|best| best.is_complete && best.agreement >= min_agreement) {
            let candidates =
                derive_within(worker, gold, allowed_spans, &[]).into_iter().chain(best);
            best = candidates.max_by_key(|found| (found.is_complete, found.agreement.to_bits()));
        }
    }
    let derivation = best?;
    // A relation may need a lexical type that neither the lexicon nor a tree gives its predicate.
    let predicates = derivation.missing_relations.iter().map(|relation| relation.predicate);
    let second = match predicates.collect_vec().as_slice() {
        [] => None,
        predicates if token_count <= MAX_UNCONSTRAINED_LENGTH => {
            derive_within(worker, gold, &SpanTable::new(token_count, true), predicates)
        }
        predicates => derive_within(worker, gold, &attempts.pop()?, predicates),
    };
    let is_better = |second: &GoldDerivation| {
        second.missing_relations.len() < derivation.missing_relations.len()
    };
    second.filter(is_better).or(Some(derivation))
}

/// The tokens at the indices `free_tokens` may have any open type.
fn derive_within(
    worker: &mut Worker,
    gold: &GoldSentence,
    allowed_spans: &SpanTable<bool>,
    free_tokens: &[usize],
) -> Option<GoldDerivation> {
    let (parser, options) = (worker.parser().clone(), create_parse_options(gold));
    let base_lattice =
        worker.build_lattice(options.form.to_input(&gold.input.text()), &options.limits).ok()?;
    let mut gold_lattice = base_lattice.clone();
    let word_scores = worker.add_gold_candidates(&mut gold_lattice, gold, free_tokens).ok()?;
    let is_open = |start: u32, end: u32| allowed_spans[(start as usize, end as usize)];
    let (mut forest, mut vertex_numbers) = (Forest::default(), Vec::new());
    let mut chart = Chart::default();
    for pass in parser.list_passes(&options) {
        if forest.is_empty() {
            let items = worker.build_lexical_items(&gold_lattice, &pass).ok()?;
            let spans = items.complete.iter().map(|item| item.start..item.end);
            vertex_numbers = parser.lexical().compute_vertex_numbers(&gold_lattice, spans);
            chart = worker.chart().parse(&items, &Pass { is_open: Some(&is_open), ..pass }).ok()?;
            forest = worker.chart().unpack_exact_forest(&chart, &chart.extract_forest()).ok()?;
        }
    }
    let is_complete = !forest.is_empty();
    if !is_complete {
        let roots = parser.fallback_roots(&options);
        if roots.is_empty() {
            return None;
        }
        forest = worker.chart().build_fragment_cover(&chart, roots).ok()?;
    }
    if forest.hyperedges().len() > MAX_HYPEREDGE_COUNT {
        return None;
    }
    let lexicon = SentenceLexicon::new(&gold_lattice, vertex_numbers, worker);
    let OracleForest { forest: oracle, agreement } =
        find_oracle_forest(&parser, &lexicon, &forest, gold, None)?;
    let missing_relations = list_missing_relations(&parser, &lexicon, &oracle, gold);
    let score_edge = |hyperedge: &Hyperedge| match hyperedge.label {
        EdgeLabel::Word { index, .. } => f64::from(word_scores[index as usize]),
        _ => RULE_SCORE,
    };
    let edge_scores: Vec<_> = oracle.hyperedges().iter().map(score_edge).collect();
    let reading = oracle.iterate_best_first(&edge_scores).next()?;
    let gold_spans = collect_gold_spans(&oracle, &reading, allowed_spans);
    Some(GoldDerivation {
        base_lattice,
        gold_lattice,
        reading,
        is_complete,
        agreement,
        missing_relations,
        gold_spans,
    })
}

/// Marks the spans of `oracle`, and the `allowed_spans` that cross no phrase of `reading`.
fn collect_gold_spans(
    oracle: &Forest,
    reading: &Derivation,
    allowed_spans: &SpanTable<bool>,
) -> SpanTable<bool> {
    let token_count = allowed_spans.token_count();
    let phrases: Vec<_> = reading
        .preorder()
        .filter(|node| node.label != EdgeLabel::Glue)
        .map(|node| node.start as usize..node.end as usize)
        .collect();
    let mut is_gold = find_compatible_spans(token_count, &phrases);
    iterate_phrasal_spans(token_count).for_each(|span| is_gold[span] &= allowed_spans[span]);
    for id in oracle.node_ids().filter(|&id| oracle.get_hyperedges(id)[0].label != EdgeLabel::Glue)
    {
        is_gold[(oracle.get_node(id).start as usize, oracle.get_node(id).end as usize)] = true;
    }
    is_gold
}
