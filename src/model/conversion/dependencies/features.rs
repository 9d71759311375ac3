//! The features of an arc's direction, head and label. The number before `=>` is the stored
//! template id.

use super::tree::{DependencyTree, HeadCandidate, MAX_TOKEN_DISTANCE};
use crate::ml::{FeatureSink, SequenceHash, add_features};
use crate::model::conversion::annotated_tree::{AnnotatedNode, AnnotatedTree};
use crate::model::conversion::model::{TEMPLATES, compute_length_bucket, extract_tag_features};

/// Returns the features for choosing the template of `node`. `choice_hashes` and `get_head` give
/// the choice and the head token of each lower node.
pub fn extract_choice_features(
    tree: &AnnotatedTree,
    node: &AnnotatedNode,
    choice_hashes: &[u64],
    get_head: impl Fn(usize) -> usize,
) -> Vec<u64> {
    let daughters = [node.daughters[0], node.daughters[node.daughters.len() - 1]];
    let [left, right] = daughters.map(|index| &tree.nodes[index]);
    let [left_head, right_head] = daughters.map(|index| tree.get_token_features(get_head(index)));
    let (start, split, end) = (node.tokens.start, right.tokens.start, node.tokens.end);
    let [before, first, before_split, after_split, second, last, after] =
        [start.wrapping_sub(1), start, split.wrapping_sub(1), split, split + 1, end - 1, end]
            .map(|index| tree.get_token_features(index));
    let [mother, mother_word] = tree.find_wider_ancestor(node).map_or([0; 2], |ancestor| {
        let side = u64::from(ancestor.tokens.start == start);
        [
            SequenceHash::combine(&[ancestor.name, side]),
            tree.get_token_features(ancestor.head_token).word_class,
        ]
    });
    let mut features = Vec::with_capacity(30);
    add_features!(features, TEMPLATES;
        0 => [],
        1 => [node.name],
        2 => [left.flags_hash],
        3 => [right.flags_hash],
        4 => [left.flags_hash, right.flags_hash],
        5 => [left_head.word],
        6 => [right_head.word],
        7 => [left_head.word, right_head.word],
        8 => [left_head.word_class, right_head.word_class],
        9 => [left_head.lexical_type, right_head.lexical_type],
        10 => [left_head.word, right_head.tag],
        11 => [left_head.tag, right_head.word],
        12 => [left.name, right.name],
        13 => [choice_hashes[daughters[0]], choice_hashes[daughters[1]]],
        14 => [compute_length_bucket(left.tokens.len()), compute_length_bucket(right.tokens.len())],
        15 => [first.word],
        16 => [last.word],
        17 => [after_split.word],
        18 => [after_split.word_class, second.word_class],
        19 => [left_head.word_class, after_split.word_class],
        20 => [after_split.word_class, right_head.word_class],
        21 => [before_split.word, after_split.word],
        22 => [before.word],
        23 => [after.word],
        24 => [before.word_class, left_head.word_class],
        25 => [right_head.word_class, after.word_class],
        26 => [before.tag, after.tag],
        27 => [mother],
        28 => [mother, mother_word],
        29 => [tree.get_token_features(0).word, tree.get_token_features(1).word],
    );
    features
}

