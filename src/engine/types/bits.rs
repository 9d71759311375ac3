//! Operations on bit masks.

/// Yields the positions of the set bits of `word`, lowest first.
#[inline]
pub(crate) fn iterate_set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        position
    })
}
