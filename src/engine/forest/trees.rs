//! Builds forests from selected trees.

use super::derivation::Derivation;
use super::packed::{Forest, ForestNodeId, Hyperedge};

impl Forest {
    /// Adds `tree` under a new root.
    pub fn add_tree(&mut self, tree: &Derivation) {
        fn add_subtree(forest: &mut Forest, tree: &Derivation) -> ForestNodeId {
            let daughters =
                tree.daughters.iter().map(|daughter| add_subtree(forest, daughter)).collect();
            let hyperedge = Hyperedge { label: tree.label, daughters };
            forest.add_node(tree.start..tree.end, tree.sign, [hyperedge])
        }
        let root = add_subtree(self, tree);
        self.roots.push(root);
    }

    /// Adds the trees of `other`.
    pub fn add_forest(&mut self, other: &Self) {
        let (other, _) = other.filter_hyperedges(&other.roots, |_| true);
        let offset = self.nodes.len() as u32;
        let shift_id = |id: &ForestNodeId| ForestNodeId(id.0 + offset);
        for (id, node) in other.node_ids().zip(other.nodes()) {
            let hyperedges = other.get_hyperedges(id).iter().map(|hyperedge| Hyperedge {
                label: hyperedge.label,
                daughters: hyperedge.daughters.iter().map(shift_id).collect(),
            });
            self.add_node(node.start..node.end, node.sign, hyperedges);
        }
        self.roots.extend(other.roots.iter().map(shift_id));
    }

    /// Returns the trees that have the highest score, and that score. Scores must be integers.
    pub fn select_best_trees(&self, scores: &[f64]) -> Option<(Self, f64)> {
        let viterbi_scores = self.compute_viterbi_scores(scores);
        let max_score =
            self.roots.iter().map(|root| viterbi_scores[root.index()]).reduce(f64::max)?;
        let mut roots = self.roots.clone();
        roots.retain(|root| viterbi_scores[root.index()] == max_score);
        let mut is_best = Vec::with_capacity(scores.len());
        for node in self.node_ids() {
            let totals = self
                .get_hyperedge_range(node)
                .map(|index| self.sum_hyperedge_score(index, scores, &viterbi_scores));
            is_best.extend(totals.map(|total| total == viterbi_scores[node.index()]));
        }
        Some((self.filter_hyperedges(&roots, |index| is_best[index]).0, max_score))
    }
}
