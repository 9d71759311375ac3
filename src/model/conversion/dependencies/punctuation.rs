//! Attaches punctuation to the finished tree of the other words, without crossing any arc.

use std::ops::RangeInclusive;

use crate::formats::corpus::conllu::ConlluWord;
use crate::formats::corpus::normalize_spelling;
use crate::ml::{FeatureSink, SequenceHash, add_features, hash_text};
use crate::model::conversion::annotation::AnnotationScheme;
use crate::model::conversion::model::{Chooser, TEMPLATES, compute_length_bucket};

use super::tree::iterate_ancestors;

/// The search for heads stops after this many tokens, which keeps its time linear.
const MAX_SEARCH_DISTANCE: usize = 500;

/// Makes the other words one tree without punctuation, and leaves each mark without a head.
pub fn detach_punctuation<'l>(
    scheme: &'l AnnotationScheme,
    is_punctuation: &[bool],
    heads: &mut [Option<usize>],
    labels: &mut [&'l str],
) {
    let Some(punctuation_label) = scheme.get_punctuation_label() else { return };
    let Some(old_root) = heads.iter().position(Option::is_none) else { return };
    let (old_heads, root_label) = (heads.to_vec(), labels[old_root]);
    let mut root = Some(old_root).filter(|&root| !is_punctuation[root]);
    for index in (0..heads.len()).filter(|&index| !is_punctuation[index] && index != old_root) {
        let head = iterate_ancestors(&old_heads, index).find(|&head| !is_punctuation[head]);
        heads[index] = head.or(root);
        root = root.or(head.is_none().then_some(index));
    }
    for index in (0..heads.len()).filter(|&index| is_punctuation[index]) {
        (heads[index], labels[index]) = (None, punctuation_label);
    }
    labels[root.unwrap_or(old_root)] = root_label;
}

/// Gives a head to each of `words` that `is_detached`, from left to right.
pub fn attach_punctuation(
    scheme: &AnnotationScheme,
    words: &mut [ConlluWord],
    is_detached: &[bool],
    chooser: &mut Chooser,
    gold: Option<&[ConlluWord]>,
) {
    let mut state = PunctuationState {
        partners: pair_marks(scheme, words, is_detached),
        reaches: (0..words.len()).map(|index| index..=index).collect(),
        last_marks: vec![0; words.len()],
        is_detached,
        words,
    };
    for index in (0..is_detached.len()).filter(|&index| !is_detached[index]) {
        match state.words[index].head_index() {
            Some(head) => state.add_arc(head, index),
            // No arc may pass over the root.
            None => state.reaches[index] = 0..=usize::MAX,
        }
    }
    for index in (0..is_detached.len()).filter(|&index| is_detached[index]) {
        let candidates = state.list_candidates(index);
        let gold_index =
            gold.and_then(|gold| candidates.iter().position(|head| head + 1 == gold[index].head));
        let extract_features = |&head: &usize| state.extract_features(index, head, &candidates);
        let head = candidates[chooser.select_candidate(&candidates, gold_index, extract_features)];
        state.add_arc(head, index);
        state.words[index].head = head + 1;
        state.last_marks[head] = hash_form(&state.words[index]);
    }
}

/// Penn and typographic spellings of a mark have the hash of its plain spelling.
fn hash_form(word: &ConlluWord) -> u64 {
    hash_text(&normalize_spelling(&word.form))
}

/// Returns the index of the other mark of each pair of brackets or quotes.
fn pair_marks(
    scheme: &AnnotationScheme,
    words: &[ConlluWord],
    is_detached: &[bool],
) -> Vec<Option<usize>> {
    let mut partners = vec![None; words.len()];
    for [opening, closing] in scheme.paired_punctuation.as_chunks().0 {
        let mut open_indices = Vec::new();
        for (index, word) in words.iter().enumerate().filter(|&(index, _)| is_detached[index]) {
            let form = normalize_spelling(&word.form);
            if form == *closing
                && let Some(partner) = open_indices.pop()
            {
                (partners[index], partners[partner]) = (Some(partner), Some(index));
            } else if form == *opening {
                open_indices.push(index);
            }
        }
    }
    partners
}

struct PunctuationState<'a> {
    words: &'a mut [ConlluWord],
    is_detached: &'a [bool],
    partners: Vec<Option<usize>>,
    /// The leftmost and the rightmost token with which each token has an arc.
    reaches: Vec<RangeInclusive<usize>>,
    /// The hash of the last mark that was attached to each word, or 0.
    last_marks: Vec<u64>,
}

