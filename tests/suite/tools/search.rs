//! Tests of `headward search` and `headward indicators`.

use std::path::Path;

use headward::{Parser, SearchOptions, SearchQuery};
use serde_json::Value;

use crate::common::{Project, create_headward_command, get_reference_path};

const SENTENCES: &str = "What do you want to drink?\n\nKim gave Lee a book.\n\
                         She read the book that Lee wrote.\nThe café's owner sleeps.\n";

/// Runs `headward` with the bundled grammar in `directory`, and returns its standard output.
fn run_bundled(directory: &Path, arguments: &[&str]) -> String {
    let output = create_headward_command().current_dir(directory).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Returns the matched words of `query` in `corpus`, each with its count.
fn list_matches(parser: &Parser, query: &str, corpus: &Path) -> Vec<(String, u64)> {
    let (query, mut matches) = (SearchQuery::new(parser, query).unwrap(), Vec::new());
    let result = parser.search(&query, &[corpus.into()], &SearchOptions::default(), |sentence| {
        let words = sentence
            .matches
            .iter()
            .map(|found| (found.split_sentence(&sentence.input)[1], found.count));
        matches.extend(words.map(|(word, count)| (word.to_owned(), count)));
        Ok(())
    });
    result.map(|_| matches).unwrap()
}

#[test]
fn text_jsonl_and_profiles_have_the_same_matches() {
    let directory = tempfile::tempdir().unwrap();
    let get_path = |name| directory.path().join(name);
    std::fs::write(get_path("corpus.txt"), SENTENCES).unwrap();
    let json =
        run_bundled(directory.path(), &["parse", "-i", "corpus.txt", "-n", "2", "-f", "jsonl"]);
    std::fs::write(get_path("corpus.jsonl"), &json).unwrap();
    let windows_text = format!("\u{feff}{}", json.replace('\n', "\r\n"));
    let utf16_bytes = Vec::from_iter(windows_text.encode_utf16().flat_map(u16::to_le_bytes));
    std::fs::write(get_path("utf16"), utf16_bytes).unwrap();
    run_bundled(directory.path(), &["parse", "-i", "corpus.txt", "--profile", "profile"]);
    let parser = Parser::bundled().unwrap();
    let cases: [(&str, &[(&str, u64)]); _] = [
        // Two paths lead to the subject of a control verb.
        (r#"[ WORD "You" ]"#, &[("you", 2)]),
        ("control := [ ARG1 #x & predicate, ARG2.ARG1 #x ].", &[("want", 1)]),
        (r#"[ TAG "VBD", ARG3 absent, ARG2.NAME "book" ]."#, &[("read", 1), ("wrote", 1)]),
        ("[ TYPE v_np_np_le ]", &[("gave", 1)]),
        ("v_np_np_le", &[("gave", 1)]),
        ("wh_question", &[("What do you want to drink?", 1)]),
        ("[ ARG2 long-distance ]", &[("drink", 1), ("wrote", 1)]),
        ("[ ARG1 long-distance ]", &[]),
        (r#"[ NAME "sleep" ]"#, &[("sleeps", 1)]),
    ];
    for (query, expected) in cases {
        let expected =
            Vec::from_iter(expected.iter().map(|&(word, count)| (word.to_owned(), count)));
        for corpus in ["corpus.txt", "corpus.jsonl", "utf16", "profile"] {
            assert_eq!(
                list_matches(&parser, query, &get_path(corpus)),
                expected,
                "{query} in {corpus}"
            );
        }
    }
}

#[test]
fn a_reading_without_arguments_is_searched_by_its_mrs() {
    let project = Project::with_owls();
    let output = project.create_command(&["parse", "-f", "jsonl", "barn owls saw Zoë"]).output();
    let mut record: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    project.write("new.jsonl", record.to_string());
    record["results"][0].as_object_mut().unwrap().remove("arguments").unwrap();
    project.write("old.jsonl", record.to_string());
    let parser = Parser::open(project.path("config.tdl")).unwrap();
    for query in ["predicate", r#"[ ARG1 [ WORD "barn owls", TYPE noun-word ] ]"#, "name-word"] {
        let [new, old] = ["new.jsonl", "old.jsonl"]
            .map(|name| list_matches(&parser, query, &project.path(name)));
        assert!(!new.is_empty() && new == old, "{query}: {new:?} {old:?}");
    }
}

#[test]
fn invalid_queries_and_records_are_reported_with_their_location() {
    let project = Project::with_owls();
    project.write("text", "owls hoot\n");
    let record = r#"{"input":"a","results":[{"derivation":"","arguments":{"top":3,"words":[],"predicates":[]}}]}"#;
    project.write("index.jsonl", format!("\n{record}\n"));
    project.write("truncated.jsonl", &record[..40]);
    project.write("queries.tdl", "a := predicate.\nb := [ ARG9 predicate ].\n");
    for (arguments, expected) in [
        (["noun_adjunkt", "text"], "did you mean `noun_adjunct`?"),
        (["phrase", "text"], "not the type of any lexical entry"),
        (["queries.tdl", "text"], "queries.tdl:2: ARG9 is not a role"),
        (["absent.tdl", "text"], "absent.tdl"),
        (["long-distance", "text"], "no rule of the grammar binds a gap"),
        (["predicate", "index.jsonl"], "index.jsonl:2: an index"),
        (["predicate", "truncated.jsonl"], "truncated.jsonl:1: not a record"),
    ] {
        project.assert_output(&[&["search"], &arguments[..]].concat(), 1, &[expected]);
    }
    project.assert_output(&["search", "predicate", "text", "-b", "NAME.ARG1"], 1, &["not a role"]);
}

#[test]
fn a_model_lists_the_users_indicators_with_the_counts_of_a_search() {
    let directory = tempfile::tempdir().unwrap();
    let treebank = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/snapshots/inputs/gold.mrg");
    let indicators = "unused := [ TAG \"vbd\" ].\nsubject := [ ARG1 predicate ].\n";
    std::fs::write(directory.path().join("mine.tdl"), indicators).unwrap();
    let run = |arguments: &[&str]| run_bundled(directory.path(), arguments);
    for preset in [&["--preset", "paper-pos"][..], &[]] {
        let report = run(&[
            &["train", treebank, "--indicators", "mine.tdl", "-o", "model", "--json"],
            preset,
        ]
        .concat());
        let warnings = serde_json::from_str::<Value>(&report).unwrap()["warnings"].to_string();
        assert!(warnings.contains(r#"mine.tdl:1: the grammar has no tag \"vbd\"; did you mean"#));
        assert!(warnings.contains("`unused` never fires") && !warnings.contains("subject"));

        let parser =
            Parser::load(None, Some(&directory.path().join("model")), headward::UTF_8).unwrap();
        let [unused, subject, ..] = &parser.list_indicators().unwrap()[..] else { panic!() };
        assert_eq!((&*unused.name, unused.weight, unused.count), ("unused", 0.0, Some(0)));
        assert!(subject.count > Some(0) && subject.examples[0].contains('['));
        assert!(
            subject.standard_error <= unused.standard_error && subject.standard_error > Some(0.0)
        );

        let corpus = directory.path().join("corpus.txt");
        std::fs::write(&corpus, SENTENCES).unwrap();
        let counted = parser
            .count_indicators(std::slice::from_ref(&corpus), &SearchOptions::default())
            .unwrap();
        let matches = list_matches(&parser, "[ ARG1 predicate ]", &corpus);
        assert_eq!(counted[1].count, Some(matches.iter().map(|(_, count)| count).sum()));
        assert_eq!(counted[1].standard_error, subject.standard_error);
        assert!(run(&["explain", "-m", "model", "Kim sleeps."]).contains("  unused\n"));
    }
}

#[test]
#[cfg_attr(not(reference_data), ignore)]
fn a_redwoods_profile_is_searched_without_parsing() {
    let parser = Parser::open(get_reference_path("erg/ace/config.tdl")).unwrap();
    let matches = list_matches(
        &parser,
        "[ ARG2 long-distance ]",
        &get_reference_path("redwoods/suites/csli"),
    );
    let all =
        list_matches(&parser, "[ ARG2 predicate ]", &get_reference_path("redwoods/suites/csli"));
    assert!(
        matches.len() > 10 && matches.len() < all.len() / 5,
        "{} of {}",
        matches.len(),
        all.len()
    );
}
