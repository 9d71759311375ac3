//! Slot addressing and row summation, shared by the table layouts.

use smallvec::SmallVec;

/// Maps `hash`, which has `hash_bits` bits, uniformly onto `0..slot_count`.
#[inline]
pub(super) fn compute_slot_index(hash: u64, hash_bits: u32, slot_count: usize) -> usize {
    ((hash * slot_count as u64) >> hash_bits) as usize
}

/// Adds each `(class, weight)` of each of `rows` to `class_scores`, ignoring classes out of range.
#[inline]
pub fn accumulate_rows<Row: Iterator<Item = (usize, f32)>>(
    rows: impl Iterator<Item = Row>,
    class_scores: &mut [f32],
) {
    // Looking up all rows before reading any lets their cache misses overlap.
    let mut located_rows = SmallVec::<Row, 64>::new();
    located_rows.extend(rows);
    for row in &mut located_rows {
        for (class, weight) in row {
            if let Some(score) = class_scores.get_mut(class) {
                *score += weight;
            }
        }
    }
}
