//! Tables indexed by span.

use std::ops::{Index, IndexMut, Range};

/// One value per `(start, end)` pair of vertices of a sentence.
#[derive(Clone)]
pub struct SpanTable<T> {
    token_count: usize,
    cells: Vec<T>,
}

impl<T: Clone> SpanTable<T> {
    pub fn new(token_count: usize, value: T) -> Self {
        Self { token_count, cells: vec![value; (token_count + 1) * (token_count + 1)] }
    }

    pub fn token_count(&self) -> usize {
        self.token_count
    }
}

impl<T> Index<(usize, usize)> for SpanTable<T> {
    type Output = T;

    #[inline]
    fn index(&self, (start, end): (usize, usize)) -> &T {
        &self.cells[start * (self.token_count + 1) + end]
    }
}

impl<T> IndexMut<(usize, usize)> for SpanTable<T> {
    #[inline]
    fn index_mut(&mut self, (start, end): (usize, usize)) -> &mut T {
        &mut self.cells[start * (self.token_count + 1) + end]
    }
}

/// Iterates over the spans of at least two tokens, by start and then by end.
pub fn iterate_phrasal_spans(token_count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..token_count).flat_map(move |start| (start + 2..=token_count).map(move |end| (start, end)))
}

/// Marks the spans that cross none of `phrases`. These include all spans inside a multi-word entry
/// or a flat phrase.
pub fn find_compatible_spans(token_count: usize, phrases: &[Range<usize>]) -> SpanTable<bool> {
    // A span crosses a phrase if the phrase starts or ends inside the span and extends beyond it.
    let mut min_starts: Vec<_> = (0..=token_count).collect();
    let mut max_ends = min_starts.clone();
    for phrase in phrases {
        min_starts[phrase.end] = min_starts[phrase.end].min(phrase.start);
        max_ends[phrase.start] = max_ends[phrase.start].max(phrase.end);
    }
    let mut is_compatible = SpanTable::new(token_count, true);
    for start in 0..token_count {
        let mut extent = start..start;
        for end in start + 2..=token_count {
            extent = extent.start.min(min_starts[end - 1])..extent.end.max(max_ends[end - 1]);
            is_compatible[(start, end)] = start <= extent.start && extent.end <= end;
        }
    }
    is_compatible
}
