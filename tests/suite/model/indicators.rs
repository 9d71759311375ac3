use headward::error::Source;
use headward::ml::{FeatureKey, FeatureSink, NamedTemplate, Symbol};
use headward::model::indicators::{
    IndicatorShapes, LabelledPredicate, LabelledStructure, UserIndicators, add_induced_indicators,
    count_acyclic_paths,
};
use proptest::prelude::*;

use super::toy_grammar::ToyGrammar;
use crate::common::create_seeded_config;

const ROLES: [&str; 2] = ["ARG1", "ARG2"];

/// Each predicate's tag and the fillers of its roles. The first is the main one.
type ReferenceGraph = Vec<(&'static str, [Option<usize>; 2])>;

#[derive(Clone, Debug)]
enum PathConstraint {
    Tag(&'static str),
    Absent,
    Shared(u8),
}

/// An indicator as a list of paths with the constraint on each.
type PathConstraints = Vec<(Vec<usize>, PathConstraint)>;

fn to_labelled_structure(graph: &ReferenceGraph) -> LabelledStructure {
    let to_predicate = |(tag, fillers): &(&str, [Option<usize>; 2])| LabelledPredicate {
        tag: Symbol::from_text(tag),
        arguments: ROLES
            .iter()
            .zip(fillers)
            .filter_map(|(role, index)| Some((Symbol::from_text(role), (*index)?)))
            .collect(),
        ..LabelledPredicate::default()
    };
    LabelledStructure { predicates: graph.iter().map(to_predicate).collect(), top: Some(0) }
}

fn format_tdl(constraints: &PathConstraints) -> String {
    let format_row = |(path, constraint): &(Vec<usize>, PathConstraint)| {
        let value = match constraint {
            PathConstraint::Tag(tag) => format!("[ TAG \"{tag}\" ]"),
            PathConstraint::Absent => "absent".to_owned(),
            PathConstraint::Shared(tag) => format!("#x{tag}"),
        };
        path.iter().rev().fold(value, |value, &role| format!("[ {} {value} ]", ROLES[role]))
    };
    format!("t := predicate & {}.", itertools::join(constraints.iter().map(format_row), " & "))
}

/// Returns the end of every acyclic path from the main predicate.
fn list_path_ends(graph: &ReferenceGraph, path: &mut Vec<usize>) -> Vec<usize> {
    let mut ends = vec![path[path.len() - 1]];
    for next in graph[ends[0]].1.into_iter().flatten() {
        if !path.contains(&next) {
            path.push(next);
            ends.extend(list_path_ends(graph, path));
            path.pop();
        }
    }
    ends
}

/// Closed structures unify if no path distinguishes them.
fn are_equivalent(
    graph: &ReferenceGraph,
    left: Option<usize>,
    other: Option<usize>,
    depth: usize,
) -> bool {
    let (Some(left), Some(other)) = (left, other) else { return left == other };
    let are_arguments_equivalent =
        |role: usize| are_equivalent(graph, graph[left].1[role], graph[other].1[role], depth - 1);
    depth == 0
        || graph[left].0 == graph[other].0
            && are_arguments_equivalent(0)
            && are_arguments_equivalent(1)
}

fn unifies(graph: &ReferenceGraph, index: usize, constraints: &PathConstraints) -> bool {
    let follow = |path: &[usize]| {
        path.iter().try_fold(Some(index), |node, &role| Some(graph[node?].1[role]))
    };
    constraints.iter().all(|(path, constraint)| match (follow(path), constraint) {
        (None, _) => false,
        (Some(end), PathConstraint::Tag(tag)) => end.is_some_and(|end| graph[end].0 == *tag),
        (Some(end), PathConstraint::Absent) => end.is_none(),
        (Some(end), PathConstraint::Shared(tag)) => constraints.iter().all(|(path, other)| {
            !matches!(other, PathConstraint::Shared(other) if other == tag)
                || follow(path)
                    .is_some_and(|other_end| are_equivalent(graph, end, other_end, 2 * graph.len()))
        }),
    })
}

fn count_matches(
    toy: &ToyGrammar,
    tdl: &str,
    structure: &LabelledStructure,
) -> headward::Result<f32> {
    let (paths, mut count) = (count_acyclic_paths(structure), 0.0);
    let indicators = UserIndicators::read(&Source::new("mine.tdl", tdl), &toy.grammar)?;
    indicators.for_each_match(structure, toy.grammar.hierarchy(), |_, index| count += paths[index]);
    Ok(count)
}

/// Graphs with sharing and cycles, in which the main predicate leads to all the others.
fn generate_graphs() -> impl Strategy<Value = ReferenceGraph> {
    let graph = |size| {
        let filler = || prop::option::weighted(0.7, 0..size);
        prop::collection::vec((prop::sample::select(vec!["p", "q"]), [filler(), filler()]), size)
    };
    let is_connected = |graph: &ReferenceGraph| {
        (0..graph.len()).all(|index| list_path_ends(graph, &mut vec![0]).contains(&index))
    };
    (1..6usize).prop_flat_map(graph).prop_filter("connected", is_connected)
}

fn generate_constraints() -> impl Strategy<Value = PathConstraints> {
    let constraint = prop_oneof![
        prop::sample::select(vec!["p", "q"]).prop_map(PathConstraint::Tag),
        Just(PathConstraint::Absent),
        Just(PathConstraint::Shared(0)),
        (0..2u8).prop_map(PathConstraint::Shared),
    ];
    prop::collection::vec((prop::collection::vec(0..2usize, 0..3), constraint), 1..4)
}

struct KeyCollector(Vec<FeatureKey>);

impl FeatureSink for KeyCollector {
    fn add_feature(&mut self, template: NamedTemplate, symbols: &[Symbol]) {
        self.0.push(template.compute_key(symbols));
    }
}

#[test]
fn counts_match_path_enumeration() {
    let toy = ToyGrammar::new();
    proptest!(create_seeded_config(2000), |(graph in generate_graphs(), constraints in generate_constraints())| {
        let ends = list_path_ends(&graph, &mut vec![0]);
        let expected = ends.into_iter().filter(|&index| unifies(&graph, index, &constraints)).count();
        // An indicator that contradicts itself is refused, and would unify with nothing.
        prop_assert_eq!(count_matches(&toy, &format_tdl(&constraints), &to_labelled_structure(&graph)).unwrap_or(0.0), expected as f32);
    });
}

#[test]
fn induced_indicator_keys_match_exactly_when_they_unify() {
    proptest!(create_seeded_config(300), |(graph in generate_graphs())| {
        let key = |index| {
            let mut keys = KeyCollector(Vec::new());
            add_induced_indicators(IndicatorShapes::Tags, &to_labelled_structure(&graph), index, &mut keys);
            keys.0
        };
        let (tag, fillers) = graph[0];
        let role = |role: usize| (vec![role], fillers[role].map_or(PathConstraint::Absent, |index| PathConstraint::Tag(graph[index].0)));
        let indicator = vec![(Vec::new(), PathConstraint::Tag(tag)), role(0), role(1)];
        for index in 0..graph.len() {
            prop_assert_eq!(key(index) == key(0), unifies(&graph, index, &indicator));
        }
    });
}

#[test]
fn a_shared_argument_counts_once_for_each_path() {
    let graph = vec![
        ("want", [Some(1), Some(2)]),
        ("you", [None; 2]),
        ("drink", [Some(1), Some(3)]),
        ("what", [None; 2]),
    ];
    let count =
        |tdl| count_matches(&ToyGrammar::new(), tdl, &to_labelled_structure(&graph)).unwrap();
    assert_eq!(count("t := [ TAG \"you\" ]."), 2.0);
    assert_eq!(count("t := [ ARG1 #x & predicate, ARG2.ARG1 #x ]."), 1.0);
    assert_eq!(count("t := [ ARG1 #x & predicate, ARG2.ARG2 #x ]."), 0.0);
}

#[test]
fn exponentially_many_paths_are_counted() {
    let mut chain: ReferenceGraph = (1..=100).map(|next| ("p", [Some(next); 2])).collect();
    chain.push(("q", [None; 2]));
    assert_eq!(count_acyclic_paths(&to_labelled_structure(&chain))[100], 2f32.powi(100));
}

#[test]
fn a_modifier_is_reached_from_the_root() {
    let graph = vec![("head", [None; 2]), ("modifier", [Some(0), None])];
    assert_eq!(count_acyclic_paths(&to_labelled_structure(&graph)), [2.0, 1.0]);
}

#[test]
fn lexical_types_unify_by_the_grammars_hierarchy() {
    let toy = ToyGrammar::new();
    let predicate = LabelledPredicate {
        lexical_type: toy.grammar.hierarchy().find_type("big"),
        ..LabelledPredicate::default()
    };
    let structure = LabelledStructure { predicates: vec![predicate], top: Some(0) };
    let counts = ["word", "big", "small"]
        .map(|name| count_matches(&toy, &format!("t := [ TYPE {name} ]."), &structure).unwrap());
    assert_eq!(counts, [1.0, 1.0, 0.0]);
}

#[test]
fn indicator_errors_have_locations() {
    let toy = ToyGrammar::new();
    for (body, expected_message) in [
        ("[ ARGG1 absent ]", "ARGG1 is not a role"),
        ("[ TYPE huge ]", "no type huge"),
        ("[ WORD plain ]", "takes a string"),
        ("[ WORD.ARG1 absent ]", "WORD has no features"),
        ("[ TAG \"p\", TAG \"q\" ]", "contradicts"),
    ] {
        let error = count_matches(&toy, &format!("\nt := {body}."), &LabelledStructure::default())
            .unwrap_err()
            .to_string();
        assert!(error.starts_with("mine.tdl:2: ") && error.contains(expected_message), "{error}");
    }
}
