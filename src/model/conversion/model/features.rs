//! The features of a token's tag, and the definitions that all conversion features share.
//!
//! The number before `=>` is the template id, which models store in their keys.

use crate::ml::{FeatureSink, SequenceHash, add_features};
use crate::model::conversion::annotated_tree::AnnotatedTree;

pub const TEMPLATES: SequenceHash = SequenceHash(0);

/// Returns the bucket of a length or distance. Buckets widen as `length` grows.
pub fn compute_length_bucket(length: usize) -> u64 {
    if length < 4 { length as u64 } else { 2 + u64::from(length.min(16).ilog2()) }
}

/// Returns the features for choosing the tag of the token at `index`.
pub fn extract_tag_features(tree: &AnnotatedTree, index: usize) -> Vec<u64> {
    let [before, current, after] =
        [index.wrapping_sub(1), index, index + 1].map(|index| tree.get_token_features(index));
    let token = &tree.tokens[index];
    let ancestor = tree.find_wider_ancestor(&tree.nodes[token.node]);
    let rule = ancestor.map_or(0, |ancestor| {
        SequenceHash::combine(&[ancestor.name, u64::from(ancestor.head_token == index)])
    });
    let mut features = Vec::with_capacity(11);
    add_features!(features, TEMPLATES;
        0 => [],
        1 => [current.word],
        2 => [current.word, current.lexical_type],
        3 => [current.lexical_type, rule],
        4 => [current.word, rule],
        5 => [current.shape, u64::from(index == 0)],
        6 => [current.suffix, current.shape],
        7 => [current.word, before.word_class],
        8 => [current.word, after.word_class],
        9 => [before.tag, before.shape],
        10 => [after.tag, after.shape],
    );
    features
}
