//! Changes the heads and labels that violate a declared constraint.

use super::scheme::{AnnotationScheme, list_dependents};
use crate::formats::corpus::conllu::ConlluWord;

const MAX_PASS_COUNT: usize = 50;

/// Repairs the arcs of `words`, except those of the marks that are `is_detached`.
pub fn enforce_constraints(
    scheme: &AnnotationScheme,
    words: &mut [ConlluWord],
    is_detached: &[bool],
) {
    let Some(default_label) = scheme.default_label.first() else { return };
    let root = (0..words.len()).find(|&index| words[index].head == 0 && !is_detached[index]);
    let root_label = root.map(|root| words[root].relation.clone());
    for word in words.iter_mut().filter(|word| word.head > 0) {
        let is_reserved = |label: Option<&str>| label == Some(&word.relation);
        if word.relation.is_empty()
            || is_reserved(root_label.as_deref())
            || is_reserved(scheme.get_punctuation_label())
        {
            word.relation.clone_from(default_label);
        }
    }
    // Each repair moves a word up or gives it a less constrained label. The bound on the passes
    // matters only if the declared replacements form a cycle.
    for _ in 0..MAX_PASS_COUNT {
        let mut is_changed = false;
        for index in 0..words.len() {
            is_changed |= repair_arc(scheme, words, index, default_label);
        }
        if !(is_changed | relabel_repeated_dependents(scheme, words)) {
            break;
        }
    }
}

/// Returns whether the head or the label of the word at `index` was changed.
fn repair_arc(
    scheme: &AnnotationScheme,
    words: &mut [ConlluWord],
    index: usize,
    default_label: &str,
) -> bool {
    let Some(old_head) = words[index].head_index() else { return false };
    let mut head = old_head;
    while let Some(next) = words[head].head_index()
        && (scheme.is_word_part(&words[head])
            || !scheme.dependents.allows(&words[head].relation, words[index].universal_relation()))
    {
        head = next;
    }
    words[index].head = head + 1;
    let continues_head = index.checked_sub(1).is_some_and(|previous| {
        previous == head
            || scheme.is_word_part(&words[previous]) && words[previous].head == head + 1
    });
    let replacement = match scheme.head_initial.find_values(&words[index].relation) {
        Some(labels) if index < head => &labels[0],
        _ if scheme.is_word_part(&words[index]) && !continues_head => default_label,
        _ => return head != old_head,
    };
    words[index].relation = replacement.into();
    true
}

/// Relabels all but the last of a word's dependents whose labels must be unique. Returns whether
/// there were any.
fn relabel_repeated_dependents(scheme: &AnnotationScheme, words: &mut [ConlluWord]) -> bool {
    let mut is_changed = false;
    for case in &scheme.unique.0 {
        let mut is_filled = vec![false; words.len() + 1];
        for word in words.iter_mut().rev().filter(|word| case.has_name(word.universal_relation())) {
            let replacement = match &case.values[0] {
                subtype if subtype.starts_with(':') => {
                    [word.universal_relation(), subtype].concat()
                }
                label => label.clone(),
            };
            if word.relation != replacement && std::mem::replace(&mut is_filled[word.head], true) {
                (word.relation, is_changed) = (replacement, true);
            }
        }
    }
    is_changed
}

/// Relabels the clause-level dependents of nominals that head no clause. The tags must be final.
pub fn relabel_nominal_dependents(scheme: &AnnotationScheme, words: &mut [ConlluWord]) {
    let dependents = list_dependents(words);
    for case in &scheme.nominal.0 {
        // A word that is relabelled may become such a nominal itself.
        let mut pending: Vec<usize> = (0..words.len()).collect();
        while let Some(head) = pending.pop() {
            let marks_clause =
                |&index: &usize| case.satisfies(2, words[index].universal_relation());
            if case.satisfies(0, &words[head].upos)
                && case.satisfies(1, words[head].universal_relation())
                && !dependents[head].iter().any(marks_clause)
            {
                for &index in &dependents[head] {
                    let word = &mut words[index];
                    if case.has_name(word.universal_relation()) && word.relation != case.values[0] {
                        word.relation.clone_from(&case.values[0]);
                        pending.push(index);
                    }
                }
            }
        }
    }
}
