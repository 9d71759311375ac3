//! Unification, on scratch copies of the operands.
//!
//! Copying a flat structure is cheaper than keeping an undo trail, and lets one structure be an
//! operand any number of times.

use std::sync::Arc;

use super::cell::{UnificationFailure, UnifierCell};
use super::freezer::Freezer;
use super::layout::{
    self, FORWARD, LOW_BITS, decode_arc_count, decode_feature, decode_type, encode_header,
    resolve_forwards,
};
use super::pool::PoolSlice;
use super::signature::TypeSignature;
use super::structure::FeatureStructureRef;
use crate::engine::types::TypeId;

const GLB_CACHE_BITS: u32 = 13;
const NO_GLB: u32 = LOW_BITS - 1;

/// Scratch memory for unification. After a failure, its cells are valid only for diagnosis.
pub struct Unifier {
    pub(crate) signature: Arc<TypeSignature>,
    pub(super) heap: Vec<u32>,
    pending: Vec<(u32, u32)>,
    /// A direct-mapped cache. Each entry packs two types and their glb, 21 bits each.
    glb_cache: Box<[u64]>,
    pub(super) failure: UnificationFailure,
    pub(super) freezer: Freezer,
    /// The type of a summarised list's first cell before it was summarised.
    cons_type: TypeId,
}

impl Unifier {
    /// The type of a summary cell, which replaces one or more list cells and omits their members.
    pub(super) const ELIDED: TypeId = TypeId(LOW_BITS);

    pub fn new(signature: Arc<TypeSignature>) -> Self {
        let cons =
            signature.find_feature("REST").map_or(TypeId::TOP, |rest| signature.introducer(rest));
        Self {
            signature,
            heap: Vec::new(),
            pending: Vec::new(),
            glb_cache: vec![0; 1 << GLB_CACHE_BITS].into(),
            failure: UnificationFailure::Cycle,
            freezer: Freezer::default(),
            cons_type: cons,
        }
    }

    pub fn signature(&self) -> &TypeSignature {
        &self.signature
    }

    #[inline]
    pub fn clear(&mut self) {
        self.heap.clear();
    }

    /// Returns the number of words in the heap.
    pub fn word_count(&self) -> usize {
        self.heap.len()
    }

