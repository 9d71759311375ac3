//! All integration tests, in one binary so that they link once. The modules mirror `src/`.

mod architecture;
mod cli;
mod common;
mod engine;
mod english;
mod evaluation;
mod files;
mod formats;
mod generation;
mod ml;
mod model;
mod pipeline;
mod released;
mod senses;
mod snapshots;
mod tools;
mod training;
