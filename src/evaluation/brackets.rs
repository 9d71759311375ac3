//! Compares two trees over the same scored words.

use std::ops::Range;

use itertools::Itertools;

use super::Counts;
use crate::formats::corpus::Tree;
use crate::formats::corpus::prm::{Bracket, EvalbParameters, spans_cross};

/// The parts of a tree that are scored.
pub(super) struct ScoredTree<'a> {
    /// The tag and the word of each scored leaf.
    pub leaves: Vec<(&'a str, &'a str)>,
    /// In post-order, with ranges that index `leaves`.
    pub brackets: Vec<Bracket<'a>>,
}

impl<'a> ScoredTree<'a> {
    /// Returns the scored parts of `gold` and of `predicted`. The gold tags identify punctuation in
    /// both, unless the trees differ in length.
    pub fn build_pair(
        parameters: &EvalbParameters,
        gold: &'a Tree,
        predicted: &'a Tree,
    ) -> [Self; 2] {
        let gold_mask = parameters.mark_scored_words(gold);
        let mut predicted_mask = parameters.mark_scored_words(predicted);
        if predicted_mask.len() == gold_mask.len() {
            predicted_mask.clone_from(&gold_mask);
        }
        [(gold, gold_mask), (predicted, predicted_mask)].map(|(tree, mask)| Self {
            brackets: parameters.list_brackets(tree, &mask),
            leaves: select_leaves(tree.tagged_words(), &mask),
        })
    }

    pub fn has_words_of(&self, other: &Self, are_equal: impl Fn(&str, &str) -> bool) -> bool {
        self.leaves.len() == other.leaves.len()
            && self.leaves.iter().zip(&other.leaves).all(|(left, right)| are_equal(left.1, right.1))
    }

    fn iter_spans(&self) -> impl Iterator<Item = &Range<usize>> {
        self.brackets.iter().map(|(_, span)| span)
    }
}

/// Returns the `leaves` whose element of `mask` is true.
pub(super) fn select_leaves<T>(leaves: impl Iterator<Item = T>, mask: &[bool]) -> Vec<T> {
    leaves.zip(mask).filter_map(|(leaf, &is_scored)| is_scored.then_some(leaf)).collect()
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TreeComparison {
    pub labelled: Counts,
    pub unlabelled: Counts,
    pub tags: Counts,
    /// The number of predicted brackets that cross a gold bracket.
    pub crossing_count: usize,
}

pub(super) fn compare_trees(
    parameters: &EvalbParameters,
    gold: &ScoredTree,
    predicted: &ScoredTree,
) -> TreeComparison {
    let [missed, _] = find_unmatched_brackets(parameters, gold, predicted);
    let leaf_pairs = gold.leaves.iter().zip(&predicted.leaves);
    let equal_tags =
        leaf_pairs.filter(|(left, right)| parameters.are_labels_equal(left.0, right.0));
    let crosses_gold =
        |span: &&Range<usize>| gold.iter_spans().any(|other| spans_cross(span, other));
    TreeComparison {
        labelled: Counts {
            matched: gold.brackets.len() - missed.len(),
            gold: gold.brackets.len(),
            predicted: predicted.brackets.len(),
        },
        unlabelled: Counts::from_multisets(gold.iter_spans(), predicted.iter_spans()),
        tags: Counts::from_accuracy(equal_tags.count(), gold.leaves.len()),
        crossing_count: predicted.iter_spans().filter(crosses_gold).count(),
    }
}

/// Returns the missed gold brackets and the spurious predicted ones. Label equality is not
/// transitive, so the order matters: as in EVALB, outer brackets are matched first, greedily.
fn find_unmatched_brackets<'a>(
    parameters: &EvalbParameters,
    gold: &ScoredTree<'a>,
    predicted: &ScoredTree<'a>,
) -> [Vec<Bracket<'a>>; 2] {
    let (mut missed, mut spurious) = (Vec::new(), predicted.brackets.clone());
    for (label, span) in gold.brackets.iter().rev() {
        let is_match =
            |other: &Bracket| other.1 == *span && parameters.are_labels_equal(label, other.0);
        match spurious.iter().rposition(is_match) {
            Some(index) => drop(spurious.remove(index)),
            None => missed.push((*label, span.clone())),
        }
    }
    missed.reverse();
    [missed, spurious]
}

/// Returns the label and the words of each missed gold bracket, and of each spurious one. The
/// trees must have the same scored words.
pub(super) fn describe_unmatched_brackets(
    parameters: &EvalbParameters,
    gold: &Tree,
    predicted: &Tree,
) -> [Vec<[String; 2]>; 2] {
    let [gold, predicted] = ScoredTree::build_pair(parameters, gold, predicted);
    let [missed, spurious] = find_unmatched_brackets(parameters, &gold, &predicted);
    [(missed, gold), (spurious, predicted)].map(|(brackets, tree)| {
        let describe_bracket = |(label, span): Bracket| {
            [label.to_owned(), tree.leaves[span].iter().map(|(_, word)| word).join(" ")]
        };
        brackets.into_iter().map(describe_bracket).collect()
    })
}
