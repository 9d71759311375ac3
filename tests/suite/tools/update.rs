//! Tests of narrowing a forest by decisions, and of `headward update`.

use headward::files::UTF_8;
use headward::formats::tsdb::{UdfNode, read_gold, read_items};
use headward::tools::treebanking::{Discriminant, DiscriminantChoice, TreebankSentence};
use headward::{Options, Parser};
use itertools::Itertools;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::workbench::Server;
use crate::common::{Project, create_seeded_config, load_owls_parser, make_ambiguous_sentence};

const AMBIGUOUS: &str = "owls saw owls near oil";

/// Returns the chain over each span of `top` as a discriminant, and each name in it.
fn list_tree_discriminants(parser: &Parser, top: &UdfNode) -> Vec<Discriminant> {
    let grammar = parser.grammar();
    let steps = top.nodes().map(|node| {
        let (kind, key) =
            match grammar.find_entry(&node.entity).filter(|_| node.daughters.is_empty()) {
                Some(entry) => (2, grammar.hierarchy().name(grammar.entry(entry).lexical_type())),
                None => (3, &*node.entity),
            };
        Discriminant {
            kind,
            key: key.into(),
            start: node.span.start as u32,
            end: node.span.end as u32,
        }
    });
    let steps = steps.collect_vec();
    let chains = steps.chunk_by(|upper, lower| upper.span() == lower.span()).map(|chain| {
        Discriminant { kind: 7, key: chain.iter().map(|step| &step.key).join("@"), ..chain[0] }
    });
    chains.chain(steps.iter().cloned()).collect()
}

/// Checks counts, lists and discriminants under random choices against the list of all readings.
fn compare_with_enumeration(parser: &Parser, input: &str) {
    let all = parser.parse_with(input, &Options { readings: Options::ALL, ..Options::default() });
    let trees = all
        .readings()
        .map(|reading| list_tree_discriminants(parser, &reading.udf().top))
        .collect_vec();
    assert!(trees.len() > 1);
    let discriminants = prop::sample::select(trees.concat().into_iter().unique().collect_vec());
    let choice = (discriminants, any::<bool>())
        .prop_map(|(discriminant, is_accepted)| DiscriminantChoice { discriminant, is_accepted });
    proptest!(create_seeded_config(60), |(choices in prop::collection::vec(choice, 0..4))| {
        let count_trees = |choices: &[DiscriminantChoice]| {
            let is_kept = |tree: &&Vec<_>| choices.iter().all(|choice| tree.contains(&choice.discriminant) == choice.is_accepted);
            trees.iter().filter(is_kept).count()
        };
        let mut sentence = TreebankSentence::parse(parser, input, &Options::default(), &choices).unwrap();
        let (narrowed, expected) = (sentence.narrow(&choices).unwrap(), count_trees(&choices));
        prop_assert_eq!(&narrowed.tree_count, &expected.into());
        prop_assert_eq!(sentence.rank_readings(&narrowed, trees.len()).unwrap().readings().len(), expected);
        for (discriminant, count) in sentence.list_discriminants(&narrowed) {
            let accepted = [DiscriminantChoice { discriminant, is_accepted: true }];
            prop_assert_eq!(count, count_trees(&[&choices[..], &accepted].concat()).into());
        }
        if expected == 0 {
            let conflict = (0..choices.len()).find(|&index| count_trees(&choices[..=index]) == 0);
            prop_assert_eq!(sentence.find_conflict(&choices).unwrap(), conflict);
        }
    });
}

#[test]
fn decisions_select_the_readings_that_enumeration_does() {
    let owls = load_owls_parser("config.tdl");
    compare_with_enumeration(&owls, &make_ambiguous_sentence(3));
    // The idiom filter rejects some trees of this sentence.
    compare_with_enumeration(&owls, "barn owls burn owls near oil near owls");
    compare_with_enumeration(&Parser::bundled().unwrap(), "I saw a man with a telescope.");
}

