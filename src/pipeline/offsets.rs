//! Locates a sentence and its tokens in the text that the user gave.

use std::ops::Range;

use itertools::Itertools;
use unicode_normalization::char::canonical_combining_class;

use super::analysis::Analysis;
use crate::files;
use crate::model::conversion::SurfaceWord;

/// Returns the offset in `original` of each character of its normalised form, and of the end.
fn map_normalized_offsets(original: &str) -> Vec<usize> {
    let count_normalized = |text: &str| files::normalize(text).chars().count();
    let (mut offsets, mut group, mut group_offset) = (Vec::new(), String::new(), 0);
    for (offset, character) in original.chars().enumerate() {
        // A group of characters is normalised independently of its neighbours.
        if canonical_combining_class(character) == 0
            && let length = count_normalized(&group)
            && count_normalized(&format!("{group}{character}")) > length
        {
            offsets.extend(std::iter::repeat_n(group_offset, length));
            (group, group_offset) = (String::new(), offset);
        }
        group.push(character);
    }
    offsets.extend(std::iter::repeat_n(group_offset, count_normalized(&group)));
    offsets.push(original.chars().count());
    offsets
}

/// Returns the maximal ranges of `characters` without white space, also split at each of `starts`.
fn split_at_offsets(characters: &[char], starts: &[usize]) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for offset in characters.iter().positions(|character| !character.is_whitespace()) {
        match spans.last_mut() {
            Some(span) if span.end == offset && starts.binary_search(&offset).is_err() => {
                span.end += 1
            }
            _ => spans.push(offset..offset + 1),
        }
    }
    spans
}

impl Analysis {
    /// Returns the character offsets of the sentence in the running text, or else in its line.
    pub fn span(&self) -> Range<usize> {
        let start = self.position.map_or(0, |position| position.offset);
        start..start + self.input.chars().count()
    }

    /// Returns the character offsets of each token, in the same text as [`Analysis::span`].
    pub fn token_spans(&self) -> Vec<Range<usize>> {
        let normalized = files::normalize(&self.input);
        let spans =
            self.partition_characters(&normalized.chars().collect_vec()).unwrap_or_else(|| {
                self.lattice
                    .tokens
                    .iter()
                    .map(|token| token.from as usize..token.to as usize)
                    .collect()
            });
        let offsets =
            if normalized == self.input { Vec::new() } else { map_normalized_offsets(&self.input) };
        let start = self.position.map_or(0, |position| position.offset);
        let map_offset = |offset: usize| start + offsets.get(offset).unwrap_or(&offset);
        spans.into_iter().map(|span| map_offset(span.start)..map_offset(span.end)).collect()
    }

    /// Divides the `characters` of the normalised input among the tokens. Returns `None` if a token
    /// contains white space, or if the tokeniser deleted or inserted one.
    fn partition_characters(&self, characters: &[char]) -> Option<Vec<Range<usize>>> {
        let starts = self.lattice.tokens.iter().map(|token| token.from as usize).collect_vec();
        let spans = split_at_offsets(characters, &starts);
        // Without a lattice, the tokens are the input's runs between white space.
        let is_aligned =
            spans.iter().zip(&starts).all(|(span, start)| start.abs_diff(span.start) <= 1);
        (spans.len() == self.tokens.len() && is_aligned).then_some(spans)
    }

    /// Returns the tokens as the user typed them, in NFC. A tokeniser may have rewritten them.
    pub(super) fn list_surface_words(&self) -> Vec<SurfaceWord> {
        let characters = files::normalize(&self.input).chars().collect_vec();
        let spans = self.partition_characters(&characters);
        let mut original_spans = self.position.map(|_| self.token_spans()).into_iter().flatten();
        let replace_unwritable = |character: char| match character {
            _ if character.is_whitespace() => '_',
            // UD's validator takes U+FFFD for an encoding error.
            _ if character.is_control() || character == char::REPLACEMENT_CHARACTER => '□',
            _ => character,
        };
        let create_word = |(index, token): (usize, &String)| {
            let (form, is_joined) = match &spans {
                Some(spans) => (
                    String::from_iter(&characters[spans[index].clone()]),
                    spans.get(index + 1).is_some_and(|next| next.start == spans[index].end),
                ),
                None if token.is_empty() => ("_".into(), false),
                None => (files::compose(token).into(), false),
            };
            let form = form.chars().map(replace_unwritable).collect();
            SurfaceWord { form, is_joined, characters: original_spans.next() }
        };
        self.tokens.iter().enumerate().map(create_word).collect()
    }
}
