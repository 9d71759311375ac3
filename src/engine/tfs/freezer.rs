//! The two passes of freezing: a traversal of the unifier's heap, and the canonical output.

use super::cell::UnificationFailure;
use super::layout::{
    self, FORWARD, ONE_REFERENCE, REFERENCES, decode_arc_count, decode_feature, decode_type,
};
use super::restrictor::Restrictor;
use super::signature::TypeSignature;
use crate::engine::types::TypeId;

/// The maximum length of a path in a structure.
const MAX_DEPTH: u32 = 4000;

/// Marks a visited cell, together with [`FORWARD`] and the index of its [`VisitedNode`].
const VISITED: u32 = 1 << 30;
const ON_PATH: u32 = u32::MAX;
const DROPPED: u32 = u32::MAX;
/// A value of [`VisitedNode::implied_header`] that matches no header.
const NEVER_IMPLIED: u32 = u32::MAX;
/// The entry at index 0, to which restricted arcs point.
const REMOVED: VisitedNode =
    VisitedNode { header: 0, implied_header: 0, cell: 0, first_descendant: 0 };

#[derive(Clone, Copy)]
struct VisitedNode {
    header: u32,
    /// The header that the node's feature implies. A node with this header is omitted.
    implied_header: u32,
    /// The node's address in the unifier, where its arcs now hold visit indices.
    cell: u32,
    /// The visit index of the node's first descendant.
    first_descendant: u32,
}

#[derive(Clone, Copy, Default)]
struct OutputRange {
    /// The output offset of the node's first descendant.
    start: u32,
    address: u32,
}

/// The buffers for freezing, which only grow. Sharing is known only after a full traversal, so
/// there are two passes: one lists the nodes in postorder, and one writes those that their types do
/// not imply.
#[derive(Default)]
pub(super) struct Freezer {
    visits: Vec<VisitedNode>,
    visit_count: usize,
    output_ranges: Vec<OutputRange>,
    output: Vec<u32>,
}

struct NodeTraversal<'a> {
    visits: &'a mut [VisitedNode],
    heap: &'a mut [u32],
    value_types: &'a [TypeId],
    restrictor: &'a Restrictor,
    failure: Option<UnificationFailure>,
}

impl NodeTraversal<'_> {
    /// Returns the visit index of the node at `address`, and advances `visit_count`.
    #[inline(always)]
    fn visit(
        &mut self,
        mut address: usize,
        implied_header: u32,
        depth: u32,
        visit_count: &mut u32,
    ) -> u32 {
        let mut word = self.heap[address];
        while word & (FORWARD | VISITED) == FORWARD {
            address = (word ^ FORWARD) as usize;
            word = self.heap[address];
        }
        if word & FORWARD != 0 {
            let visit_index = word & layout::LOW_BITS;
            match self.visits.get_mut(visit_index as usize).filter(|_| word != ON_PATH) {
                Some(node) => {
                    node.header += u32::from(node.header & REFERENCES != REFERENCES) * ONE_REFERENCE
                }
                None => self.failure = Some(UnificationFailure::Cycle),
            }
            return visit_index;
        }
        let first_descendant = *visit_count;
        if decode_arc_count(word) != 0 {
            *visit_count = self.visit_values(address, word, depth, first_descendant);
        }
        let visit_index = *visit_count;
        self.visits[visit_index as usize] = VisitedNode {
            header: word & !REFERENCES,
            implied_header,
            cell: address as u32,
            first_descendant,
        };
        self.heap[address] = FORWARD | VISITED | visit_index;
        *visit_count += 1;
        visit_index
    }

    fn visit_values(&mut self, node: usize, header: u32, depth: u32, mut visit_count: u32) -> u32 {
        if depth > MAX_DEPTH {
            self.failure = Some(UnificationFailure::TooLarge);
            return visit_count;
        }
        self.heap[node] = ON_PATH;
        for arc_address in node - decode_arc_count(header)..node {
            let arc = self.heap[arc_address];
            let feature = decode_feature(arc);
            let mut visit_index = 0;
            if !self.restrictor.removes(feature) {
                let implied_header = self.value_types[feature.index()].0;
                visit_index = self.visit(
                    layout::decode_target(arc, arc_address),
                    implied_header,
                    depth + 1,
                    &mut visit_count,
                );
            }
            self.heap[arc_address] = arc & !layout::LOW_BITS | visit_index;
        }
        visit_count
    }
}

