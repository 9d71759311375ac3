//! Tests of `headward test`, of saving runs, and of the MRS comparison.

use headward::Mrs;
use headward::files::UTF_8;
use headward::formats::tsdb::{ProfileItem, read_items, write_items};

use crate::common::{Project, make_ambiguous_sentence};

const SAVE_ARGUMENTS: [&str; 4] = ["test", "suite.txt", "--save", "run"];
const COMPARE_ARGUMENTS: [&str; 4] = ["test", "suite.txt", "--against", "run"];
const AMBIGUOUS: &str = "owls saw owls near oil";

#[test]
fn each_kind_of_regression_fails_a_test() {
    for (old, new, report) in [
        ("\"sleeps\"", "\"naps\"", "the dog sleeps no longer parses"),
        (", HEAD.NUM plural ].\nsleeps", "].\nsleeps", "*the cats sleeps now parses"),
        ("a :=", "b := det-word & [ STEM < \"a\" > ]. a :=", "went from 1 to 2 readings"),
    ] {
        let project = Project::new();
        project.assert_output(&SAVE_ARGUMENTS, 0, &["coverage 2/2 overgeneration 0/3"]);
        project.assert_output(&COMPARE_ARGUMENTS, 0, &["no regressions"]);
        project.replace("lexicon.tdl", old, new);
        project.assert_output(&COMPARE_ARGUMENTS, 1, &[report]);
        project.assert_output(&["test", "run"], 1, &[report]);
    }
}

#[test]
fn a_changed_mrs_is_a_regression_and_renumbered_variables_are_not() {
    let project = Project::with_owls();
    project.write("suite.txt", "owls saw oil\tpast tense\n; a comment\n");
    project.assert_output(&SAVE_ARGUMENTS, 0, &["coverage 1/1"]);
    project.write("run/result", project.read("run/result").replace("h0", "h99"));
    project.assert_output(&COMPARE_ARGUMENTS, 0, &["no regressions"]);
    project.replace("owls.tdl", "TENSE past", "TENSE present");
    project.assert_output(&COMPARE_ARGUMENTS, 1, &["lost a meaning", "-[_see_v TENSE:past]"]);
}

#[test]
fn known_failures_pass_and_rule_costs_are_listed() {
    let project = Project::new();
    project.append("suite.txt", "dog sleeps");
    project.assert_output(
        &["test", "suite.txt", "--rules"],
        1,
        &["edges", "ms specifier-head", "1 fail"],
    );
    project.assert_output(&SAVE_ARGUMENTS, 0, &["1 failure"]);
    project.assert_output(&COMPARE_ARGUMENTS, 0, &["1 failure as in the saved run"]);
}

/// Creates `gold`, in which only the reading of `rank` is stored and `readings` is 0.
fn create_full_forest_treebank(rank: usize) -> Project {
    let project = Project::with_owls();
    project.assert_output(&["parse", "--all", "--strict", "--profile", "run", AMBIGUOUS], 0, &[]);
    let mut items = read_items(&project.path("run"), UTF_8).unwrap();
    let parse = items[0].parse.as_mut().unwrap();
    (parse.readings, parse.results) = (Some(0), vec![parse.results[rank].clone()]);
    write_items(&project.path("gold"), "owls", &items).unwrap();
    project.write("gold/tree", "1@1@1@-1@annotator@@@\n");
    project.write("gold/preference", "1@1@0\n");
    project
}

#[test]
fn chosen_tree_counts_as_a_parse_when_readings_is_zero() {
    let project = create_full_forest_treebank(0);
    project.assert_output(
        &["test", "gold"],
        0,
        &["coverage 1/1 1/1", "unknown 2.00", "no regressions"],
    );
    project.replace("owls.tdl", "\"oil\"", "\"tar\"");
    project.assert_output(&["test", "gold"], 1, &["[1] owls saw", "no longer parses"]);
}

#[test]
fn chosen_tree_is_checked_beyond_the_recorded_readings() {
    let project = create_full_forest_treebank(1);
    let arguments = ["test", "gold", "-n", "1"];
    project.assert_output(&arguments, 0, &["no regressions"]);
    project.replace("owls.tdl", "TENSE past", "TENSE present");
    project.assert_output(
        &arguments,
        1,
        &["lost a meaning", "-[_see_v TENSE:past], +[_see_v TENSE:pres] saved"],
    );
    project.replace("gold/result", " near ", " nigh ");
    project.assert_output(&arguments, 1, &["lost the chosen tree"]);
}