    /// Copies `structure` to the heap, and returns its root.
    #[inline]
    pub fn load<'a>(&mut self, structure: impl Into<FeatureStructureRef<'a>>) -> UnifierCell {
        self.heap.extend_from_slice(structure.into().0);
        UnifierCell(self.heap.len() as u32 - 1)
    }

    #[inline]
    pub(crate) fn load_pooled(&mut self, words: PoolSlice) -> UnifierCell {
        self.heap.extend_from_slice(self.signature.pool.get(words));
        UnifierCell(self.heap.len() as u32 - 1)
    }

    /// Adds a bare node of `type_id`.
    pub fn create_node(&mut self, type_id: TypeId) -> UnifierCell {
        self.load(FeatureStructureRef(&[encode_header(type_id, 0)]))
    }

    pub fn get_type(&self, cell: UnifierCell) -> TypeId {
        decode_type(resolve_forwards(&self.heap, cell.index()).1)
    }

    /// Returns the canonical cell among all that have been unified with `cell`.
    pub fn find_representative(&self, cell: UnifierCell) -> UnifierCell {
        UnifierCell(resolve_forwards(&self.heap, cell.index()).0 as u32)
    }

    pub fn failure(&self) -> UnificationFailure {
        self.failure
    }

    pub(crate) fn words(&self) -> &[u32] {
        &self.heap
    }

    /// Unifies `cell` with `type_id`, and returns whether that succeeded.
    pub fn constrain_type(&mut self, cell: UnifierCell, type_id: TypeId) -> bool {
        let other = self.create_node(type_id);
        self.unify(cell, other)
    }

    /// Unifies `a` and `b`, and applies the constraints of the resulting types. Cycles are detected
    /// only on freezing.
    pub fn unify(&mut self, a: UnifierCell, b: UnifierCell) -> bool {
        if self.heap.len() >= layout::MAX_WORDS {
            return self.fail(UnificationFailure::TooLarge);
        }
        self.pending.clear();
        self.unify_pending((a.0, b.0))
    }

    /// Resumes after a [`UnificationFailure::Clash`], with `value` substituted for both nodes. It
    /// is meant for diagnosis.
    pub fn override_clash(&mut self, value: UnifierCell) -> bool {
        let UnificationFailure::Clash(a, b) = self.failure else { return false };
        [a, b].into_iter().for_each(|cell| self.heap[cell.index()] = FORWARD | value.0);
        self.pending.pop().is_none_or(|pair| self.unify_pending(pair))
    }

    fn unify_pending(&mut self, mut pair: (u32, u32)) -> bool {
        loop {
            if !self.unify_nodes(pair.0 as usize, pair.1 as usize) {
                return false;
            }
            match self.pending.pop() {
                Some(next) => pair = next,
                None => return true,
            }
        }
    }

    #[inline(always)]
    fn unify_nodes(&mut self, a: usize, b: usize) -> bool {
        let (mut a, mut a_header) = resolve_forwards(&self.heap, a);
        let (mut b, mut b_header) = resolve_forwards(&self.heap, b);
        if a == b {
            return true;
        }
        let (a_type, b_type) = (decode_type(a_header), decode_type(b_header));
        let glb = if a_type == b_type { a_type } else { self.get_cached_glb(a_type, b_type) };
        if glb.0 >= NO_GLB && !self.is_compatible_with_summary(a, b) {
            return false;
        }
        if decode_arc_count(a_header) > decode_arc_count(b_header) {
            (a, a_header, b, b_header) = (b, b_header, a, a_header);
        }
        let mut is_constrained = decode_type(b_header) == glb;
        let merged = if decode_arc_count(a_header) == 0 {
            is_constrained |= decode_arc_count(b_header) == 0;
            self.heap[b] = b_header & !LOW_BITS | glb.0;
            b
        } else {
            is_constrained |= decode_type(a_header) == glb;
            let Some(merged) = self.merge_arcs(a, b, glb) else {
                return self.fail(UnificationFailure::TooLarge);
            };
            if merged != b {
                self.heap[b] = FORWARD | merged as u32;
            }
            merged
        };
        self.heap[a] = FORWARD | merged as u32;
        is_constrained || self.schedule_constraint(merged, glb)
    }

    /// Schedules the values that both nodes have, and returns a node with the arcs of both. That is
    /// `b` if it has every feature of `a`.
    #[inline(always)]
    fn merge_arcs(&mut self, a: usize, b: usize, type_id: TypeId) -> Option<usize> {
        let (a_start, b_start) =
            (a - decode_arc_count(self.heap[a]), b - decode_arc_count(self.heap[b]));
        let (a_arcs, b_arcs) = (&self.heap[a_start..a], &self.heap[b_start..b]);
        let (mut a_index, mut b_index, pending_count) = (0, 0, self.pending.len());
        while let (Some(&a_arc), Some(&b_arc)) = (a_arcs.get(a_index), b_arcs.get(b_index)) {
            let (a_feature, b_feature) = (decode_feature(a_arc), decode_feature(b_arc));
            if a_feature == b_feature {
                let values = (
                    layout::decode_target(a_arc, a_start + a_index),
                    layout::decode_target(b_arc, b_start + b_index),
                );
                self.pending.push((values.0 as u32, values.1 as u32));
            }
            a_index += usize::from(a_feature <= b_feature);
            b_index += usize::from(b_feature <= a_feature);
        }
        if self.pending.len() - pending_count == a_arcs.len() {
            self.heap[b] = self.heap[b] & !LOW_BITS | type_id.0;
            return Some(b);
        }
        self.write_union(a, b, type_id)
    }

    /// Writes a node with the arcs of both nodes.
    #[inline(always)]
    fn write_union(&mut self, a: usize, b: usize, type_id: TypeId) -> Option<usize> {
        let (mut a_index, mut b_index) =
            (a - decode_arc_count(self.heap[a]), b - decode_arc_count(self.heap[b]));
        let start = self.heap.len();
        let heap = &mut self.heap;
        // An arc holds a relative offset, which grows by the distance that the arc is moved.
        while a_index < a && b_index < b {
            let (a_arc, b_arc) = (heap[a_index], heap[b_index]);
            let (a_feature, b_feature) = (decode_feature(a_arc), decode_feature(b_arc));
            let moved = if a_feature <= b_feature {
                a_arc.wrapping_sub(a_index as u32)
            } else {
                b_arc.wrapping_sub(b_index as u32)
            };
            heap.push(moved.wrapping_add(heap.len() as u32));
            a_index += usize::from(a_feature <= b_feature);
            b_index += usize::from(b_feature <= a_feature);
        }
        for address in if a_index < a { a_index..a } else { b_index..b } {
            heap.push(heap[address].wrapping_add((heap.len() - address) as u32));
        }
        let merged = heap.len();
        heap.push(encode_header(type_id, merged - start));
        (merged < layout::MAX_WORDS).then_some(merged)
    }

    fn schedule_constraint(&mut self, node: usize, type_id: TypeId) -> bool {
        if self.signature.get_constraint_entry(type_id).words.len == 1 {
            return true;
        }
        let Some(root) = self.load_constraint(type_id) else { return false };
        self.pending.push((node as u32, root as u32));
        true
    }

    pub(super) fn load_constraint(&mut self, type_id: TypeId) -> Option<usize> {
        let Some((root, body)) = self.signature.constraint(type_id).0.split_last() else {
            self.failure =
                UnificationFailure::Unexpanded(self.signature.hierarchy.to_proper_type(type_id));
            return None;
        };
        self.heap.extend_from_slice(body);
        // A string inherits the constraint of the string type, but keeps its own id.
        self.heap.push(root & !LOW_BITS | type_id.0);
        Some(self.heap.len() - 1)
    }

    #[inline(always)]
    fn get_cached_glb(&mut self, a: TypeId, b: TypeId) -> TypeId {
        let key = u64::from(a.0.min(b.0)) << 21 | u64::from(a.0.max(b.0));
        let slot = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - GLB_CACHE_BITS)) as usize;
        if self.glb_cache[slot] >> 21 != key {
            self.glb_cache[slot] = key << 21 | u64::from(self.compute_glb(a, b));
        }
        decode_type(self.glb_cache[slot] as u32)
    }

    #[cold]
    fn compute_glb(&self, a: TypeId, b: TypeId) -> u32 {
        if a.max(b) == Self::ELIDED {
            return Self::ELIDED.0;
        }
        self.signature.hierarchy.glb(a, b).map_or(NO_GLB, |glb| glb.0)
    }

    /// Handles two nodes that have no glb or include a summary cell. Returns whether the other node
    /// accepts any nonempty list, and otherwise records the failure.
    #[cold]
    fn is_compatible_with_summary(&mut self, a: usize, b: usize) -> bool {
        let (a_type, b_type) = (decode_type(self.heap[a]), decode_type(self.heap[b]));
        let (other, hierarchy) = (a_type.min(b_type), &self.signature.hierarchy);
        if a_type.max(b_type) == Self::ELIDED {
            if other != self.cons_type && hierarchy.subsumes(other, self.cons_type) {
                return true;
            }
            if other == Self::ELIDED || hierarchy.glb(other, self.cons_type).is_some() {
                return self.fail(UnificationFailure::Undecided);
            }
        }
        self.fail(UnificationFailure::Clash(UnifierCell(a as u32), UnifierCell(b as u32)))
    }

    pub(super) fn fail(&mut self, failure: UnificationFailure) -> bool {
        self.failure = failure;
        false
    }
}
