//! Ids for strings that occur in the input and not in the grammar.

use std::sync::Arc;

use super::hierarchy::Hierarchy;
use super::name_table::NameTable;
use super::type_id::TypeId;

/// The strings of one worker. An id that it added is invalid in any other `StringTable`.
#[derive(Clone)]
pub struct StringTable {
    hierarchy: Arc<Hierarchy>,
    added_count: NameTable,
}

impl StringTable {
    pub fn new(hierarchy: Arc<Hierarchy>) -> Self {
        Self { hierarchy, added_count: NameTable::default() }
    }

    /// Returns the id of `text`, or the string type if all ids are used, which the limits on a
    /// sentence prevent.
    pub fn intern(&mut self, text: &str) -> TypeId {
        self.hierarchy.find_string(text).unwrap_or_else(|| {
            let id = self.hierarchy.first_free_id() + self.added_count.intern(text);
            if id < TypeId::LIMIT - 2 { TypeId(id) } else { self.hierarchy.string_type() }
        })
    }

    /// Returns the id of `text` if it has one already.
    pub fn get(&self, text: &str) -> Option<TypeId> {
        let get_added =
            || Some(TypeId(self.hierarchy.first_free_id() + self.added_count.find_index(text)?));
        self.hierarchy.find_string(text).or_else(get_added)
    }

    /// Returns the name of a type, or the text of a string.
    pub fn text(&self, id: TypeId) -> &str {
        match id.0.checked_sub(self.hierarchy.first_free_id()) {
            Some(index) if (index as usize) < self.added_count.len() => {
                self.added_count.name(index)
            }
            _ => self.hierarchy.name(id),
        }
    }

    pub fn is_string(&self, id: TypeId) -> bool {
        self.hierarchy.is_string(id)
    }

    /// Returns the number of strings added to those of the grammar.
    pub fn added_count(&self) -> usize {
        self.added_count.len()
    }
}
