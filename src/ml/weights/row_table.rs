//! An open-addressing table from keys to rows of `(class, value)`, read directly from its bytes.
//!
//! The bytes hold the slot count, the slots and the cells of all rows. A slot holds the low 32 bits
//! of a key, the row's offset and its length; 0 marks an empty slot. A row that is too long for
//! that has the length 0, and an extra first cell with its real length.

use super::lookup::compute_slot_index;

const LENGTH_BITS: u32 = 8;
const MAX_ROW_LENGTH: usize = (1 << LENGTH_BITS) - 1;
/// Training caps its weights and rules far below this.
const MAX_CELL_COUNT: usize = 1 << (32 - LENGTH_BITS);

#[derive(Clone, Copy, Default)]
pub struct RowTable<'a> {
    slots: &'a [[u8; 8]],
    cells: &'a [[u8; 4]],
}

impl<'a> RowTable<'a> {
    /// Wraps the output of [`Self::serialize`]. Corrupt `bytes` give a table with missing rows.
    pub fn new(bytes: &'a [u8]) -> Self {
        let sections = bytes.split_first_chunk().and_then(|(slot_count, rest)| {
            rest.split_at_checked((u32::from_le_bytes(*slot_count) as usize).checked_mul(8)?)
        });
        let (slots, cells) = sections.unwrap_or_default();
        Self { slots: slots.as_chunks().0, cells: cells.as_chunks().0 }
    }

    /// Returns the bytes of a table of `rows`.
    pub fn serialize(rows: &[(u64, Vec<(u16, i16)>)]) -> Vec<u8> {
        let mut slots = vec![0u64; rows.len() * 3 / 2 + 1];
        let mut cells = Vec::new();
        for (key, row) in rows {
            if row.is_empty() {
                continue;
            }
            assert!(cells.len() < MAX_CELL_COUNT, "the table exceeds {MAX_CELL_COUNT} cells");
            let mut slot_index = compute_slot_index(key >> 32, 32, slots.len());
            while slots[slot_index] != 0 {
                slot_index = (slot_index + 1) % slots.len();
            }
            let is_long = row.len() > MAX_ROW_LENGTH;
            let length = if is_long { 0 } else { row.len() };
            slots[slot_index] = key << 32 | (cells.len() << LENGTH_BITS | length) as u64;
            cells.extend(is_long.then_some(row.len() as u32));
            cells.extend(
                row.iter().map(|&(class, value)| u32::from(class) | u32::from(value as u16) << 16),
            );
        }
        let slot_count = (slots.len() as u32).to_le_bytes();
        let slot_bytes = slots.into_iter().flat_map(u64::to_le_bytes);
        let cell_bytes = cells.into_iter().flat_map(u32::to_le_bytes);
        slot_count.into_iter().chain(slot_bytes).chain(cell_bytes).collect()
    }

    /// Returns the row of `key`, which is empty if the table lacks it.
    #[inline]
    pub fn get_row(self, key: u64) -> impl Iterator<Item = (u16, i16)> + Clone + use<'a> {
        let (before, after) =
            self.slots.split_at(compute_slot_index(key >> 32, 32, self.slots.len()));
        let mut probes = after.iter().chain(before).map(|slot| u64::from_le_bytes(*slot));
        let slot = probes.find(|&slot| slot == 0 || slot >> 32 == key & 0xFFFF_FFFF).unwrap_or(0);
        let (mut offset, mut length) =
            ((slot as u32 >> LENGTH_BITS) as usize, slot as usize & MAX_ROW_LENGTH);
        if length == 0 && slot != 0 {
            length = self.cells.get(offset).map_or(0, |cell| u32::from_le_bytes(*cell) as usize);
            offset += 1;
        }
        let cells = self.cells.get(offset..offset.saturating_add(length)).unwrap_or_default();
        cells.iter().map(|&cell| {
            let bits = u32::from_le_bytes(cell);
            (bits as u16, (bits >> 16) as i16)
        })
    }
}
