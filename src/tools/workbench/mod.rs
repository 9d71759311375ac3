//! The page of `headward serve`, and its server.

mod browse;
mod cache;
mod chart;
mod context;
mod figures;
mod http;
mod readings;
mod search;
mod treebank;
mod watcher;

pub use context::WorkbenchData;
pub use http::serve;
pub use watcher::{GrammarFiles, WatchedGrammar};
