//! Readers and writers of file formats. None depends on a compiled grammar.

pub mod corpus;
pub mod hmm;
pub mod irregulars;
pub mod mem;
pub mod mrs;
pub mod semi;
pub mod senseval;
pub mod tdl;
pub mod tsdb;
