//! Tests of the warning about rules that a `.mem` model has and its grammar lacks.

use headward::engine::grammar::CompiledMem;
use headward::error::Source;
use itertools::Itertools;

/// Checks a model with one feature for each of `local_trees` against a grammar with the
/// rules `binary` and `unary`.
fn check_local_trees(local_trees: &[&str]) -> Option<String> {
    let features = local_trees.iter().map(|tree| format!("(0) [1 (0) {tree}] 1")).join("\n");
    let text = format!(":begin :model 1.\n:begin :features 1.\n{features}\n:end :features.");
    let model = CompiledMem::compile(&Source::new("test.mem", text)).unwrap();
    model.check_rules(["binary", "unary"].into_iter())
}

#[test]
fn defined_rules_and_lexical_types_cause_no_warning() {
    assert_eq!(check_local_trees(&["BINARY a b", "unary a", "a \"x\"", "b \"x\" \"y\""]), None);
}

#[test]
fn one_missing_unary_rule_causes_a_warning() {
    let warning = check_local_trees(&["binary a b", "renamed a"]).unwrap();
    assert!(warning.contains("1 rule that the grammar lacks (renamed)"), "{warning}");
}

#[test]
fn warning_counts_all_missing_rules_and_names_those_with_most_features() {
    let local_trees = ["r1 a", "r2 a", "r3 a", "r4 a", "r5 a", "r6 a b", "r6 b a"];
    let warning = check_local_trees(&local_trees).unwrap();
    let expected = "6 rules that the grammar lacks (r6, r1, r2, r3, r4, ...)";
    assert!(warning.contains(expected), "{warning}");
}