fn run_update(project: &Project, source: &str, output: &str, options: &[&str]) -> Value {
    let arguments = [&["update", source, "-o", output, "--json"], options].concat();
    let output = project.create_command(&arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn list_states(report: &Value) -> Vec<&str> {
    report["items"].as_array().unwrap().iter().map(|item| item["state"].as_str().unwrap()).collect()
}

#[test]
fn fftb_decisions_are_resolved_ambiguous_or_lost() {
    let project = Project::with_owls();
    let sentences = [AMBIGUOUS, AMBIGUOUS, AMBIGUOUS, "owls hoot", "owls saw oil", "oil saw owls"];
    project.assert_output(&[&["parse", "--profile", "gold"], &sentences[..]].concat(), 0, &[]);
    project.write("gold/preference", "1@1@0\n2@1@0\n3@1@0\n4@1@0\n");
    project.write(
        "gold/tree",
        "1@1@1@-1@a@@@note\n2@1@1@-1@a@@@\n3@1@1@-1@a@@@\n4@1@1@-1@a@@@\n5@1@0@-1@a@@@\n",
    );
    project.write(
        "gold/decision",
        "1@-1@1@7@bare_noun\\snoun_adjunct@@2@5@\n1@-1@1@1@unsupported@@0@1@\n2@-1@1@3@PREP_OBJECT@@3@5@\n\
         3@-1@4@3@noun_adjunct@@2@5@\n3@-1@2@3@verb_adjunct@@1@5@\n3@-1@1@3@prep_object@@3@5@\n",
    );
    project.replace("owls.tdl", "hoot := predicate-word", "hoots := predicate-word");
    let report = run_update(&project, "gold", "new", &[]);
    assert_eq!(
        list_states(&report),
        ["resolved", "ambiguous", "lost", "resolved", "unannotated", "unannotated"]
    );
    assert_eq!(
        ["resolved", "ambiguous", "lost", "unannotated"].map(|key| &report[key]),
        [2, 1, 1, 2]
    );
    assert_eq!(report["items"][1]["readings"], "2");
    assert_eq!(report["items"][2]["decision"]["key"], "verb_adjunct");
    assert_eq!(report["items"][3]["is_changed"], true);

    let [old, new] = ["gold", "new"].map(|name| read_items(&project.path(name), UTF_8).unwrap());
    for (old, new) in old.iter().zip(&new) {
        let [old, new] = [old, new].map(|item| {
            item.annotation()
                .map(|verdict| (&verdict.decisions, &verdict.comment, verdict.is_rejected))
        });
        assert_eq!(old, new);
    }
    let gold = read_gold(&project.path("new"), UTF_8).unwrap().items;
    assert_eq!(gold.iter().map(|item| item.id).collect_vec(), [1, 4]);
    assert!(gold[0].derivation.top.format_outline().contains("noun_adjunct 2 5"));
    assert_eq!(run_update(&project, "gold", "kept", &["--keep-trees"])["ambiguous"], 0);
    project.assert_output(&["update", "gold", "-o", "gold"], 1, &["would erase"]);
    project.assert_output(
        &["update", "gold", "-o", "text"],
        0,
        &["lost 3:", "no verb_adjunct over 1:5, “saw owls near oil”"],
    );
}

#[test]
fn a_reading_that_was_chosen_without_decisions_survives_updates() {
    let project = Project::with_owls();
    let server = Server::start(&project);
    let revision = server.wait_for_state(|_| true)["revision"].take();
    for (modifier_count, rank) in [(1, 1), (3, 9)] {
        let sentence = make_ambiguous_sentence(modifier_count);
        server.post("save", json!({ "sentence": sentence, "rank": rank, "revision": revision }));
    }
    assert_eq!(run_update(&project, "gold", "second", &[])["resolved"], 2);
    let report = run_update(&project, "second", "third", &[]);
    assert_eq!([&report["resolved"], &report["changed"]], [2, 0]);
    project.replace("owls.tdl", "verb_adjunct :=", "renamed_adjunct :=");
    project.replace("owls.tdl", "noun_adjunct :=", "other_adjunct :=");
    assert_eq!(run_update(&project, "third", "fourth", &[])["lost"], 2);
}

#[test]
fn a_decision_follows_its_entry_to_a_renamed_lexical_type() {
    let project = Project::with_owls();
    project.assert_output(&["parse", "--profile", "gold", "owls hoot", "owls hoot"], 0, &[]);
    project.write("gold/preference", "1@1@0\n2@1@0\n");
    project.write(
        "gold/decision",
        "1@-1@1@7@bare_noun\\sold-word@@0@1@\n2@-1@1@7@old_rule\\sold-word@@0@1@\n",
    );
    let report = run_update(&project, "gold", "new", &[]);
    assert_eq!((list_states(&report), &report["retyped"]), (vec!["resolved", "lost"], &json!(2)));
    assert!(project.read("new/decision").contains("bare_noun\\snoun-word"));
}
