//! Typed feature structures, grammars and the chart parser.

pub mod chart;
pub mod forest;
pub mod generator;
pub mod grammar;
pub mod lexical;
pub mod semantics;
pub mod tfs;
pub mod types;
pub mod unify;
