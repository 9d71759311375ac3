//! A forest under a `.mem` model, as a hypergraph that is expanded on demand.
//!
//! A feature names a local tree and its nearest ancestors, so a node of the hypergraph is a node
//! of the forest with one label and one context. Only their Viterbi scores are stored. Hyperedges
//! are tens of times more numerous, and are created when the k-best search reaches them.

use std::ops::Range;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::engine::forest::{
    EdgeLabel, Forest, ForestNode, ForestNodeId, Hyperedge, Hypergraph, ScoredHyperedge, log_add,
};
use crate::engine::grammar::{LocalTreeWeights, MemContext, MemLabel, MemTable};
use crate::engine::unify::LimitError;

/// Receives the bytes in use, and returns an error if a limit is exceeded.
pub type LimitCheck<'a> = &'a dyn Fn(usize) -> Result<(), LimitError>;

/// The labels of a mother and its daughters, or of a lexical type and its surface form.
pub type LocalTree = SmallVec<MemLabel, 4>;

const GROUPS_PER_LIMIT_CHECK: usize = 128;

/// The hyperedges of one forest node that have the same label.
#[derive(Clone)]
struct LabelGroup {
    node: ForestNodeId,
    label: MemLabel,
    /// A range of `MemForest::grouped_hyperedges`.
    hyperedges: Range<usize>,
    /// A range of `MemForest::contexts`: the sorted contexts of the daughters.
    daughter_contexts: Range<usize>,
    /// The offset in `MemForest::transitions` of one entry for each context of `node`.
    transition_offset: usize,
    /// The hypergraph has consecutive ids, starting here, for the contexts of `node`.
    first_id: usize,
}

pub struct MemForest<'a> {
    table: MemTable<'a>,
    forest: &'a Forest,
    /// The label of the surface form of each word of the lattice.
    form_labels: Vec<MemLabel>,
    groups: Vec<LabelGroup>,
    grouped_hyperedges: Vec<u32>,
    /// For each forest node, a range of `groups`.
    node_groups: Vec<Range<usize>>,
    /// For each forest node, a range of `contexts`: the sorted contexts that it can have.
    node_contexts: Vec<Range<usize>>,
    contexts: Vec<MemContext>,
    /// For a group in a context, the index in its `daughter_contexts` that results.
    transitions: Vec<u32>,
    roots: Vec<ForestNodeId>,
    viterbi_scores: Vec<f64>,
    /// The hyperedges of the expanded nodes, each with its score and its index in `forest`.
    expanded: Vec<(Hyperedge, f64, u32)>,
}

/// For the local trees of one group, the combined score of the daughters in each daughter context.
#[derive(Default)]
struct DaughterScores {
    local_trees: IndexMap<LocalTree, (), FxBuildHasher>,
    /// One row for each local tree.
    rows: Vec<f64>,
    /// For each daughter, the index among its contexts of each daughter context.
    context_ranks: Vec<usize>,
}

impl<'a> MemForest<'a> {
    pub fn new(
        table: MemTable<'a>,
        forest: &'a Forest,
        get_label: impl Fn(EdgeLabel) -> MemLabel,
        form_labels: Vec<MemLabel>,
        check_limits: LimitCheck,
    ) -> Result<Self, LimitError> {
        let mut graph = Self {
            table,
            forest,
            form_labels,
            groups: Vec::new(),
            grouped_hyperedges: Vec::with_capacity(forest.hyperedges().len()),
            node_groups: Vec::with_capacity(forest.nodes().len()),
            node_contexts: vec![0..0; forest.nodes().len()],
            contexts: Vec::new(),
            transitions: Vec::new(),
            roots: Vec::new(),
            viterbi_scores: Vec::new(),
            expanded: Vec::new(),
        };
        graph.group_hyperedges(get_label);
        graph.collect_contexts(check_limits)?;
        let mut id_count = 0;
        for group in &mut graph.groups {
            group.first_id = id_count;
            id_count += graph.node_contexts[group.node.index()].len();
        }
        let root_groups = forest.roots.iter().flat_map(|root| graph.get_groups(*root));
        graph.roots =
            root_groups.map(|group| graph.get_id(group, table.get_root_context())).collect();
        graph.viterbi_scores = graph.compute_inside_scores::<false>(check_limits)?;
        Ok(graph)
    }