/// Returns the features for reattaching the token at `index` to `candidate`.
pub fn extract_reattachment_features(
    tree: &AnnotatedTree,
    arcs: &DependencyTree,
    index: usize,
    candidate: &HeadCandidate,
) -> Vec<u64> {
    let old_head_index = arcs.heads[index].unwrap_or(index);
    let [current, old, new] =
        [index, old_head_index, candidate.head].map(|index| tree.get_token_features(index));
    let [label, old_label, new_label] =
        [index, old_head_index, candidate.head].map(|index| arcs.label_hashes[index]);
    let [marker, old_marker, new_marker] =
        [index, old_head_index, candidate.head].map(|index| arcs.markers[index]);
    let side = u64::from(index < candidate.head);
    let path = SequenceHash::combine(&[candidate.path as u64, side]);
    let distance =
        SequenceHash::combine(&[compute_length_bucket(index.abs_diff(candidate.head)), side]);
    let subtree_start = arcs.spans[index].start;
    let before = tree.get_token_features(subtree_start.wrapping_sub(1));
    let has_same_marker = arcs.dependents[candidate.head]
        .iter()
        .any(|&dependent| dependent != index && arcs.markers[dependent] == marker);
    let gap = if index < candidate.head {
        candidate.head + 1 - arcs.spans[index].end.min(candidate.head)
    } else {
        subtree_start.saturating_sub(candidate.head)
    };
    let [[tag, fine_tag], [old_tag, _], [new_tag, new_fine_tag]] =
        [index, old_head_index, candidate.head].map(|index| arcs.tags[index]);
    let [next_tag, _] = arcs.get_tags(index + 1);
    let [[before_new_tag, _], [after_new_tag, _]] =
        [candidate.head.wrapping_sub(1), candidate.head + 1].map(|index| arcs.get_tags(index));
    let mut features = Vec::with_capacity(23);
    add_features!(features, TEMPLATES;
        0 => [path, label, candidate.crossing_count],
        1 => [path, label, old_label, new_label],
        2 => [path, label, old.word_class, new.word_class],
        3 => [path, marker, old_marker, new_marker],
        4 => [path, marker, old.lexical_type, new.lexical_type],
        5 => [path, marker, current.word_class, old.word_class],
        6 => [path, current.word, new.tag],
        7 => [path, marker, before.word_class, new.tag],
        8 => [path, label, tree.get_token_features(index + 1).word_class, current.word_class],
        9 => [side, current.word, new.word],
        10 => [side, marker, current.word_class, new.word_class],
        11 => [side, marker, current.lexical_type, new_marker, new.lexical_type],
        12 => [side, marker, new.word],
        13 => [
            marker,
            new_label,
            new.tag,
            u64::from(has_same_marker),
            compute_length_bucket(gap),
        ],
        14 => [distance, current.tag, new.tag, label],
        15 => [distance, current.word_class, new.word_class],
        16 => [
            path,
            label,
            new.tag,
            tree.get_token_features(0).word,
            tree.get_token_features(1).word_class,
        ],
        17 => [path, label, tag, old_tag, new_tag],
        18 => [distance, fine_tag, new_fine_tag, new_label],
        19 => [side, marker, tag, new_fine_tag, new_marker],
        20 => [side, tag, next_tag, before_new_tag, new_tag],
        21 => [distance, tag, new_tag, after_new_tag],
        22 => [path, label, tag, new_tag, arcs.get_tags(subtree_start.wrapping_sub(1))[1]],
    );
    features
}

