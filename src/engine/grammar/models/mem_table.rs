//! A `.mem` ranking model, compiled for look-up.
//!
//! The ancestor lists of its features form an Aho-Corasick automaton, whose states are *contexts*.
//! Each local tree has its own small hash table from contexts to weights. A weight includes those
//! under all shorter ancestor lists, so the first hit ends a look-up.

use xxhash_rust::xxh3::xxh3_64;

use super::hash_index::{HashIndex, probe};
use crate::formats::mem::MemNodeLabel;

/// The hash of a rule, a lexical type or a surface form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemLabel(u64);

impl MemLabel {
    /// The ancestor of a tree's top node.
    const ROOT: Self = Self(0);

    /// Names are case-insensitive.
    pub fn from_name(name: &str) -> Self {
        if name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
            Self(xxh3_64(name.as_bytes()))
        } else {
            Self(xxh3_64(name.to_lowercase().as_bytes()))
        }
    }

    /// Surface forms are case-sensitive.
    pub fn from_form(form: &str) -> Self {
        Self(!xxh3_64(form.as_bytes()))
    }

    pub(super) fn from_label(label: &MemNodeLabel) -> Self {
        match label {
            MemNodeLabel::Root => Self::ROOT,
            MemNodeLabel::Name(name) => Self::from_name(name),
            MemNodeLabel::Form(form) => Self::from_form(form),
        }
    }
}

/// The nearest ancestors of a node, up to the highest that any feature distinguishes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemContext(pub(super) u32);

impl MemContext {
    const EMPTY: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A context, and the bits of its weight.
pub(super) type WeightSlot = [u32; 2];
pub(super) const UNUSED_SLOT: u32 = u32::MAX;

/// The weights of one local tree in all contexts.
#[derive(Clone, Copy)]
pub struct LocalTreeWeights<'a> {
    slots: &'a [WeightSlot],
    max: f32,
}

impl LocalTreeWeights<'_> {
    /// An upper bound on the weight in any context.
    pub fn max(self) -> f32 {
        self.max
    }
}

#[derive(Clone, Copy)]
pub struct MemTable<'a> {
    has_single_daughters: bool,
    /// For each context, its longest proper suffix that is a context.
    suffix_links: &'a [u32],
    /// Maps a context and a label to the context that is one ancestor longer.
    transitions: HashIndex<'a>,
    /// Maps a local tree to the offset and length of its table in `weights`. The slot before
    /// the table holds its maximum weight.
    local_trees: HashIndex<'a>,
    weights: &'a [WeightSlot],
}

impl<'a> MemTable<'a> {
    /// `words` are those of a [`CompiledMem`](super::CompiledMem): a flag, three section lengths
    /// and four sections.
    pub fn new(words: &'a [u32]) -> Self {
        let (header, body) = words.split_at(4);
        let (suffix_links, body) = body.split_at(header[1] as usize);
        let (transitions, body) = body.split_at(header[2] as usize);
        let (local_trees, weights) = body.split_at(header[3] as usize);
        Self {
            has_single_daughters: header[0] != 0,
            suffix_links,
            transitions: HashIndex::new(transitions),
            local_trees: HashIndex::new(local_trees),
            weights: weights.as_chunks().0,
        }
    }

    pub fn count_contexts(&self) -> usize {
        self.suffix_links.len()
    }

    /// Returns the context of a tree's top node.
    pub fn get_root_context(&self) -> MemContext {
        self.get_daughter_context(MemContext::EMPTY, MemLabel::ROOT)
    }

    /// Returns the context of the daughters of a node that has the label `mother` in `context`.
    #[inline]
    pub fn get_daughter_context(&self, context: MemContext, mother: MemLabel) -> MemContext {
        let mut suffixes = iterate_suffixes(self.suffix_links, context);
        let target =
            suffixes.find_map(|suffix| self.transitions.get(hash_labels(suffix.0, &[mother])));
        target.map_or(MemContext::EMPTY, |[target, _]| MemContext(target))
    }

    /// Returns the number of ancestors in `context`, given all `ancestors` below the root.
    pub fn count_ancestors(&self, context: MemContext, ancestors: &[MemLabel]) -> usize {
        let labels = [&[MemLabel::ROOT], ancestors].concat();
        let follow =
            |context, &label| Some(self.transitions.get(hash_labels(context, &[label]))?[0]);
        let reaches_context = |&count: &usize| {
            labels[labels.len() - count..].iter().try_fold(0, follow) == Some(context.0)
        };
        (0..=labels.len()).find(reaches_context).unwrap_or(0)
    }

    /// Calls `visit` with each weight table that applies to the local tree `labels`, mother first.
    /// The tables are valid for all contexts, so a caller needs to look them up only once.
    #[inline]
    pub fn visit_weights(&self, labels: &[MemLabel], mut visit: impl FnMut(LocalTreeWeights<'a>)) {
        let mut look_up = |is_single_daughter: bool, labels: &[MemLabel]| {
            if let Some([offset, length]) =
                self.local_trees.get(hash_labels(is_single_daughter.into(), labels))
            {
                let slots = &self.weights[offset as usize..][..length as usize];
                let max = f32::from_bits(self.weights[offset as usize - 1][1]);
                visit(LocalTreeWeights { slots, max });
            }
        };
        look_up(false, labels);
        if self.has_single_daughters && labels.len() > 2 {
            labels[1..].iter().for_each(|&daughter| look_up(true, &[labels[0], daughter]));
        }
    }

    /// Returns the sum of the `weights` whose ancestors are a suffix of `context`.
    #[inline]
    pub fn get_weight(&self, weights: LocalTreeWeights, context: MemContext) -> f32 {
        find_weight(self.suffix_links, weights.slots, context)
    }
}

/// Yields `context` and each of its suffixes that is a context, the longest first.
#[inline]
pub(super) fn iterate_suffixes(
    links: &[u32],
    context: MemContext,
) -> impl Iterator<Item = MemContext> {
    std::iter::successors(Some(context), |&context| {
        (context != MemContext::EMPTY).then(|| MemContext(links[context.0 as usize]))
    })
}

#[inline]
pub(super) fn find_weight(suffix_links: &[u32], slots: &[WeightSlot], context: MemContext) -> f32 {
    for MemContext(suffix) in iterate_suffixes(suffix_links, context) {
        let [stored, weight] = slots[find_slot(slots, suffix)];
        if stored == suffix {
            return f32::from_bits(weight);
        }
    }
    0.0
}

#[inline]
pub(super) fn find_slot(slots: &[WeightSlot], context: u32) -> usize {
    probe(slots, context.wrapping_mul(0x9E37_79B9), |slot| {
        slot[0] == context || slot[0] == UNUSED_SLOT
    })
}

#[inline]
pub(super) fn hash_labels(seed: u32, labels: &[MemLabel]) -> u64 {
    const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;
    labels.iter().fold((u64::from(seed) + 1).wrapping_mul(MULTIPLIER), |state, label| {
        let mixed = (state ^ label.0).wrapping_mul(MULTIPLIER);
        mixed ^ (mixed >> 32)
    })
}