    /// Returns the logarithm of the summed weights of all trees.
    pub fn compute_log_partition(&self, check_limits: LimitCheck) -> Result<f64, LimitError> {
        let inside = self.compute_inside_scores::<true>(check_limits)?;
        Ok(self.roots.iter().map(|root| inside[root.index()]).fold(f64::NEG_INFINITY, log_add))
    }

    fn estimate_bytes(&self) -> usize {
        size_of_val(&self.groups[..])
            + size_of_val(&self.contexts[..])
            + self.transitions.len() * (size_of::<u32>() + size_of::<f64>())
    }

    fn get_groups(&self, node: ForestNodeId) -> &[LabelGroup] {
        &self.groups[self.node_groups[node.index()].clone()]
    }

    fn get_contexts(&self, node: ForestNodeId) -> &[MemContext] {
        &self.contexts[self.node_contexts[node.index()].clone()]
    }

    fn get_id(&self, group: &LabelGroup, context: MemContext) -> ForestNodeId {
        let rank = self.get_contexts(group.node).partition_point(|&other| other < context);
        ForestNodeId((group.first_id + rank) as u32)
    }

    fn find_group(&self, id: ForestNodeId) -> &LabelGroup {
        &self.groups[self.groups.partition_point(|group| group.first_id <= id.index()) - 1]
    }

    fn iterate_hyperedges(&self, group: &LabelGroup) -> impl Iterator<Item = (u32, &'a Hyperedge)> {
        let indices = self.grouped_hyperedges[group.hyperedges.clone()].iter();
        indices.map(|&index| (index, &self.forest.hyperedges()[index as usize]))
    }

    fn group_hyperedges(&mut self, get_label: impl Fn(EdgeLabel) -> MemLabel) {
        let mut labels = IndexMap::<MemLabel, (), FxBuildHasher>::default();
        let mut members = Vec::new();
        for node in self.forest.node_ids() {
            labels.clear();
            members.clear();
            for index in self.forest.get_hyperedge_range(node) {
                let label = get_label(self.forest.hyperedges()[index].label);
                members.push((labels.insert_full(label, ()).0, index as u32));
            }
            members.sort_unstable();
            let first_group = self.groups.len();
            for (chunk, &label) in members.chunk_by(|a, b| a.0 == b.0).zip(labels.keys()) {
                let start = self.grouped_hyperedges.len();
                self.grouped_hyperedges.extend(chunk.iter().map(|&(_, index)| index));
                self.groups.push(LabelGroup {
                    node,
                    label,
                    hyperedges: start..self.grouped_hyperedges.len(),
                    daughter_contexts: 0..0,
                    transition_offset: 0,
                    first_id: 0,
                });
            }
            self.node_groups.push(first_group..self.groups.len());
        }
    }

    /// Computes, from the roots down, the contexts of each node and of each group's daughters.
    fn collect_contexts(&mut self, check_limits: LimitCheck) -> Result<(), LimitError> {
        // For each node, the ranges of `contexts` that its mothers give to their daughters.
        let mut inherited = vec![SmallVec::<Range<usize>, 2>::new(); self.node_groups.len()];
        self.contexts.push(self.table.get_root_context());
        self.forest.roots.iter().for_each(|root| inherited[root.index()].push(0..1));
        let mut set = ContextSet::new(self.table.count_contexts());
        let mut targets = Vec::new();
        for node in self.forest.node_ids().rev() {
            for range in std::mem::take(&mut inherited[node.index()]) {
                self.contexts[range].iter().for_each(|&context| set.insert(context));
            }
            self.node_contexts[node.index()] = set.drain_into(&mut self.contexts);
            for index in self.node_groups[node.index()].clone() {
                let label = self.groups[index].label;
                let descend = |&context| self.table.get_daughter_context(context, label);
                targets.extend(self.get_contexts(node).iter().map(descend));
                targets.iter().for_each(|&context| set.insert(context));
                let range = set.drain_into(&mut self.contexts);
                self.groups[index].transition_offset = self.transitions.len();
                self.transitions.extend(targets.drain(..).map(|context| set.get_rank(context)));
                for (_, hyperedge) in self.iterate_hyperedges(&self.groups[index]) {
                    for daughter in &hyperedge.daughters {
                        let ranges = &mut inherited[daughter.index()];
                        if ranges.last() != Some(&range) {
                            ranges.push(range.clone());
                        }
                    }
                }
                self.groups[index].daughter_contexts = range;
                if index.is_multiple_of(GROUPS_PER_LIMIT_CHECK) {
                    check_limits(self.estimate_bytes())?;
                }
            }
        }
        Ok(())
    }