/// Returns the features for choosing the label of the token at `index`.
pub fn extract_label_features(
    tree: &AnnotatedTree,
    arcs: &DependencyTree,
    index: usize,
) -> Vec<u64> {
    let head_index = arcs.heads[index].unwrap_or(index);
    let [current, head, before, after, next] =
        [index, head_index, index.wrapping_sub(1), index + 1, index + 2]
            .map(|index| tree.get_token_features(index));
    let (marker, head_marker) = (arcs.markers[index], arcs.markers[head_index]);
    let head_label = arcs.label_hashes[head_index];
    let grandmother =
        arcs.heads[head_index].map_or(0, |index| tree.get_token_features(index).word_class);
    let side = u64::from(index < head_index);
    let span = &arcs.spans[index];
    let outside =
        [span.start.wrapping_sub(1), span.end].map(|index| tree.get_token_features(index));
    let [[tag, fine_tag], [head_tag, head_fine_tag], [_, before_tag], [_, after_tag]] =
        [index, head_index, index.wrapping_sub(1), index + 1].map(|index| arcs.get_tags(index));
    let (label, first) = (arcs.label_hashes[index], tree.get_token_features(span.start));
    let distance = compute_length_bucket(index.abs_diff(head_index));
    let mut features = Vec::with_capacity(48);
    add_features!(features, TEMPLATES;
        0 => [],
        1 => [current.word],
        2 => [head.word, side],
        3 => [current.word, head.word],
        4 => [current.word_class, head.word_class, side],
        5 => [current.lexical_type, head.lexical_type, side],
        6 => [current.word, head.tag, side],
        7 => [current.tag, head.word, side],
        8 => [marker, head.tag],
        9 => [marker, head.word],
        10 => [marker, current.word],
        11 => [marker, current.word_class, head.tag],
        12 => [marker, current.word_class, head.word_class],
        13 => [marker, current.lexical_type, head_marker, head.lexical_type],
        14 => [head_label, head.tag, current.tag],
        15 => [head.word_class, grandmother],
        16 => [compute_length_bucket(index.abs_diff(head_index)), side, current.tag, head.tag],
        17 => [current.word_class, before.word_class],
        18 => [current.word_class, after.word_class],
        19 => [current.word_class, after.word_class, next.word_class],
        20 => [current.tag, outside[0].word_class, head.tag],
        21 => [current.tag, outside[1].word_class, head.tag],
        22 => [tree.get_token_features(0).word, tree.get_token_features(1).word, head_label],
        23 => [label, tag, head_tag, side],
        24 => [fine_tag, head_fine_tag, side, distance],
        25 => [marker, tag, head_tag, side],
        26 => [label, fine_tag, head_label, head_tag],
        27 => [before_tag, fine_tag, after_tag, side],
        28 => [label, tag, head.word],
        29 => [first.word, tag, head_tag, side],
        30 => [outside[0].word, first.shape, tag, head_tag, side],
        31 => [current.shape, head.shape, tag, head_tag, side, distance],
        32 => [label, current.word, tag],
    );
    let hash_dependent =
        |&token: &usize| SequenceHash::combine(&[arcs.label_hashes[token], arcs.markers[token]]);
    features.extend(
        arcs.dependents[index]
            .iter()
            .map(|dependent| SequenceHash::combine(&[hash_dependent(dependent), current.tag])),
    );
    let sisters = arcs.dependents[head_index].iter().filter(|&&dependent| {
        dependent != index && dependent.abs_diff(index) <= MAX_TOKEN_DISTANCE
    });
    features.extend(sisters.map(|dependent| {
        SequenceHash::combine(&[hash_dependent(dependent), u64::from(*dependent < index), side])
    }));
    let mut dependent_labels = 0_u64;
    for &dependent in &arcs.dependents[index] {
        let label = arcs.label_hashes[dependent];
        dependent_labels = dependent_labels.wrapping_add(label);
        add_features!(features, TEMPLATES; 33 => [label, arcs.tags[dependent][1], head_tag, side]);
    }
    add_features!(features, TEMPLATES; 34 => [dependent_labels, head_tag, side]);
    features
}

/// Returns the features that the reading gives for the tags of the token at `index`. `arcs` has the
/// declared heads, labels and tags.
pub fn extract_reading_features(
    tree: &AnnotatedTree,
    arcs: &DependencyTree,
    index: usize,
) -> Vec<u64> {
    let [current, before, after] =
        [index, index.wrapping_sub(1), index + 1].map(|index| tree.get_token_features(index));
    let head_index = arcs.heads[index].unwrap_or(index);
    let (label, side) = (arcs.label_hashes[index], u64::from(index < head_index));
    let ([tag, fine_tag], [head_tag, _]) = (arcs.tags[index], arcs.tags[head_index]);
    let mut features = extract_tag_features(tree, index);
    add_features!(features, TEMPLATES;
        20 => [tag, fine_tag],
        21 => [fine_tag, current.lexical_type],
        22 => [fine_tag, label, head_tag, side],
        23 => [current.word, label, fine_tag],
        24 => [current.word, head_tag, arcs.label_hashes[head_index]],
        25 => [fine_tag, current.shape, tree.get_token_features(head_index).shape, label],
        26 => [before.tag, fine_tag, after.tag],
    );
    for &dependent in arcs.dependents[index].iter().take(MAX_TOKEN_DISTANCE) {
        add_features!(features, TEMPLATES; 27 => [fine_tag, arcs.label_hashes[dependent]]);
    }
    features
}
