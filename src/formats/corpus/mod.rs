//! Treebank formats: Penn trees, CoNLL-U and relation tables, and corpora that mix them.

pub mod conllu;
mod gold;
pub mod penn;
pub mod prm;
pub mod relations;
mod tree;
mod words;

pub use gold::{
    Corpus, CorpusFormat, GoldInput, GoldSentence, list_data_files, list_profiles,
    select_listed_paths,
};
pub use tree::{EMPTY_TAG, Tree};
pub use words::{are_words_equivalent, escape_symbol, normalize_spelling, to_penn_spellings};
