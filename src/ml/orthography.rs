//! The orthographic token features that all models share: affixes and word shape.

use itertools::Itertools;

/// Returns the last `length` characters of `word`, or all of a shorter word. `length` is positive.
#[inline]
pub fn suffix(word: &str, length: usize) -> &str {
    word.char_indices().nth_back(length - 1).map_or(word, |(offset, _)| &word[offset..])
}

/// Returns the first `length` characters of `word`, or `None` unless `word` is longer than that.
#[inline]
pub fn proper_prefix(word: &str, length: usize) -> Option<&str> {
    word.char_indices().nth(length).map(|(offset, _)| &word[..offset])
}

/// Returns the word shape of `form`: `X` for each run of upper-case letters, `x` for other letters,
/// `9` for digits, and any other character as itself.
pub fn word_shape(form: &str) -> impl Iterator<Item = char> {
    let classify = |character: char| match character {
        _ if character.is_uppercase() => 'X',
        _ if character.is_alphabetic() => 'x',
        _ if character.is_numeric() => '9',
        _ => character,
    };
    form.chars().map(classify).dedup()
}

/// Returns whether `form` starts with an upper-case letter.
pub fn is_capitalized(form: &str) -> bool {
    form.starts_with(char::is_uppercase)
}
