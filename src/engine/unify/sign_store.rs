//! Frozen structures, each stored once, so that equal signs have equal ids.

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

use crate::engine::forest::SignId;
use crate::engine::tfs::FeatureStructureRef;

#[derive(Default)]
pub(super) struct SignStore {
    words: Vec<u32>,
    ends: Vec<usize>,
    /// Each id is stored with part of its hash, so that growing the table reads no sign.
    ids: HashTable<(SignId, u32)>,
}

impl SignStore {
    #[inline]
    pub fn get(&self, id: SignId) -> FeatureStructureRef<'_> {
        let start = id.0.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        FeatureStructureRef(&self.words[start..self.ends[id.0 as usize]])
    }

    pub fn intern(&mut self, sign: FeatureStructureRef) -> SignId {
        let hash = xxh3_64(bytemuck::cast_slice(sign.0)) as u32;
        let widen_hash = |hash: u32| u64::from(hash) * 0x1_0000_0001;
        if let Some(&(id, _)) =
            self.ids.find(widen_hash(hash), |&(id, other)| other == hash && self.get(id) == sign)
        {
            return id;
        }
        let id = SignId(self.ends.len() as u32);
        self.words.extend_from_slice(sign.0);
        self.ends.push(self.words.len());
        self.ids.insert_unique(widen_hash(hash), (id, hash), |&(_, hash)| widen_hash(hash));
        id
    }

    pub fn count_bytes(&self) -> usize {
        size_of_val(&self.words[..]) + size_of_val(&self.ends[..]) + self.ids.allocation_size()
    }

    /// Removes all signs, and keeps a capacity of `byte_count`, because page faults are slow.
    pub fn clear(&mut self, byte_count: usize) {
        self.words.clear();
        self.words.shrink_to(byte_count / size_of::<u32>());
        (self.ends, self.ids) = Default::default();
    }
}