impl Freezer {
    /// Starts a new output, and grows the buffers to fit a heap of `heap_size` words.
    pub fn reset(&mut self, heap_size: usize) {
        if self.visits.len() <= heap_size {
            self.visits.resize(heap_size + 1, REMOVED);
            self.output_ranges.resize(heap_size + 1, OutputRange::default());
            self.output.resize(heap_size + 1, 0);
        }
        self.visit_count = 1;
    }

    /// Lists the nodes under the address `root`, and returns the visit index of `root`.
    #[inline]
    pub fn traverse(
        &mut self,
        heap: &mut [u32],
        root: usize,
        signature: &TypeSignature,
        restrictor: &Restrictor,
    ) -> Result<usize, UnificationFailure> {
        let failure = (heap.len() >= layout::MAX_WORDS).then_some(UnificationFailure::TooLarge);
        let value_types = &signature.features.values;
        let mut traversal =
            NodeTraversal { visits: &mut self.visits, heap, value_types, restrictor, failure };
        let mut visit_count = self.visit_count as u32;
        let visit_index = traversal.visit(root, NEVER_IMPLIED, 0, &mut visit_count) as usize;
        self.visit_count = visit_count as usize;
        traversal.failure.map_or(Ok(visit_index), Err)
    }

    /// Returns the first `len` words of the output.
    #[inline]
    pub fn get_output(&self, len: usize) -> &[u32] {
        &self.output[..len]
    }

    /// Writes the visited nodes, followed by the address of each root in `root_indices`.
    pub fn write_parts(
        &mut self,
        heap: &[u32],
        signature: &TypeSignature,
        root_indices: &[usize],
    ) -> &[u32] {
        root_indices.iter().for_each(|&index| self.visits[index].implied_header = NEVER_IMPLIED);
        let len = self.write(heap, signature);
        for (word, &index) in self.output[len..].iter_mut().zip(root_indices) {
            *word = self.output_ranges[index].address;
        }
        self.get_output(len + root_indices.len())
    }

    /// Writes the visited nodes to `output`, and returns the number of words written.
    pub fn write(&mut self, heap: &[u32], signature: &TypeSignature) -> usize {
        let visits = &self.visits[..self.visit_count];
        let (output_ranges, output) =
            (&mut self.output_ranges[..visits.len()], &mut self.output[..]);
        output_ranges[0].address = DROPPED;
        let mut len = 0;
        for (visit_index, &VisitedNode { mut header, implied_header, cell, first_descendant }) in
            visits.iter().enumerate().skip(1)
        {
            output_ranges[visit_index].start = len as u32;
            if decode_arc_count(header) != 0 {
                let (start, first_arc) =
                    (output_ranges[first_descendant as usize].start as usize, len);
                output_ranges[visit_index].start = start as u32;
                for &arc in &heap[cell as usize - decode_arc_count(header)..cell as usize] {
                    let value = output_ranges[(arc & layout::LOW_BITS) as usize].address;
                    output[len] = arc & !layout::LOW_BITS | (len as u32).wrapping_sub(value);
                    len += usize::from(value != DROPPED);
                }
                let mut arc_count = len - first_arc;
                let constraint = signature.get_constraint_entry(decode_type(header));
                if constraint.comparable_len as usize == len - start + 1
                    && implied_header != NEVER_IMPLIED
                {
                    let words = signature.pool.get(constraint.words);
                    // These slices are too short for a call of `memcmp` to be faster.
                    if decode_arc_count(words[len - start]) == arc_count
                        && output[start..len].iter().zip(words).all(|(a, b)| a == b)
                    {
                        (len, arc_count) = (start, 0);
                    }
                }
                header =
                    header & REFERENCES | layout::encode_header(decode_type(header), arc_count);
            }
            output[len] = header;
            output_ranges[visit_index].address =
                if header == implied_header { DROPPED } else { len as u32 };
            len += usize::from(header != implied_header);
        }
        len
    }
}
