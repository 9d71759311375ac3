use std::path::{Path, PathBuf};

use headward::engine::grammar::{Compilation, Grammar, GrammarOrigin};
use headward::files::UTF_8;
use tempfile::TempDir;

use crate::common::create_headward_command;

const CONFIG: &str = "grammar-top := \"top.tdl\". orth-path := STEM. parsing-roots := root.\n";
const BASE: &str = r#"list := *top*. null := list. cons := list & [ FIRST *top*, REST list ].
bool := *top*. + := bool. - := bool.
sign := *top* & [ STEM list, ARGS list, FLAG bool ].
:begin :instance. root := sign. :end :instance.
:include "more".
"#;

struct GrammarDirectory(TempDir);

impl GrammarDirectory {
    fn new(extra_tdl: &str) -> Self {
        let directory = Self(tempfile::Builder::new().prefix("a grammar ").tempdir().unwrap());
        for (name, text) in [("config.tdl", CONFIG), ("top.tdl", BASE), ("more.tdl", extra_tdl)] {
            directory.write(name, text);
        }
        directory
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn compile(&self) -> Compilation {
        Grammar::compile(&GrammarOrigin::from_config_path(&self.path("config.tdl"), UTF_8).unwrap())
    }

    fn load_grammar(&self) -> Grammar {
        self.compile().into_result().unwrap()
    }
}

/// Renders every diagnostic as the command line does, without the directory path.
fn render_diagnostics(extra_tdl: &str) -> String {
    let directory = GrammarDirectory::new(extra_tdl);
    let mut text = String::new();
    for diagnostic in directory.compile().diagnostics {
        miette::NarratableReportHandler::new().render_report(&mut text, &diagnostic).unwrap();
    }
    text.replace(&format!("{}/", directory.0.path().canonicalize().unwrap().display()), "")
}

#[track_caller]
fn assert_reports(extra_tdl: &str, expected_texts: &[&str]) {
    let text = render_diagnostics(extra_tdl);
    expected_texts
        .iter()
        .for_each(|expected| assert!(text.contains(expected), "`{expected}` is not in:\n{text}"));
}

fn get_type_name(grammar: &Grammar, name: &str, path: &str) -> String {
    let constraint = grammar.signature().constraint(grammar.hierarchy().find_type(name).unwrap());
    let value =
        grammar.get_root_node(constraint).follow_path(&grammar.parse_path(path).unwrap()).unwrap();
    grammar.hierarchy().name(value.type_id()).into()
}

fn get_load_error(path: &Path) -> String {
    Grammar::load(path, UTF_8).err().expect("the image was accepted").to_string()
}

#[test]
fn all_misspellings_are_reported_with_line_source_and_suggestion() {
    assert_reports(
        "\nword := sing.\nphrase := sign & [ ARGS.FIRST.FLAGG + ].",
        &[
            "more.tdl:2: `sing` is not a defined type",
            "word := sing.",
            "did you mean `sign`?",
            "more.tdl:3: `FLAGG`",
            "`FLAG`?",
        ],
    );
}

#[test]
fn an_inconsistency_names_both_definitions() {
    assert_reports(
        "on := sign & [ FLAG + ].\noff := sign & [ FLAG - ].\nlit := on.\nboth := lit & off.",
        &[
            "more.tdl:4: `both` is inconsistent at FLAG",
            "more.tdl:1: `on` requires `+`",
            "more.tdl:2: `off` requires `-`",
        ],
    );
}

#[test]
fn each_kind_of_cycle_is_an_error() {
    assert_reports("a := b.\nb := a.", &["more.tdl:1: `a` inherits from itself"]);
    assert_reports("a := sign & [ STEM #x & < #x > ].", &["more.tdl:1: `a` is cyclic"]);
    assert_reports("a := *top* & [ A b ].\nb := *top* & [ B a ].", &["is infinitely recursive"]);
    assert_reports(
        "a := *top* & [ A a ].",
        &["more.tdl:1: the constraint of `a` is infinitely recursive"],
    );
}

#[test]
fn a_feature_has_one_introducer() {
    assert_reports("other := *top* & [ FLAG + ].", &["`FLAG` is introduced by both"]);
}

#[test]
fn rules_entries_and_roots_are_checked() {
    assert_reports(
        ":begin :instance :status rule.\nr := sign.\n:end :instance.",
        &["more.tdl:2: the rule `r` needs 1 to 8 daughters"],
    );
    let entry = ":begin :instance :status lex-entry.\nw := sign & [ STEM < \"w\" >, FLAG + & - ].\n:end :instance.";
    assert!(
        GrammarDirectory::new(entry).load_grammar().warnings()[0]
            .contains("more.tdl:2: `w` is inconsistent at FLAG")
    );
    let directory = GrammarDirectory::new("");
    directory.write("config.tdl", &CONFIG.replace("root.", "rot."));
    assert!(
        directory
            .compile()
            .into_result()
            .err()
            .unwrap()
            .to_string()
            .contains("config.tdl:1: the root `rot`")
    );
}

#[test]
fn a_type_and_a_dotted_path_combine_in_either_order() {
    let grammar = GrammarDirectory::new(
        "word := sign.
         a := sign & [ ARGS.FIRST word, ARGS.FIRST.FLAG + ].
         b := sign & [ ARGS.FIRST.FLAG +, ARGS.FIRST word ].
         c := sign & [ ARGS.FIRST.FLAG + ]. c :+ [ ARGS < word > ].",
    )
    .load_grammar();
    for name in ["a", "b", "c"] {
        assert_eq!(
            [
                get_type_name(&grammar, name, "ARGS.FIRST"),
                get_type_name(&grammar, name, "ARGS.FIRST.FLAG")
            ],
            ["word", "+"]
        );
    }
}

#[test]
fn a_string_has_the_features_of_the_string_type_and_no_others() {
    let grammar = GrammarDirectory::new(
        r#"string := *top* & [ LONG bool ]. a := sign & [ STEM < "x" & [ LONG + ] > ]."#,
    )
    .load_grammar();
    assert_eq!(
        [
            get_type_name(&grammar, "a", "STEM.FIRST"),
            get_type_name(&grammar, "a", "STEM.FIRST.LONG")
        ],
        ["x", "+"]
    );
    assert_reports(
        r#"a := sign & [ STEM < "x" & [ FLAG + ] > ]."#,
        &["more.tdl:1: `a` is inconsistent at STEM.FIRST"],
    );
}

#[test]
fn a_very_long_list_is_rejected_without_stack_overflow() {
    let elements = vec!["+"; 30_000].join(", ");
    assert_reports(
        &format!("a := sign & [ STEM < {elements} > ]."),
        &["`a` is too large or too deeply nested"],
    );
}

#[test]
fn a_missing_optional_file_is_a_warning() {
    let directory = GrammarDirectory::new("");
    directory.write("config.tdl", &format!("{CONFIG}maxent-model := \"absent.mem\"."));
    assert!(directory.load_grammar().warnings()[0].contains("absent.mem"));
}

#[test]
fn an_image_loads_without_its_sources() {
    let (directory, image_directory) =
        (GrammarDirectory::new("a := sign & [ FLAG + ]."), tempfile::tempdir().unwrap());
    directory.write("config.tdl", &format!("{CONFIG}preprocessor := \"a.rpp\"."));
    directory.write("a.rpp", "abc");
    let image = image_directory.path().join("image");
    directory.load_grammar().save(&image).unwrap();
    drop(directory);
    let grammar = Grammar::load(&image, UTF_8).unwrap();
    assert_eq!(get_type_name(&grammar, "a", "FLAG"), "+");
    assert_eq!(&*grammar.read_attachment("a.rpp").unwrap().unwrap().text, "abc");
}

#[test]
fn a_corrupt_or_stale_image_is_rejected_with_the_rebuild_command() {
    let directory = GrammarDirectory::new("a := sign.");
    let image = directory.path("image");
    directory.load_grammar().save(&image).unwrap();
    let image_bytes = std::fs::read(&image).unwrap();
    for offset in (4..60).chain((60..image_bytes.len()).step_by(image_bytes.len() / 50)) {
        let mut corrupted = image_bytes.clone();
        corrupted[offset] ^= 1;
        for bytes in [&corrupted, &image_bytes[..offset]] {
            std::fs::write(&image, bytes).unwrap();
            assert!(get_load_error(&image).contains("headward compile"), "offset {offset}");
        }
    }
    std::fs::write(&image, image_bytes).unwrap();
    directory.write("more.tdl", "b := sign.");
    assert!(
        get_load_error(&image).contains("more.tdl has changed; rebuild it with `headward compile")
    );
}

#[test]
fn an_edit_invalidates_the_cached_image() {
    let entry = |word| {
        format!(
            ":begin :instance :status lex-entry. w := sign & [ STEM < \"{word}\" > ]. :end :instance."
        )
    };
    let directory = GrammarDirectory::new(&entry("aa"));
    let get_status = || {
        let mut command = create_headward_command();
        command
            .env("HEADWARD_CACHE", directory.path("cache"))
            .args(["parse", "aa", "--format", "jsonl", "-g"]);
        let output = command.arg(directory.path("config.tdl")).output().unwrap();
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["status"].clone()
    };
    assert_eq!([get_status(), get_status()], ["ok", "ok"]);
    assert_eq!(std::fs::read_dir(directory.path("cache")).unwrap().count(), 1);
    directory.write("more.tdl", &entry("bb"));
    assert_eq!(get_status(), "unknown-word");
}
