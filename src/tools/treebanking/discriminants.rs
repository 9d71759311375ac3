//! Finds the discriminants of a forest: the properties that some of its trees have and others lack.

use indexmap::IndexMap;
use num_bigint::BigUint;
use rustc_hash::FxBuildHasher;

use super::decisions::{CHAIN, CHAIN_SEPARATOR, Discriminant, get_span, identify_chain_step};
use crate::engine::forest::{Derivation, EdgeLabel, Forest};
use crate::pipeline::FullForest;

/// A rule or a lexical type, with its `d-type`.
type ChainStep<'a> = (i64, &'a str);

/// Returns each rule or lexical type over a span that some but not all trees of `forest` have,
/// with the number of those that do. `forest` is a part of `full`.
pub(super) fn list_discriminants(
    full: &FullForest,
    forest: &Forest,
) -> Vec<(Discriminant, BigUint)> {
    let grammar = full.analysis.parser().grammar();
    let inside = forest.count_node_trees();
    let contexts = count_chain_contexts(forest, &inside);
    // By node, the number of its trees whose chain has each step.
    let mut step_counts: Vec<IndexMap<ChainStep, BigUint, FxBuildHasher>> = Vec::new();
    let mut totals = IndexMap::<_, BigUint, FxBuildHasher>::default();
    for node in forest.node_ids() {
        let mut counts = IndexMap::<ChainStep, BigUint, FxBuildHasher>::default();
        for hyperedge in forest.get_hyperedges(node) {
            let step = identify_chain_step(grammar, hyperedge.label);
            let daughter_counts = hyperedge.daughters.iter().map(|id| &inside[id.index()]);
            *counts.entry(step).or_default() += daughter_counts.product::<BigUint>();
            if let [daughter] = hyperedge.daughters[..] {
                // A rule that recurs in a chain counts once.
                let lower_steps = step_counts[daughter.index()].iter();
                for (&lower_step, count) in lower_steps.filter(|(other, _)| **other != step) {
                    *counts.entry(lower_step).or_default() += count;
                }
            }
        }
        if contexts[node.index()] != BigUint::ZERO {
            for (&step, count) in &counts {
                *totals.entry((get_span(forest, node), step)).or_default() +=
                    count * &contexts[node.index()];
            }
        }
        step_counts.push(counts);
    }
    let tree_count: BigUint = forest.roots.iter().map(|root| &inside[root.index()]).sum();
    let informative = totals.into_iter().filter(|(_, count)| *count != tree_count);
    let discriminants = informative.map(|((span, (kind, key)), count)| {
        let span = full.get_vertex_numbers(&span);
        (Discriminant { kind, key: key.to_owned(), start: span.start, end: span.end }, count)
    });
    discriminants.collect()
}

/// Returns, for each node, the number of contexts in which it is the top of its chain.
fn count_chain_contexts(forest: &Forest, inside: &[BigUint]) -> Vec<BigUint> {
    let mut as_top = vec![BigUint::ZERO; inside.len()];
    let mut below_top = as_top.clone();
    forest.roots.iter().for_each(|root| as_top[root.index()] += 1u8);
    for node in forest.node_ids().rev() {
        let outside = &as_top[node.index()] + &below_top[node.index()];
        for hyperedge in forest.get_hyperedges(node) {
            if let [daughter] = hyperedge.daughters[..] {
                below_top[daughter.index()] += &outside;
                continue;
            }
            for daughter in &hyperedge.daughters {
                let sisters = hyperedge.daughters.iter().filter(|&sister| sister != daughter);
                as_top[daughter.index()] +=
                    sisters.fold(outside.clone(), |count, sister| count * &inside[sister.index()]);
            }
        }
    }
    as_top
}

/// Returns the rule or lexical type of each node of `tree`, a tree of `full`, in preorder.
pub(super) fn list_steps(full: &FullForest, tree: &Derivation) -> Vec<Discriminant> {
    let describe_node = |label: EdgeLabel, vertices| {
        let (kind, key) = identify_chain_step(full.analysis.parser().grammar(), label);
        let span = full.get_vertex_numbers(&vertices);
        Discriminant { kind, key: key.to_owned(), start: span.start, end: span.end }
    };
    tree.preorder().map(|node| describe_node(node.label, node.start..node.end)).collect()
}

/// Returns the chain over each span of `tree`, a tree of `full`, in preorder.
pub(super) fn list_chains(full: &FullForest, tree: &Derivation) -> Vec<Discriminant> {
    let steps = list_steps(full, tree);
    let chains = steps.chunk_by(|upper, lower| upper.span() == lower.span()).map(|chain| {
        let key = itertools::join(chain.iter().map(|step| &step.key), CHAIN_SEPARATOR);
        Discriminant { kind: CHAIN, key, ..chain[0] }
    });
    chains.collect()
}
