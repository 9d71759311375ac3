//! Tests of tokenization, token mapping, tagging and lexical lookup.

mod fixture;
mod mapping;
mod repp;
mod tagger;
mod words;
