//! The pool of words that holds the large arrays of a compiled grammar.

use std::sync::Arc;

use memmap2::Mmap;

/// The storage for a grammar's large arrays. When mapped from an image, it is paged in on demand.
pub(crate) enum WordPool {
    Owned(Vec<u32>),
    /// The words from a byte offset to the end of the map.
    Mapped(Arc<Mmap>, usize),
}

/// A range of words in a [`WordPool`].
#[derive(Clone, Copy, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct PoolSlice {
    pub start: u32,
    pub len: u32,
}

impl WordPool {
    #[inline]
    pub fn words(&self) -> &[u32] {
        match self {
            Self::Owned(words) => words,
            Self::Mapped(map, offset) => bytemuck::cast_slice(&map[*offset..]),
        }
    }

    #[inline]
    pub fn get(&self, slice: PoolSlice) -> &[u32] {
        &self.words()[slice.start as usize..][..slice.len as usize]
    }

    pub fn add(&mut self, added: &[u32]) -> PoolSlice {
        let mut words = match std::mem::replace(self, Self::Owned(Vec::new())) {
            Self::Owned(words) => words,
            mapped => mapped.words().to_vec(),
        };
        let slice = PoolSlice { start: words.len() as u32, len: added.len() as u32 };
        words.extend_from_slice(added);
        *self = Self::Owned(words);
        slice
    }
}
