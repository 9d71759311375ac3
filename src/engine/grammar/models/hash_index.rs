//! A hash table of 32-bit words, which is read directly from a mapped image.

/// The two halves of a key, then its value. The key of an empty slot is 0.
type Slot = [u32; 4];

/// Maps 64-bit hashes to pairs of words, by linear probing. At most half of its slots are used.
#[derive(Clone, Copy)]
pub(super) struct HashIndex<'a>(&'a [Slot]);

impl<'a> HashIndex<'a> {
    /// Returns the words of an index. Of the `entries` with equal keys, the first is kept.
    pub fn build(entries: &[(u64, [u32; 2])]) -> Vec<u32> {
        let mut slots: Vec<Slot> = vec![[0; 4]; 2 * entries.len() + 1];
        for &(key, [first, second]) in entries {
            let index = HashIndex(&slots).find_slot(key);
            if slots[index][0] == 0 {
                let [low, high] = split_key(key);
                slots[index] = [low, high, first, second];
            }
        }
        slots.into_flattened()
    }

    /// `words` is a result of [`HashIndex::build`].
    pub fn new(words: &'a [u32]) -> Self {
        Self(words.as_chunks().0)
    }

    #[inline]
    pub fn get(self, key: u64) -> Option<[u32; 2]> {
        let [low, _, first, second] = self.0[self.find_slot(key)];
        (low != 0).then_some([first, second])
    }

    /// Returns the index of the slot that has `key`, or of the empty slot that ends its probe.
    #[inline]
    fn find_slot(self, key: u64) -> usize {
        let [low, high] = split_key(key);
        probe(self.0, high, |slot| slot[0] == 0 || (slot[0] == low && slot[1] == high))
    }
}

/// Sets the lowest bit, so that no key looks like an empty slot.
#[inline]
fn split_key(key: u64) -> [u32; 2] {
    [key as u32 | 1, (key >> 32) as u32]
}

/// Returns the index of the first slot in the probe sequence of `hash` that satisfies `is_last`.
/// Some slot must satisfy it.
#[inline]
pub(super) fn probe<T>(slots: &[T], hash: u32, is_last: impl Fn(&T) -> bool) -> usize {
    let mut index = ((u64::from(hash) * slots.len() as u64) >> 32) as usize;
    while !is_last(&slots[index]) {
        index = if index + 1 == slots.len() { 0 } else { index + 1 };
    }
    index
}
