//! The span model, which gives each span its probability of being a phrase before parsing.
//!
//! It is a maximum-entropy distribution over unlabelled binary trees. Inside-outside computes its
//! marginals exactly, so a span that crosses probable phrases is improbable. The chart prunes by
//! them.

mod features;
mod inside_outside;
mod loss;
mod prior;
mod table;

pub use features::add_span_parts;
pub use inside_outside::compute_span_probabilities;
pub use loss::SpanLoss;
pub use prior::{PredictedTags, SpanPrior};
pub use table::{SpanTable, find_compatible_spans, iterate_phrasal_spans};
