//! The encoding of a feature structure as 32-bit words.
//!
//! A node is its arcs, sorted by feature, followed by its header, whose index is the node's
//! address. A node follows all its values, so the root is the last word. Arcs hold relative
//! offsets, so a structure is position-independent.
//!
//! ```text
//! header   0 | arcs: 7 | references beyond the first, at most 7: 3 | type: 21
//! arc      feature: 11 | distance back to the value: 21
//! forward  1 | address: 31        (only inside a unifier)
//! ```
//!
//! A *bare* node has no arcs and represents its type's whole constraint. A node with arcs includes
//! that constraint, and each feature that it omits has its most general value, unshared.

use super::feature::Feature;
use crate::engine::types::TypeId;

pub const MAX_FEATURES: usize = 1 << 11;
pub const MAX_ARCS: usize = 127;
pub const MAX_WORDS: usize = 1 << 21;

pub const LOW_BITS: u32 = TypeId::LIMIT - 1;
pub const ONE_REFERENCE: u32 = 1 << 21;
pub const REFERENCES: u32 = 7 * ONE_REFERENCE;
pub const FORWARD: u32 = 1 << 31;

#[inline]
pub fn encode_header(type_id: TypeId, arc_count: usize) -> u32 {
    (arc_count as u32) << 24 | type_id.0
}

#[inline]
pub fn decode_type(header: u32) -> TypeId {
    TypeId(header & LOW_BITS)
}

#[inline]
pub fn decode_arc_count(header: u32) -> usize {
    (header >> 24) as usize
}

#[inline]
pub fn decode_feature(arc: u32) -> Feature {
    Feature((arc >> 21) as u16)
}

/// Encodes an arc that is stored at `arc_address` and points to `value_address`.
#[inline]
pub fn encode_arc(feature: Feature, arc_address: usize, value_address: usize) -> u32 {
    u32::from(feature.0) << 21 | (arc_address - value_address) as u32
}

/// Returns the address of the value of `arc`, which is stored at `arc_address`.
#[inline]
pub fn decode_target(arc: u32, arc_address: usize) -> usize {
    arc_address - (arc & LOW_BITS) as usize
}

/// Follows forwarding pointers from `address`, and returns the final node's address and header.
#[inline]
pub fn resolve_forwards(words: &[u32], mut address: usize) -> (usize, u32) {
    loop {
        let word = words[address];
        if word & FORWARD == 0 {
            return (address, word);
        }
        address = (word ^ FORWARD) as usize;
    }
}

/// Yields the feature and value address of each stored arc of the node at `address`, which must not
/// be a forwarding pointer.
#[inline]
pub fn iterate_arcs(words: &[u32], address: usize) -> impl Iterator<Item = (Feature, usize)> {
    let first = address - decode_arc_count(words[address]);
    words[first..address]
        .iter()
        .zip(first..)
        .map(|(&arc, address)| (decode_feature(arc), decode_target(arc, address)))
}

/// Returns the address of the value of `feature`, if the node at `address` stores that arc.
#[inline]
pub fn find_value(words: &[u32], address: usize, feature: Feature) -> Option<usize> {
    let first = address - decode_arc_count(words[address]);
    let offset = words[first..address].iter().position(|&arc| decode_feature(arc) == feature)?;
    Some(decode_target(words[first + offset], first + offset))
}

/// Yields the address of each node of a frozen structure, root first.
pub fn iterate_addresses(words: &[u32]) -> impl Iterator<Item = usize> {
    std::iter::successors(words.len().checked_sub(1), |&address| {
        address.checked_sub(decode_arc_count(words[address]) + 1)
    })
}

/// Yields the headers of a frozen structure, root first.
pub fn iterate_headers(words: &[u32]) -> impl Iterator<Item = u32> {
    iterate_addresses(words).map(|address| words[address])
}

/// Yields the feature of each arc of a frozen structure.
pub fn iterate_features(words: &[u32]) -> impl Iterator<Item = Feature> {
    iterate_addresses(words)
        .flat_map(|address| iterate_arcs(words, address))
        .map(|(feature, _)| feature)
}
