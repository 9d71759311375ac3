//! Tokenization, chart mapping, morphology, lexical lookup and lexical filtering.

mod affix;
mod analyzer;
mod cache;
mod feeding;
mod form_analyzer;
mod generic_entries;
mod grammar_error;
mod inflection;
mod input;
mod lattice;
mod lazy_regex;
mod lookup;
mod mapping;
mod morphology;
mod penn_spelling;
mod pos_tagger;
mod probes;
mod regex_syntax;
mod repp;
mod token;
mod token_layout;
mod token_printer;
mod tokenizer;
mod vertex_numbering;
mod yy;

pub use analyzer::LexicalAnalyzer;
pub use cache::LexicalCache;
pub use inflection::Inflector;
pub use input::{MAX_SENTENCE_CHARACTERS, SentenceInput};
pub use lattice::{Lattice, LatticeWord, RuleChain};
pub use mapping::Provenance;
pub use morphology::MorphAnalysis;
pub use repp::Repp;
pub use token::{InputToken, SurfaceToken};
pub use tokenizer::TokenizedSentence;
pub use yy::format_yy_tokens;
