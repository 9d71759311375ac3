//! Predicts the tags, features and lemmas of CoNLL-U words.

mod annotate;
mod features;
mod forms;
mod lemmas;
mod tags;

pub use annotate::{
    add_features_and_lemmas, collect_word_tasks, record_gold_words, record_reading,
};
pub use forms::SentenceForms;
pub use tags::{WordTags, select_style, select_tags};
