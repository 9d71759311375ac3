//! The constituents that a user expects in a sentence.

use std::ops::Range;

use super::edits::is_word;
use crate::engine::lexical::Lattice;
use crate::error::{Result, Source};
use crate::files;
use crate::formats::corpus::penn;

/// A sentence with its expected constituents. Labels are ignored.
#[derive(Clone, Debug, PartialEq)]
pub struct Bracketing {
    pub sentence: String,
    /// The character range of each constituent, in postorder.
    constituents: Vec<Range<usize>>,
}

/// A [`Bracketing`] as token spans. Grammars and treebanks attach punctuation differently, so the
/// spans exclude leading and trailing punctuation.
pub(super) struct ExpectedSpans {
    pub constituents: Vec<Range<u32>>,
    is_word: Vec<bool>,
}

impl Bracketing {
    /// Reads a Penn-style tree, or a sentence with square brackets around its constituents.
    pub fn read(text: &str) -> Result<Self> {
        let source = Source::new("the expected bracketing", files::normalize(text));
        if source.text.trim_start().starts_with('(') {
            Self::from_penn_tree(&source)
        } else {
            Self::from_bracketed_text(&source)
        }
    }

    fn from_penn_tree(source: &Source) -> Result<Self> {
        let tree = penn::read_single_tree(source, &source.text)?;
        let words: Vec<_> = tree
            .words()
            .iter()
            .map(|word| crate::formats::corpus::normalize_spelling(word).to_string())
            .collect();
        let get_offset =
            |word: usize| words[..word].iter().map(|word| word.chars().count() + 1).sum();
        let spans =
            tree.spans().into_iter().map(|(_, span)| get_offset(span.start)..get_offset(span.end));
        Ok(Self { constituents: spans.collect(), sentence: words.join(" ") })
    }

    fn from_bracketed_text(source: &Source) -> Result<Self> {
        let (mut sentence, mut constituents, mut open_brackets) =
            (Vec::new(), Vec::new(), Vec::new());
        for (offset, character) in source.text.char_indices() {
            match character {
                '[' => {
                    if sentence.last().is_some_and(|last: &char| last.is_alphanumeric()) {
                        sentence.push(' ');
                    }
                    open_brackets.push((offset, sentence.len()));
                }
                ']' => {
                    let create_error =
                        || source.error(offset..offset + 1, "this bracket closes nothing");
                    constituents
                        .push(open_brackets.pop().ok_or_else(create_error)?.1..sentence.len());
                }
                _ if character.is_whitespace()
                    && sentence.last().is_none_or(|&last| last == ' ') => {}
                _ => sentence.push(if character.is_whitespace() { ' ' } else { character }),
            }
        }
        match open_brackets.pop() {
            Some((offset, _)) => {
                Err(source.error(offset..offset + 1, "this bracket is never closed"))
            }
            None => {
                Ok(Self { sentence: String::from_iter(sentence).trim_end().into(), constituents })
            }
        }
    }

    /// Maps the constituents to the tokens of `lattice`, omitting those with fewer than two.
    pub(super) fn to_token_spans(&self, lattice: &Lattice) -> ExpectedSpans {
        let is_word = lattice.tokens.iter().map(|token| is_word(&token.text));
        let mut expected_spans =
            ExpectedSpans { constituents: Vec::new(), is_word: is_word.collect() };
        let find_vertex =
            |offset| lattice.tokens.partition_point(|token| (token.from as usize) < offset) as u32;
        let spans =
            self.constituents.iter().map(|span| find_vertex(span.start)..find_vertex(span.end));
        let spans =
            spans.map(|span| expected_spans.trim_punctuation(span)).filter(|span| span.len() > 1);
        expected_spans.constituents = itertools::Itertools::unique(spans).collect();
        expected_spans
    }
}

impl ExpectedSpans {
    /// Removes leading and trailing punctuation from `span`.
    pub fn trim_punctuation(&self, span: Range<u32>) -> Range<u32> {
        let mut words = span.clone().filter(|&token| self.is_word[token as usize]);
        let Some(first) = words.next() else { return span.start..span.start };
        first..words.next_back().unwrap_or(first) + 1
    }

    /// Extends `span` over the adjacent punctuation on both sides.
    pub fn include_punctuation(&self, span: &Range<u32>) -> Range<u32> {
        let is_word = |&token: &u32| self.is_word[token as usize];
        let end = self.is_word.len() as u32;
        (0..span.start).rfind(is_word).map_or(0, |word| word + 1)
            ..(span.end..end).find(is_word).unwrap_or(end)
    }

    /// Whether a phrase over `span` would cross no expected constituent.
    pub fn allows_span(&self, span: Range<u32>) -> bool {
        let span = self.trim_punctuation(span);
        let crosses = |left: &Range<u32>, right: &Range<u32>| {
            left.start < right.start && right.start < left.end && left.end < right.end
        };
        !self.constituents.iter().any(|other| crosses(&span, other) || crosses(other, &span))
    }
}