#[test]
fn unchanged_grammar_passes_against_a_parsed_profile() {
    let project = Project::with_owls();
    let long_sentence = make_ambiguous_sentence(20);
    project.assert_output(
        &["parse", "--profile", "run", AMBIGUOUS, &long_sentence, "owls"],
        0,
        &[],
    );
    let items = read_items(&project.path("run"), UTF_8).unwrap();
    let counts = items.iter().map(|item| item.parse.as_ref().unwrap().readings);
    assert_eq!(counts.take(2).collect::<Vec<_>>(), [Some(2), None]);
    project.assert_output(
        &["test", "run"],
        0,
        &["no regressions", "with --robust, as in the saved run"],
    );
}

#[test]
fn parse_mode_follows_the_saved_run_and_a_mismatch_is_reported() {
    let project = Project::with_owls();
    project.write("suite.txt", "Zoë\n");
    project.assert_output(
        &["test", "suite.txt", "--robust", "--save", "run"],
        0,
        &["coverage 1/1"],
    );
    project.assert_output(&COMPARE_ARGUMENTS, 0, &["coverage 1/1 1/1"]);
    let expected_texts = ["no longer parses", "this run is strict, but the saved run is robust"];
    project.assert_output(&["test", "run", "--strict"], 1, &expected_texts);
}

#[test]
fn items_with_equal_text_are_compared_by_id() {
    let project = create_full_forest_treebank(0);
    let mut items = read_items(&project.path("gold"), UTF_8).unwrap();
    items.push(ProfileItem { id: 2, ..items[0].clone() });
    let result = &mut items[0].parse.as_mut().unwrap().results[0];
    result.mrs = result.mrs.replace("_see_v", "_saw_v");
    write_items(&project.path("duplicates"), "owls", &items).unwrap();
    project.assert_output(&["test", "duplicates"], 1, &["1 regression: [1] owls saw", "-[_saw_v]"]);
}

fn create_skeleton(project: &Project) {
    let relations = "# a comment\nitem:\n  i-id :integer :key\n  i-input :string\n  \
                     i-wf :integer\n  i-note :string\n\nphenomenon:\n  p-id :integer :key\n  \
                     p-name :string\n\nitem-set:\n  i-id :integer :key\n  s-id :integer :key\n";
    project.write("skeleton/relations", relations);
    project.write("skeleton/item", "10@the dog sleeps@1@a note\n");
    project.write("skeleton/phenomenon", "1@agreement\n");
    project.write("skeleton/item-set", "10@1\n");
}

#[test]
fn saved_run_keeps_every_skeleton_table() {
    let project = Project::new();
    create_skeleton(&project);
    for note in ["a note", "an edited note"] {
        project.write("skeleton/item", format!("10@the dog sleeps@1@{note}\n"));
        project.assert_output(&["parse", "-i", "skeleton", "--profile", "parsed"], 0, &[]);
        project.assert_output(&["test", "skeleton", "--save", "tested"], 0, &[]);
        for copy in ["parsed", "tested"] {
            for table in ["item", "phenomenon", "item-set"] {
                let expected = project.read(&format!("skeleton/{table}"));
                assert_eq!(project.read(&format!("{copy}/{table}")), expected);
            }
            let relations = project.read(&format!("{copy}/relations"));
            assert!(relations.starts_with(&project.read("skeleton/relations")));
        }
    }
}

#[test]
fn saved_run_never_replaces_authored_items() {
    let project = Project::new();
    create_skeleton(&project);
    for _ in 0..2 {
        project.assert_output(
            &["parse", "--profile", "skeleton", "a dog sleeps"],
            1,
            &["would erase"],
        );
        project.assert_output(&["test", "suite.txt", "--save", "skeleton"], 1, &["would erase"]);
        project.assert_output(
            &["parse", "-i", "skeleton", "--profile", "skeleton"],
            0,
            &["1 of 1"],
        );
        assert_eq!(project.read("skeleton/item"), "10@the dog sleeps@1@a note\n");
    }
    project.assert_output(&["parse", "--profile", "run", "a dog sleeps"], 0, &[]);
    project.assert_output(&["parse", "--profile", "run", "the dog sleeps"], 0, &[]);
    project.replace("run/item", "sleeps@@", "sleeps@@a gloss");
    project.assert_output(&["parse", "--profile", "run", "a dog sleeps"], 1, &["would erase"]);
}

