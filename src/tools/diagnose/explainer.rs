//! The inputs that all explanations share.

use super::definitions::DefinitionIndex;
use crate::pipeline::{Options, Parser};

/// Explains the results of `parser` under `options`, citing the source lines in `definitions`.
pub struct Explainer<'a> {
    pub parser: &'a Parser,
    pub definitions: &'a DefinitionIndex,
    pub options: &'a Options,
}
