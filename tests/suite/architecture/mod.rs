//! Tests of the dependencies between the files of `src/`.

mod import_graph;
mod rules;
