//! Tests of `engine`.

mod chart;
mod conformance;
mod forest;
mod grammar;
mod lexical;
mod naive;
mod semantics;
mod tfs;
mod types;
