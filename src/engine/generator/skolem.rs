//! Skolem constants, and signs that are independent of them.
//!
//! Each variable of the input has a unique string as its skolem. A chart sign has one *marker*
//! string instead of every skolem, and a list beside it names the variable of each marker. Signs
//! that differ only in their variables are therefore one sign, and the result of a unification
//! holds for all variables and all inputs.

use smallvec::SmallVec;

use crate::engine::tfs::{Feature, layout};
use crate::engine::types::{StringTable, TypeId};

pub(super) const MAX_SKOLEM_COUNT: usize = 1024;

/// Identifies the variables of the input that have one skolem.
pub(super) type Skolem = u16;
pub(super) type Skolems = SmallVec<Skolem, 15>;

/// The marker, followed by [`MAX_SKOLEM_COUNT`] strings with consecutive ids.
#[derive(Clone, Copy)]
pub(super) struct SkolemStrings {
    pub marker: TypeId,
}

impl SkolemStrings {
    pub fn new(strings: &mut StringTable) -> Self {
        // No TDL string has a NUL, so all of these are new.
        let marker = strings.intern("\0");
        for number in 0..MAX_SKOLEM_COUNT {
            strings.intern(&format!("\0{number}"));
        }
        Self { marker }
    }

    pub fn get_string(self, skolem: usize) -> TypeId {
        TypeId(self.marker.0 + 1 + skolem as u32)
    }

    /// The inverse of [`Self::get_string`].
    pub fn get_skolem(self, string: TypeId) -> Skolem {
        (string.0 - self.marker.0 - 1) as Skolem
    }

    /// Appends to `addresses`, for each marker in the frozen `words`, its address and that of a
    /// variable that has it at `feature`.
    pub fn locate_markers(self, words: &[u32], feature: Feature, addresses: &mut Vec<[u32; 2]>) {
        let (start, mut owners) = (addresses.len(), SmallVec::<[u32; 2], 32>::new());
        for address in layout::iterate_addresses(words) {
            if layout::decode_type(words[address]) == self.marker {
                addresses.push([address as u32; 2]);
            } else if let Some(value) = layout::find_value(words, address, feature) {
                owners.push([value as u32, address as u32]);
            }
        }
        for pair in &mut addresses[start..] {
            *pair = owners.iter().copied().find(|owner| owner[0] == pair[0]).unwrap_or(*pair);
        }
    }

    /// Replaces each skolem in the frozen `words` by the marker, and returns them in the order of
    /// [`Self::locate_markers`].
    pub fn extract_skolems(self, words: &mut [u32]) -> Skolems {
        let mut skolems = Skolems::new();
        let mut end = words.len();
        while let Some(address) = end.checked_sub(1) {
            let header = words[address];
            let skolem = layout::decode_type(header).0.wrapping_sub(self.marker.0 + 1);
            if (skolem as usize) < MAX_SKOLEM_COUNT {
                skolems.push(skolem as Skolem);
                words[address] = header & !layout::LOW_BITS | self.marker.0;
            }
            end = address - layout::decode_arc_count(header);
        }
        skolems
    }

    /// Replaces marker `n` in `words`, whose address `markers` yields, by skolem `n`.
    pub fn number_markers(self, words: &mut [u32], markers: impl Iterator<Item = usize>) {
        for (number, address) in markers.enumerate() {
            words[address] = words[address] & !layout::LOW_BITS | self.get_string(number).0;
        }
    }
}
