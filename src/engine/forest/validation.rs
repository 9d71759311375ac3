//! Builds the exact part of an inexact forest lazily, from its best trees downwards.
//!
//! The search keeps one derivation per node and sign, and records the others as hyperedges. Each
//! local combination of signs is therefore tried once, however many trees contain it.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::hypergraph::{Hypergraph, ScoredForest};
use super::k_best::{Combination, KBestSearch};
use super::packed::{EdgeLabel, Forest, ForestNodeId, Hyperedge, SignId};

/// Decides which trees of a forest are readings.
pub trait DerivationValidator {
    type Error;

    /// Returns the sign that `label` builds from `daughters`, or `None` if unification fails.
    fn build_sign(
        &mut self,
        label: EdgeLabel,
        daughters: &[SignId],
    ) -> Result<Option<SignId>, Self::Error>;

    fn accepts_root(&mut self, sign: SignId) -> Result<bool, Self::Error>;
}

/// Its daughters index [`ValidatingSearch::nodes`].
struct ValidHyperedge {
    hyperedge: Hyperedge,
    score: f64,
    origin: u32,
}

pub struct ValidatingSearch<'a> {
    search: KBestSearch<'a>,
    /// The valid hyperedges of each node of the hypergraph and sign, best first.
    nodes: IndexMap<(ForestNodeId, SignId), Vec<ValidHyperedge>, FxBuildHasher>,
    roots: Vec<usize>,
    /// The number of candidates that the next call of `extend` may examine.
    step_count: usize,
}

/// An exact forest that has every reading whose score exceeds `min_score`.
pub struct ValidatedForest {
    forest: Forest,
    edge_scores: Vec<f64>,
    origins: Vec<u32>,
    /// `None` if the forest has all readings.
    pub min_score: Option<f64>,
}

impl ValidatedForest {
    pub fn search(&self) -> KBestSearch<'_> {
        let graph = ScoredForest::new(&self.forest, &self.edge_scores).with_origins(&self.origins);
        KBestSearch::new(Box::new(graph))
    }
}

impl<'a> ValidatingSearch<'a> {
    pub fn new(graph: Box<dyn Hypergraph + 'a>) -> Self {
        let search = KBestSearch::new(graph);
        Self { search, nodes: IndexMap::default(), roots: Vec::new(), step_count: 256 }
    }

    /// Discards all results, so that another validator can be used.
    pub fn restart(self) -> Self {
        Self::new(self.search.into_graph())
    }

    /// The first call searches for the best reading. Each later call doubles the work done.
    pub fn extend<V: DerivationValidator>(
        &mut self,
        validator: &mut V,
    ) -> Result<ValidatedForest, V::Error> {
        let is_first_call = self.roots.is_empty();
        self.step_count = self.step_count.saturating_mul(2);
        self.search.remaining_steps = if is_first_call { usize::MAX } else { self.step_count };
        while let Some(root) = self.find_root(validator)? {
            self.roots.push(root);
            if is_first_call {
                break;
            }
        }
        Ok(self.build_forest())
    }

    /// Returns the index in `nodes` of the next root that `validator` accepts.
    fn find_root<V: DerivationValidator>(
        &mut self,
        validator: &mut V,
    ) -> Result<Option<usize>, V::Error> {
        let nodes = &mut self.nodes;
        loop {
            let next = self.search.find_next(&mut |combination: Combination| {
                let Combination { node, hyperedge, daughters, .. } = combination;
                let signs: SmallVec<SignId, 4> = daughters.iter().map(|tree| tree.sign).collect();
                let Some(sign) = validator.build_sign(hyperedge.label, &signs)? else {
                    return Ok(None);
                };
                let keys = hyperedge.daughters.iter().copied().zip(signs);
                let indices = keys.filter_map(|key| nodes.get_index_of(&key));
                let daughters = indices.map(|index| ForestNodeId(index as u32)).collect();
                let hyperedges = nodes.entry((node, sign)).or_default();
                hyperedges.push(ValidHyperedge {
                    hyperedge: Hyperedge { label: hyperedge.label, daughters },
                    score: hyperedge.score,
                    origin: hyperedge.origin,
                });
                Ok((hyperedges.len() == 1).then_some(sign))
            })?;
            let Some((root, derivation)) = next else { return Ok(None) };
            if validator.accepts_root(derivation.sign)? {
                return Ok(nodes.get_index_of(&(root, derivation.sign)));
            }
        }
    }

    fn build_forest(&self) -> ValidatedForest {
        let (mut forest, mut edge_scores, mut origins) = (Forest::default(), vec![], vec![]);
        let mut nodes: Vec<_> = self.nodes.iter().enumerate().collect();
        nodes.sort_by_key(|&(_, (&(node, _), _))| node);
        let mut new_ids = vec![ForestNodeId(0); nodes.len()];
        for (index, (&(node, sign), hyperedges)) in nodes {
            let node = self.search.graph().get_node(node);
            let hyperedges =
                hyperedges.iter().map(|ValidHyperedge { hyperedge, score, origin }| {
                    edge_scores.push(*score);
                    origins.push(*origin);
                    let daughters = hyperedge.daughters.iter().map(|id| new_ids[id.index()]);
                    Hyperedge { label: hyperedge.label, daughters: daughters.collect() }
                });
            new_ids[index] = forest.add_node(node.start..node.end, sign, hyperedges);
        }
        forest.roots = self.roots.iter().map(|&index| new_ids[index]).collect();
        ValidatedForest {
            forest,
            edge_scores,
            origins,
            min_score: self.search.get_frontier_score(),
        }
    }
}
