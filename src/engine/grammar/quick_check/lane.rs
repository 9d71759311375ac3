//! Partitions the types at one path into the classes that form its lane.

use itertools::Itertools;

use crate::engine::types::{Hierarchy, TypeId};

/// Builds a lane that separates as many `clashes` as `max_class_count` allows. Returns the number
/// of classes and, for each type from `most_general` on, the bits to clear.
pub(super) fn build_lane(
    hierarchy: &Hierarchy,
    most_general: TypeId,
    clashes: &[[TypeId; 2]],
    max_class_count: usize,
) -> (usize, Vec<u32>) {
    // Strings are subtypes of the string type, so it counts as a leaf even if it has declared
    // subtypes.
    let leaves = |type_id| {
        hierarchy
            .descendants(type_id)
            .filter(|&type_id| hierarchy.is_leaf(type_id) || type_id == hierarchy.string_type())
    };
    let types: Vec<TypeId> = hierarchy.descendants(most_general).collect();
    let first = most_general.index();
    let mut bits = vec![0u32; types.last().map_or(0, |last| last.index() + 1 - first)];
    leaves(most_general).for_each(|leaf| bits[leaf.index() - first] = 1);
    let mut classes = 1;
    let first_leaves: Vec<TypeId> = leaves(most_general).take(5).collect();
    let leaf_pairs =
        first_leaves.iter().copied().array_combinations().filter(|_| first_leaves.len() < 5);
    let pairs = clashes.iter().copied().chain(leaf_pairs);
    for [general, other] in
        pairs.filter(|pair| pair.iter().all(|&type_id| hierarchy.subsumes(most_general, type_id)))
    {
        // Splitting only the classes that both types have keeps lanes narrow.
        let get_classes =
            |type_id| leaves(type_id).fold(0, |classes, leaf| classes | bits[leaf.index() - first]);
        let common: u32 = get_classes(general) & get_classes(other);
        if common != 0 && classes + common.count_ones() as usize <= max_class_count {
            for leaf in leaves(general) {
                let class = &mut bits[leaf.index() - first];
                if *class & common != 0 {
                    *class = 1 << (classes as u32 + (common & (*class - 1)).count_ones());
                }
            }
            classes += common.count_ones() as usize;
        }
    }
    for &type_id in types.iter().rev() {
        for parent in hierarchy.parents(type_id).iter().filter(|parent| parent.index() >= first) {
            bits[parent.index() - first] |= bits[type_id.index() - first];
        }
    }
    let lane_mask = (1 << classes) - 1;
    let cleared_bits = bits.iter().zip(most_general.0..);
    let cleared_bits = cleared_bits.map(|(bits, type_id)| {
        if hierarchy.subsumes(most_general, TypeId(type_id)) { lane_mask & !bits } else { 0 }
    });
    (classes, cleared_bits.collect())
}
