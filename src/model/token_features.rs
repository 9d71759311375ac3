//! The token features that the span model and the ranker use. They are computed before parsing.

use crate::ml::orthography::{proper_prefix, suffix, word_shape};
use crate::ml::{Symbol, SymbolTable};

/// The number of blank tokens before and after a sentence.
const PADDING: usize = 2;

#[derive(Clone, Copy, Default)]
pub struct TokenFeatures {
    /// The lower-case form.
    pub word: Symbol,
    /// The first five characters, which approximate the stem.
    pub prefix: Symbol,
    /// The last three characters.
    pub suffix: Symbol,
    /// The first three elements of the word shape.
    pub shape: Symbol,
    /// The supertagger's most probable lexical type.
    pub lexical_type: Symbol,
    /// The supertagger's most probable part of speech.
    pub pos: Symbol,
    /// Whether the form has no alphanumeric character.
    pub is_punctuation: bool,
}

impl TokenFeatures {
    pub fn new(form: &str, lexical_type: &str, pos: &str, symbols: &SymbolTable) -> Self {
        let word = form.to_lowercase();
        Self {
            word: symbols.intern(&word),
            prefix: symbols.intern(proper_prefix(&word, 5).unwrap_or(&word)),
            suffix: symbols.intern(suffix(&word, 3)),
            shape: symbols.intern(&word_shape(form).take(3).collect::<String>()),
            lexical_type: symbols.intern(lexical_type),
            pos: symbols.intern(pos),
            is_punctuation: !form.chars().any(char::is_alphanumeric),
        }
    }
}

/// The features of each token of a sentence.
pub struct SentenceFeatures {
    padded_tokens: Vec<TokenFeatures>,
    /// For each vertex, the number of punctuation tokens before it.
    punctuation_counts: Vec<usize>,
}

impl SentenceFeatures {
    pub fn new(tokens: impl IntoIterator<Item = TokenFeatures>) -> Self {
        let padding = [TokenFeatures::default(); PADDING];
        let padded_tokens: Vec<_> = padding.into_iter().chain(tokens).chain(padding).collect();
        let mut punctuation_counts = vec![0];
        for (index, token) in padded_tokens[PADDING..].iter().enumerate() {
            punctuation_counts.push(punctuation_counts[index] + usize::from(token.is_punctuation));
        }
        Self { padded_tokens, punctuation_counts }
    }

    pub fn token_count(&self) -> usize {
        self.padded_tokens.len() - 2 * PADDING
    }

    /// Returns the token at `index`, or a blank token at the end of the sentence.
    pub fn get(&self, index: usize) -> &TokenFeatures {
        &self.padded_tokens[index + PADDING]
    }

    /// Returns the two tokens before `vertex` and the two after it.
    pub fn get_window(&self, vertex: usize) -> [&TokenFeatures; 4] {
        std::array::from_fn(|offset| &self.padded_tokens[vertex + offset])
    }

    /// Returns the token before `start..end`, its first and last tokens, and the token after it.
    /// Trailing punctuation counts as outside the span, wherever the grammar attaches it.
    pub fn get_boundary_tokens(&self, start: usize, end: usize) -> [&TokenFeatures; 4] {
        let end = (start + 1..=end).rfind(|&end| !self.get(end - 1).is_punctuation).unwrap_or(end);
        let ([_, before, first, _], [_, last, after, _]) =
            (self.get_window(start), self.get_window(end));
        [before, first, last, after]
    }

    /// Counts the tokens between two indices whose part of speech is `pos`, up to 2.
    pub fn count_between(&self, first_index: usize, second_index: usize, pos: Symbol) -> Symbol {
        let between = first_index.min(second_index) + 1..first_index.max(second_index);
        Symbol::from_number(between.filter(|&index| self.get(index).pos == pos).take(2).count())
    }

    /// Counts the punctuation tokens in `start..end`, up to 3.
    pub fn count_punctuation(&self, start: usize, end: usize) -> Symbol {
        Symbol::from_number((self.punctuation_counts[end] - self.punctuation_counts[start]).min(3))
    }
}
