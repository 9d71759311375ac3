//! The files that release 0.1.0 wrote still open, and give the results that it gave.

use std::path::{Path, PathBuf};

use headward::files::UTF_8;
use headward::formats::tsdb::{read_gold, read_items};
use serde_json::Value;

use crate::common::create_headward_command;

const GRAMMAR_ARGUMENTS: [&str; 2] = ["-g", "grammar/config.tdl"];

fn get_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(name)
}

fn read_expected(name: &str) -> String {
    std::fs::read_to_string(get_path("expected").join(name)).unwrap()
}

/// Runs the binary in `tests/released`, and returns its standard output.
fn run_headward(arguments: &[&str]) -> String {
    let output =
        create_headward_command().current_dir(get_path("")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn run_parse(model_name: &str, arguments: &[&str]) -> String {
    let model_file = format!("{model_name}.model");
    run_headward(&[&["parse", "-m", &model_file], &GRAMMAR_ARGUMENTS[..], arguments].concat())
}

#[test]
fn each_kind_of_model_gives_the_same_brackets_and_probabilities() {
    for model_name in ["default", "paper-pos", "paper-surface", "paper-both"] {
        for line in read_expected(&format!("{model_name}.jsonl")).lines() {
            let expected: Value = serde_json::from_str(line).unwrap();
            let sentence = expected["input"].as_str().unwrap();
            let output = run_parse(model_name, &["-n", "2", "-f", "jsonl", sentence]);
            let actual: Value = serde_json::from_str(&output).unwrap();
            let [actual, expected] =
                [&actual, &expected].map(|analysis| analysis["results"].as_array().unwrap());
            assert_eq!(actual.len(), expected.len(), "{model_name}: {sentence}");
            for (actual, expected) in actual.iter().zip(expected) {
                assert_eq!(actual["brackets"], expected["brackets"], "{model_name}: {sentence}");
                let [actual, expected] =
                    [actual, expected].map(|reading| reading["probability"].as_f64().unwrap());
                assert!((actual - expected).abs() < 1e-5, "{model_name}: {actual} != {expected}");
            }
        }
    }
}

#[test]
fn the_default_model_gives_the_same_dependencies() {
    let expected = read_expected("default.conllu");
    let mut arguments = vec!["-f", "conllu"];
    arguments.extend(expected.lines().filter_map(|line| line.strip_prefix("# text = ")));
    let get_word_lines = |text: &str| -> Vec<String> {
        text.lines().filter(|line| !line.starts_with('#')).map(String::from).collect()
    };
    assert_eq!(get_word_lines(&run_parse("default", &arguments)), get_word_lines(&expected));
}

#[test]
fn decision_lists_give_the_same_decisions() {
    for estimator in ["beta", "maxent"] {
        let list_file = format!("{estimator}.senses");
        let output = run_headward(&["senses", "apply", &list_file, "marked.txt"]);
        assert_eq!(output, read_expected(&format!("{estimator}.tsv")));
    }
}

#[test]
fn a_profile_keeps_its_gold_and_its_decisions() {
    let gold = read_gold(&get_path("profile"), UTF_8).unwrap().items;
    let has_noun_adjunct =
        gold.iter().map(|item| item.derivation.top.format_outline().contains("noun_adjunct"));
    assert_eq!(Vec::from_iter(has_noun_adjunct), [false, true, false]);

    let items = read_items(&get_path("profile"), UTF_8).unwrap();
    let verdicts: Vec<_> = items.iter().map(|item| item.annotation().unwrap()).collect();
    assert_eq!(
        Vec::from_iter(verdicts.iter().map(|verdict| verdict.preferred.len())),
        [1, 1, 1, 0]
    );
    let decisions: Vec<_> = verdicts
        .iter()
        .flat_map(|verdict| &verdict.decisions)
        .map(|decision| (&*decision.key, decision.span.clone(), decision.is_accepted))
        .collect();
    assert_eq!(decisions, [("noun_adjunct", 2..5, true), ("noun_adjunct", 2..5, false)]);
}