    /// Calls `visit` with each choice of a group for each daughter of `hyperedge`, and with the
    /// local tree that results.
    #[inline]
    fn visit_local_trees(
        &self,
        label: MemLabel,
        hyperedge: &Hyperedge,
        mut visit: impl FnMut(&[MemLabel], &[&LabelGroup]),
    ) {
        match (hyperedge.label, &hyperedge.daughters[..]) {
            (EdgeLabel::Word { index, .. }, _) => {
                visit(&[label, self.form_labels[index as usize]], &[])
            }
            (_, &[only]) => {
                self.get_groups(only).iter().for_each(|only| visit(&[label, only.label], &[only]));
            }
            (_, &[left, right]) => {
                for left in self.get_groups(left) {
                    for right in self.get_groups(right) {
                        visit(&[label, left.label, right.label], &[left, right]);
                    }
                }
            }
            (_, daughters) => {
                let choices = daughters.iter().map(|&daughter| self.get_groups(daughter));
                for groups in choices.multi_cartesian_product() {
                    let labels = groups.iter().map(|group| group.label);
                    visit(&[label].into_iter().chain(labels).collect_vec(), &groups);
                }
            }
        }
    }

    /// Returns for each id the log sum over its trees if `IS_SUM`, and otherwise their maximum.
    fn compute_inside_scores<const IS_SUM: bool>(
        &self,
        check_limits: LimitCheck,
    ) -> Result<Vec<f64>, LimitError> {
        let mut inside = Vec::with_capacity(self.transitions.len());
        let mut daughters = DaughterScores::default();
        let mut tables = SmallVec::<LocalTreeWeights, 3>::new();
        let mut row_order = Vec::new();
        for (index, group) in self.groups.iter().enumerate() {
            self.combine_daughters::<IS_SUM>(group, &inside, &mut daughters);
            let contexts = self.get_contexts(group.node);
            let transitions = &self.transitions[group.transition_offset..][..contexts.len()];
            inside.resize(group.first_id + contexts.len(), f64::NEG_INFINITY);
            if contexts.is_empty() {
                continue;
            }
            // With the best row first, most look-ups for the others can be skipped.
            let width = group.daughter_contexts.len();
            row_order.clear();
            row_order.extend(0..daughters.local_trees.len());
            let get_key = |row: &usize| daughters.rows[row * width];
            row_order.sort_unstable_by(|a, b| get_key(b).total_cmp(&get_key(a)));
            for &row in &row_order {
                let Some((local_tree, ())) = daughters.local_trees.get_index(row) else { continue };
                tables.clear();
                self.table.visit_weights(local_tree, |weights| tables.push(weights));
                let max_weight: f64 = tables.iter().map(|table| f64::from(table.max())).sum();
                let row = &daughters.rows[row * width..][..width];
                let scores = inside[group.first_id..].iter_mut();
                for ((score, &context), &transition) in scores.zip(contexts).zip(transitions) {
                    let below = row[transition as usize];
                    if IS_SUM || below + max_weight > *score {
                        let total = below + self.sum_weights(&tables, context);
                        *score = if IS_SUM { log_add(*score, total) } else { score.max(total) };
                    }
                }
            }
            if index.is_multiple_of(GROUPS_PER_LIMIT_CHECK) {
                check_limits(self.estimate_bytes())?;
            }
        }
        Ok(inside)
    }

    #[inline]
    fn sum_weights(&self, tables: &[LocalTreeWeights], context: MemContext) -> f64 {
        tables.iter().map(|&table| f64::from(self.table.get_weight(table, context))).sum()
    }

