//! Finds root conditions by name.

use super::{Grammar, Setting};

impl Grammar {
    /// Returns the indices in [`Grammar::instances`] of the roots that `setting` names.
    pub fn resolve_roots(&self, setting: &Setting<Vec<String>>) -> Vec<usize> {
        setting.value.iter().filter_map(|name| self.find_root(name)).collect()
    }

    pub fn find_root(&self, name: &str) -> Option<usize> {
        self.instances().iter().rposition(|instance| instance.is_named(name))
    }
}
