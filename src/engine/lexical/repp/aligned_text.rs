//! A text being rewritten, with the position of each of its bytes in the original sentence.

use std::ops::Range;

use fancy_regex::Captures;
use itertools::Itertools;

use super::rule::ReplacementSegment;
use crate::engine::lexical::lazy_regex::{LazyRegex, format_search_error};
use crate::engine::lexical::token::SurfaceToken;

/// The maximum length of a rewritten text.
const MAX_TEXT_BYTES: usize = 400_000;

/// Whether a byte is unmasked, the first byte of a masked span, or a later one.
#[derive(Clone, Copy, Default, PartialEq)]
enum MaskState {
    #[default]
    None,
    Begins,
    Continues,
}

/// The character range in the original sentence that one byte represents.
#[derive(Clone, Copy, Default)]
struct ByteOrigin {
    from: u32,
    to: u32,
    mask: MaskState,
}

/// Pairs the characters that one replacement inserts with those that it deletes, as ACE does.
/// Treebanks have its spans, in which a dash that replaces two hyphens has the span of the first.
#[derive(Default)]
struct Alignment {
    /// The origin of the last deleted character, if no inserted one is aligned with it.
    deleted: Option<ByteOrigin>,
    /// The bytes of the last inserted character, if it has no origin yet.
    inserted: Option<Range<usize>>,
}

/// Characters that an [`Alignment`] skips.
const BLANKS: [char; 2] = [' ', '\t'];

#[derive(Default)]
pub struct AlignedText {
    text: String,
    origins: Vec<ByteOrigin>,
}

