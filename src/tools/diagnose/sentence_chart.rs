//! The edges of a sentence's chart, whether or not the sentence has a parse.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::structure::DefinitionKind;
use crate::engine::forest::{Derivation, Forest, ForestNodeId};
use crate::engine::lexical::Lattice;
use crate::engine::semantics::{Sign, SignBuilder};
use crate::engine::tfs::FeatureStructureRef;
use crate::engine::types::StringTable;
use crate::ml::{Symbol, hash_text};
use crate::pipeline::{Options, Parser, Worker};
use crate::{Error, Result, files};

/// The number of trees that are unpacked from each packed edge.
const MAX_TREES_PER_EDGE: usize = 12;

/// Returns the smallest trees of the packed edge `node`, which may not unify.
pub(super) fn unpack_smallest_trees(forest: &Forest, node: ForestNodeId) -> Vec<Arc<Derivation>> {
    let (subforest, _) = forest.filter_hyperedges(&[node], |_| true);
    let scores = vec![-1.0; subforest.hyperedges().len()];
    subforest.iterate_best_first(&scores).take(MAX_TREES_PER_EDGE).collect()
}

/// Converts the names of root conditions to a value for [`Options::roots`].
pub fn resolve_roots(parser: &Parser, names: &[String]) -> Result<Option<Vec<usize>>> {
    let find_root = |name: &String| {
        let create_error = || Error::new(format!("the root `{name}` is not a defined instance"));
        parser.find_root(name).ok_or_else(create_error)
    };
    (!names.is_empty()).then(|| names.iter().map(find_root).collect()).transpose()
}

/// The chart without repair rules. It owns a worker, which holds the signs of its edges.
pub struct SentenceChart {
    worker: Worker,
    pub lattice: Lattice,
    /// Its roots are the passive edges. Its other nodes are words that lack some lexical rule.
    pub forest: Forest,
    /// By node, the size of its smallest tree and a hash of that tree's names and spans.
    smallest_trees: Vec<(u32, Symbol)>,
}

impl SentenceChart {
    pub fn new(parser: &Parser, sentence: &str, options: &Options) -> Result<Self> {
        let (mut worker, text) = (parser.create_worker(), files::normalize(sentence));
        let lattice = worker.build_lattice(options.form.to_input(&text), &options.limits)?;
        let pass = parser.list_passes(options).next().unwrap_or_default();
        let forest = worker.build_chart(&lattice, &pass)?.extract_all_edges();
        let mut smallest_trees: Vec<(u32, Symbol)> = Vec::new();
        for (id, node) in forest.node_ids().zip(forest.nodes()) {
            let trees = forest.get_hyperedges(id).iter().map(|hyperedge| {
                let step = DefinitionKind::identify_step(parser.grammar(), hyperedge.label);
                let name = Symbol::from_text(step.map_or("", |(_, name)| name));
                let top = (1, name.combine(Symbol::from_number(node.start as usize)));
                let daughters = hyperedge.daughters.iter().map(|id| smallest_trees[id.index()]);
                daughters
                    .fold(top, |tree, daughter| (tree.0 + daughter.0, tree.1.combine(daughter.1)))
            });
            smallest_trees.push(trees.min().unwrap_or_default());
        }
        Ok(Self { worker, lattice, forest, smallest_trees })
    }

    pub fn get_span(&self, edge: ForestNodeId) -> Range<u32> {
        self.forest.get_node(edge).start..self.forest.get_node(edge).end
    }

    /// Returns the restricted sign of `edge`, and the strings that it refers to.
    pub fn get_sign(&mut self, edge: ForestNodeId) -> (FeatureStructureRef<'_>, &StringTable) {
        let chart = &*self.worker.chart();
        (chart.get_sign(self.forest.get_node(edge).sign), chart.strings())
    }

    pub fn copy_strings(&mut self) -> StringTable {
        self.worker.chart().strings().clone()
    }

    /// Returns a name for `edge` that depends on its smallest tree, and not on the other edges. It
    /// therefore names the same edge, or none, after the grammar has changed.
    pub fn format_edge_key(&self, edge: ForestNodeId) -> String {
        format!("{:016x}", hash_text(&format!("{:?}", self.smallest_trees[edge.index()])))
    }

    pub fn find_edge(&self, span: &Range<u32>, key: &str) -> Option<ForestNodeId> {
        let edges = self.forest.node_ids().rev();
        edges
            .filter(|&edge| self.get_span(edge) == *span)
            .find(|&edge| self.format_edge_key(edge) == key)
    }

    /// Returns the passive edges over `span`, those with the smallest trees first. With
    /// `includes_stems`, it also returns the words to which lexical rules have yet to apply.
    pub fn list_edges(&self, span: &Range<u32>, includes_stems: bool) -> Result<Vec<ForestNodeId>> {
        let end = self.lattice.end_vertex;
        if span.is_empty() || span.end > end {
            let message = format!("{}:{} is not a span within 0:{end}", span.start, span.end);
            let tokens = self.lattice.list_original_texts().into_iter().enumerate();
            let numbered = tokens.map(|(vertex, token)| format!("{vertex} {token}")).join(" ");
            return Err(
                Error::new(message).with_help(format!("the vertices are: {numbered} {end}"))
            );
        }
        let mut edges = if includes_stems {
            self.forest.node_ids().collect()
        } else {
            self.forest.roots.clone()
        };
        edges.retain(|&edge| self.get_span(edge) == *span);
        edges.sort_by_key(|edge| self.smallest_trees[edge.index()].0);
        Ok(edges)
    }

    /// Calls `inspect` with the unrestricted sign of the smallest tree of `edge` that unifies.
    pub fn with_sign<T>(
        &mut self,
        edge: ForestNodeId,
        mut inspect: impl FnMut(&Sign, &Arc<Derivation>) -> T,
    ) -> Option<T> {
        let parser = self.worker.parser().clone();
        let (grammar, lexical, lattice) = (parser.grammar(), parser.lexical(), &self.lattice);
        let builder =
            SignBuilder { grammar, lexical, lattice, strings: self.worker.chart().strings() };
        let mut unifier = grammar.create_unifier();
        let mut trees = unpack_smallest_trees(&self.forest, edge).into_iter();
        trees.find_map(|tree| Some(inspect(&builder.build(&mut unifier, &tree)?, &tree)))
    }
}
