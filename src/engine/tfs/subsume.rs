//! The subsumption test between feature structures.

use super::layout::{self, REFERENCES, decode_arc_count, decode_feature, decode_type};
use super::signature::TypeSignature;
use super::structure::FeatureStructureRef;
use super::unifier::Unifier;

struct SubsumptionCheck<'a> {
    signature: &'a TypeSignature,
    general: &'a [u32],
    /// For each visited shared node of `general`, the id of the corresponding specific node.
    counterparts: &'a mut [u32],
    /// The first unused node id. Each occurrence of a type constraint gets new ids.
    next_node_id: u32,
}

const UNVISITED: u32 = u32::MAX;

impl Unifier {
    /// Whether `general` subsumes `specific`. It clears the unifier.
    pub fn subsumes(
        &mut self,
        general: FeatureStructureRef,
        specific: FeatureStructureRef,
    ) -> bool {
        let (FeatureStructureRef(general), FeatureStructureRef(specific)) = (general, specific);
        self.heap.clear();
        self.heap.resize(general.len(), UNVISITED);
        let next_node_id = specific.len() as u32;
        let mut check = SubsumptionCheck {
            signature: &self.signature,
            general,
            counterparts: &mut self.heap,
            next_node_id,
        };
        let subsumes = check.subsumes_node(general.len() - 1, specific, specific.len() - 1, 0);
        self.heap.clear();
        subsumes
    }
}

impl SubsumptionCheck<'_> {
    /// The id of a node of `words` is `base_id` plus its address.
    #[inline(always)]
    fn subsumes_node(
        &mut self,
        general_address: usize,
        words: &[u32],
        address: usize,
        base_id: u32,
    ) -> bool {
        let header = self.general[general_address];
        if header & REFERENCES != 0 {
            let node_id = base_id + address as u32;
            let counterpart = std::mem::replace(&mut self.counterparts[general_address], node_id);
            if counterpart != UNVISITED {
                return counterpart == node_id;
            }
        }
        let (general_type, specific_type) = (decode_type(header), decode_type(words[address]));
        (general_type == specific_type
            || self.signature.hierarchy.subsumes(general_type, specific_type))
            && (decode_arc_count(header) == 0
                || self.subsumes_values(general_address, words, address, base_id))
    }

    fn subsumes_values(
        &mut self,
        general_address: usize,
        words: &[u32],
        address: usize,
        mut base_id: u32,
    ) -> bool {
        let is_bare = decode_arc_count(words[address]) == 0;
        let (words, address) = self.signature.expand_bare_node(words, address);
        if is_bare {
            base_id = self.next_node_id;
            self.next_node_id += words.len() as u32;
        }
        // A stored arc is more specific than an omitted one, so each needs a counterpart.
        let mut offset = address - decode_arc_count(words[address]);
        for general_offset in
            general_address - decode_arc_count(self.general[general_address])..general_address
        {
            let general_arc = self.general[general_offset];
            while offset < address && decode_feature(words[offset]) < decode_feature(general_arc) {
                offset += 1;
            }
            if offset == address || decode_feature(words[offset]) != decode_feature(general_arc) {
                return false;
            }
            let general_value = layout::decode_target(general_arc, general_offset);
            if !self.subsumes_node(
                general_value,
                words,
                layout::decode_target(words[offset], offset),
                base_id,
            ) {
                return false;
            }
            offset += 1;
        }
        true
    }
}
