//! Computes the quick-check vector of a feature structure.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::check::QuickCheck;
use super::vector::QuickCheckVector;
use crate::engine::tfs::{Feature, TypeSignature, layout};
use crate::engine::types::TypeId;

const CACHE_BITS: u32 = 12;

/// Computes vectors for one quick check, and caches the vectors that type constraints imply.
pub(crate) struct QuickCheckReader {
    implied: ImpliedVectors,
}

/// A direct-mapped cache of the vector that a bare node implies, by path index and type.
struct ImpliedVectors {
    /// A key, and an index in `vectors`. Index 0 denotes a node that implies nothing.
    slots: Vec<(u64, usize)>,
    vectors: IndexSet<QuickCheckVector, FxBuildHasher>,
}

struct VectorExtraction<'a> {
    check: &'a QuickCheck,
    signature: &'a TypeSignature,
    implied: &'a mut ImpliedVectors,
}

impl QuickCheckReader {
    pub fn new() -> Self {
        let slots = vec![(u64::MAX, 0); 1 << CACHE_BITS];
        Self { implied: ImpliedVectors { slots, vectors: IndexSet::default() } }
    }

    /// Returns the vector of the node at `address` in `words`, which is a frozen structure or a
    /// unifier's heap.
    pub fn read(
        &mut self,
        check: &QuickCheck,
        signature: &TypeSignature,
        words: &[u32],
        address: usize,
    ) -> QuickCheckVector {
        let mut vector = check.lane_mask;
        if !check.path_nodes.is_empty() {
            VectorExtraction { check, signature, implied: &mut self.implied }.read_node::<false>(
                words,
                address,
                0,
                &mut vector,
            );
        }
        vector
    }
}

impl VectorExtraction<'_> {
    #[inline(always)]
    fn read_node<const CONDITIONAL: bool>(
        &mut self,
        words: &[u32],
        address: usize,
        path_index: usize,
        vector: &mut QuickCheckVector,
    ) {
        let path_node = &self.check.path_nodes[path_index];
        let (address, header) = layout::resolve_forwards(words, address);
        let type_id = layout::decode_type(header);
        if let Some(&cleared_bits) =
            path_node.cleared_bits.get(type_id.0.wrapping_sub(path_node.first_type) as usize)
            && (!CONDITIONAL || path_node.absent_bit != 0)
        {
            path_node.lane.clear(
                if CONDITIONAL { cleared_bits } else { cleared_bits | path_node.absent_bit },
                vector,
            );
        }
        if usize::from(path_node.end) == path_index + 1 && path_node.emptiness.is_none() {
        } else if layout::decode_arc_count(header) != 0 {
            self.read_values::<CONDITIONAL>(words, address, path_index, vector);
        } else if CONDITIONAL {
            self.read_bare_node::<true>(type_id, path_index, vector);
        } else {
            let key = (path_index as u64) << 32 | u64::from(type_id.0);
            let slot = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS)) as usize;
            if self.implied.slots[slot].0 != key {
                let mut implied = self.check.lane_mask;
                self.implied.vectors.insert(implied);
                self.read_bare_node::<false>(type_id, path_index, &mut implied);
                self.implied.slots[slot] = (key, self.implied.vectors.insert_full(implied).0);
            }
            let index = self.implied.slots[slot].1;
            if index != 0 {
                let implied = &self.implied.vectors[index];
                vector.0.iter_mut().zip(&implied.0).for_each(|(word, implied)| *word &= implied);
            }
        }
    }

    fn read_values<const CONDITIONAL: bool>(
        &mut self,
        words: &[u32],
        address: usize,
        path_index: usize,
        vector: &mut QuickCheckVector,
    ) {
        let QuickCheck { path_nodes, lists, .. } = self.check;
        if !CONDITIONAL
            && let Some((position, lists)) = path_nodes[path_index].emptiness.zip(*lists)
            && let Some(is_empty) = lists.is_empty(&self.signature.hierarchy, words, address)
        {
            position.clear(1 << u32::from(is_empty), vector);
        }
        let (first_feature, children) =
            (path_nodes[path_index].first_feature, &path_nodes[path_index].children);
        let first_offset = address - layout::decode_arc_count(words[address]);
        for (&arc, offset) in words[first_offset..address].iter().zip(first_offset..) {
            let index = layout::decode_feature(arc).0.wrapping_sub(first_feature);
            if let Some(&child @ 1..) = children.get(usize::from(index)) {
                self.read_node::<CONDITIONAL>(
                    words,
                    layout::decode_target(arc, offset),
                    child.into(),
                    vector,
                );
            }
        }
    }

    #[inline(never)]
    fn read_bare_node<const CONDITIONAL: bool>(
        &mut self,
        type_id: TypeId,
        path_index: usize,
        vector: &mut QuickCheckVector,
    ) {
        let (path_nodes, signature) = (&self.check.path_nodes, self.signature);
        let words = signature.constraint(type_id).0;
        self.read_values::<CONDITIONAL>(words, words.len() - 1, path_index, vector);
        let mut next = path_index + 1;
        while next < usize::from(path_nodes[path_index].end) {
            if let Some((words, address)) =
                signature.find_conditional_value(type_id, Feature(path_nodes[next].feature))
            {
                self.read_node::<true>(words, address, next, vector);
            }
            next = path_nodes[next].end.into();
        }
    }
}
