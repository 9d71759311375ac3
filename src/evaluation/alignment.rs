//! Scores dependencies whose tokens or sentences differ from the gold, as the scorer of the CoNLL
//! 2018 shared task does: words are aligned by their characters, and each measure is an F1.

use std::ops::Range;

use itertools::Itertools;

use super::measure::{Counts, Measure, Scores};
use super::words::list_word_measures;
use crate::formats::corpus::conllu::{ConlluSentence, ConlluWord};

struct DocumentWord<'a> {
    word: &'a ConlluWord,
    /// The byte range of its token in [`ConlluDocument::text`].
    span: Range<usize>,
    is_multiword: bool,
    /// The index of its head in the document.
    head: Option<usize>,
}

/// A sequence of sentences, indexed by their text without white space.
#[derive(Default)]
pub struct ConlluDocument<'a> {
    text: String,
    words: Vec<DocumentWord<'a>>,
    tokens: Vec<Range<usize>>,
    sentences: Vec<Range<usize>>,
}

impl<'a> ConlluDocument<'a> {
    pub fn new(sentences: impl IntoIterator<Item = &'a ConlluSentence>) -> Self {
        let mut document = Self::default();
        for sentence in sentences {
            let (sentence_start, first_word) = (document.text.len(), document.words.len());
            for (words, form, _) in sentence.tokens() {
                let start = document.text.len();
                document.text.extend(form.split_whitespace());
                let (span, is_multiword) = (start..document.text.len(), words.len() > 1);
                document.words.extend(sentence.words[words].iter().map(|word| DocumentWord {
                    word,
                    span: span.clone(),
                    is_multiword,
                    head: word.head_index().map(|head| first_word + head),
                }));
                document.tokens.push(span);
            }
            document.sentences.push(sentence_start..document.text.len());
        }
        document
    }

    /// Returns the index of the sentence where the text first differs from that of `other`.
    pub fn find_difference(&self, other: &Self) -> Option<usize> {
        let pairs = self.text.bytes().zip(other.text.bytes());
        let offset = pairs.take_while(|(left, right)| left == right).count();
        (self.text != other.text).then(|| self.find_sentence(offset))
    }

    fn find_sentence(&self, offset: usize) -> usize {
        self.sentences.partition_point(|sentence| sentence.start <= offset).saturating_sub(1)
    }

    /// Returns, for each sentence of this gold document, the words of `predicted` that start in it
    /// and their scores. The two documents must have the same text.
    pub fn score_document(&self, predicted: &Self) -> Vec<(ConlluSentence, Scores)> {
        let mut results = vec![(ConlluSentence::default(), Scores::new()); self.sentences.len()];
        let mut add_counts = |measure, offset, counts| {
            let total: &mut Counts =
                results[self.find_sentence(offset)].1.entry(measure).or_default();
            *total = *total + counts;
        };
        let gold_counts = Counts { gold: 1, ..Counts::default() };
        let predicted_counts =
            |is_match| Counts { matched: usize::from(is_match), gold: 0, predicted: 1 };
        for (measure, gold_spans, predicted_spans) in [
            (Measure::Tokens, &self.tokens, &predicted.tokens),
            (Measure::Sentences, &self.sentences, &predicted.sentences),
        ] {
            gold_spans.iter().for_each(|span| add_counts(measure, span.start, gold_counts));
            for span in predicted_spans {
                let index = gold_spans.partition_point(|gold| gold.start < span.start);
                add_counts(
                    measure,
                    span.start,
                    predicted_counts(gold_spans.get(index) == Some(span)),
                );
            }
        }
        let alignment = align_words(&self.words, &predicted.words);
        let mut measures = list_word_measures(self.words.iter().map(|word| word.word));
        measures.push((Measure::Words, |_, _, _| true));
        for (measure, is_match) in measures {
            self.words.iter().for_each(|word| add_counts(measure, word.span.start, gold_counts));
            for (word, gold_index) in predicted.words.iter().zip(&alignment) {
                let is_correct = gold_index.is_some_and(|index| {
                    let gold = &self.words[index];
                    let has_gold_head =
                        word.head.map(|head| alignment[head]) == gold.head.map(Some);
                    is_match(gold.word, word.word, has_gold_head)
                });
                add_counts(measure, word.span.start, predicted_counts(is_correct));
            }
        }
        let groups = (0..predicted.words.len())
            .chunk_by(|&index| self.find_sentence(predicted.words[index].span.start));
        for (sentence_index, indices) in &groups {
            let indices = indices.collect_vec();
            let copy_word = |&index: &usize| {
                let DocumentWord { word, head, .. } = predicted.words[index];
                let head = head.and_then(|head| indices.binary_search(&head).ok());
                let head = head.map_or(0, |head| head + 1);
                ConlluWord { head, enhanced: Vec::new(), ..word.clone() }
            };
            results[sentence_index].0.words = indices.iter().map(copy_word).collect();
        }
        results
    }
}

