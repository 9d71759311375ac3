//! A naive unifier and parser that the optimized ones are checked against. They fill in every feature,
//! copy everything, and have no filters, packing or caches.

mod graph;
mod parser;

pub use graph::Graph;
pub use parser::list_readings;
