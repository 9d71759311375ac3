//! Generalisation of two feature structures.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cell::UnifierCell;
use super::layout::{self, REFERENCES, decode_arc_count, decode_type};
use super::signature::TypeSignature;
use super::structure::FeatureStructureRef;
use super::unifier::Unifier;

/// A node of an operand. `context` identifies the occurrence of the type constraint that contains
/// it, and is 0 outside constraints.
#[derive(Clone, Copy)]
struct Operand<'a> {
    words: &'a [u32],
    address: usize,
    context: u32,
}

struct Generaliser<'a> {
    signature: &'a TypeSignature,
    heap: &'a mut Vec<u32>,
    /// The address of the result for each pair of shared nodes.
    results: FxHashMap<[u32; 4], usize>,
    context_count: u32,
}

impl Unifier {
    /// Adds a structure that subsumes `a` and `b`. Each path has the least upper bound of its two
    /// types, and two paths are reentrant if they are reentrant in both operands.
    pub fn generalise(&mut self, a: FeatureStructureRef, b: FeatureStructureRef) -> UnifierCell {
        let [a, b] = [a, b].map(|FeatureStructureRef(words)| Operand {
            words,
            address: words.len() - 1,
            context: 0,
        });
        let Self { signature, heap, .. } = self;
        UnifierCell(
            Generaliser { signature, heap, results: FxHashMap::default(), context_count: 0 }
                .generalise_nodes(a, b) as u32,
        )
    }
}

impl<'a> Generaliser<'a> {
    fn generalise_nodes(&mut self, a: Operand<'a>, b: Operand<'a>) -> usize {
        let (a_header, b_header) = (a.words[a.address], b.words[b.address]);
        let key = [a.address as u32, a.context, b.address as u32, b.context];
        let is_shared = a_header & REFERENCES != 0 && b_header & REFERENCES != 0;
        if is_shared && let Some(&cached_address) = self.results.get(&key) {
            return cached_address;
        }
        let type_id = self.signature.hierarchy.lub(decode_type(a_header), decode_type(b_header));
        let mut arcs: SmallVec<_, 16> = SmallVec::new();
        let is_bare_lub = |header| decode_arc_count(header) == 0 && decode_type(header) == type_id;
        if !is_bare_lub(a_header) && !is_bare_lub(b_header) {
            let (a, b) = (self.expand_operand(a), self.expand_operand(b));
            let mut b_arcs = layout::iterate_arcs(b.words, b.address).peekable();
            for (feature, a_address) in layout::iterate_arcs(a.words, a.address) {
                while b_arcs.next_if(|&(other, _)| other < feature).is_some() {}
                if let Some((_, b_address)) = b_arcs.next_if(|&(other, _)| other == feature) {
                    arcs.push((
                        feature,
                        self.generalise_nodes(
                            Operand { address: a_address, ..a },
                            Operand { address: b_address, ..b },
                        ),
                    ));
                }
            }
        }
        for &(feature, value) in &arcs {
            self.heap.push(layout::encode_arc(feature, self.heap.len(), value));
        }
        let address = self.heap.len();
        self.heap.push(layout::encode_header(type_id, arcs.len()));
        if is_shared {
            self.results.insert(key, address);
        }
        address
    }

    fn expand_operand(&mut self, operand: Operand<'a>) -> Operand<'a> {
        if decode_arc_count(operand.words[operand.address]) != 0 {
            return operand;
        }
        self.context_count += 1;
        let (words, address) = self.signature.expand_bare_node(operand.words, operand.address);
        Operand { words, address, context: self.context_count }
    }
}
