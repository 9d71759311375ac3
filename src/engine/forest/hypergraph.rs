//! The interface between scored forests and the k-best search.

use std::ops::Range;

use super::packed::{EdgeLabel, Forest, ForestNode, ForestNodeId};

/// A hyperedge with its log score.
#[derive(Clone, Copy)]
pub struct ScoredHyperedge<'a> {
    pub label: EdgeLabel,
    pub daughters: &'a [ForestNodeId],
    pub score: f64,
    /// The index of the hyperedge in the underlying [`Forest`].
    pub origin: u32,
}

/// A scored forest that may create its hyperedges on demand. A daughter's id is less than its
/// mother's.
pub trait Hypergraph {
    fn node_count(&self) -> usize;

    fn roots(&self) -> &[ForestNodeId];

    /// Returns the node of the underlying [`Forest`], which has the span and the sign.
    fn get_node(&self, id: ForestNodeId) -> &ForestNode;

    /// Returns the score of the best tree of node `id`.
    fn get_viterbi_score(&self, id: ForestNodeId) -> f64;

    /// Returns the indices of the hyperedges of node `id`, for [`Hypergraph::get_hyperedge`].
    fn expand_node(&mut self, id: ForestNodeId) -> Range<usize>;

    fn get_hyperedge(&self, index: usize) -> ScoredHyperedge<'_>;
}

/// A [`Forest`] with one log score per hyperedge.
pub struct ScoredForest<'a> {
    forest: &'a Forest,
    edge_scores: &'a [f64],
    viterbi_scores: Vec<f64>,
    origins: Option<&'a [u32]>,
}

impl<'a> ScoredForest<'a> {
    pub fn new(forest: &'a Forest, edge_scores: &'a [f64]) -> Self {
        Self {
            forest,
            edge_scores,
            viterbi_scores: forest.compute_viterbi_scores(edge_scores),
            origins: None,
        }
    }

    /// Sets [`ScoredHyperedge::origin`] for each hyperedge.
    pub(super) fn with_origins(self, origins: &'a [u32]) -> Self {
        Self { origins: Some(origins), ..self }
    }
}

impl Hypergraph for ScoredForest<'_> {
    fn node_count(&self) -> usize {
        self.forest.nodes().len()
    }

    fn roots(&self) -> &[ForestNodeId] {
        &self.forest.roots
    }

    fn get_node(&self, id: ForestNodeId) -> &ForestNode {
        self.forest.get_node(id)
    }

    fn get_viterbi_score(&self, id: ForestNodeId) -> f64 {
        self.viterbi_scores[id.index()]
    }

    fn expand_node(&mut self, id: ForestNodeId) -> Range<usize> {
        self.forest.get_hyperedge_range(id)
    }

    fn get_hyperedge(&self, index: usize) -> ScoredHyperedge<'_> {
        let hyperedge = &self.forest.hyperedges()[index];
        ScoredHyperedge {
            label: hyperedge.label,
            daughters: &hyperedge.daughters,
            score: self.edge_scores[index],
            origin: self.origins.map_or(index as u32, |origins| origins[index]),
        }
    }
}
