//! Selects the scored parts of a pair of trees as EVALB does.
//!
//! Unlike in the other measures, each tree's own tags identify its punctuation, and empty elements
//! and unlabelled brackets count unless the parameters delete them.

use std::ops::Range;

use super::brackets::{ScoredTree, select_leaves};
use crate::formats::corpus::Tree;
use crate::formats::corpus::prm::{EvalbParameters, compute_scored_offsets};

/// The words that `QUOTE_LABEL` applies to.
const QUOTE_WORDS: [&str; 3] = ["'", "\"", "/"];

#[derive(Default)]
struct FlatTree<'a> {
    leaves: Vec<(&'a str, &'a str)>,
    is_scored: Vec<bool>,
    /// In post-order, with ranges that index `leaves`.
    phrases: Vec<(&'a str, Range<usize>)>,
    quotes: Vec<Quote>,
}

/// A quote that may have to be scored although its tag is deleted.
struct Quote {
    leaf_index: usize,
    /// The number of scored leaves before it.
    scored_index: usize,
}

/// Returns the scored parts of the `gold` tree and of the `predicted` sequence of trees.
pub(super) fn build_scored_pair<'a>(
    parameters: &EvalbParameters,
    gold: &'a Tree,
    predicted: &'a [Tree],
) -> [ScoredTree<'a>; 2] {
    let [mut gold, mut predicted] =
        [std::slice::from_ref(gold), predicted].map(|trees| FlatTree::new(parameters, trees));
    let predicted_length = predicted.count_scored_leaves();
    if predicted_length > 0 && predicted_length != gold.count_scored_leaves() {
        restore_quotes(parameters, &mut gold, &mut predicted);
    }
    [gold, predicted].map(|tree| tree.into_scored_tree(parameters))
}

/// Scores in both trees each quote that only one of them deletes.
fn restore_quotes(parameters: &EvalbParameters, gold: &mut FlatTree, predicted: &mut FlatTree) {
    for predicted_index in 0..predicted.quotes.len() {
        let scored_index = predicted.quotes[predicted_index].scored_index;
        for gold_index in 0..gold.quotes.len() {
            if gold.quotes[gold_index].scored_index != scored_index {
                continue;
            }
            let tags = [gold.get_quote_tag(gold_index), predicted.get_quote_tag(predicted_index)];
            match tags.map(|tag| parameters.deletes_label(tag)) {
                [true, false] => gold.restore_quote(gold_index),
                [false, true] => predicted.restore_quote(predicted_index),
                _ => {}
            }
        }
    }
}

impl<'a> FlatTree<'a> {
    fn new(parameters: &EvalbParameters, trees: &'a [Tree]) -> Self {
        let mut flat_tree = Self::default();
        trees.iter().for_each(|tree| flat_tree.add_node(parameters, tree));
        flat_tree
    }

    fn add_node(&mut self, parameters: &EvalbParameters, node: &'a Tree) {
        let (label, leaf_index) = (node.label.as_str(), self.leaves.len());
        if let Some(word) = node.word.as_deref() {
            if QUOTE_WORDS.contains(&word) && parameters.is_quote_tag(label) {
                self.quotes.push(Quote { leaf_index, scored_index: self.count_scored_leaves() });
            }
            self.leaves.push((label, word));
            self.is_scored.push(!parameters.deletes_label(label));
        } else {
            node.children.iter().for_each(|child| self.add_node(parameters, child));
            let category = label.split(['-', '=']).next().unwrap_or_default();
            self.phrases.push((category, leaf_index..self.leaves.len()));
        }
    }

    fn count_scored_leaves(&self) -> usize {
        self.is_scored.iter().filter(|&&is_scored| is_scored).count()
    }

    fn get_quote_tag(&self, quote_index: usize) -> &'a str {
        self.leaves[self.quotes[quote_index].leaf_index].0
    }

    fn restore_quote(&mut self, quote_index: usize) {
        self.is_scored[self.quotes[quote_index].leaf_index] = true;
        self.quotes[quote_index..].iter_mut().for_each(|quote| quote.scored_index += 1);
    }

    fn into_scored_tree(self, parameters: &EvalbParameters) -> ScoredTree<'a> {
        let offsets = compute_scored_offsets(&self.is_scored);
        let brackets = (self.phrases.into_iter())
            .map(|(label, span)| (label, offsets[span.start]..offsets[span.end]))
            .filter(|(label, span)| !span.is_empty() && !parameters.deletes_bracket(label));
        ScoredTree {
            brackets: brackets.collect(),
            leaves: select_leaves(self.leaves.into_iter(), &self.is_scored),
        }
    }
}