impl AlignedText {
    pub fn new(sentence: &str) -> Self {
        let origins = sentence.chars().zip(0..).flat_map(|(character, from)| {
            let origin = ByteOrigin { from, to: from + 1, mask: MaskState::None };
            std::iter::repeat_n(origin, character.len_utf8())
        });
        Self { text: sentence.to_owned(), origins: origins.collect() }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Returns the token at `bytes`, or `None` if the range is empty.
    pub fn make_token(&self, bytes: Range<usize>) -> Option<SurfaceToken> {
        let ByteOrigin { from, to, .. } = self.merge_origins(bytes.clone());
        (!bytes.is_empty()).then(|| SurfaceToken { text: self.text[bytes].to_owned(), from, to })
    }

    /// Returns the smallest range that covers the origins of `bytes`. If all are inserted bytes,
    /// returns the empty range at their position.
    fn merge_origins(&self, bytes: Range<usize>) -> ByteOrigin {
        let aligned = self.origins[bytes.clone()].iter().filter(|origin| origin.from < origin.to);
        let hull = aligned
            .map(|origin| (origin.from, origin.to))
            .reduce(|left, right| (left.0.min(right.0), left.1.max(right.1)));
        let (from, to) = hull.unwrap_or_else(|| {
            let next_offset = self.origins.get(bytes.start).map(|origin| origin.from);
            let offset = next_offset.or(self.origins.last().map(|origin| origin.to)).unwrap_or(0);
            (offset, offset)
        });
        ByteOrigin { from, to, mask: MaskState::None }
    }

    pub fn mask_matches(&mut self, pattern: &LazyRegex) -> Result<(), String> {
        let Some(regex) = pattern.get_regex_for(&self.text)? else { return Ok(()) };
        for result in regex.find_iter(&self.text) {
            if let [first, rest @ ..] =
                &mut self.origins[result.map_err(format_search_error)?.range()]
            {
                if first.mask == MaskState::None {
                    first.mask = MaskState::Begins;
                }
                rest.iter_mut().for_each(|origin| origin.mask = MaskState::Continues);
            }
        }
        Ok(())
    }

    /// Replaces every match that leaves the masked spans intact.
    pub fn rewrite(
        &mut self,
        pattern: &LazyRegex,
        replacement: &[ReplacementSegment],
    ) -> Result<(), String> {
        while self.replace_matches(pattern, replacement)? {}
        Ok(())
    }

    /// Returns true if it stopped after deleting the start of the text. As in ACE, the search then
    /// starts again, so that `^` matches at the new start.
    fn replace_matches(
        &mut self,
        pattern: &LazyRegex,
        replacement: &[ReplacementSegment],
    ) -> Result<bool, String> {
        let Some(regex) = pattern.get_regex_for(&self.text)? else { return Ok(false) };
        if !regex.is_match(&self.text).map_err(format_search_error)? {
            return Ok(false);
        }
        let mut output = Self::default();
        let mut copied_end = 0;
        for captures in regex.captures_iter(self.text.as_str()) {
            let captures = captures.map_err(format_search_error)?;
            let matched = get_group_range(&captures, 0).unwrap_or_default();
            if matched.start < copied_end || self.violates_mask(&captures, replacement) {
                continue;
            }
            output.append_range(self, copied_end..matched.start);
            let mut offset = matched.start;
            let mut alignment = Alignment::default();
            for segment in replacement {
                match segment {
                    ReplacementSegment::Group(number) => {
                        let bytes = get_group_range(&captures, *number).unwrap_or(offset..offset);
                        output.align_deleted(
                            self,
                            offset..bytes.start.min(matched.end),
                            &mut alignment,
                        );
                        offset = offset.max(bytes.end);
                        output.append_range(self, bytes);
                    }
                    ReplacementSegment::Literal(literal) => output.append_literal(
                        literal,
                        self.merge_origins(offset..offset),
                        &mut alignment,
                    ),
                }
                if output.text.len() > MAX_TEXT_BYTES {
                    return Err(format!("the output of this rule exceeds {MAX_TEXT_BYTES} bytes"));
                }
            }
            output.align_deleted(self, offset..matched.end, &mut alignment);
            copied_end = matched.end;
            if output.text.is_empty() && copied_end > 0 {
                break;
            }
        }
        let must_restart = output.text.is_empty() && 0 < copied_end && copied_end < self.text.len();
        output.append_range(self, copied_end..self.text.len());
        *self = output;
        Ok(must_restart)
    }

    fn append_range(&mut self, input: &Self, bytes: Range<usize>) {
        self.text.push_str(&input.text[bytes.clone()]);
        self.origins.extend_from_slice(&input.origins[bytes]);
    }

    /// Appends `literal`. Its characters that are not aligned get the empty span `position`.
    fn append_literal(&mut self, literal: &str, position: ByteOrigin, alignment: &mut Alignment) {
        for character in literal.chars() {
            let start = self.text.len();
            self.text.push(character);
            let is_blank = BLANKS.contains(&character);
            let origin = alignment.deleted.take_if(|_| !is_blank);
            if origin.is_none() && !is_blank {
                alignment.inserted = Some(start..self.text.len());
            }
            self.origins.resize(self.text.len(), origin.unwrap_or(position));
        }
    }

    /// Assigns the origins of the `deleted` bytes of `input` to inserted characters.
    fn align_deleted(&mut self, input: &Self, deleted: Range<usize>, alignment: &mut Alignment) {
        let characters = input.text.get(deleted.clone()).unwrap_or_default().char_indices();
        for (offset, _) in characters.filter(|(_, character)| !BLANKS.contains(character)) {
            let origin =
                ByteOrigin { mask: MaskState::None, ..input.origins[deleted.start + offset] };
            alignment.deleted = match alignment.inserted.take() {
                Some(bytes) => {
                    self.origins[bytes].fill(origin);
                    None
                }
                None => Some(origin).filter(|origin| origin.from < origin.to),
            };
        }
    }

    /// Returns whether replacing the match `captures` would delete, duplicate or split masked text.
    fn violates_mask(
        &self,
        captures: &Captures<'_, str>,
        replacement: &[ReplacementSegment],
    ) -> bool {
        let matched = get_group_range(captures, 0).unwrap_or_default();
        let get_mask =
            |offset: usize| self.origins.get(offset).map_or(MaskState::None, |origin| origin.mask);
        if (matched.start..=matched.end).all(|offset| get_mask(offset) == MaskState::None) {
            return false;
        }
        let is_masked = |offset: &usize| get_mask(*offset) != MaskState::None;
        let kept = iterate_copied_ranges(captures, replacement).flatten().filter(is_masked);
        if !kept.sorted().eq(matched.clone().filter(is_masked)) {
            return true;
        }
        // The input offset of each output byte, and of the bytes on either side.
        let mut sources = vec![matched.start.checked_sub(1)];
        for segment in replacement {
            match segment {
                ReplacementSegment::Literal(_) => sources.push(None),
                ReplacementSegment::Group(number) => {
                    sources
                        .extend(get_group_range(captures, *number).unwrap_or_default().map(Some));
                }
            }
        }
        sources.push(Some(matched.end));
        sources.into_iter().tuple_windows().any(|(previous, offset)| {
            offset.is_some_and(|offset| {
                get_mask(offset) == MaskState::Continues && previous != offset.checked_sub(1)
            })
        })
    }
}

fn get_group_range(captures: &Captures<'_, str>, number: usize) -> Option<Range<usize>> {
    captures.get(number).map(|group| group.range()).filter(|bytes| bytes.start <= bytes.end)
}

/// Yields the byte ranges of the input that `replacement` copies.
fn iterate_copied_ranges(
    captures: &Captures<'_, str>,
    replacement: &[ReplacementSegment],
) -> impl Iterator<Item = Range<usize>> {
    replacement.iter().filter_map(|segment| match segment {
        ReplacementSegment::Group(number) => get_group_range(captures, *number),
        ReplacementSegment::Literal(_) => None,
    })
}
