//! The native part of the Python package. `headward/_native.pyi` has its types.

mod analysis;
mod arguments;
mod batch;
mod commands;
mod decision;
mod errors;
mod files;
mod generation;
mod interrupt;
mod json;
mod mrs;
mod parser;
mod readings;
mod running_text;
mod search;
mod sentence;
mod structure;
mod treebanks;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::analysis::{Analysis, Reading};
    #[pymodule_export]
    use super::commands::{ace_main, run_main};
    #[pymodule_export]
    use super::decision::{Decision, DecisionList};
    #[pymodule_export]
    use super::errors::{HeadwardError, InternalError, LimitError};
    #[pymodule_export]
    use super::files::{read_sentences, write_atomically};
    #[pymodule_export]
    use super::generation::{Generation, Realization};
    #[pymodule_export]
    use super::mrs::convert_mrs;
    #[pymodule_export]
    use super::parser::Parser;
    #[pymodule_export]
    use super::running_text::TextSentence;
    #[pymodule_export]
    use super::structure::{Constituent, FeatureStructure};
    #[pymodule_export]
    use super::treebanks::{evaluate, train};

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
