//! Distinguishes the local relations of a reading from the long-distance ones.

use super::convert::DeclaredArcs;
use super::rules::DependencyRules;
use crate::engine::semantics::Relation;
use crate::model::conversion::annotated_tree::AnnotatedTree;

/// Returns, for each of `relations`, whether it is long-distance: no declared arc links its words,
/// or only one that fills a gap or that attaches a clause with a gap.
pub fn mark_long_distance(
    rules: &DependencyRules,
    tree: &AnnotatedTree,
    relations: &[Relation],
) -> Vec<bool> {
    let DeclaredArcs { heads, labels, is_filler, has_gap } =
        DeclaredArcs::without_model(rules, tree);
    // A function word stands for its content word, and a list member for the list's first.
    let list_proxies = |index: usize| {
        std::iter::successors(Some(index), |&index| {
            let label = labels[index];
            heads[index].filter(|_| rules.is_function_label(label) || rules.is_list_label(label))
        })
    };
    let is_local = |relation: &Relation| {
        if relation.predicate.max(relation.argument) >= heads.len() {
            return true;
        }
        let is_complete = !has_gap[relation.predicate];
        itertools::iproduct!(list_proxies(relation.predicate), list_proxies(relation.argument)).any(
            |(predicate, argument)| {
                let is_relative = rules.scheme.is_relative_clause_label(labels[predicate]);
                heads[argument] == Some(predicate) && !is_filler[argument]
                    || heads[predicate] == Some(argument) && is_complete && !is_relative
                    || predicate == argument && is_complete
            },
        )
    };
    relations.iter().map(|relation| !is_local(relation)).collect()
}
