use headward::engine::forest::{Derivation, EdgeLabel, Forest, ForestNodeId, Hyperedge, SignId};
use itertools::Itertools;
use proptest::prelude::*;

use crate::common::create_seeded_config;

/// Returns a random five-node forest and a score for each hyperedge.
fn generate_forest(seed: u64) -> (Forest, Vec<f64>) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut forest = Forest::default();
    for node_index in 0..5 {
        let hyperedges = (0..rng.usize(1..3)).map(|_| {
            let daughters =
                (0..rng.u32(..3).min(node_index)).map(|_| ForestNodeId(rng.u32(..node_index)));
            Hyperedge { label: EdgeLabel::Glue, daughters: daughters.collect() }
        });
        forest.add_node(0..1, SignId(0), hyperedges.collect_vec());
    }
    forest.roots = vec![ForestNodeId(3), ForestNodeId(4)];
    let scores = forest.hyperedges().iter().map(|_| f64::from(rng.i8(-3..3))).collect();
    (forest, scores)
}

/// Returns every tree under `node`, as its hyperedge indices in preorder.
fn enumerate_node_trees(forest: &Forest, node: ForestNodeId) -> Vec<Vec<usize>> {
    let enumerate_hyperedge_trees = |index: usize| {
        let daughters = forest.hyperedges()[index]
            .daughters
            .iter()
            .map(|&daughter| enumerate_node_trees(forest, daughter));
        daughters
            .multi_cartesian_product()
            .map(move |daughter_values| [vec![index], daughter_values.concat()].concat())
    };
    forest.get_hyperedge_range(node).flat_map(enumerate_hyperedge_trees).collect()
}

fn enumerate_trees(forest: &Forest) -> Vec<Vec<usize>> {
    forest.roots.iter().flat_map(|&root| enumerate_node_trees(forest, root)).sorted().collect()
}

fn enumerate_original_trees(origins: &[u32], forest: &Forest) -> Vec<Vec<usize>> {
    let translate = |tree: Vec<usize>| tree.iter().map(|&index| origins[index] as usize).collect();
    enumerate_trees(forest).into_iter().map(translate).sorted().collect()
}

proptest! {
    #![proptest_config(create_seeded_config(200))]

    #[test]
    fn every_tree_is_enumerated_once_in_score_order((forest, scores) in any::<u64>().prop_map(generate_forest)) {
        let derivations = forest.iterate_best_first(&scores).collect_vec();
        let list_indices = |tree: &Derivation| tree.preorder().map(|node| node.hyperedge_index as usize).collect_vec();
        prop_assert_eq!(derivations.iter().map(|tree| list_indices(tree)).sorted().collect_vec(), enumerate_trees(&forest));
        prop_assert_eq!(forest.count_trees(), derivations.len().into());
        prop_assert!(derivations.is_sorted_by(|a, b| a.score >= b.score));
        prop_assert!(derivations.iter().all(|tree| tree.score == list_indices(tree).iter().map(|&i| scores[i]).sum::<f64>()));
    }

    #[test]
    fn marginals_are_sums_over_trees((forest, scores) in any::<u64>().prop_map(generate_forest)) {
        let compute_weight = |tree: &Vec<usize>| tree.iter().map(|&index| scores[index]).sum::<f64>().exp();
        let (trees, inside) = (enumerate_trees(&forest), forest.compute_inside_scores(&scores));
        let total: f64 = trees.iter().map(compute_weight).sum();
        prop_assert!((forest.compute_log_partition(&inside) - total.ln()).abs() < 1e-9);
        for (index, actual) in forest.compute_marginals(&scores, &inside).into_iter().enumerate() {
            let count_uses = |tree: &Vec<usize>| tree.iter().filter(|&&used| used == index).count() as f64;
            prop_assert!((actual - trees.iter().map(|tree| count_uses(tree) * compute_weight(tree)).sum::<f64>() / total).abs() < 1e-9);
        }
    }

    #[test]
    fn splitting_keeps_the_trees_and_filtering_keeps_those_allowed((forest, _) in any::<u64>().prop_map(generate_forest)) {
        let split = forest.split_nodes(|_, index, daughter_values: &[&usize]| Some((index + daughter_values.iter().copied().sum::<usize>()) % 3));
        prop_assert_eq!(enumerate_original_trees(&split.origins, &split.forest), enumerate_trees(&forest));
        for node in split.forest.node_ids() {
            let compute_state = |tree: &Vec<usize>| tree.iter().map(|&index| split.origins[index] as usize).sum::<usize>() % 3;
            prop_assert!(enumerate_node_trees(&split.forest, node).iter().all(|tree| compute_state(tree) == split.states[node.index()]));
        }
        let (filtered, origins) = forest.filter_hyperedges(&forest.roots, |index| index != 2);
        let allowed = enumerate_trees(&forest).into_iter().filter(|tree| !tree.contains(&2)).collect_vec();
        prop_assert_eq!(enumerate_original_trees(&origins, &filtered), allowed);
    }
}
