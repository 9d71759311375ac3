//! Chart parsing.
//!
//! A [`ChartParser`] takes a sentence through `begin_sentence`, `build_lexical_items` and `parse`,
//! which returns a [`Chart`]. The chart holds restricted and generalised signs, so its forest may
//! have trees that are not readings. `unpack_exact_forest` removes them all, and `unpack_k_best`
//! skips them in its search for the best readings.

mod beam;
mod builder;
mod dependencies;
mod edges;
mod fragments;
mod items;
mod lexical_parsing;
mod packing;
mod parser;
mod unpack;

pub use beam::{ChartBeam, ChartCosts};
pub use builder::{ChartOptions, MAX_UNARY_RULES};
pub use edges::Chart;
pub use items::{LexicalItem, LexicalItems};
pub use lexical_parsing::MAX_LEXICAL_RULES;
pub use parser::ChartParser;
pub use unpack::{KBest, ReadingFilter, UnpackRequest};
