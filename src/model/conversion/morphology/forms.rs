//! The hashed orthographic properties of the words of a sentence.

use crate::formats::corpus::normalize_spelling;
use crate::ml::hash_text;
use crate::ml::orthography::{proper_prefix, suffix, word_shape};
use crate::model::conversion::lexicon::ConversionLexicon;

/// At most this many characters are removed from a word to find it in the lexicon.
const MAX_ENDING_LENGTH: usize = 4;

/// All are 0 for an index outside the sentence.
#[derive(Clone, Copy, Default)]
pub struct FormFeatures {
    pub form: u64,
    /// The lower-case form.
    pub word: u64,
    pub shape: u64,
    /// The suffixes of one to five characters.
    pub suffixes: [u64; 5],
    /// The prefixes of one to four characters.
    pub prefixes: [u64; 4],
    /// The tags that the lexicon lists for the word. For an unlisted word, those of its longest
    /// listed prefix, together with the rest of the word.
    pub listed_tags: u64,
}

pub struct SentenceForms {
    words: Vec<FormFeatures>,
    /// The ratio of words that start with a capital letter, from 0 for none to 4 for all.
    pub capitalization: u64,
}

impl SentenceForms {
    pub fn new<'a>(lexicon: &ConversionLexicon, forms: impl Iterator<Item = &'a str>) -> Self {
        let (mut letter_count, mut capital_count) = (0_u64, 0_u64);
        let hash_form = |form: &str| {
            letter_count += u64::from(form.starts_with(char::is_alphabetic));
            capital_count += u64::from(form.starts_with(char::is_uppercase));
            let form = normalize_spelling(form);
            let word = form.to_lowercase();
            let mut stem_ends = word
                .char_indices()
                .map(|(offset, character)| offset + character.len_utf8())
                .rev()
                .take(MAX_ENDING_LENGTH + 1);
            let listed_tags = stem_ends.find_map(|end| {
                Some(lexicon.hash_listed_tags(&word[..end])? ^ hash_text(&word[end..]))
            });
            FormFeatures {
                listed_tags: listed_tags.unwrap_or(1),
                form: hash_text(&form),
                word: hash_text(&word),
                shape: hash_text(&word_shape(&form).take(6).collect::<String>()),
                suffixes: std::array::from_fn(|index| hash_text(suffix(&word, index + 1))),
                prefixes: std::array::from_fn(|index| {
                    proper_prefix(&word, index + 1).map_or(0, hash_text)
                }),
            }
        };
        let words = forms.map(hash_form).collect();
        Self {
            words,
            capitalization: (3 * capital_count).div_ceil(letter_count.max(1))
                + u64::from(capital_count == letter_count),
        }
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Returns the word at `offset` from `index`, which may be out of range.
    pub fn get_word(&self, index: usize, offset: isize) -> FormFeatures {
        self.words.get(index.wrapping_add_signed(offset)).copied().unwrap_or_default()
    }
}