#[test]
fn saving_removes_the_directories_of_killed_writers() {
    let project = Project::new();
    project.assert_output(&SAVE_ARGUMENTS, 0, &[]);
    for name in ["run/.tmpAb12Cd", "run/.staging"] {
        project.write(&format!("{name}/leftover"), "partial");
    }
    project.assert_output(&SAVE_ARGUMENTS, 0, &[]);
    for name in ["run/.tmpAb12Cd", "run/.staging", "run/leftover"] {
        assert!(!project.path(name).exists(), "{name}");
    }
}

const NAMED_MRS: &str = r#"[ LTOP: h0 INDEX: e2 [ e TENSE: past ] RELS: < [ named LBL: h4 CARG: "Kim" ARG0: x3 ] [ _nap_v LBL: h1 ARG0: e2 ARG1: x3 ARG2: i5 ] > HCONS: < h0 qeq h1 > ]"#;

#[test]
fn mrs_difference_names_what_changed() {
    let original: Mrs = NAMED_MRS.parse().unwrap();
    for (old, new, expected) in [
        ("x3", "x9", None),
        ("_nap_v", "\"_NAP_v_rel\"", None),
        ("past", "PAST", None),
        (
            "qeq h1",
            "qeq h4",
            Some("only a different top handle, -[TOP qeq _nap_v], +[TOP qeq named]"),
        ),
        ("LTOP: h0", "LTOP: h1", Some("only a different top handle")),
        ("Kim", "kim", Some("only a different letter case in a constant, -[named CARG \"Kim\"]")),
        ("INDEX: e2 [ e TENSE: past ]", "INDEX: e2", Some("-[_nap_v TENSE:past]")),
        ("i5", "u5", Some("-[_nap_v ARG2 unbound i], +[_nap_v ARG2 unbound u]")),
        ("LBL: h4", "LBL: h1", Some("+[named LBL h of _nap_v & named]")),
    ] {
        let changed: Mrs = NAMED_MRS.replace(old, new).parse().unwrap();
        let actual = original.find_difference(&changed).map(|difference| difference.to_string());
        assert_eq!(actual.is_some(), expected.is_some(), "{new}: {actual:?}");
        let actual = actual.unwrap_or_default();
        assert!(actual.contains(expected.unwrap_or_default()), "{new}: {actual}");
    }
}

#[test]
fn isomorphism_separates_graphs_that_color_refinement_confuses() {
    let create_permutation = |successors: [usize; 6]| -> Mrs {
        let predications = successors.iter().enumerate().map(|(index, successor)| {
            format!("[ link LBL: h9 ARG0: x{index} ARG1: x{successor} ] ")
        });
        format!("[ RELS: < {}> HCONS: < > ]", predications.collect::<String>()).parse().unwrap()
    };
    let one_cycle = create_permutation([1, 2, 3, 4, 5, 0]);
    assert!(one_cycle.is_isomorphic(&create_permutation([2, 3, 4, 0, 5, 1])));
    assert!(!one_cycle.is_isomorphic(&create_permutation([1, 2, 0, 4, 5, 3])));
}

#[test]
fn parsed_profile_records_the_tokens_of_parsed_and_unparsed_items() {
    let project = Project::with_owls();
    project.assert_output(
        &["parse", "--strict", "--profile", "run", "owls hoot", "near near"],
        0,
        &[],
    );
    let items = read_items(&project.path("run"), UTF_8).unwrap();
    assert_eq!(items.len(), 2);
    for (item, last_form) in items.iter().zip(["hoot", "near"]) {
        let parse = item.parse.as_ref().unwrap();
        for tokens in [&parse.input_tokens, &parse.mapped_tokens] {
            assert_eq!(tokens.count, Some(2));
            let expected = format!(", 1, 2, <5:9>, 1, \"{last_form}\", ");
            assert!(tokens.text.contains(&expected), "{}", tokens.text);
        }
    }
    assert!(project.read("run/parse").contains("@2@(1, 0, 1, <0:4>, 1, \"owls\", "));
}
