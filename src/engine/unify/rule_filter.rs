//! The rule filter: the daughter positions that a sign may fill, and for each binary rule the
//! quick-check vector that its sister must then match.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::limits::LimitError;
use super::sign_table::SignTable;
use crate::engine::forest::SignId;
use crate::engine::grammar::{Grammar, QuickCheckReader, QuickCheckVector, RuleDetail, RuleId};
use crate::engine::types::iterate_set_bits;

/// One daughter position of one rule.
#[derive(Clone, Copy)]
pub(crate) struct RuleSlot {
    pub rule: RuleId,
    pub position: usize,
}

/// Slots are grouped, and numbered, by how the parser fills them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SlotRole {
    Lexical,
    Unary,
    /// The daughter of a binary rule that is unified first.
    Key,
    /// The other daughter, whose slot has the same index as the key's.
    Sister,
    /// A daughter of a rule with more than two.
    Long,
}

/// A sign with the id of its quick-check vector.
#[derive(Clone, Copy)]
pub(crate) struct ClassifiedSign {
    pub sign: SignId,
    pub class: u32,
}

const ROLE_COUNT: usize = 5;
const UNKNOWN: u32 = u32::MAX;
const IMPOSSIBLE: u32 = u32::MAX - 1;

#[derive(Default)]
struct SlotGroup {
    slots: Vec<RuleSlot>,
    vectors: Vec<QuickCheckVector>,
}

/// The signs that have one quick-check vector.
struct QuickCheckClass {
    generality: u32,
    /// For each role, the offset in `RuleFilterCache::slot_sets` of the compatible slots.
    slot_set_offsets: [u32; ROLE_COUNT],
}

/// A binary rule with a sign in its key slot.
#[derive(Clone, Copy)]
struct ActiveEdge {
    /// The class of the vector that the sister must match.
    sister_class: u32,
    /// The interned mother and sister slot. It is built only when a sister passes the quick check.
    structure: u32,
}

#[derive(Clone, Copy)]
struct SignFilterEntry {
    class: u32,
    /// The offset in `RuleFilterCache::active_edges` of one entry for each compatible key slot.
    active_edge_offset: u32,
}

#[derive(Default)]
struct RuleFilterCache {
    /// Indexed by sign id.
    signs: Vec<SignFilterEntry>,
    /// Indexed by class.
    vectors: IndexSet<QuickCheckVector, FxBuildHasher>,
    classes: Vec<QuickCheckClass>,
    slot_sets: Vec<u64>,
    active_edges: Vec<ActiveEdge>,
}

/// Its cache refers to the signs of one [`SignTable`], and must be cleared with it.
pub(crate) struct RuleFilter {
    groups: [SlotGroup; ROLE_COUNT],
    reader: QuickCheckReader,
    cache: RuleFilterCache,
}

impl RuleFilterCache {
    fn intern_class(&mut self, vector: QuickCheckVector) -> u32 {
        let (class, is_new) = self.vectors.insert_full(vector);
        if is_new {
            let generality = vector.generality();
            self.classes.push(QuickCheckClass { generality, slot_set_offsets: [UNKNOWN; _] });
        }
        class as u32
    }
}

fn count_set_bits(words: &[u64]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}

impl RuleFilter {
    pub fn new(grammar: &Grammar) -> Self {
        let mut groups = <[SlotGroup; ROLE_COUNT]>::default();
        let mut reader = QuickCheckReader::new();
        let (quick_check, signature) = (grammar.quick_check(), grammar.signature());
        for (id, rule) in grammar.rules() {
            let prepared = rule.prepared(RuleDetail::Restricted);
            for position in 0..rule.arity() {
                let role = match rule.arity() {
                    _ if rule.is_lexical => SlotRole::Lexical,
                    1 => SlotRole::Unary,
                    2 if position == usize::from(rule.key) => SlotRole::Key,
                    2 => SlotRole::Sister,
                    _ => SlotRole::Long,
                };
                let words = signature.pool.get(prepared.words);
                let address = prepared.parts[position + 1] as usize;
                let group = &mut groups[role as usize];
                group.vectors.push(reader.read(quick_check, signature, words, address));
                group.slots.push(RuleSlot { rule: id, position });
            }
        }
        Self { groups, reader, cache: RuleFilterCache::default() }
    }

    pub fn count_bytes(&self) -> usize {
        let RuleFilterCache { signs, classes, slot_sets, active_edges, .. } = &self.cache;
        size_of_val(&signs[..])
            + classes.len() * (size_of::<QuickCheckClass>() + size_of::<QuickCheckVector>() + 32)
            + size_of_val(&slot_sets[..])
            + size_of_val(&active_edges[..])
    }

    pub fn clear(&mut self) {
        self.cache = RuleFilterCache::default();
    }

    #[inline]
    pub fn get_slots(&self, role: SlotRole) -> &[RuleSlot] {
        &self.groups[role as usize].slots
    }

    #[inline]
    pub fn sister_slot_count(&self) -> usize {
        self.get_slots(SlotRole::Sister).len()
    }

    #[inline]
    pub fn get_vector(&self, class: u32) -> &QuickCheckVector {
        &self.cache.vectors[class as usize]
    }

    pub fn get_generality(&self, class: u32) -> u32 {
        self.cache.classes[class as usize].generality
    }

