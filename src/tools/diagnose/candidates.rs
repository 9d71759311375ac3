//! Searches the robust chart with increasing cost bounds, and unpacks its cheapest edges into
//! trees.

use std::sync::Arc;

use itertools::Itertools;

use super::clash_cost::ClashCost;
use super::costs::{Cost, NODE_COST};
use super::robust_chart::{RobustChart, SearchGoal};
use super::robust_edge::RobustEdgeOrigin;
use super::robust_words::{RobustWord, create_derivation};
use crate::engine::forest::{Derivation, EdgeLabel, ForestNodeId};

/// The search is repeated with each of these bounds on the weighted cost until it reaches the goal.
const COST_BOUNDS: [Cost; 5] = [10, 18, 30, 42, 58];
/// The final bound exceeds the lowest cost by this margin, because a costlier clash may occur in a
/// smaller tree.
const COST_MARGIN: Cost = 4 * NODE_COST;
/// The number of edges that are replayed with unrestricted signs.
const MAX_CANDIDATES: usize = 24;

pub(super) struct CandidateTree {
    pub tree: Arc<Derivation>,
    pub root: Option<usize>,
    /// The weighted cost of its clashes.
    pub weighted_cost: Cost,
}

impl CandidateTree {
    pub fn cost(&self) -> Cost {
        self.weighted_cost + NODE_COST * self.tree.preorder().count() as Cost
    }

    pub fn satisfies_goal(&self, goal: &SearchGoal) -> bool {
        goal.accepts_span(&(self.tree.start..self.tree.end))
    }
}

/// An edge with a root condition, and the total cost of both.
struct GoalEdge {
    edge: usize,
    root: Option<usize>,
    clash_cost: ClashCost,
}

impl RobustChart<'_> {
    /// Returns the cheapest trees that satisfy `goal`, in order of cost. If there is none, returns
    /// the widest trees.
    pub fn find_candidates(
        &mut self,
        goal: &SearchGoal,
        words: &[RobustWord],
    ) -> Vec<CandidateTree> {
        let mut candidates = Vec::new();
        for bound in COST_BOUNDS {
            self.cost_bound = bound;
            let is_complete = self.fill_chart(goal.outer.clone(), words);
            let goal_edges = self.find_goal_edges(goal);
            if let Some(min_cost) = goal_edges.iter().map(|edge| edge.clash_cost.weighted).min() {
                candidates = self.build_candidates(goal_edges);
                self.cost_bound = min_cost + COST_MARGIN;
                if self.cost_bound > bound
                    && is_complete
                    && self.fill_chart(goal.outer.clone(), words)
                {
                    let goal_edges = self.find_goal_edges(goal);
                    candidates.extend(self.build_candidates(goal_edges));
                    candidates.sort_by_key(CandidateTree::cost);
                }
                break;
            }
            if is_complete || candidates.is_empty() {
                candidates = self.build_candidates(self.find_widest_edges());
            }
            if !is_complete {
                break;
            }
        }
        candidates
    }

    fn find_goal_edges(&mut self, goal: &SearchGoal) -> Vec<GoalEdge> {
        let (grammar, robust) = (self.replay.grammar, &mut *self.robust);
        let mut goal_edges = Vec::new();
        for (index, edge) in self.edges.iter().enumerate() {
            if !goal.accepts_span(&edge.span)
                || goal.requires_clash && edge.clash_cost.weighted == 0
            {
                continue;
            }
            let without_root = GoalEdge { edge: index, root: None, clash_cost: edge.clash_cost };
            goal_edges.extend(goal.roots.is_empty().then_some(without_root));
            for &root in goal.roots {
                robust.clear();
                let condition = robust.load_root(&grammar.instances()[root]);
                let sign = robust.unifier.load(&self.signs[edge.sign]);
                goal_edges.extend(ClashCost::compute(robust, condition, sign, false).map(
                    |root_cost| GoalEdge {
                        edge: index,
                        root: Some(root),
                        clash_cost: edge.clash_cost + root_cost,
                    },
                ));
            }
        }
        goal_edges.retain(|goal_edge| goal_edge.clash_cost.weighted <= self.cost_bound);
        goal_edges
    }

    /// Returns the edges over the widest spans that have no edge in the parser's chart.
    fn find_widest_edges(&self) -> Vec<GoalEdge> {
        let covered: Vec<_> =
            self.list_parser_edges().into_iter().map(|(span, _)| span).unique().collect();
        let new_edges =
            self.edges.iter().enumerate().filter(|(_, edge)| !covered.contains(&edge.span));
        let widest = new_edges.max_set_by_key(|(_, edge)| edge.span.len()).into_iter();
        widest
            .map(|(index, edge)| GoalEdge { edge: index, root: None, clash_cost: edge.clash_cost })
            .collect()
    }

    /// Restricted signs hide some clashes, so the costs of the cheapest `goal_edges` are recomputed
    /// with unrestricted signs.
    fn build_candidates(&mut self, mut goal_edges: Vec<GoalEdge>) -> Vec<CandidateTree> {
        goal_edges.sort_by_key(|goal_edge| {
            goal_edge.clash_cost.weighted + NODE_COST * self.edges[goal_edge.edge].node_count
        });
        let best = goal_edges.iter().take(MAX_CANDIDATES);
        best.filter_map(|goal_edge| self.build_candidate(goal_edge))
            .sorted_by_key(CandidateTree::cost)
            .collect()
    }

    fn build_candidate(
        &mut self,
        &GoalEdge { edge, root, clash_cost }: &GoalEdge,
    ) -> Option<CandidateTree> {
        let mut tree_lists = Vec::new();
        let mut tree = self.build_tree(edge, &mut |node| {
            tree_lists.push(self.unpack_trees(node));
            tree_lists[tree_lists.len() - 1][0].clone()
        });
        let mut cost = self.replay.compute_cost(self.robust, &tree, root);
        // The sign of a packed edge may have come from any of its trees.
        let mut choices = vec![0; tree_lists.len()];
        let others = tree_lists.iter().enumerate();
        for (part, other) in
            others.flat_map(|(part, trees)| (1..trees.len()).map(move |choice| (part, choice)))
        {
            if cost.is_some_and(|cost| cost <= clash_cost.raw) {
                break;
            }
            let previous_choice = std::mem::replace(&mut choices[part], other);
            let mut parts =
                tree_lists.iter().zip(&choices).map(|(trees, &choice)| trees[choice].clone());
            let changed = self.build_tree(edge, &mut |_| {
                parts.next().expect("both traversals visit the same packed edges")
            });
            match self.replay.compute_cost(self.robust, &changed, root) {
                Some(new_cost) if cost.is_none_or(|old_cost| new_cost < old_cost) => {
                    (tree, cost) = (changed, Some(new_cost))
                }
                _ => choices[part] = previous_choice,
            }
        }
        Some(CandidateTree {
            tree,
            root,
            weighted_cost: clash_cost.weighted + cost?.saturating_sub(clash_cost.raw),
        })
    }

    fn build_tree(
        &self,
        edge: usize,
        unpack: &mut impl FnMut(ForestNodeId) -> Arc<Derivation>,
    ) -> Arc<Derivation> {
        match &self.edges[edge].origin {
            RobustEdgeOrigin::Chart(node) => unpack(*node),
            RobustEdgeOrigin::Word(tree) => tree.clone(),
            RobustEdgeOrigin::Rule(rule, daughters) => {
                let daughters = daughters.iter().map(|&daughter| self.build_tree(daughter, unpack));
                create_derivation(EdgeLabel::Rule(*rule), self.edges[edge].span.clone(), daughters)
            }
        }
    }
}
