//! Tests of `model`.

mod annotation;
mod chart_model;
mod conversion;
#[cfg(feature = "encoder")]
mod encoder;
mod indicators;
mod mem;
mod mem_rules;
mod ranker;
mod supertagger;
pub mod toy_grammar;
