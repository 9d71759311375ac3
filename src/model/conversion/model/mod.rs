//! A treebank's conventions, as a log-linear model of its departures from the declared conversion.

mod chooser;
mod classifier;
mod features;
mod labels;
mod tasks;
mod training;

pub use chooser::Chooser;
pub use classifier::{ConversionModel, find_best_index};
pub use features::{TEMPLATES, compute_length_bucket, extract_tag_features};
pub use labels::LabelKind;
pub use tasks::TaskInventory;
pub use training::TrainingSet;
