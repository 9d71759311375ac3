//! Probabilistic feature structures, after Miyao and Tsujii.
//!
//! An indicator is a feature structure. Its value on an argument structure is the number of acyclic
//! paths whose value unifies with it.

mod annotated;
mod classes;
mod excerpt;
mod graph;
mod matching;
mod paths;
mod reader;
mod shapes;
mod structure;
mod summary;
mod user;

pub use annotated::{AnnotatedArguments, AnnotatedPredicate, LabelText};
pub use classes::{WordClasses, add_class_indicators};
pub use excerpt::{format_excerpt, split_sentence};
pub use paths::count_acyclic_paths;
pub use reader::{is_label, read_definitions};
pub use shapes::{IndicatorShapes, add_induced_indicators};
pub use structure::{LabelledPredicate, LabelledStructure};
pub use summary::IndicatorSummary;
pub use user::UserIndicators;
