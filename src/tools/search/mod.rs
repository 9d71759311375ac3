//! Searches a corpus for indicators, rules and lexical types.

mod corpus;
mod gaps;
mod matches;
mod model_indicators;
mod query;
mod run;
mod saved_reading;
mod summary;

pub use corpus::SearchOptions;
pub use matches::{SearchMatch, SentenceMatches};
pub use query::SearchQuery;
#[cfg(feature = "internals")]
pub use saved_reading::SavedReading;
pub use summary::{MatchGroup, SearchSummary};
