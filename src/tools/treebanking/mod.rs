//! Treebanking: decisions that narrow a forest, the store of annotations, and their update.

mod decisions;
mod discriminants;
mod sentence;
mod store;
mod update;

pub use decisions::{Discriminant, DiscriminantChoice};
pub use sentence::{NarrowedForest, TreebankSentence};
pub use store::{
    AnnotationTarget, NewAnnotation, TreebankStore, compute_item_version, find_items_by_text,
};
pub use update::{UpdateOptions, UpdateOutcome, update_annotation, update_item};
