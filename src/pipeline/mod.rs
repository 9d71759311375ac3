//! The parser: a grammar and a model, the stages of parsing a sentence, and its results.

mod analysis;
mod beam_schedule;
mod constituent;
mod full_forest;
mod generation;
mod json;
mod line_reader;
mod mrs_input;
mod options;
mod output_timeout;
mod parallel;
mod parse;
mod parse_error;
mod parser;
mod pruning;
mod reading;
mod scores;
mod search;
mod udf;
mod unpack;
mod worker;

pub use analysis::{Analysis, Status};
pub use constituent::{Constituent, FeatureNode};
pub use full_forest::FullForest;
pub use generation::{Generation, GenerationOptions, Generator};
pub use line_reader::{InputLine, InputLines, LineReader};
pub use mrs_input::MrsReader;
pub use options::{Form, Limits, Options};
pub use parallel::{all_cores, parallel_map_ordered};
pub use parse_error::ParseError;
pub use parser::{Parser, Pass};
pub use reading::{Reading, ReadingKey, ReadingStream};
pub use scores::SentenceScores;
pub use search::SearchResult;
pub use udf::UdfWriter;
pub use worker::Worker;
