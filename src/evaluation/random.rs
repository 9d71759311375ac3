//! Samples a reading at random, as the baseline that any ranker must beat.

use std::sync::Arc;

use crate::engine::forest::{Derivation, Forest, ForestNodeId};
use crate::formats::corpus::GoldSentence;

/// Samples uniformly, with a seed derived from the sentence.
pub(super) fn sample_reading(forest: &Forest, gold: &GoldSentence) -> Option<Arc<Derivation>> {
    let mut rng =
        fastrand::Rng::with_seed(xxhash_rust::xxh3::xxh3_64(gold.input.text().as_bytes()));
    let mut scores = vec![0.0; forest.hyperedges().len()];
    let log_counts = forest.compute_inside_scores(&scores);
    scores.fill(-1.0);
    // The Gumbel-max trick: the argmax of perturbed log weights is a weighted sample.
    let mut sample_choice = |choices: &mut dyn Iterator<Item = (usize, &[ForestNodeId])>| {
        let perturbed = choices.map(|(choice, nodes)| {
            let log_count: f64 = nodes.iter().map(|node| log_counts[node.index()]).sum();
            (choice, log_count - (-rng.f64().ln()).ln())
        });
        perturbed.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(choice, _)| choice)
    };
    let mut stack = vec![forest.roots[sample_choice(&mut forest.roots.chunks(1).enumerate())?]];
    while let Some(node) = stack.pop() {
        let daughters = |index: usize| &forest.hyperedges()[index].daughters[..];
        let sampled_index = sample_choice(
            &mut forest.get_hyperedge_range(node).map(|index| (index, daughters(index))),
        )?;
        scores[sampled_index] = 0.0;
        stack.extend(daughters(sampled_index));
    }
    forest.iterate_best_first(&scores).next()
}
