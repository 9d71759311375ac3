//! A dependency tree, indexed for feature extraction, and the alternative heads of its tokens.

use std::ops::Range;

use smallvec::SmallVec;

use super::rules::DependencyRules;
use crate::ml::hash_text;
use crate::model::conversion::annotated_tree::AnnotatedTree;
use crate::model::conversion::morphology::WordTags;

/// A more distant token is neither a candidate head of a word nor a feature of its label.
pub const MAX_TOKEN_DISTANCE: usize = 15;

pub struct DependencyTree<'a> {
    pub heads: &'a [Option<usize>],
    pub label_hashes: Vec<u64>,
    /// The dependents of each token, from left to right.
    pub dependents: Vec<SmallVec<usize, 4>>,
    /// The token range of each subtree.
    pub spans: Vec<Range<usize>>,
    /// The hash of each token's first function word, such as its preposition, or else of its label.
    pub markers: Vec<u64>,
    /// The hashes of each token's universal and language-specific tag.
    pub tags: Vec<[u64; 2]>,
}

pub struct HeadCandidate {
    pub head: usize,
    pub path: HeadPath,
    /// The approximate number of arcs that the new arc would cross, up to 3.
    pub crossing_count: u64,
}

/// The path from the declared head to a candidate. The discriminants are part of feature keys.
#[derive(Clone, Copy)]
pub enum HeadPath {
    Identity = 0,
    Up = 1,
    Down = 2,
    UpUp = 3,
    UpDown = 4,
    DownDown = 5,
}

impl<'a> DependencyTree<'a> {
    pub fn new(
        rules: &DependencyRules,
        tree: &AnnotatedTree,
        heads: &'a [Option<usize>],
        labels: &[&str],
        tags: &[WordTags],
    ) -> Self {
        let label_hashes: Vec<u64> = labels.iter().map(|label| hash_text(label)).collect();
        let mut result = Self {
            heads,
            dependents: vec![SmallVec::new(); heads.len()],
            spans: (0..heads.len()).map(|index| index..index + 1).collect(),
            markers: label_hashes.clone(),
            label_hashes,
            tags: tags.iter().map(|tags| [tags.upos, tags.xpos].map(hash_text)).collect(),
        };
        for index in (0..heads.len()).rev() {
            for ancestor in iterate_ancestors(heads, index) {
                let span = &mut result.spans[ancestor];
                *span = span.start.min(index)..span.end.max(index + 1);
            }
            if let Some(head) = heads[index] {
                result.dependents[head].push(index);
                if rules.is_function_label(labels[index]) {
                    result.markers[head] = tree.get_token_features(index).word;
                }
            }
        }
        result.dependents.iter_mut().for_each(|dependents| dependents.reverse());
        result
    }

    /// Returns the tags of the token at `index`, which may be out of range.
    pub fn get_tags(&self, index: usize) -> [u64; 2] {
        self.tags.get(index).copied().unwrap_or_default()
    }

    /// Returns the head of the token at `index`, followed by the tokens within two arcs of that
    /// head that are not descendants of the token. The root has no candidates.
    pub fn find_head_candidates(&self, index: usize) -> SmallVec<HeadCandidate, 8> {
        let Some(head) = self.heads[index] else { return SmallVec::new() };
        let is_near = move |token: &usize| token.abs_diff(index) <= MAX_TOKEN_DISTANCE;
        let get_dependents = |token: usize| {
            self.dependents[token]
                .iter()
                .copied()
                .filter(move |&dependent| dependent != index && dependent != head)
        };
        let (grandparent, sisters) = (self.heads[head], || get_dependents(head).filter(is_near));
        let alternatives = itertools::chain!(
            grandparent.map(|token| (token, HeadPath::Up)),
            grandparent.and_then(|token| self.heads[token]).map(|token| (token, HeadPath::UpUp)),
            grandparent.into_iter().flat_map(get_dependents).map(|token| (token, HeadPath::UpDown)),
            sisters().map(|token| (token, HeadPath::Down)),
            sisters().flat_map(get_dependents).map(|token| (token, HeadPath::DownDown)),
        );
        let create_candidate = |(head, path): (usize, HeadPath)| {
            let span = index.min(head)..=index.max(head);
            let crossings = self.heads[span.start() + 1..*span.end()]
                .iter()
                .take(MAX_TOKEN_DISTANCE)
                .filter(|inner_head| inner_head.is_none_or(|token| !span.contains(&token)));
            HeadCandidate { head, path, crossing_count: crossings.take(3).count() as u64 }
        };
        std::iter::once((head, HeadPath::Identity))
            .chain(alternatives.filter(|(token, _)| is_near(token)))
            .map(create_candidate)
            .collect()
    }
}

pub fn iterate_ancestors(heads: &[Option<usize>], index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(heads[index], |&token| heads[token])
}
