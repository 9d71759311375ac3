//! Tests of file encodings, line endings, compression and atomic output, through the commands.

use std::io::Write;

use encoding_rs::WINDOWS_1252;
use headward::files::{UTF_8, list_files_recursively, write_atomically};
use headward::formats::tsdb::read_items;

use crate::common::{Project, create_headward_command};

const TEST_ARGUMENTS: [&str; 2] = ["test", "suite.txt"];
const EXPECTED_OUTPUT: [&str; 2] = ["coverage 3/3 overgeneration 0/3", "no failures"];
/// Sentences, TDL, a configuration and REPP.
const FILES: [&str; 4] = ["suite.txt", "lexicon.tdl", "config.tdl", "my tokens.rpp"];

/// Creates a project in which each of [`FILES`] has a non-ASCII character that affects the result.
fn create_project() -> Project {
    let project = Project::new();
    project.append("suite.txt", "the cafés sleeps");
    project.append("lexicon.tdl", "bar := noun-word & [ STEM < \"café\" > ].");
    project.append("top.tdl", ":begin :instance. énoncé := sign & [ HEAD verb ]. :end :instance.");
    project.append("config.tdl", "preprocessor := \"my tokens.rpp\".\nfallback-roots := énoncé.");
    project.write("my tokens.rpp", ":[ ]\n!és\té\n");
    project
}

fn compress_gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn encodings_line_endings_and_compression_do_not_change_the_result() {
    let encoders: [fn(&str) -> Vec<u8>; 9] = [
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.trim_end().into(),
        |text| text.replace('\n', "\n\n \n").into(),
        |text| text.replace('é', "e\u{301}").into(),
        compress_gzip,
    ];
    for encode in encoders {
        let project = create_project();
        FILES.iter().for_each(|file| project.write(file, encode(&project.read(file))));
        project.assert_output(&TEST_ARGUMENTS, 0, &EXPECTED_OUTPUT);
    }
}

#[test]
fn a_non_breaking_space_is_a_space() {
    let project = create_project();
    for file in ["suite.txt", "lexicon.tdl"] {
        project.write(file, project.read(file).replace(' ', "\u{a0}"));
    }
    project.write("config.tdl", project.read("config.tdl").replace(" := ", "\u{a0}:=\u{a0}"));
    project.assert_output(&TEST_ARGUMENTS, 0, &EXPECTED_OUTPUT);
}

#[test]
fn curly_quotes_in_tdl_are_reported() {
    for (file, straight, curly, location) in [
        ("lexicon.tdl", "\"dog\"", "“dog”", "lexicon.tdl:3:"),
        ("config.tdl", "\"top.tdl\"", "“top.tdl”", "config.tdl:3:"),
    ] {
        let project = create_project();
        project.replace(file, straight, curly);
        project.assert_output(&["check"], 1, &[location, "straight quotes"]);
    }
}

#[test]
fn a_non_utf8_file_requires_an_encoding_option() {
    let encode_as_latin1 = |project: &Project, file: &str| {
        project.write(file, WINDOWS_1252.encode(&project.read(file)).0);
    };
    for (file, line) in FILES.into_iter().zip([6, 7, 12, 2]) {
        let project = create_project();
        encode_as_latin1(&project, file);
        let option = if file == "suite.txt" { "--encoding" } else { "--grammar-encoding" };
        project.assert_output(
            &TEST_ARGUMENTS,
            1,
            &[&format!("{file}:{line}: this is not UTF-8"), option],
        );
    }
    let project = create_project();
    FILES.iter().chain(&["top.tdl"]).for_each(|file| encode_as_latin1(&project, file));
    let arguments = ["test", "suite.txt", "--encoding", "latin1", "--grammar-encoding", "latin1"];
    project.assert_output(&arguments, 0, &EXPECTED_OUTPUT);
    project.assert_output(&arguments[..4], 1, &["this is not UTF-8"]);
    project.assert_output(&["check", "--encoding", "latin1"], 0, &["0 errors"]);
    project.assert_output(&["show", "bar", "--encoding", "latin1"], 0, &["café"]);
}

#[test]
fn coding_comment_sets_the_encoding_of_a_grammar_file() {
    let project = create_project();
    // In Latin-1, this stem is also valid UTF-8.
    let lexicon = project.read("lexicon.tdl") + "baz := noun-word & [ STEM < \"Ã©\" > ].";
    let write_lexicon = |comment: &str| {
        project.write("lexicon.tdl", WINDOWS_1252.encode(&format!("{comment}\n{lexicon}")).0);
    };
    for comment in [";;; -*- Mode: TDL; Coding: iso-latin-1-unix; -*-", "\n; coding=latin1"] {
        write_lexicon(comment);
        project.assert_output(&TEST_ARGUMENTS, 0, &EXPECTED_OUTPUT);
        project.assert_output(&["show", "baz"], 0, &["©"]);
    }
    write_lexicon("; -*- coding: utf-8 -*-");
    project.assert_output(
        &TEST_ARGUMENTS,
        1,
        &["lexicon.tdl:8: this is not UTF-8", "`coding:` comment"],
    );
    write_lexicon("; -*- coding: utf-9 -*-");
    project.assert_output(&TEST_ARGUMENTS, 1, &["lexicon.tdl:1: unknown encoding `utf-9`"]);
}

