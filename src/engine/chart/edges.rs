//! The chart: edges, their backpointers, and an index of the passive edges of each span.

use std::ops::Range;

use smallvec::SmallVec;

use super::items::LexicalItems;
use crate::engine::forest::{EdgeLabel, Forest, ForestNodeId, Hyperedge, SignId};
use crate::engine::grammar::QuickCheckPrefix;
use crate::engine::types::iterate_set_bits;
use crate::engine::unify::{ClassifiedSign, RuleFilter, SlotRole};

/// Ends a list of backpointers, and stands for a missing daughter.
pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct ChartEdge {
    pub sign: SignId,
    pub start: u32,
    pub end: u32,
    /// The head of a linked list in `Chart::backpointers`, newest first.
    pub last_backpointer: u32,
}

#[derive(Clone, Copy)]
pub(super) enum EdgeOrigin {
    /// A word, or a rule with one or two daughters.
    Short(EdgeLabel, [u32; 2]),
    /// A rule with more daughters, and their index in `Chart::long_daughters`.
    Long(EdgeLabel, u32),
    /// Every backpointer of an earlier edge of the same span, which is packed into this one.
    Packed(u32),
}

#[derive(Clone, Copy)]
struct Backpointer {
    origin: EdgeOrigin,
    previous: u32,
}

/// An edge that may be a daughter in longer spans.
#[derive(Clone, Copy)]
pub(super) struct PassiveEdge {
    /// An index in `Chart::edges`.
    pub id: u32,
    pub content: ClassifiedSign,
}

#[derive(Clone, Default)]
pub(super) struct ChartCell {
    pub passive_edges: Range<usize>,
    /// The offset of the cell's bit sets in `Chart::sister_sets`.
    sister_offset: usize,
}

/// The result of parsing one sentence. Its sign ids are valid until the parser begins another.
#[derive(Default)]
pub struct Chart {
    /// Whether it was built within a beam, so that a wider one may have other readings.
    pub is_pruned: bool,
    pub(super) token_count: u32,
    /// For each word of the lattice, its sign if it has one.
    pub(super) word_signs: Vec<Option<SignId>>,
    /// The root conditions, in the order in which they are tried.
    pub(super) roots: Vec<usize>,
    /// The edges over the whole sentence that unify with one of `roots`.
    pub(super) root_edges: Vec<u32>,
    /// Daughters and packed edges come before the edges that refer to them.
    pub(super) edges: Vec<ChartEdge>,
    backpointers: Vec<Backpointer>,
    pub(super) long_daughters: Vec<SmallVec<u32, 4>>,
    pub(super) passive_edges: Vec<PassiveEdge>,
    /// The prefix of each passive edge's vector, so that pairing reads contiguous memory.
    pub(super) prefixes: Vec<QuickCheckPrefix>,
    cells: Vec<ChartCell>,
    /// For each cell, the sister slots that its edges may fill, and then the edges for each slot.
    sister_sets: Vec<u64>,
}

fn get_cell_index(start: u32, end: u32) -> usize {
    end as usize * (end as usize).saturating_sub(1) / 2 + start as usize
}

impl Chart {
    /// Creates a chart without edges, for unpacking a forest that the generator has built.
    pub(crate) fn from_words(word_signs: Vec<Option<SignId>>, roots: &[usize]) -> Self {
        Self { word_signs, roots: roots.to_vec(), ..Self::default() }
    }

    /// Creates a chart whose first edges are the lexical edges of `items`, with the same indices.
    pub(super) fn new(items: &LexicalItems, roots: &[usize]) -> Self {
        let mut chart = Self {
            token_count: items.end,
            word_signs: items.word_signs.clone(),
            // As in ACE, roots are tried in the order of their definitions.
            roots: itertools::sorted(roots.iter().copied()).collect(),
            cells: vec![ChartCell::default(); get_cell_index(0, items.end + 1)],
            ..Self::default()
        };
        for edge in &items.edges {
            let origin = EdgeOrigin::Short(edge.label, [edge.daughter.unwrap_or(NONE), NONE]);
            let last_backpointer = chart.add_backpointer(origin, NONE);
            let (sign, start, end) = (edge.sign, edge.start, edge.end);
            chart.add_edge(ChartEdge { sign, start, end, last_backpointer });
        }
        chart
    }

    /// Returns the packed forest of the sentence. Unless the grammar packs exactly, it may hold
    /// trees that are not readings, even when there are no readings at all.
    pub fn extract_forest(&self) -> Forest {
        self.extract_forest_under(&self.root_edges)
    }

    /// Returns a forest in which every passive edge is a root.
    pub fn extract_all_edges(&self) -> Forest {
        self.extract_forest_under(&Vec::from_iter(self.passive_edges.iter().map(|edge| edge.id)))
    }

    /// The number of passive edges after packing.
    pub fn edge_count(&self) -> usize {
        self.passive_edges.len()
    }

    pub(super) fn count_bytes(&self) -> usize {
        size_of_val(&self.edges[..])
            + size_of_val(&self.backpointers[..])
            + size_of_val(&self.long_daughters[..])
            + size_of_val(&self.passive_edges[..])
            + size_of_val(&self.prefixes[..])
            + size_of_val(&self.cells[..])
            + size_of_val(&self.sister_sets[..])
    }

    #[inline]
    pub(super) fn get_cell(&self, start: u32, end: u32) -> ChartCell {
        self.cells[get_cell_index(start, end)].clone()
    }

