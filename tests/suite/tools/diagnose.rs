//! Tests of `check` and `explain`. `tests/workbench` measures them on injected errors.

use crate::common::{Project, create_headward_command, get_reference_path};

#[test]
fn check_lists_every_error_with_its_line_and_a_suggestion() {
    let project = Project::new();
    project.assert_output(&["check"], 0, &["0 errors, 0 warnings"]);
    project.append("types.tdl", "odd := noun-word & [ HEAD verb ].");
    project.append("lexicon.tdl", "b := det-wrod & [ STEM < \"b\" > ].");
    project.replace("rules.tdl", "COMPS < >,", "CMOPS < >,");
    for expected_texts in [
        &["types.tdl:24: `odd` is inconsistent", "types.tdl:20"],
        &["lexicon.tdl:7", "did you mean `det-word`?"],
        &["rules.tdl:2", "did you mean `COMPS`?"],
    ] {
        project.assert_output(&["check"], 1, &[expected_texts[0], expected_texts[1], "3 errors"]);
    }
}

#[test]
fn check_warns_of_dead_rules_singleton_tags_unused_types_and_unknown_settings() {
    let project = Project::new();
    project.append("types.tdl", "prep := head. spare := head.");
    project.append("rules.tdl", "idle := phrase & [ HEAD #lone, ARGS < word & [ HEAD prep ] > ].");
    project.append("rules.tdl", "vain := phrase & [ HEAD det, ARGS < [ HEAD prep ], sign > ].");
    project.append("config.tdl", "strict-root := root.");
    project.assert_output(
        &["check"],
        0,
        &["`vain` can never apply: its daughter 1 needs `prep` at HEAD"],
    );
    let expected_texts =
        ["`#lone`", "`strict-roots`?", "`idle` can never apply", "`spare`", "5 warnings"];
    project.assert_output(&["check"], 0, &expected_texts);
}

#[test]
fn a_clash_has_its_rule_path_types_and_lines() {
    let expected_texts = [
        "rule specifier-head (rules.tdl:1) fails on “the cats”",
        "at HEAD.NUM of “the cats”",
        "plural comes from cats (lexicon.tdl:4)",
        "Largest pieces: “the cats” (specifier-head) “sleeps”",
    ];
    let project = Project::new();
    project.assert_output(&["explain", "the cats sleeps"], 0, &expected_texts);
    project.assert_output(&["explain", "the cats sleeps"], 0, &["singular comes from sleeps"]);
}

#[test]
fn explain_reports_unknown_words_word_order_and_valence() {
    let project = Project::new();
    for (sentence, expected_text) in [
        ("the dog sleepz", "Unknown word: “sleepz”. The lexicon has “sleeps”."),
        ("dog the sleeps", "Near miss 1: word order. It parses as “the dog sleeps”"),
        ("the the dog sleeps", "Near miss 1: no rule can attach “the”"),
        ("the cats chase", "COMPS must be empty"),
    ] {
        project.assert_output(&["explain", sentence], 0, &[expected_text]);
    }
}

#[test]
fn a_list_clash_is_described_from_the_daughter_value() {
    // The unifier merges the node with fewer arcs into the other, so either side may come first.
    for root_features in ["", ", HEAD verb, SPR < >, ARGS < sign, sign >"] {
        let project = Project::new();
        let root = format!("open := sign & [ COMPS < sign >{root_features} ]. root := sign");
        project.replace("top.tdl", "root := sign", &root);
        let expected = ["COMPS must have a member, but is empty"];
        project.assert_output(&["explain", "--root", "open", "the dog sleeps"], 0, &expected);
    }
}

#[test]
#[cfg_attr(not(reference_data), ignore)]
fn a_missing_object_is_reported_as_a_nonempty_list() {
    let config = get_reference_path("matrix/German/grammar/ace/config.tdl");
    let output = create_headward_command()
        .args(["explain", "der Mann sieht", "-g"])
        .arg(config)
        .output()
        .unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(report.contains("COMPS must be empty, but still has a member"), "{report}");
    assert!(!report.contains("COMPS must have a member"), "{report}");
}

#[test]
fn the_matching_root_is_named_where_no_strict_roots_are_set() {
    let project = Project::new();
    project.replace("top.tdl", "root := sign", "fragment := sign. root := sign");
    project.replace("config.tdl", "parsing-roots := root", "parsing-roots := root fragment");
    project.assert_output(&["explain", "the dog"], 0, &["The best matches the root fragment."]);
    project.assert_output(
        &["parse", "--strict", "the dog"],
        0,
        &["no `strict-roots`", "root fragment"],
    );
}

#[test]
fn explain_checks_roots_as_the_parser_does() {
    let project = Project::new();
    project.append("config.tdl", "generalize-edge-top-types := yes. exact-packing := yes.");
    project.append("types.tdl", "sentence := sign.");
    project.replace("top.tdl", "root := sign", "root := sentence");
    let output = project.create_command(&["explain", "the cats sleeps"]).output().unwrap().stdout;
    let output = String::from_utf8(output).unwrap();
    assert!(output.contains("HEAD.NUM") && !output.contains("sentence clashes"), "{output}");
}

#[test]
fn the_first_expected_constituent_that_fails_is_explained() {
    let project = Project::new();
    let expected_texts = ["The first constituent that fails is “a cats”", "HEAD.NUM"];
    project.assert_output(&["explain", "-e", "[the cats] [chase [a cats]]"], 0, &expected_texts);
    project.assert_output(
        &["explain", "-e", "(S (NP (D a) (N cats)) (V sleeps))"],
        0,
        &expected_texts,
    );
    project.assert_output(&["explain", "-e", "[a dog] sleeps"], 0, &["Reading 1 has the expected"]);
    project.assert_output(&["explain", "-e", "[a dog sleeps"], 1, &["never closed"]);
}

#[test]
fn the_weights_that_separate_readings_are_shown() {
    let sentence = "I saw a man with a telescope.";
    let output = create_headward_command().args(["explain", "--json", sentence]).output().unwrap();
    let explanation: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let contrast = &explanation["contrasts"][0];
    assert_ne!(contrast["pieces"][0], contrast["pieces"][1]);
    let strongest = &contrast["differences"][0];
    assert_ne!(strongest["weight"].as_f64().unwrap(), 0.0);
    assert_ne!(strongest["counts"][0], strongest["counts"][1]);
}

#[test]
fn an_expected_constituent_is_explained_by_the_rule_that_fails_on_it() {
    for arguments in [
        &["-e", "I know [him sleeps]."][..],
        &["I know him sleeps.", "--rule", "subject_head", "--spans", "2:3,3:4"],
    ] {
        let output = create_headward_command().arg("explain").args(arguments).output().unwrap();
        let report = String::from_utf8(output.stdout).unwrap();
        assert!(
            report.contains("the rule subject_head") && report.contains("CASE of “him”"),
            "{report}"
        );
    }
}

#[test]
fn an_unknown_word_names_its_dropped_entry() {
    let project = Project::new();
    project.append("lexicon.tdl", "fox := noun-word & [ STEM < \"fox\" >, HEAD verb ].");
    project.assert_output(
        &["explain", "the fox sleeps"],
        0,
        &["The entry fox (lexicon.tdl:7) has an error"],
    );
}