    #[inline]
    pub fn classify_sign(&mut self, sign: SignId, sign_table: &SignTable) -> ClassifiedSign {
        let (cache, index) = (&mut self.cache, sign.0 as usize);
        if cache.signs.len() <= index {
            let entry = SignFilterEntry { class: UNKNOWN, active_edge_offset: UNKNOWN };
            cache.signs.resize(index + 1, entry);
        }
        if cache.signs[index].class == UNKNOWN {
            let (grammar, words) = (&sign_table.grammar, sign_table.get(sign).0);
            let (quick_check, signature) = (grammar.quick_check(), grammar.signature());
            let vector = self.reader.read(quick_check, signature, words, words.len() - 1);
            cache.signs[index].class = cache.intern_class(vector);
        }
        ClassifiedSign { sign, class: cache.signs[index].class }
    }

    /// Computes and caches the slots of `role` that the signs of `class` may fill.
    #[inline]
    pub fn compute_slot_set(&mut self, class: u32, role: SlotRole, grammar: &Grammar) {
        let RuleFilterCache { vectors, classes, slot_sets, .. } = &mut self.cache;
        let offset = &mut classes[class as usize].slot_set_offsets[role as usize];
        if *offset == UNKNOWN {
            *offset = slot_sets.len() as u32;
            let (quick_check, vector) = (grammar.quick_check(), &vectors[class as usize]);
            let chunks = self.groups[role as usize].vectors.chunks(64);
            slot_sets.extend(chunks.map(|slots| quick_check.select_compatible(slots, vector)));
        }
    }

    /// Returns the bit set that [`RuleFilter::compute_slot_set`] has cached.
    #[inline]
    pub fn get_slot_set(&self, class: u32, role: SlotRole) -> &[u64] {
        let offset = self.cache.classes[class as usize].slot_set_offsets[role as usize];
        &self.cache.slot_sets[offset as usize..][..self.get_slots(role).len().div_ceil(64)]
    }

    pub fn iterate_compatible_slots(
        &self,
        class: u32,
        role: SlotRole,
    ) -> impl Iterator<Item = RuleSlot> {
        let words = self.get_slot_set(class, role).iter().zip(self.get_slots(role).chunks(64));
        words.flat_map(|(&word, slots)| iterate_set_bits(word).map(|bit| slots[bit]))
    }

    /// Unifies `key` with a key slot from its slot set. Returns the index of the active edge, or
    /// `None` if unification fails.
    #[inline]
    pub fn create_active_edge(
        &mut self,
        slot_index: usize,
        key: ClassifiedSign,
        sign_table: &mut SignTable,
    ) -> Result<Option<usize>, LimitError> {
        let sign_index = key.sign.0 as usize;
        if self.cache.signs[sign_index].active_edge_offset == UNKNOWN {
            let offset = self.cache.active_edges.len();
            let slot_count = count_set_bits(self.get_slot_set(key.class, SlotRole::Key));
            self.cache.signs[sign_index].active_edge_offset = offset as u32;
            let edge = ActiveEdge { sister_class: UNKNOWN, structure: UNKNOWN };
            self.cache.active_edges.resize(offset + slot_count, edge);
        }
        let slot_set = self.get_slot_set(key.class, SlotRole::Key);
        let lower_bits = slot_set[slot_index / 64] & !(u64::MAX << (slot_index % 64));
        let rank = count_set_bits(&slot_set[..slot_index / 64]) + count_set_bits(&[lower_bits]);
        let index = self.cache.signs[sign_index].active_edge_offset as usize + rank;
        if self.cache.active_edges[index].sister_class == UNKNOWN {
            let slot = self.get_slots(SlotRole::Key)[slot_index];
            self.cache.active_edges[index].sister_class = sign_table
                .profile_rule(slot.rule, |table| {
                    self.compute_sister_class(slot, key.sign, table)
                })?;
        }
        Ok((self.cache.active_edges[index].sister_class != IMPOSSIBLE).then_some(index))
    }

    #[inline]
    pub fn get_sister_vector(&self, active_edge: usize) -> &QuickCheckVector {
        self.get_vector(self.cache.active_edges[active_edge].sister_class)
    }

    /// Returns the structure of `active_edge`, which was created from `slot` and `key`.
    #[inline]
    pub fn get_active_structure(
        &mut self,
        active_edge: usize,
        RuleSlot { rule, position }: RuleSlot,
        key: SignId,
        sign_table: &mut SignTable,
    ) -> Result<Option<SignId>, LimitError> {
        let structure = &mut self.cache.active_edges[active_edge].structure;
        if *structure == UNKNOWN {
            *structure = sign_table
                .profile_rule(rule, |table| table.build_active_structure(rule, position, key))?
                .map_or(IMPOSSIBLE, |id| id.0);
        }
        Ok((*structure != IMPOSSIBLE).then_some(SignId(*structure)))
    }

    fn compute_sister_class(
        &mut self,
        RuleSlot { rule, position }: RuleSlot,
        key: SignId,
        sign_table: &mut SignTable,
    ) -> Result<u32, LimitError> {
        let Some([_, sister]) = sign_table.load_with_key(rule, position, key) else {
            sign_table.convert_failure()?;
            return Ok(IMPOSSIBLE);
        };
        let SignTable { grammar, unifier, .. } = sign_table;
        let (quick_check, signature) = (grammar.quick_check(), grammar.signature());
        let vector = self.reader.read(quick_check, signature, unifier.words(), sister.index());
        Ok(self.cache.intern_class(vector))
    }
}