#[test]
fn output_replaces_only_a_file_of_its_own_kind() {
    let project = Project::with_owls();
    let tree = "(S (NP (NNS owls)) (VP (VBP hoot)))\n";
    project.write("gold.mrg", tree);
    project.write("senses.txt", "river\tthe [[bank]] floods\nmoney\tthe [[bank]] lends\n");
    project.assert_output(
        &["parse", "--all", "--profile", "profile", "owls saw owls near oil"],
        0,
        &[],
    );
    project.write("profile/preference", "1@1@0\n");
    for command_line in [
        "train profile -g config.tdl -o",
        "train profile -g config.tdl -o model --export-lexicon",
        "compile config.tdl -o",
        "eval gold.mrg --predicted gold.mrg --html",
        "eval gold.mrg --predicted gold.mrg --details",
        "senses train senses.txt -o",
    ] {
        let run_with_output = |name: &str| {
            let mut command = create_headward_command();
            command.current_dir(project.path("")).args(command_line.split(' ')).arg(name);
            command.output().unwrap()
        };
        project.write("output", tree);
        let message = String::from_utf8(run_with_output("output").stderr).unwrap();
        assert!(message.contains("it exists and is not"), "{command_line}: {message}");
        assert_eq!(project.read("output"), tree);
        std::fs::remove_file(project.path("output")).unwrap();
        for _ in 0..2 {
            let output = run_with_output("output");
            assert!(output.status.success(), "{command_line}: {output:?}");
        }
    }
    project.assert_output(
        &["eval", "profile", "--html", "x", "--details", "./x"],
        1,
        &["two outputs"],
    );
}

#[test]
fn write_removes_orphaned_temporary_files_and_keeps_locked_ones() {
    let project = Project::new();
    let [orphaned, active] = [".headward-partial-a", ".headward-partial-b"].map(|name| {
        project.write(name, "partial");
        project.path(name)
    });
    let active_file = std::fs::File::open(&active).unwrap();
    active_file.lock().unwrap();
    write_atomically(&project.path("output"), b"new").unwrap();
    assert_eq!((orphaned.exists(), active.exists()), (false, true));
}

#[test]
fn a_truncated_gzip_file_is_rejected() {
    let project = create_project();
    let compressed = compress_gzip(&project.read("suite.txt"));
    project.write("suite.txt", &compressed[..compressed.len() - 12]);
    project.assert_output(&TEST_ARGUMENTS, 1, &["suite.txt:"]);
}

#[test]
fn a_directory_may_contain_lists_and_profiles() {
    let project = create_project();
    project.write("all/list.gz", compress_gzip("a dog sleeps\n"));
    project.write("all/.hidden", "dog dog dog\n");
    project.assert_output(&["test", "suite.txt", "--save", "all/one"], 0, &EXPECTED_OUTPUT);
    project.assert_output(&["test", "suite.txt", "--save", "all/two"], 0, &EXPECTED_OUTPUT);
    project.assert_output(&["test", "all", "--save", "both"], 0, &["7/7", "0/6"]);
    project.assert_output(&["test", "both"], 0, &["7/7", "0/6"]);
    let parsed = project.create_command(&["parse", "-i", "all", "-f", "jsonl"]).output().unwrap();
    assert_eq!(String::from_utf8(parsed.stdout).unwrap().lines().count(), 13);
}

#[test]
fn deep_and_long_input_is_rejected_without_overflow() {
    let repeat = |part: &str| part.repeat(50_000);
    for (file, text, expected_message) in [
        ("types.tdl", format!("x := sign & [ SPR < {}sign > ].", repeat("sign, ")), "too large"),
        ("types.tdl", format!("x := sign & [ SPR{} null ].", repeat(".REST")), "too large"),
        ("types.tdl", format!("x := {}", repeat("[ SPR < ")), "nest more than"),
        ("config.tdl", ":include \"config\".".into(), "includes itself"),
        ("my tokens.rpp", format!("!{}a{}\tb", repeat("("), repeat(")")), "deeply nested"),
    ] {
        let project = create_project();
        project.append(file, &text);
        project.assert_output(&TEST_ARGUMENTS, 1, &[file, expected_message]);
    }
}

#[test]
fn killing_a_test_leaves_the_saved_run_consistent() {
    let project = create_project();
    project.assert_output(&["test", "suite.txt", "--save", "run"], 0, &EXPECTED_OUTPUT);
    project.write("long.txt", "the dog sleeps\n".repeat(2000));
    let mut child = project.create_command(&["test", "long.txt", "--save", "run"]);
    let mut child = child.stdout(std::process::Stdio::null()).spawn().unwrap();
    // The child is killed as soon as it creates its first directory entry.
    let count_entries = || std::fs::read_dir(project.path("run")).unwrap().count();
    let initial_count = list_files_recursively(&project.path("run")).unwrap().len();
    while count_entries() == initial_count && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let items = read_items(&project.path("run"), UTF_8).unwrap();
    assert!(matches!(items.len(), 6 | 2000) && items.iter().all(|item| item.parse.is_some()));
}

#[cfg(unix)]
#[test]
fn symlinks_are_followed_and_loops_are_reported() {
    let project = Project::new();
    std::os::unix::fs::symlink("suite.txt", project.path("link")).unwrap();
    write_atomically(&project.path("link"), b"new").unwrap();
    assert_eq!(project.read("suite.txt"), "new");
    std::os::unix::fs::symlink(".", project.path("loop")).unwrap();
    assert!(list_files_recursively(&project.path("")).unwrap_err().to_string().contains("loop: "));
}
