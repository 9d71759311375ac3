//! The class inventories of the classifiers that predict text: tags, features, lemmas and others.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::labels::ClassId;

/// The classes of each task, most frequent first. Task names are stored, and seed feature keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskInventory(BTreeMap<String, Vec<String>>);

impl TaskInventory {
    /// Adds the most frequent classes of each task among the `(task, class)` pairs of `examples`.
    pub fn add_tasks(&mut self, examples: impl Iterator<Item = (String, String)>) {
        let counts = examples.counts().into_iter();
        let sorted = counts.map(|(pair, count)| (Reverse(count), pair)).sorted();
        for (_, (task, class)) in sorted {
            let classes = self.0.entry(task).or_default();
            if classes.len() <= usize::from(ClassId::MAX) {
                classes.push(class);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Iterates over the classes of `task`, which has none if the training data lacked it.
    pub fn iterate_classes(&self, task: &str) -> impl Iterator<Item = (ClassId, &str)> + use<'_> {
        (0..=ClassId::MAX).zip(self.0.get(task).into_iter().flatten().map(String::as_str))
    }
}
