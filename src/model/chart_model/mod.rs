//! The chart model: a recurrent network that scores every decision of a derivation before parsing.
//!
//! The log probability of a derivation is a sum over its supertags, its spans, the branching rule
//! at each split of a span, and each step of the chain of unary rules over a span. The chart prunes
//! by these terms before it unifies, and the forest is ranked by their sum. Some models add a term
//! for the head of each token, and read the vectors of a pretrained encoder.

mod arcs;
mod costs;
mod encoding;
mod example;
mod forest;
mod input;
mod loss;
mod model;
mod network;
mod scores;
mod vocabulary;

pub use encoding::EncodedSentence;
pub use example::ChartExample;
pub use forest::{ScoreTerms, TermForest, weigh_terms};
pub use input::ChartInput;
pub use loss::NetworkGradient;
pub use model::{ChartModel, ChartSections, ChartSettings};
pub use network::{ChartNetwork, NetworkShape};
pub use scores::ChartScores;
pub use vocabulary::{ChartVocabulary, SupertagName, compute_word_key, split_lexical_rules};
