//! The commands `headward` and `headward-ace`, for programs that embed them.

mod ace;
mod check;
mod choices;
mod commands;
mod compile;
mod completions;
mod eval;
mod explain;
mod generate;
mod indicators;
mod options;
mod output;
mod parse;
mod progress;
mod search;
mod senses;
#[cfg(feature = "workbench")]
mod serve;
mod show;
mod table;
mod test;
mod train;
mod update;

pub use commands::{ace_main, main};
#[cfg(feature = "internals")]
pub use {commands::catch_panic, output::report_result};
