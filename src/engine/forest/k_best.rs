//! Huang and Chiang's lazy k-best algorithm, with a filter that may reject derivations.
//!
//! A candidate is queued under an upper bound on its score, and its daughters are filtered only
//! when it reaches the front of the queue.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::convert::Infallible;
use std::sync::Arc;

use smallvec::SmallVec;

use super::derivation::Derivation;
use super::hypergraph::{Hypergraph, ScoredForest, ScoredHyperedge};
use super::packed::{Forest, ForestNode, ForestNodeId, SignId};

/// A hyperedge with one derivation for each daughter.
pub(super) struct Combination<'a> {
    pub node: ForestNodeId,
    /// The sign that the hypergraph has for `node`.
    pub node_sign: SignId,
    pub hyperedge: ScoredHyperedge<'a>,
    pub daughters: &'a [Arc<Derivation>],
}

/// Returns the sign of a combination, or `None` to reject it.
pub(super) type CombinationFilter<'a, E> = dyn FnMut(Combination) -> Result<Option<SignId>, E> + 'a;

struct KBestCandidate {
    upper_bound: f64,
    /// The index of a hyperedge or, in the root queue, of a root.
    index: u32,
    /// The rank of each daughter's derivation.
    ranks: SmallVec<u32, 4>,
}

impl Ord for KBestCandidate {
    fn cmp(&self, other: &Self) -> Ordering {
        self.upper_bound
            .total_cmp(&other.upper_bound)
            .then_with(|| (other.index, &other.ranks).cmp(&(self.index, &self.ranks)))
    }
}

impl PartialOrd for KBestCandidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for KBestCandidate {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for KBestCandidate {}

/// How far below its threshold a daughter may search.
///
/// With none, no derivation is built in vain, but candidates with similar scores may displace each
/// other millions of times as their bounds fall. So it doubles whenever such steps dominate.
#[derive(Default)]
struct SearchSlack {
    score: f64,
    /// Requeued candidates since the last doubling, less a credit for each completed one.
    requeue_balance: isize,
}

impl SearchSlack {
    const INITIAL_SCORE: f64 = 1.0 / 64.0;
    const MAX_REQUEUE_BALANCE: isize = 4096;
    const REQUEUES_PER_COMPLETION: isize = 8;

    fn count_requeue(&mut self) {
        self.requeue_balance += 1;
        if self.requeue_balance > Self::MAX_REQUEUE_BALANCE {
            *self = Self { score: Self::INITIAL_SCORE.max(2.0 * self.score), requeue_balance: 0 };
        }
    }

    fn count_completion(&mut self) {
        self.requeue_balance = (self.requeue_balance - Self::REQUEUES_PER_COMPLETION).max(0);
    }
}

struct NodeState {
    derivations: Vec<Arc<Derivation>>,
    candidates: BinaryHeap<KBestCandidate>,
}

/// As an iterator, it yields every tree of a hypergraph, best first. Ties have a fixed order.
pub struct KBestSearch<'a> {
    graph: Box<dyn Hypergraph + 'a>,
    /// For each node, one more than its index in `states`, or 0 if it has not been expanded.
    state_numbers: Vec<u32>,
    states: Vec<NodeState>,
    root_candidates: BinaryHeap<KBestCandidate>,
    /// The search pauses once it has examined this many more candidates.
    pub(super) remaining_steps: usize,
    /// The number of candidates and derivations that were ever created.
    allocation_count: usize,
    slack: SearchSlack,
}

impl Forest {
    /// Returns all trees, best first. `edge_scores` holds one log score per hyperedge.
    pub fn iterate_best_first<'a>(&'a self, edge_scores: &'a [f64]) -> KBestSearch<'a> {
        KBestSearch::new(Box::new(ScoredForest::new(self, edge_scores)))
    }
}

impl Iterator for KBestSearch<'_> {
    type Item = Arc<Derivation>;

    fn next(&mut self) -> Option<Self::Item> {
        let Ok(next) = self.find_next(&mut |combination: Combination| {
            Ok::<_, Infallible>(Some(combination.node_sign))
        });
        next.map(|(_, derivation)| derivation)
    }
}

