//! A string interner with a flat layout, so that it loads from an image without rehashing.

use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct NameTable {
    text: String,
    ends: Vec<u32>,
    /// An open-addressed hash table of indices plus one; 0 marks an empty slot. It is at most half
    /// full, and its length is a power of 2.
    slots: Vec<u32>,
}

impl NameTable {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn name(&self, index: u32) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.text[start as usize..self.ends[index as usize] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len() as u32).map(|index| self.name(index))
    }

    pub fn find_index(&self, name: &str) -> Option<u32> {
        if self.is_empty() { None } else { self.slots[self.find_slot(name)].checked_sub(1) }
    }

    /// Returns the index of `name`, which is added if it is new.
    pub fn intern(&mut self, name: &str) -> u32 {
        if self.len() * 2 >= self.slots.len() {
            self.slots = vec![0; (self.slots.len() * 2).max(16)];
            for index in 0..self.len() as u32 {
                let slot = self.find_slot(self.name(index));
                self.slots[slot] = index + 1;
            }
        }
        let slot = self.find_slot(name);
        if self.slots[slot] == 0 {
            self.text.push_str(name);
            self.ends.push(self.text.len() as u32);
            self.slots[slot] = self.len() as u32;
        }
        self.slots[slot] - 1
    }

    fn find_slot(&self, name: &str) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = xxh3_64(name.as_bytes()) as usize & mask;
        while self.slots[slot] != 0 && self.name(self.slots[slot] - 1) != name {
            slot = (slot + 1) & mask;
        }
        slot
    }
}
