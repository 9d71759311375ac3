//! The distinct word ranges of a reading, each with the bracket labels over it.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;

use crate::formats::corpus::Tree;
use crate::formats::corpus::prm::compute_scored_offsets;
use crate::ml::hash_text;
use crate::model::conversion::annotated_tree::AnnotatedTree;

/// A bracket that the template of `node` declares.
pub struct DeclaredBracket<'a> {
    pub label: &'a str,
    pub tokens: Range<usize>,
    pub node: usize,
}

/// All nodes over the same words. Unary rules and punctuation do not make a new phrase.
pub struct BracketedPhrase {
    /// The token range, with and without the punctuation at its boundaries.
    pub tokens: Range<usize>,
    pub words: Range<usize>,
    pub lowest_node: usize,
    pub highest_node: usize,
    /// The labels, innermost first and separated by spaces. Empty inside a flat bracket.
    pub labels: String,
    /// The hashes of the declared labels and of the final ones.
    pub declared_hash: u64,
    pub chosen_hash: u64,
    pub mother: Option<usize>,
    /// The first and the last daughter.
    pub daughters: Option<[usize; 2]>,
}

impl BracketedPhrase {
    /// Fixes the labels as `replacement`, or as the declared ones if that is `None`.
    pub fn finalize_labels(&mut self, replacement: Option<String>) {
        if let Some(labels) = replacement {
            self.labels = labels;
        }
        self.chosen_hash = hash_text(&self.labels);
    }
}

pub struct PhraseTree<'a> {
    pub tree: &'a AnnotatedTree<'a>,
    /// In pre-order.
    pub phrases: Vec<BracketedPhrase>,
}

impl<'a> PhraseTree<'a> {
    /// `is_word` is `false` for each punctuation token.
    pub fn new(tree: &'a AnnotatedTree, brackets: &[DeclaredBracket], is_word: &[bool]) -> Self {
        let word_offsets = compute_scored_offsets(is_word);
        let token_indices: Vec<usize> = is_word.iter().positions(|&is_word| is_word).collect();
        let unlabelled: Vec<_> = tree
            .nodes
            .iter()
            .enumerate()
            .map(|(index, node)| DeclaredBracket {
                label: "",
                tokens: node.tokens.clone(),
                node: index,
            })
            .collect();
        let get_sort_key = |bracket: &&DeclaredBracket| {
            (word_offsets[bracket.tokens.start], Reverse(word_offsets[bracket.tokens.end]))
        };
        let sorted = unlabelled.iter().chain(brackets).sorted_by_key(get_sort_key).collect_vec();
        let mut result = Self { tree, phrases: Vec::with_capacity(2 * token_indices.len()) };
        for group in sorted.chunk_by(|left, right| get_sort_key(left) == get_sort_key(right)) {
            let (start, Reverse(end)) = get_sort_key(&group[0]);
            if start < end {
                result.add_phrase(group, token_indices[start]..token_indices[end - 1] + 1);
            }
        }
        result
    }

    /// `group` has the unlabelled nodes over `words`, lowest first, followed by the brackets.
    fn add_phrase(&mut self, group: &[&DeclaredBracket], words: Range<usize>) {
        let (nodes, brackets) =
            group.split_at(group.partition_point(|bracket| bracket.label.is_empty()));
        let highest = nodes.last().unwrap_or(&group[0]);
        let labels = brackets.iter().map(|bracket| bracket.label).join(" ");
        let index = self.phrases.len();
        let mother =
            std::iter::successors(index.checked_sub(1), |&phrase| self.phrases[phrase].mother)
                .find(|&ancestor| self.phrases[ancestor].words.end >= words.end);
        if let Some(mother) = mother {
            self.phrases[mother].daughters.get_or_insert([index; 2])[1] = index;
        }
        self.phrases.push(BracketedPhrase {
            tokens: highest.tokens.clone(),
            words,
            lowest_node: group[0].node,
            highest_node: highest.node,
            declared_hash: hash_text(&labels),
            chosen_hash: 0,
            labels,
            mother,
            daughters: None,
        });
    }

    /// Iterates over the proper ancestors of the phrase at `index`, nearest first.
    pub fn get_ancestors(&self, index: usize) -> impl Iterator<Item = &BracketedPhrase> {
        let get_mother = |phrase: &BracketedPhrase| Some(&self.phrases[phrase.mother?]);
        std::iter::successors(get_mother(&self.phrases[index]), move |&phrase| get_mother(phrase))
    }

    /// Puts the labelled brackets around `leaves`, and returns the highest trees.
    pub fn build_trees(&self, leaves: impl Iterator<Item = Tree>) -> Vec<Tree> {
        let mut phrases = self.phrases.iter().peekable();
        let mut trees = Vec::new();
        let mut open_phrases: Vec<(&BracketedPhrase, usize)> = Vec::new();
        for (index, leaf) in leaves.enumerate() {
            while let Some(phrase) = phrases.next_if(|phrase| phrase.tokens.start <= index) {
                open_phrases.push((phrase, trees.len()));
            }
            trees.push(leaf);
            while let Some((phrase, first_child)) =
                open_phrases.pop_if(|(phrase, _)| phrase.tokens.end <= index + 1)
            {
                for label in phrase.labels.split_whitespace() {
                    let children = trees.split_off(first_child);
                    trees.push(Tree::phrase(label, children));
                }
            }
        }
        trees
    }
}