    /// Fills `scores` for `group`, given the `inside` scores of all lower groups.
    fn combine_daughters<const IS_SUM: bool>(
        &self,
        group: &LabelGroup,
        inside: &[f64],
        scores: &mut DaughterScores,
    ) {
        let DaughterScores { local_trees, rows, context_ranks } = scores;
        local_trees.clear();
        rows.clear();
        let contexts = &self.contexts[group.daughter_contexts.clone()];
        let width = contexts.len();
        for (_, hyperedge) in self.iterate_hyperedges(group) {
            context_ranks.clear();
            for &daughter in &hyperedge.daughters {
                let (superset, mut rank) = (self.get_contexts(daughter), 0);
                context_ranks.extend(contexts.iter().map(|&context| {
                    rank += superset[rank..].partition_point(|&other| other < context);
                    rank
                }));
            }
            self.visit_local_trees(group.label, hyperedge, |local_tree, daughters| {
                let row = local_trees.get_index_of(local_tree).unwrap_or_else(|| {
                    rows.resize(rows.len() + width, f64::NEG_INFINITY);
                    local_trees.insert_full(local_tree.into(), ()).0
                });
                for (column, score) in rows[row * width..][..width].iter_mut().enumerate() {
                    let mut total = 0.0;
                    for (position, daughter) in daughters.iter().enumerate() {
                        total +=
                            inside[daughter.first_id + context_ranks[position * width + column]];
                    }
                    *score = if IS_SUM { log_add(*score, total) } else { score.max(total) };
                }
            });
        }
    }
}

impl Hypergraph for MemForest<'_> {
    fn node_count(&self) -> usize {
        self.viterbi_scores.len()
    }

    fn roots(&self) -> &[ForestNodeId] {
        &self.roots
    }

    fn get_node(&self, id: ForestNodeId) -> &ForestNode {
        self.forest.get_node(self.find_group(id).node)
    }

    fn get_viterbi_score(&self, id: ForestNodeId) -> f64 {
        self.viterbi_scores[id.index()]
    }

    fn expand_node(&mut self, id: ForestNodeId) -> Range<usize> {
        let mut expanded = std::mem::take(&mut self.expanded);
        let start = expanded.len();
        let group = self.find_group(id);
        let context = self.get_contexts(group.node)[id.index() - group.first_id];
        let daughter_context = self.table.get_daughter_context(context, group.label);
        for (origin, hyperedge) in self.iterate_hyperedges(group) {
            self.visit_local_trees(group.label, hyperedge, |local_tree, daughters| {
                let mut score = 0.0;
                self.table.visit_weights(local_tree, |weights| {
                    score += self.sum_weights(&[weights], context);
                });
                let ids = daughters.iter().map(|group| self.get_id(group, daughter_context));
                let hyperedge = Hyperedge { label: hyperedge.label, daughters: ids.collect() };
                expanded.push((hyperedge, score, origin));
            });
        }
        self.expanded = expanded;
        start..self.expanded.len()
    }

    fn get_hyperedge(&self, index: usize) -> ScoredHyperedge<'_> {
        let &(Hyperedge { label: step, ref daughters }, score, origin) = &self.expanded[index];
        ScoredHyperedge { label: step, daughters, score, origin }
    }
}

/// Collects distinct contexts, and remembers their ranks in the set that was drained last.
struct ContextSet {
    members: Vec<MemContext>,
    is_member: Vec<bool>,
    ranks: Vec<u32>,
}

impl ContextSet {
    fn new(context_count: usize) -> Self {
        let (is_member, ranks) = (vec![false; context_count], vec![0; context_count]);
        Self { members: Vec::new(), is_member, ranks }
    }

    #[inline]
    fn insert(&mut self, context: MemContext) {
        if !std::mem::replace(&mut self.is_member[context.index()], true) {
            self.members.push(context);
        }
    }

    fn get_rank(&self, context: MemContext) -> u32 {
        self.ranks[context.index()]
    }

    /// Appends the members to `output` in ascending order, and returns their range.
    fn drain_into(&mut self, output: &mut Vec<MemContext>) -> Range<usize> {
        self.members.sort_unstable();
        for (context, rank) in self.members.iter().zip(0..) {
            self.is_member[context.index()] = false;
            self.ranks[context.index()] = rank;
        }
        let start = output.len();
        output.append(&mut self.members);
        start..output.len()
    }
}