impl PunctuationState<'_> {
    fn add_arc(&mut self, head: usize, dependent: usize) {
        for (index, other) in [(head, dependent), (dependent, head)] {
            let reach = &mut self.reaches[index];
            *reach = other.min(*reach.start())..=other.max(*reach.end());
        }
    }

    /// Returns the words among `neighbours`, which lead away from `mark`, to which an arc from
    /// `mark` would cross no other arc.
    fn find_visible_words(
        &self,
        mark: usize,
        neighbours: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let (mut visible, mut start, mut end) = (Vec::new(), mark, mark);
        for index in neighbours.take(MAX_SEARCH_DISTANCE) {
            if !self.is_detached[index] && index.min(mark) <= start && end <= index.max(mark) {
                visible.push(index);
            }
            start = start.min(*self.reaches[index].start());
            end = end.max(*self.reaches[index].end());
            if if index < mark { end > mark } else { start < mark } {
                break;
            }
        }
        visible
    }

    /// Returns the possible heads of `mark`, starting with the one that the UD guidelines give.
    fn list_candidates(&self, mark: usize) -> Vec<usize> {
        let left = self.find_visible_words(mark, (0..mark).rev());
        let right = self.find_visible_words(mark, mark + 1..self.words.len());
        let mut candidates = [&left[..], &right].concat();
        let pair_head = self.partners[mark].and_then(|partner| match partner > mark {
            true => right.iter().copied().rfind(|&head| head < partner),
            false => self.words[partner].head_index().filter(|head| left.contains(head)),
        });
        let form = hash_form(&self.words[mark]);
        let closed_phrase = left.iter().copied().find(|&head| {
            self.last_marks[head] == form
                && !right.is_empty()
                && right.iter().all(|&next| self.words[next].relation != self.words[head].relation)
        });
        // The dependent of the shortest arc over the mark heads the phrase that the mark separates.
        let separated_phrase = candidates
            .iter()
            .filter_map(|&head| Some((self.measure_arc_over(mark, head)?, head)))
            .min();
        let default_head = pair_head
            .or(closed_phrase)
            .or(separated_phrase.map(|(_, head)| head))
            .or(left.last().or(right.last()).copied())
            .or_else(|| self.words[mark.checked_sub(1)?].head_index())
            .or_else(|| self.is_detached.iter().position(|is_detached| !is_detached));
        candidates.retain(|&head| Some(head) != default_head);
        default_head.into_iter().chain(candidates).collect()
    }

    /// Returns the length of the arc from `word` to its head, if it passes over `mark`.
    fn measure_arc_over(&self, mark: usize, word: usize) -> Option<usize> {
        let head = self.words[word].head_index()?;
        ((head < mark) != (word < mark)).then(|| head.abs_diff(word))
    }

    fn extract_features(&self, mark: usize, head: usize, candidates: &[usize]) -> Vec<u64> {
        let hash_field = |index: usize, get_field: fn(&ConlluWord) -> &str| {
            self.words.get(index).map_or(0, |word| hash_text(get_field(word)))
        };
        let [form, previous, next] = [mark, mark.wrapping_sub(1), mark + 1]
            .map(|index| self.words.get(index).map_or(0, hash_form));
        let [mark_tag, tag, previous_tag, next_tag] = [mark, head, mark.wrapping_sub(1), mark + 1]
            .map(|index| hash_field(index, |word| &word.xpos));
        let describe_role = |index: usize| {
            SequenceHash::combine(&[
                hash_field(index, |word| &word.relation),
                u64::from(index < mark),
                u64::from(self.measure_arc_over(mark, index).is_some()),
                u64::from(self.words[index].head > index),
            ])
        };
        let (role, default_role) = (describe_role(head), describe_role(candidates[0]));
        let is_default = u64::from(head == candidates[0]);
        let side = u64::from(head < mark);
        let outer_count = candidates
            .iter()
            .filter(|&&other| if head < mark { other < head } else { other > head })
            .count();
        let pairing = self.partners[mark].map_or(0, |partner| {
            1 + u64::from(partner < mark)
                + 2 * u64::from((partner.min(mark)..partner.max(mark)).contains(&head))
                + 4 * u64::from(self.words[partner].head == head + 1)
        });
        let position = compute_length_bucket(self.words.len() - mark - 1);
        let distance = compute_length_bucket(head.abs_diff(mark));
        let outer_label = hash_field(self.words[head].head.wrapping_sub(1), |word| &word.relation);
        let mut features = Vec::with_capacity(14);
        add_features!(features, TEMPLATES;
            100 => [mark_tag, role, is_default],
            101 => [form, role, is_default],
            102 => [form, side, pairing, is_default],
            103 => [mark_tag, role, default_role],
            104 => [form, role, default_role, is_default],
            105 => [mark_tag, role, self.last_marks[head], pairing],
            106 => [mark_tag, role, compute_length_bucket(outer_count)],
            107 => [mark_tag, role, next],
            108 => [mark_tag, role, previous],
            109 => [mark_tag, side, is_default, previous_tag, next_tag],
            110 => [mark_tag, role, position],
            111 => [mark_tag, side, tag, distance],
            112 => [mark_tag, role, outer_label],
        );
        features
    }
}
