//! The language-specific resources of evidence templates: a stemmer and the function words.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::str::FromStr;

use itertools::Itertools;
use rust_stemmers::{Algorithm, Stemmer};
use serde::Deserialize;
use serde::de::value::{Error as NameError, StrDeserializer};

use crate::formats::senseval::SenseInstance;

/// A function word has at most this many characters.
const MAX_FUNCTION_WORD_LENGTH: usize = 4;
/// A function word occurs in at least this fraction of the training instances.
const MIN_FUNCTION_WORD_RATIO: f64 = 0.06;

/// Selects one of the Snowball stemmers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StemmerLanguage(Algorithm);

impl FromStr for StemmerLanguage {
    type Err = String;

    fn from_str(language: &str) -> Result<Self, String> {
        let mut variant_name = language.to_ascii_lowercase();
        if let Some(initial) = variant_name.get_mut(..1) {
            initial.make_ascii_uppercase();
        }
        let algorithm = Algorithm::deserialize(StrDeserializer::<NameError>::new(&variant_name));
        algorithm.map(Self).map_err(|cause| cause.to_string().replace("variant", "language"))
    }
}

impl Display for StemmerLanguage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{:?}", self.0).to_lowercase())
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct ContextVocabulary {
    pub stemmer: Option<StemmerLanguage>,
    pub function_words: BTreeSet<String>,
}

impl ContextVocabulary {
    /// Treats the short words that occur in many of `instances` as function words.
    pub fn from_instances(instances: &[SenseInstance], stemmer: Option<StemmerLanguage>) -> Self {
        let short_words = instances.iter().flat_map(|instance| {
            instance
                .tokens
                .iter()
                .enumerate()
                .filter(|(index, token)| {
                    *index != instance.target
                        && token.text.chars().count() <= MAX_FUNCTION_WORD_LENGTH
                })
                .map(|(_, token)| token.text.to_lowercase())
                .unique()
        });
        let min_count = (MIN_FUNCTION_WORD_RATIO * instances.len() as f64).max(3.0);
        let frequent =
            short_words.counts().into_iter().filter(|&(_, count)| count as f64 >= min_count);
        Self { stemmer, function_words: frequent.map(|(word, _)| word).collect() }
    }

    /// `word` must be lower-case. A word of at most two bytes is a function word in any script.
    pub fn is_function_word(&self, word: &str) -> bool {
        word.len() <= 2 || self.function_words.contains(word)
    }

    pub fn stem_word(&self, word: &str) -> String {
        match self.stemmer {
            Some(StemmerLanguage(algorithm)) => Stemmer::create(algorithm).stem(word).into_owned(),
            None => word.to_owned(),
        }
    }
}
