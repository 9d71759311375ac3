//! Counts the summarised indicators in the gold readings, and finds examples of them.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::examples::build_lattice;
use crate::error::Result;
use crate::ml::FeatureKey;
use crate::model::indicators::IndicatorSummary;
use crate::model::ranker::{IndicatorCensus, Reranker};
use crate::pipeline::Parser;
use crate::training::indicators::FittedIndicators;
use crate::training::network::NBestFile;
use crate::training::network::{ExampleFile, TreebankExample};

/// An indicator's examples come from the first sentences in which it has at least this value in all.
const EXAMPLE_COUNT: u64 = 3;

/// `lists` has one list for each of the `examples` at `indices`.
pub fn summarize_indicators(
    parser: &Parser,
    reranker: &Reranker,
    indicators: &FittedIndicators,
    (examples, indices): (&ExampleFile, &[usize]),
    lists: &NBestFile,
) -> Result<Vec<IndicatorSummary>> {
    let (mut counts, mut sample) = (FxHashMap::<FeatureKey, u64>::default(), BTreeSet::new());
    for (list_index, &index) in indices.iter().enumerate() {
        let gold = lists.read(list_index)?.readings.into_iter().find(|reading| reading.is_gold);
        let Some(structure) = gold.and_then(|gold| gold.structure) else { continue };
        for (key, value) in reranker.list_indicators(&structure) {
            if indicators.is_summarized(key) {
                let count = counts.entry(key).or_default();
                sample.extend((*count < EXAMPLE_COUNT).then_some(index));
                *count = count.saturating_add(value as u64);
            }
        }
    }
    // The lists hold only hashes, so names and excerpts need the sentences' lattices again.
    let (mut census, mut worker) = (IndicatorCensus::new(reranker), parser.create_worker());
    for index in sample {
        let TreebankExample { text, tags, tree, .. } = examples.read_example(index)?;
        let Ok(mut lattice) = build_lattice(&mut worker, &text) else { continue };
        if worker.retag_lattice(&mut lattice, &tags).is_ok() {
            let (gold, senses) = (tree.to_derivation(), reranker.predict_senses(&lattice));
            let structure = parser.extract_arguments(worker.chart(), &lattice, &gold);
            let arguments = reranker.annotate_arguments(
                &structure.unwrap_or_default(),
                &gold,
                &lattice,
                &senses,
            );
            let is_listed = |key| indicators.is_summarized(key);
            census.add_sentence(reranker.find_occurrences(&text, &arguments, is_listed));
        }
    }
    Ok(indicators.create_summaries(census, |key| Some(counts.get(&key).copied().unwrap_or(0))))
}
