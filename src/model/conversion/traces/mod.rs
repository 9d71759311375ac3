//! Adds Penn function tags and empty elements to the brackets of a reading, by `traces.txt`.

mod insert;
mod rules;
mod tree;

pub use insert::add_traces;
pub use rules::TraceRules;