impl<'a> KBestSearch<'a> {
    pub fn new(graph: Box<dyn Hypergraph + 'a>) -> Self {
        let root_candidates = graph.roots().iter().zip(0..).map(|(&root, index)| KBestCandidate {
            upper_bound: graph.get_viterbi_score(root),
            index,
            ranks: [0].into(),
        });
        Self {
            root_candidates: root_candidates.collect(),
            state_numbers: vec![0; graph.node_count()],
            states: Vec::new(),
            remaining_steps: usize::MAX,
            allocation_count: 0,
            slack: SearchSlack::default(),
            graph,
        }
    }

    pub(super) fn graph(&self) -> &dyn Hypergraph {
        &*self.graph
    }

    pub fn into_graph(self) -> Box<dyn Hypergraph + 'a> {
        self.graph
    }

    /// Returns an estimate of the memory that the search holds, in bytes.
    pub fn estimate_bytes(&self) -> usize {
        self.allocation_count * size_of::<KBestCandidate>()
    }

    /// Frees the search's memory on another thread, because that takes a fifth of its run time.
    pub fn drop_in_background(self) {
        let states = self.states;
        _ = std::thread::Builder::new().spawn(move || drop(states));
    }

    /// Returns an upper bound on the score of every tree that has an unexamined combination.
    pub(super) fn get_frontier_score(&self) -> Option<f64> {
        self.root_candidates.peek().map(|candidate| candidate.upper_bound)
    }

    /// Returns the next derivation that passes `filter`, with its root node. Returns `None` at the
    /// end, and when `remaining_steps` is 0. After an error the search cannot continue.
    pub(super) fn find_next<E>(
        &mut self,
        filter: &mut CombinationFilter<E>,
    ) -> Result<Option<(ForestNodeId, Arc<Derivation>)>, E> {
        while self.remaining_steps > 0
            && let Some(mut candidate) = self.root_candidates.pop()
        {
            let root = self.graph.roots()[candidate.index as usize];
            let rank = candidate.ranks[0] as usize;
            let threshold = self.get_frontier_score().unwrap_or(f64::NEG_INFINITY);
            let Some(score) = self.advance_node(root, rank, threshold, filter)? else { continue };
            let derivation = self.get_derivation(root, rank).filter(|_| score >= threshold);
            candidate.upper_bound = score;
            candidate.ranks[0] += u32::from(derivation.is_some());
            self.root_candidates.push(candidate);
            if let Some(derivation) = derivation {
                return Ok(Some((root, derivation)));
            }
        }
        Ok(None)
    }

    fn get_state(&self, node: ForestNodeId) -> Option<&NodeState> {
        self.states.get(self.state_numbers[node.index()].checked_sub(1)? as usize)
    }

    fn get_derivation(&self, node: ForestNodeId, rank: usize) -> Option<Arc<Derivation>> {
        self.get_state(node)?.derivations.get(rank).cloned()
    }

    /// Returns the tightest known upper bound on the score of derivation `rank` of `node`.
    fn get_upper_bound(&self, node: ForestNodeId, rank: usize) -> f64 {
        let bound = self.get_state(node).and_then(|state| match state.derivations.get(rank) {
            Some(derivation) => Some(derivation.score),
            None => state.candidates.peek().map(|candidate| candidate.upper_bound),
        });
        bound.unwrap_or_else(|| self.graph.get_viterbi_score(node))
    }

    /// Returns the index of the state of `node`, which it creates on the first call.
    fn expand_node(&mut self, node: ForestNodeId) -> usize {
        if self.state_numbers[node.index()] == 0 {
            let candidates = self.graph.expand_node(node).map(|index| {
                let ScoredHyperedge { daughters, score, .. } = self.graph.get_hyperedge(index);
                let add_score = |sum, &daughter| sum + self.graph.get_viterbi_score(daughter);
                KBestCandidate {
                    upper_bound: daughters.iter().fold(score, add_score),
                    index: index as u32,
                    ranks: std::iter::repeat_n(0, daughters.len()).collect(),
                }
            });
            let candidates: BinaryHeap<_> = candidates.collect();
            self.allocation_count += candidates.len();
            self.states.push(NodeState { derivations: Vec::new(), candidates });
            self.state_numbers[node.index()] = self.states.len() as u32;
        }
        self.state_numbers[node.index()] as usize - 1
    }

    /// Returns the score of derivation `rank` of `node`, or `None` if there is no such derivation.
    /// Returns an upper bound instead if that is below `threshold`, or if the search pauses.
    fn advance_node<E>(
        &mut self,
        node: ForestNodeId,
        rank: usize,
        threshold: f64,
        filter: &mut CombinationFilter<E>,
    ) -> Result<Option<f64>, E> {
        let state_index = self.expand_node(node);
        loop {
            let state = &mut self.states[state_index];
            if let Some(derivation) = state.derivations.get(rank) {
                return Ok(Some(derivation.score));
            }
            let Some(candidate) = state.candidates.peek() else { return Ok(None) };
            if candidate.upper_bound < threshold || self.remaining_steps == 0 {
                return Ok(Some(candidate.upper_bound));
            }
            if let Some(candidate) = state.candidates.pop() {
                let runner_up = state.candidates.peek();
                let threshold = runner_up.map_or(threshold, |next| next.upper_bound.max(threshold));
                self.remaining_steps -= 1;
                self.examine_candidate(node, candidate, threshold, filter)?;
            }
        }
    }

    /// Queues `candidate` again under a lower bound, drops it, or makes it the next derivation of
    /// `node`.
    fn examine_candidate<E>(
        &mut self,
        node: ForestNodeId,
        mut candidate: KBestCandidate,
        threshold: f64,
        filter: &mut CombinationFilter<E>,
    ) -> Result<(), E> {
        let hyperedge = self.graph.get_hyperedge(candidate.index as usize);
        let edge_score = hyperedge.score;
        let ranks = candidate.ranks.iter().map(|&rank| rank as usize);
        let operands: SmallVec<_, 4> = hyperedge.daughters.iter().copied().zip(ranks).collect();
        let mut bounds: SmallVec<f64, 4> =
            operands.iter().map(|&(daughter, rank)| self.get_upper_bound(daughter, rank)).collect();
        let sum_scores = |bounds: &[f64]| bounds.iter().fold(edge_score, |sum, bound| sum + bound);
        for (position, &(daughter, rank)) in operands.iter().enumerate() {
            if sum_scores(&bounds) < threshold {
                break;
            }
            // The first term keeps a rounding error from stopping the daughter too early.
            let tolerance = 1e-6 * (1.0 + threshold.abs()) + self.slack.score;
            let min_score = threshold - (sum_scores(&bounds) - bounds[position]) - tolerance;
            let Some(bound) = self.advance_node(daughter, rank, min_score, filter)? else {
                return Ok(());
            };
            bounds[position] = bound;
        }
        let score = sum_scores(&bounds);
        let daughters: Option<SmallVec<Arc<Derivation>, 2>> = if score >= threshold {
            operands.iter().map(|&(daughter, rank)| self.get_derivation(daughter, rank)).collect()
        } else {
            None
        };
        let state = &mut self.states[self.state_numbers[node.index()] as usize - 1];
        let Some(daughters) = daughters else {
            candidate.upper_bound = score;
            state.candidates.push(candidate);
            self.slack.count_requeue();
            return Ok(());
        };
        // Incrementing only the last nonzero rank and those after it reaches each tuple once.
        let first_position = candidate.ranks.iter().rposition(|&rank| rank > 0).unwrap_or(0);
        for position in first_position..daughters.len() {
            let mut ranks = candidate.ranks.clone();
            ranks[position] += 1;
            state.candidates.push(KBestCandidate {
                upper_bound: score,
                index: candidate.index,
                ranks,
            });
        }
        self.allocation_count += 4;
        self.slack.count_completion();
        let hyperedge = self.graph.get_hyperedge(candidate.index as usize);
        let &ForestNode { start, end, sign: node_sign, .. } = self.graph.get_node(node);
        if let Some(sign) =
            filter(Combination { node, node_sign, hyperedge, daughters: &daughters })?
        {
            let ScoredHyperedge { label, origin: hyperedge, .. } = hyperedge;
            let derivation = Derivation {
                label,
                start,
                end,
                daughters,
                sign,
                score,
                hyperedge_index: hyperedge,
            };
            state.derivations.push(Arc::new(derivation));
        }
        Ok(())
    }
}
