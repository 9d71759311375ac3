//! The serialised part of a compiled grammar.

use super::config::Config;
use super::input_files::InputFiles;
use super::instance::Instance;
use super::irregulars::IrregularTable;
use super::lexicon::Lexicon;
use super::models::StoredTagger;
use super::quick_check::QuickCheck;
use super::rule::GrammarRule;
use crate::engine::tfs::{PoolSlice, Restrictor};
use crate::formats::tdl::Span;

/// Everything in a compiled grammar except the signature. Large arrays are slices of its pool.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct GrammarTables {
    pub inputs: InputFiles,
    pub config: Config,
    pub source_names: Vec<String>,
    /// The name, byte length and content of each file that the configuration names.
    pub attachments: Vec<(String, u32, PoolSlice)>,
    pub models: StoredModels,
    pub type_locations: Vec<Option<Span>>,
    pub letter_sets: Vec<(String, String)>,
    pub instances: Vec<Instance>,
    pub lexicon: Lexicon,
    pub irregulars: IrregularTable,
    pub rules: Vec<GrammarRule>,
    pub packing_restrictor: Restrictor,
    pub chart_restrictor: Restrictor,
    pub quick_check: QuickCheck,
    pub warnings: Vec<String>,
}

#[derive(Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct StoredModels {
    pub mem: Option<PoolSlice>,
    pub tagger: Option<StoredTagger>,
}
