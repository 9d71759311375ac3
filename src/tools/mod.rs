//! Tools for researchers, grammar writers and treebank annotators.

#[cfg(feature = "cli")]
pub mod diagnose;
#[cfg(feature = "cli")]
pub mod regression;
pub mod render;
pub mod search;
#[cfg(feature = "cli")]
pub mod treebanking;
#[cfg(feature = "workbench")]
pub mod workbench;
