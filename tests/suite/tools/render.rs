//! Tests of `render`. `tests/workbench` compiles the LaTeX.

use headward::Tree;
use headward::tools::render::{ArgumentGraph, Figure};
use itertools::Itertools;
use proptest::prelude::*;
use quick_xml::events::Event;

use crate::common::{Project, create_seeded_config, load_owls_parser};

fn build_two_word_tree(left: &str, right: &str) -> Tree {
    Tree::phrase("S", vec![Tree::leaf("N", left), Tree::leaf("V", right)])
}

/// Returns the content of each `text` element. Panics unless `svg` is well-formed.
fn extract_svg_texts(svg: &str) -> Vec<String> {
    let (mut reader, mut texts) = (quick_xml::Reader::from_str(svg), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) if tag.name().as_ref() == "text" => {
                let escaped = reader.read_text(tag.name()).unwrap();
                texts.push(quick_xml::escape::unescape(&escaped).unwrap().into_owned());
            }
            Event::Eof => return texts,
            _ => {}
        }
    }
}

#[test]
fn a_tree_is_aligned_by_the_width_of_its_words() {
    assert_eq!(
        build_two_word_tree("東京", "ab").to_text(),
        "    S\n  ┌─┴──┐\n  N    V\n  │    │\n東京  ab\n"
    );
}

#[test]
fn a_tree_too_wide_for_a_terminal_is_an_outline() {
    let long = "a".repeat(120);
    assert_eq!(build_two_word_tree(&long, "b").to_text(), format!("S\n├─ N  {long}\n└─ V  b\n"));
}

#[test]
fn tex_special_characters_are_escaped() {
    let latex = build_two_word_tree(r"\end{forest}]", "5%_#").to_latex();
    assert!(latex.contains(r"\symbol{92}end\{forest\}\symbol{93}") && latex.contains(r"5\%\_\#"));
}

#[test]
fn a_graph_has_an_arc_for_each_role() {
    let analysis = load_owls_parser("config.tdl").parse("Zoë saw owls");
    let structure = analysis.best().unwrap().arguments().unwrap();
    let graph = ArgumentGraph { structure: &structure, tokens: &analysis.tokens };
    let line = graph.to_text().lines().find(|line| line.starts_with('*')).unwrap().to_owned();
    assert!(line.contains("_see_v") && line.contains("ARG2 → _owl_n"), "{line}");
    let roles =
        structure.predicates.iter().flat_map(|predicate| &predicate.arguments).collect_vec();
    let svg_texts = extract_svg_texts(&graph.to_svg().to_string());
    let is_role = |text: &&String| roles.iter().any(|(role, _)| **role == ***text);
    assert_eq!(svg_texts.iter().filter(is_role).count(), roles.len());
    assert_eq!(graph.to_latex().matches("\\draw").count(), roles.len());
}

#[test]
fn an_avm_tags_reentrancies_in_each_format() {
    let project = Project::new();
    project.assert_output(
        &["show", "dog"],
        0,
        &["noun-word HEAD noun NUM #1 singular SPR <", "NUM #1 >"],
    );
    project.assert_output(
        &["show", "dog", "-f", "latex"],
        0,
        &[r"\avm{", r"num & \tag{1} singular"],
    );
    project.assert_output(&["show", "dog", "-f", "svg"], 0, &["<svg", ">1<", ">singular<", ">1<"]);
    let phrase = ["show", "-s", "the dog sleeps", "--span", "0:1", "--path", "HEAD"];
    project.assert_output(&phrase, 0, &["det NUM singular"]);
    project.assert_output(&["show", "dgo"], 1, &["the closest name is `dog`"]);
}

proptest! {
    #![proptest_config(create_seeded_config(200))]
    #[test]
    fn markup_and_control_characters_are_escaped(word in r#"[<>&"'/a東\]!-]{1,12}"#) {
        let tree = build_two_word_tree(&word, "\u{1b}[0m");
        prop_assert_eq!(extract_svg_texts(&tree.to_svg().to_string()), ["S", "N", &word, "V", "\u{fffd}[0m"]);
        prop_assert!(!tree.to_text().contains('\x1b'));
        prop_assert_eq!(tree.to_latex().matches(']').count(), 5);
    }
}
