//! Tests of `formats`.

mod corpus;
mod mrs;
mod tdl;
mod tsdb;
