//! Tests of `tools`.

mod diagnose;
mod regression;
mod render;
mod search;
mod treebanking;
mod update;
mod workbench;
