use std::collections::BTreeMap;

use headward::formats::tsdb::UdfNode;
use headward::pipeline::Options;

use super::toy_grammar::{ToyGrammar, request_all_readings};
use crate::common::{Project, compile_grammar};

fn format_mem_file(features: &str) -> String {
    format!(
        ";; a model\n:begin :model 1.\n*feature-grandparenting* := 3.\n:begin :features 1.\n{features}\n:end :features.\n:end :model.\n"
    )
}

/// Returns each feature of the tree under `node`, in `.mem` notation.
fn list_features(node: &UdfNode, ancestors: &[&str]) -> Vec<String> {
    let get_label = |node: &UdfNode| match &*node.entity {
        "a_1" => "big".to_owned(),
        _ if node.daughters.is_empty() => "small".to_owned(),
        rule => rule.to_owned(),
    };
    let forms = node.terminals.iter().map(|terminal| format!("{:?}", terminal.form));
    let (mother, daughters) =
        (get_label(node), node.daughters.iter().map(get_label).chain(forms).collect::<Vec<_>>());
    let mut features = Vec::new();
    for depth in 0..=ancestors.len().min(3) {
        let grandparents = ancestors[ancestors.len() - depth..].join(" ");
        features.push(format!("[1 ({depth}) {grandparents} {mother} {}]", daughters.join(" ")));
        let single_daughters = daughters.iter().filter(|_| daughters.len() > 1);
        features.extend(
            single_daughters
                .map(|daughter| format!("[2 ({depth}) {grandparents} {mother} {daughter}]")),
        );
    }
    let ancestors = [ancestors, &[&*mother]].concat();
    features.extend(node.daughters.iter().flat_map(|daughter| list_features(daughter, &ancestors)));
    features
}

#[test]
fn scores_with_grandparents_equal_sums_over_whole_trees() {
    let (toy, sentence) = (ToyGrammar::new(), "a b a c d");
    let unranked = toy
        .create_parser(toy.load_model("empty.mem", format_mem_file("")).unwrap())
        .parse_with(sentence, &request_all_readings());
    let mut rng = fastrand::Rng::with_seed(1);
    let all_features =
        unranked.readings().flat_map(|reading| list_features(&reading.udf().top, &["^"]));
    let mut weights: BTreeMap<_, _> =
        all_features.map(|feature| (feature, rng.f64() - 0.5)).collect();
    weights.retain(|_, _| rng.u8(..4) == 0);
    let lines = weights.iter().enumerate().map(|(index, (feature, weight))| {
        format!("({index}) {feature} {weight} {{1 1 1 1}} [0 1]")
    });
    let parser = toy.create_parser(
        toy.load_model("random.mem", format_mem_file(&itertools::join(lines, "\n"))).unwrap(),
    );
    let analysis = parser.parse_with(sentence, &request_all_readings());
    assert_eq!(analysis.readings().len(), 14 * 16);
    let mut scores = Vec::new();
    for top in analysis.readings().map(|reading| reading.udf().top) {
        let expected: f64 =
            list_features(&top, &["^"]).iter().filter_map(|feature| weights.get(feature)).sum();
        assert!((top.score - expected).abs() < 1e-5);
        scores.push(top.score);
    }
    assert!(scores.is_sorted_by(|left, right| left >= right));
    let total: f64 = analysis.readings().filter_map(|reading| reading.probability()).sum();
    assert!((total - 1.0).abs() < 1e-9);
    let best = parser.parse_with(sentence, &Options::default());
    assert_eq!(best.best().unwrap().derivation().score, scores[0]);
}

#[test]
fn old_layouts_lisp_numbers_and_other_feature_types_are_read() {
    let toy = ToyGrammar::new();
    let old = ":begin :mem 2.\r\n:begin :features 2.\r\n[1 RIGHT big small] 1.5d0\r\n[1 big \"a\"] .25\r\n[1 big \"A\"] 9\r\n:end :features.\r\n:end :mem.";
    let new = format_mem_file(
        "(0) [1 (0) right big small] 1.75 {1 1 1 1} [0 1]\n(1) [10 (2 1) \"]\" ^ big] 9 {1 1 1 1} [0 1]",
    );
    for text in [format!("\u{feff}{old}"), new] {
        let top = toy
            .create_parser(toy.load_model("m.mem", text).unwrap())
            .parse("a b")
            .best()
            .unwrap()
            .udf()
            .top;
        assert_eq!((&*top.entity, top.score), ("right", 1.75));
    }
}

#[test]
fn mem_errors_have_line_numbers() {
    let toy = ToyGrammar::new();
    for (text, expected) in [
        (
            format_mem_file("(0) [1 (0) left big small] much"),
            "m.mem:5: expected the feature's weight",
        ),
        (
            format_mem_file("(0) [1 (4) left big] 1"),
            "m.mem:5: this feature lacks some of its grandparents",
        ),
        (format_mem_file("(0) [1 (0) left big small] 1").replace(":end", ";"), "is truncated"),
        (format_mem_file("(0) [1 (0) up big small] 1"), "is for a grammar with other rules"),
        ("left := 1.".to_owned(), "neither a Headward model nor a .mem file"),
    ] {
        let error = toy.load_model("m.mem", text).err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_configured_model_is_stored_in_the_image() {
    let project = Project::with_owls();
    let sentence = "owls saw owls near oil";
    let unranked = headward::Parser::new(&compile_grammar(&project.path("config.tdl")));
    let analysis = unranked.unwrap().parse_with(sentence, &request_all_readings());
    let top = analysis.best().unwrap().udf().top;
    let rules = top
        .nodes()
        .find(|node| node.daughters.iter().any(|daughter| daughter.daughters.len() == 2));
    let rules = rules.map(|node| [node, &node.daughters[0], &node.daughters[1]]).unwrap();
    let local_tree = rules.map(|node| &*node.entity).join(" ");
    project.write("owls.mem", format_mem_file(&format!("(0) [1 (1) ^ {local_tree}] 1.5")));
    project.append("config.tdl", "maxent-model := \"owls.mem\".");
    compile_grammar(&project.path("config.tdl")).save(&project.path("image")).unwrap();
    std::fs::remove_file(project.path("owls.mem")).unwrap();
    let grammar = headward::engine::grammar::Grammar::open_image(&project.path("image")).unwrap();
    let analysis = headward::Parser::new(&grammar).unwrap().parse(sentence);
    assert_eq!(analysis.best().unwrap().derivation().score, 1.5);
}

#[test]
fn weights_for_a_missing_rule_cause_one_warning() {
    let text = format_mem_file("(0) [1 (0) renamed_rule big] 1");
    let toy = ToyGrammar::new();
    let given = toy.create_parser(toy.load_model("given.mem", &text).unwrap());

    let project = Project::with_owls();
    project.write("configured.mem", &text);
    project.append("config.tdl", "maxent-model := \"configured.mem\".");
    let configured = headward::Parser::new(&compile_grammar(&project.path("config.tdl"))).unwrap();

    for (parser, file_name) in [(given, "given.mem"), (configured, "configured.mem")] {
        let mut warnings = parser.warnings();
        warnings.retain(|warning| warning.contains(file_name));
        assert_eq!(warnings.len(), 1, "{warnings:?}");
        let expected = "1 rule that the grammar lacks (renamed_rule)";
        assert!(warnings[0].contains(expected), "{warnings:?}");
    }
}
