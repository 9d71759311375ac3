//! The layout of lanes in a vector, and the test of two vectors for compatibility.

use std::collections::BTreeMap;

use super::difference_lists::DifferenceLists;
use super::lane::build_lane;
use super::vector::{LEADING_WORD_COUNT, QuickCheckPrefix, QuickCheckVector, WORD_COUNT};
use crate::engine::tfs::{Feature, TypeSignature};
use crate::engine::types::{TypeId, iterate_set_bits};

const MAX_LANE_WIDTH: usize = 31;

/// The property that a probe tests at its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ProbeKind {
    Type,
    Emptiness,
}

/// A candidate path for the quick check, which gets a lane if one fits.
pub(crate) struct QuickCheckProbe<'a> {
    pub path: &'a [Feature],
    pub test: ProbeKind,
    /// The pairs of types that clash at `path`, the most frequent first.
    pub clashes: Vec<[TypeId; 2]>,
    pub is_conditional: bool,
}

#[derive(Clone, Copy, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct LanePosition {
    word: u8,
    shift: u8,
}

impl LanePosition {
    #[inline]
    pub fn clear(self, bits: u32, vector: &mut QuickCheckVector) {
        vector.0[usize::from(self.word)] &= !(u64::from(bits) << self.shift);
    }
}

/// A node of the trie of paths, which is stored in preorder.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct PathNode {
    pub feature: u16,
    /// The index of the first node after this node's subtree.
    pub end: u16,
    /// For each feature from `first_feature` on, the index of the child node, or 0.
    pub first_feature: u16,
    pub children: Vec<u16>,
    pub lane: LanePosition,
    /// The lane's absent bit, or 0.
    pub absent_bit: u32,
    /// For each type from `first_type` on, the lane bits to clear. Empty if the node has no lane.
    pub first_type: u32,
    pub cleared_bits: Vec<u32>,
    pub emptiness: Option<LanePosition>,
}

#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct QuickCheck {
    pub(super) path_nodes: Vec<PathNode>,
    /// Every bit of every lane.
    pub(super) lane_mask: QuickCheckVector,
    /// The bit above each lane. Adding `lane_mask` carries into it unless the lane is empty.
    guards: QuickCheckVector,
    pub(super) lists: Option<DifferenceLists>,
}

impl QuickCheck {
    /// Assigns lanes to `probes` in order, until the vector is full.
    pub(crate) fn new<'a>(
        signature: &TypeSignature,
        probes: impl Iterator<Item = QuickCheckProbe<'a>>,
    ) -> Self {
        let mut check =
            Self { lists: DifferenceLists::from_signature(signature), ..Self::default() };
        let mut used_bits = [0; WORD_COUNT];
        let mut tree: BTreeMap<&[Feature], PathNode> = BTreeMap::new();
        for QuickCheckProbe { path, test, clashes, is_conditional } in probes {
            let max_free_bits = used_bits
                .iter()
                .map(|used_bits| 63 - usize::min(*used_bits, 63))
                .max()
                .unwrap_or(0);
            if max_free_bits < 3 {
                break;
            }
            let most_general =
                path.last().map_or(TypeId::TOP, |&feature| signature.value_type(feature));
            let most_general = signature.hierarchy.to_proper_type(most_general);
            let (classes, cleared_bits) = match test {
                ProbeKind::Type => build_lane(
                    &signature.hierarchy,
                    most_general,
                    &clashes,
                    max_free_bits.min(MAX_LANE_WIDTH) - 1,
                ),
                ProbeKind::Emptiness => (2, Vec::new()),
            };
            let width = classes + usize::from(is_conditional);
            let Some(word) = used_bits
                .iter()
                .position(|used_bits| used_bits + width < 64)
                .filter(|_| classes > 1)
            else {
                continue;
            };
            let position = LanePosition { word: word as u8, shift: used_bits[word] as u8 };
            used_bits[word] += width + 1;
            check.lane_mask.0[word] |= ((1 << width) - 1) << position.shift;
            check.guards.0[word] |= 1 << (used_bits[word] - 1);
            (0..path.len()).for_each(|len| _ = tree.entry(&path[..len]).or_default());
            let path_node = tree.entry(path).or_default();
            if test == ProbeKind::Emptiness {
                path_node.emptiness = Some(position);
            } else {
                (path_node.lane, path_node.first_type, path_node.cleared_bits) =
                    (position, most_general.0, cleared_bits);
                path_node.absent_bit = u32::from(is_conditional) << classes;
            }
        }
        let paths: Vec<&[Feature]> = tree.keys().copied().collect();
        for (path_index, (path, path_node)) in tree.into_iter().enumerate() {
            let subtree_size =
                paths[path_index..].iter().take_while(|other| other.starts_with(path)).count();
            let feature = path.last().map_or(0, |feature| feature.0);
            let mut path_node =
                PathNode { feature, end: (path_index + subtree_size) as u16, ..path_node };
            for child in (path_index..path_index + subtree_size)
                .filter(|&index| paths[index].len() == path.len() + 1)
            {
                let feature = paths[child][path.len()].0;
                if path_node.children.is_empty() {
                    path_node.first_feature = feature;
                }
                path_node.children.resize(usize::from(feature - path_node.first_feature), 0);
                path_node.children.push(child as u16);
            }
            check.path_nodes.push(path_node);
        }
        check
    }

    /// Returns false only if the structures of `a` and `b` cannot unify.
    #[inline(always)]
    pub fn may_unify(&self, a: &QuickCheckVector, b: &QuickCheckVector) -> bool {
        self.are_words_compatible(a, b, 0..LEADING_WORD_COUNT)
            && self.are_words_compatible(a, b, LEADING_WORD_COUNT..WORD_COUNT)
    }

    /// A necessary condition for [`QuickCheck::may_unify`].
    #[inline(always)]
    pub fn may_unify_prefixes(&self, a: &QuickCheckPrefix, b: &QuickCheckPrefix) -> bool {
        let get_empty_lanes = |index| self.get_empty_lanes(a.0[index] & b.0[index], index);
        (0..LEADING_WORD_COUNT).fold(0, |lanes, index| lanes | get_empty_lanes(index)) == 0
    }

    /// Returns the guard bit of each empty lane of `word`, which is word `index` of a vector.
    #[inline(always)]
    fn get_empty_lanes(&self, word: u64, index: usize) -> u64 {
        !word.wrapping_add(self.lane_mask.0[index]) & self.guards.0[index]
    }

    #[inline(always)]
    fn are_words_compatible(
        &self,
        a: &QuickCheckVector,
        b: &QuickCheckVector,
        words: std::ops::Range<usize>,
    ) -> bool {
        words.fold(0, |lanes, index| lanes | self.get_empty_lanes(a.0[index] & b.0[index], index))
            == 0
    }

    /// Returns a mask with a bit for each of at most 64 `vectors` that may unify with `other`.
    pub fn select_compatible(&self, vectors: &[QuickCheckVector], other: &QuickCheckVector) -> u64 {
        // This is branch-free, because the results are unpredictable.
        let candidates = vectors.iter().rev().fold(0, |bits, vector| {
            bits << 1 | u64::from(self.are_words_compatible(vector, other, 0..LEADING_WORD_COUNT))
        });
        iterate_set_bits(candidates).fold(0, |bits, index| {
            bits | u64::from(self.are_words_compatible(
                &vectors[index],
                other,
                LEADING_WORD_COUNT..WORD_COUNT,
            )) << index
        })
    }
}
