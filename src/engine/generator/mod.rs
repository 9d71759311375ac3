//! Generation: from an MRS to the sentences that express it.
//!
//! `input` converts the MRS. `candidates` finds the entries and rules that match parts of it, and
//! `lookup` instantiates them. `chart` combines them into a packed forest. `realization` unpacks the
//! best trees, and keeps those whose MRS the input subsumes. `search` runs these steps once for each
//! of the `passes`.

mod candidates;
mod chart;
mod diagnosis;
mod edge_index;
mod edges;
mod explanation;
mod input;
mod layout;
mod lookup;
mod operations;
mod passes;
mod properties;
mod pruning;
mod realization;
mod resources;
mod roots;
mod rule_classes;
mod search;
mod signs;
mod skolem;
mod spelling;
mod templates;
mod triggers;
mod vocabulary;

pub use diagnosis::{GenerationFailure, Relaxation};
pub use realization::Realization;
pub use resources::GenerationGrammar;
pub use search::{ChartGenerator, GenerationOutcome, GenerationRequest, RealizationScorer};
pub use spelling::have_same_words;