    /// Prepends `origin` to the list whose head is `previous`, and returns the new head.
    #[inline]
    pub(super) fn add_backpointer(&mut self, origin: EdgeOrigin, previous: u32) -> u32 {
        self.backpointers.push(Backpointer { origin, previous });
        self.backpointers.len() as u32 - 1
    }

    pub(super) fn add_edge(&mut self, edge: ChartEdge) -> u32 {
        self.edges.push(edge);
        self.edges.len() as u32 - 1
    }

    /// Makes the passive edges from `first_index` on the content of the cell of `span`.
    pub(super) fn close_cell(&mut self, span: Range<u32>, first_index: usize, filter: &RuleFilter) {
        let passive_edges = first_index..self.passive_edges.len();
        let cell = ChartCell { passive_edges, sister_offset: self.sister_sets.len() };
        let word_count = cell.passive_edges.len().div_ceil(64);
        let slot_count = filter.sister_slot_count();
        let length = slot_count.div_ceil(64) + slot_count * word_count;
        self.sister_sets.resize(cell.sister_offset + length, 0);
        let (open_slots, edge_sets) =
            self.sister_sets[cell.sister_offset..].split_at_mut(slot_count.div_ceil(64));
        for (index, edge) in self.passive_edges[first_index..].iter().enumerate() {
            self.prefixes.push(filter.get_vector(edge.content.class).prefix());
            let slot_set = filter.get_slot_set(edge.content.class, SlotRole::Sister);
            for (word_index, &slots) in slot_set.iter().enumerate() {
                open_slots[word_index] |= slots;
                for slot_index in iterate_set_bits(slots).map(|bit| word_index * 64 + bit) {
                    edge_sets[slot_index * word_count + index / 64] |= 1 << (index % 64);
                }
            }
        }
        self.cells[get_cell_index(span.start, span.end)] = cell;
    }

    /// Returns one word of the bit set of the sister slots that some edge of `cell` may fill.
    #[inline]
    pub(super) fn get_open_slots(&self, cell: &ChartCell, word_index: usize) -> u64 {
        self.sister_sets[cell.sister_offset + word_index]
    }

    /// Returns one word of the bit set of the edges of `cell` that may fill a sister slot.
    #[inline]
    pub(super) fn get_sisters(
        &self,
        cell: &ChartCell,
        slot_index: usize,
        word_index: usize,
        filter: &RuleFilter,
    ) -> u64 {
        self.sister_sets[cell.sister_offset
            + filter.sister_slot_count().div_ceil(64)
            + slot_index * cell.passive_edges.len().div_ceil(64)
            + word_index]
    }

    /// Yields the edges that are packed directly into edge `id`.
    pub(super) fn iterate_packed_edges(&self, id: u32) -> impl Iterator<Item = u32> {
        let get_backpointer = |index: u32| self.backpointers.get(index as usize);
        let last = get_backpointer(self.edges[id as usize].last_backpointer);
        let backpointers = std::iter::successors(last, move |next| get_backpointer(next.previous));
        backpointers.filter_map(|backpointer| match backpointer.origin {
            EdgeOrigin::Packed(packed) => Some(packed),
            _ => None,
        })
    }

    /// Calls `visit` with the label and the daughters of each backpointer of edge `id`.
    fn visit_hyperedges(&self, id: u32, visit: &mut impl FnMut(EdgeLabel, &[u32])) {
        let mut next = self.edges[id as usize].last_backpointer;
        while let Some(backpointer) = self.backpointers.get(next as usize) {
            match &backpointer.origin {
                EdgeOrigin::Short(label, daughters) => {
                    let arity = daughters.iter().filter(|&&daughter| daughter != NONE).count();
                    visit(*label, &daughters[..arity]);
                }
                EdgeOrigin::Long(label, index) => {
                    visit(*label, &self.long_daughters[*index as usize]);
                }
                EdgeOrigin::Packed(packed) => self.visit_hyperedges(*packed, visit),
            }
            next = backpointer.previous;
        }
    }

    pub(super) fn extract_forest_under(&self, root_edges: &[u32]) -> Forest {
        let mut is_reachable = vec![false; self.edges.len()];
        root_edges.iter().for_each(|&root| is_reachable[root as usize] = true);
        for id in (0..self.edges.len()).rev() {
            if is_reachable[id] {
                self.visit_hyperedges(id as u32, &mut |_, daughters| {
                    daughters.iter().for_each(|&daughter| is_reachable[daughter as usize] = true);
                });
            }
        }
        let mut forest = Forest::default();
        let mut node_ids = vec![ForestNodeId(0); self.edges.len()];
        let mut hyperedges = Vec::new();
        for (id, edge) in self.edges.iter().enumerate().filter(|&(id, _)| is_reachable[id]) {
            self.visit_hyperedges(id as u32, &mut |label, daughters| {
                let daughters = daughters.iter().map(|&daughter| node_ids[daughter as usize]);
                hyperedges.push(Hyperedge { label, daughters: daughters.collect() });
            });
            // The oldest comes first, so that among equal scores the simplest tree does.
            node_ids[id] =
                forest.add_node(edge.start..edge.end, edge.sign, hyperedges.drain(..).rev());
        }
        forest.roots = root_edges.iter().map(|&root| node_ids[root as usize]).collect();
        forest
    }
}
