use std::sync::LazyLock;

use headward::engine::grammar::Grammar;
use headward::engine::tfs::{
    Feature, FeatureStructure, Restrictor, UnificationFailure, Unifier, UnifierCell,
};
use headward::engine::types::TypeId;
use proptest::prelude::*;

use crate::common::{compile_test_grammar, create_seeded_config};
use crate::engine::naive::Graph;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| compile_test_grammar("awkward"));

fn parse_structure(tdl: &str) -> FeatureStructure {
    let source = headward::error::Source::new("test", format!("it := {tdl}."));
    GRAMMAR.read_instances(source, &mut GRAMMAR.create_string_table()).unwrap().remove(0).1
}

fn format_structure(structure: &FeatureStructure) -> String {
    let mut graph = Graph::default();
    let root = graph.import(GRAMMAR.get_root_node(structure));
    graph.format_canonical(root, GRAMMAR.signature()).unwrap()
}

fn unify_structures(
    left: &FeatureStructure,
    right: &FeatureStructure,
) -> Result<FeatureStructure, UnificationFailure> {
    let mut unifier = GRAMMAR.create_unifier();
    let (left, right) = (unifier.load(left), unifier.load(right));
    let result = unifier.unify(left, right).then(|| unifier.freeze(left, &Restrictor::NONE));
    result.flatten().ok_or(unifier.failure())
}

/// Returns a `cat` structure specialized by a few random types and reentrancies.
fn generate_structure(seed: u64) -> FeatureStructure {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut current = parse_structure("cat");
    for _ in 0..rng.usize(..12) {
        let mut unifier = GRAMMAR.create_unifier();
        let root = unifier.load(&current);
        let mut pick_random_cell = |unifier: &mut Unifier| -> UnifierCell {
            (0..rng.usize(1..5)).fold(root, |cell, _| {
                let features: Vec<Feature> =
                    unifier.get_node(cell).arcs().map(|(feature, _)| feature).collect();
                rng.choice(features)
                    .map_or(cell, |feature| unifier.find_value(cell, &[feature]).unwrap())
            })
        };
        let (cell, other) = (pick_random_cell(&mut unifier), pick_random_cell(&mut unifier));
        let subtypes: Vec<TypeId> =
            GRAMMAR.hierarchy().descendants(unifier.get_type(cell)).collect();
        let is_changed = match rng.choice(subtypes).filter(|_| rng.u8(..3) > 0) {
            Some(subtype) => unifier.constrain_type(cell, subtype),
            None => unifier.unify(cell, other),
        };
        current = is_changed
            .then(|| unifier.freeze(root, &Restrictor::NONE))
            .flatten()
            .unwrap_or(current);
    }
    current
}

proptest! {
    #![proptest_config(create_seeded_config(1500))]

    #[test]
    fn unification_matches_the_naive_unifier(left in any::<u64>().prop_map(generate_structure), right in any::<u64>().prop_map(generate_structure)) {
        let mut graph = Graph::default();
        let (left_node, right_node) = (graph.import(GRAMMAR.get_root_node(&left)), graph.import(GRAMMAR.get_root_node(&right)));
        let expected = graph.unify(left_node, right_node, GRAMMAR.signature()).then(|| graph.format_canonical(left_node, GRAMMAR.signature())).flatten();
        prop_assert_eq!(unify_structures(&left, &right).ok().map(|structure| format_structure(&structure)), expected);
        prop_assert_eq!(unify_structures(&left, &right).ok(), unify_structures(&right, &left).ok(), "equal structures have equal words");
    }

    #[test]
    fn subsumption_is_unification_that_adds_nothing(left in any::<u64>().prop_map(generate_structure), right in any::<u64>().prop_map(generate_structure)) {
        let mut unifier = GRAMMAR.create_unifier();
        let unified = unify_structures(&left, &right).ok();
        prop_assert_eq!(unifier.subsumes(left.borrow(), right.borrow()), unified.as_ref() == Some(&right));
        prop_assert!(unified.is_none_or(|unified| unifier.subsumes(left.borrow(), unified.borrow())));
    }

    #[test]
    fn a_generalisation_subsumes_both(left in any::<u64>().prop_map(generate_structure), right in any::<u64>().prop_map(generate_structure)) {
        let generalise = |left: &FeatureStructure, right: &FeatureStructure| {
            let mut unifier = GRAMMAR.create_unifier();
            let root = unifier.generalise(left.borrow(), right.borrow());
            unifier.freeze(root, &Restrictor::NONE).unwrap()
        };
        let general = generalise(&left, &right);
        prop_assert_eq!(unify_structures(&general, &left), Ok(left.clone()));
        prop_assert_eq!(unify_structures(&general, &right), Ok(right.clone()));
        if let Ok(specific) = unify_structures(&left, &right) {
            prop_assert_eq!(generalise(&left, &specific), left);
        }
    }
}

#[test]
fn specializing_a_type_applies_its_constraint() {
    let optional = parse_structure("[ COMPS optional-list ]");
    let unified = unify_structures(&optional, &parse_structure("[ COMPS < cat, cat > ]")).unwrap();
    assert_eq!(
        unified,
        parse_structure("[ COMPS optional-list & < [ OPTIONAL + ], [ OPTIONAL + ] > ]")
    );
    let clash = unify_structures(&optional, &parse_structure("[ COMPS < cat, [ OPTIONAL - ] > ]"));
    assert!(matches!(clash, Err(UnificationFailure::Clash(..))));
}

#[test]
fn a_cycle_fails() {
    let inside = parse_structure("[ LINK.INSIDE #x, COMPS < #x > ]");
    assert_eq!(
        unify_structures(&inside, &parse_structure("[ LINK #x, COMPS < #x > ]")),
        Err(UnificationFailure::Cycle)
    );
}

#[test]
fn a_clash_has_a_path() {
    let mut unifier = GRAMMAR.create_unifier();
    let [left, right] = ["singular", "plural"]
        .map(|number| unifier.load(&parse_structure(&format!("[ HEAD.NUMBER {number} ]"))));
    assert!(!unifier.unify(left, right));
    let UnificationFailure::Clash(left_node, right_node) = unifier.failure() else {
        panic!("no clash")
    };
    assert_eq!(
        unifier.find_path(left, left_node).or(unifier.find_path(left, right_node)),
        GRAMMAR.parse_path("HEAD.NUMBER")
    );
}

#[test]
fn a_restrictor_removes_a_feature_at_every_depth() {
    let mut unifier = GRAMMAR.create_unifier();
    let root = unifier
        .load(&parse_structure("[ HEAD noun, OPTIONAL +, COMPS < [ HEAD verb, OPTIONAL - ] > ]"));
    let restricted =
        unifier.freeze(root, &Restrictor::from_features(GRAMMAR.find_feature("HEAD"))).unwrap();
    assert_eq!(restricted, parse_structure("[ OPTIONAL +, COMPS < [ OPTIONAL - ] > ]"));
}
