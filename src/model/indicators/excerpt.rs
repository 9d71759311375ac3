//! Cuts a sentence around a match.

use std::ops::Range;

/// Returns the text before, in and after the character range `characters` of `sentence`.
pub fn split_sentence(sentence: &str, characters: Range<usize>) -> [&str; 3] {
    let find_offset = |text: &str, character_count| {
        text.char_indices().nth(character_count).map_or(text.len(), |(offset, _)| offset)
    };
    let (before, rest) = sentence.split_at(find_offset(sentence, characters.start));
    let (inside, after) = rest.split_at(find_offset(rest, characters.len()));
    [before, inside, after]
}

/// Returns the words in `characters` in square brackets, with a few words on each side.
pub fn format_excerpt(sentence: &str, characters: Range<usize>) -> String {
    const CONTEXT_WORDS: usize = 5;
    let [before, inside, after] = split_sentence(sentence, characters);
    let before = match before.rmatch_indices(' ').nth(CONTEXT_WORDS) {
        Some((offset, _)) => format!("…{}", &before[offset..]),
        None => before.to_owned(),
    };
    let after = match after.match_indices(' ').nth(CONTEXT_WORDS) {
        Some((offset, _)) => format!("{} …", &after[..offset]),
        None => after.to_owned(),
    };
    format!("{before}[{inside}]{after}")
}
