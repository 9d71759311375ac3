//! Quick-check vectors.

pub(super) const WORD_COUNT: usize = 16;

/// The first lanes reject most pairs, so these words are tested first.
pub(super) const LEADING_WORD_COUNT: usize = 4;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
#[repr(align(16))]
pub(crate) struct QuickCheckVector(pub [u64; WORD_COUNT]);

/// The leading words of a [`Vector`].
#[derive(Clone, Copy)]
pub(crate) struct QuickCheckPrefix(pub(super) [u64; LEADING_WORD_COUNT]);

impl QuickCheckPrefix {
    /// A necessary condition for [`Vector::includes`].
    #[inline]
    pub fn includes(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |extra, (word, other)| extra | other & !word) == 0
    }
}

impl QuickCheckVector {
    #[inline]
    pub fn prefix(&self) -> QuickCheckPrefix {
        QuickCheckPrefix(std::array::from_fn(|index| self.0[index]))
    }

    /// False if the structure of `self` does not subsume that of `other`.
    #[inline]
    pub fn includes(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |extra, (word, other)| extra | other & !word) == 0
    }

    /// Returns the number of set bits, which is never lower for a more general structure.
    pub fn generality(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }
}
