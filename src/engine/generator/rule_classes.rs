//! What the reentrancies between the mothers and the daughters of a grammar's rules imply.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::engine::grammar::{Grammar, RuleId};
use crate::engine::tfs::{Feature, Node};

const MIN_INHERITANCE_PERCENTAGE: usize = 90;

#[derive(Default)]
pub(super) struct RuleClasses {
    /// The features of a sign, such as its genre, that nearly every rule shares between its mother
    /// and each daughter. A root's value at one of them constrains all words and rules below it.
    pub inherited_features: Vec<Feature>,
    /// The rules that do not share all of those.
    pub non_inheriting_rules: Vec<RuleId>,
    /// The lexical rules, such as those for punctuation, that change a deferred feature and pass up
    /// the whole value that holds the semantics.
    pub deferred_rules: FxHashSet<RuleId>,
}

impl RuleClasses {
    pub fn new(grammar: &Grammar) -> Self {
        let (mut unifier, mut classes) = (grammar.create_unifier(), Self::default());
        // Each feature with the rule of each daughter that shares it.
        let (mut sharing_rules, mut daughter_count) = (BTreeMap::<Feature, Vec<RuleId>>::new(), 0);
        for (id, rule) in grammar.rules() {
            unifier.clear();
            let parts = grammar.load_rule(id, &mut unifier);
            let mother = unifier.get_node(parts[0]);
            for daughter in parts[1..].iter().map(|&part| unifier.get_node(part)) {
                daughter_count += 1;
                for (feature, _) in mother.informative_arcs() {
                    let is_shared = compare_values(mother, daughter, &[feature]) == Some(true);
                    sharing_rules.entry(feature).or_default().extend(is_shared.then_some(id));
                }
                if rule.is_lexical && changes_only_deferred_features(grammar, mother, daughter) {
                    classes.deferred_rules.insert(id);
                }
            }
        }
        sharing_rules
            .retain(|_, rules| rules.len() * 100 >= daughter_count * MIN_INHERITANCE_PERCENTAGE);
        for (id, rule) in grammar.rules() {
            let count_daughters =
                |rules: &Vec<RuleId>| rules.iter().filter(|&&other| other == id).count();
            if sharing_rules.values().any(|rules| count_daughters(rules) < rule.arity()) {
                classes.non_inheriting_rules.push(id);
            }
        }
        Self { inherited_features: sharing_rules.into_keys().collect(), ..classes }
    }
}

/// Returns whether both signs have one node at `path`, or `None` if one lacks the path.
fn compare_values(mother: Node, daughter: Node, path: &[Feature]) -> Option<bool> {
    Some(mother.follow_path(path)?.id() == daughter.follow_path(path)?.id())
}

fn changes_only_deferred_features(grammar: &Grammar, mother: Node, daughter: Node) -> bool {
    let config = grammar.config();
    let deferred = config.generation_deferred_features.value.resolve(grammar.signature());
    let semantics_path = grammar.resolve_path(&config.semantics_path).unwrap_or_default();
    let Some((_, holder_path)) = semantics_path.split_last() else { return false };
    let is_changed = |length| {
        deferred.iter().any(|&feature| {
            let path = [&holder_path[..length], &[feature]].concat();
            compare_values(mother, daughter, &path) == Some(false)
                && mother.follow_path(&path).is_some_and(|value| !value.is_bare())
        })
    };
    compare_values(mother, daughter, holder_path) == Some(true)
        && (0..holder_path.len()).any(is_changed)
}