/// Returns the index of the gold word of each of the `predicted` words.
fn align_words(gold: &[DocumentWord], predicted: &[DocumentWord]) -> Vec<Option<usize>> {
    let mut alignment = vec![None; predicted.len()];
    let mut cursors = [0, 0];
    while let (Some(left), Some(right)) = (gold.get(cursors[0]), predicted.get(cursors[1])) {
        if left.is_multiword || right.is_multiword {
            let ranges = find_multiword_region([gold, predicted], cursors);
            let [left_forms, right_forms] =
                [(gold, &ranges[0]), (predicted, &ranges[1])].map(|(words, range)| {
                    Vec::from_iter(
                        words[range.clone()].iter().map(|word| word.word.form.to_lowercase()),
                    )
                });
            for (left, right) in find_common_subsequence(&left_forms, &right_forms) {
                alignment[ranges[1].start + right] = Some(ranges[0].start + left);
            }
            cursors = ranges.map(|range| range.end);
        } else if left.span == right.span {
            alignment[cursors[1]] = Some(cursors[0]);
            cursors = cursors.map(|cursor| cursor + 1);
        } else {
            cursors[usize::from(left.span.start > right.span.start)] += 1;
        }
    }
    alignment
}

/// Returns the words of both `sides` in the shortest region that contains the multi-word token at
/// one of `starts` and all multi-word tokens that overlap the region.
fn find_multiword_region(sides: [&[DocumentWord]; 2], mut starts: [usize; 2]) -> [Range<usize>; 2] {
    let side = usize::from(!sides[0][starts[0]].is_multiword);
    let (token, other) = (&sides[side][starts[side]].span, &sides[1 - side][starts[1 - side]]);
    starts[1 - side] += usize::from(!other.is_multiword && other.span.start < token.start);
    let (mut ends, mut region_end) = (starts, token.end);
    loop {
        let next = [0, 1].map(|side| sides[side].get(ends[side]));
        let is_inside = |word: &&DocumentWord| match word.is_multiword {
            true => word.span.start < region_end,
            false => word.span.end <= region_end,
        };
        // A token without characters is inside no region, and is passed over by itself.
        if ends != starts && !next.iter().flatten().any(is_inside) {
            return [0, 1].map(|side| starts[side]..ends[side]);
        }
        let side =
            usize::from(next[0].is_none_or(|left| {
                next[1].is_some_and(|right| right.span.start < left.span.start)
            }));
        if let Some(word) = next[side].filter(|word| word.is_multiword) {
            region_end = region_end.max(word.span.end);
        }
        ends[side] += 1;
    }
}

/// Returns the index pairs of a longest common subsequence of `left` and `right`.
fn find_common_subsequence(left: &[String], right: &[String]) -> Vec<(usize, usize)> {
    let mut lengths = vec![vec![0_u32; right.len() + 1]; left.len() + 1];
    for (row, column) in itertools::iproduct!((0..left.len()).rev(), (0..right.len()).rev()) {
        lengths[row][column] = match left[row] == right[column] {
            true => lengths[row + 1][column + 1] + 1,
            false => lengths[row + 1][column].max(lengths[row][column + 1]),
        };
    }
    let (mut pairs, mut row, mut column) = (Vec::new(), 0, 0);
    while row < left.len() && column < right.len() {
        if left[row] == right[column] {
            pairs.push((row, column));
            (row, column) = (row + 1, column + 1);
        } else if lengths[row][column] == lengths[row + 1][column] {
            row += 1;
        } else {
            column += 1;
        }
    }
    pairs
}
