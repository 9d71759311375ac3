use headward::Source;
use headward::engine::grammar::Grammar;
use headward::files::UTF_8;
use headward::formats::corpus::{Corpus, GoldSentence};
use headward::pipeline::Parser;
use headward::training::{TrainingOptions, train};

use crate::common::get_reference_path;
use crate::model::toy_grammar::create_treebanked_sentence;

/// The reference gives a tree as `(name start end daughters...)`.
fn parse_gold(line: &str) -> GoldSentence {
    let item: serde_json::Value = serde_json::from_str(line).unwrap();
    let nodes = item["tree"].as_str().unwrap().split('(').skip(1);
    let udf: String = nodes.map(|node| format!("(0 {}", node.replacen(' ', " 0 ", 1))).collect();
    let input = item["input"].as_str().unwrap().to_owned();
    create_treebanked_sentence(input, udf.parse().unwrap())
}

fn count_exact_matches(parser: &Parser, items: &[GoldSentence]) -> usize {
    let is_matched = |gold: &&GoldSentence| {
        let best =
            parser.parse(&gold.input.text()).best().map(|best| best.udf().top.format_outline());
        best == gold.gold_reading.as_ref().map(|gold| gold.derivation.top.format_outline())
    };
    items.iter().filter(is_matched).count()
}

#[test]
#[cfg_attr(not(reference_data), ignore)]
fn a_ranker_trained_on_part_of_a_treebank_beats_the_unranked_order_on_the_rest() {
    let grammar = Grammar::load(&get_reference_path("indra/ace/config.tdl"), UTF_8).unwrap();
    let lines = std::fs::read_to_string(get_reference_path("indra/gold.jsonl")).unwrap();
    let (mut training_set, mut test_set) = (Vec::new(), Vec::new());
    for (index, line) in lines.lines().enumerate() {
        if index % 3 == 0 { &mut test_set } else { &mut training_set }.push(parse_gold(line));
    }
    let trained =
        train(&grammar, &training_set, &TrainingOptions::default(), &|_, _, _| Ok(())).unwrap();
    let [unranked, ranked] = [None, Some(trained.model)]
        .map(|model| count_exact_matches(&Parser::with_model(&grammar, model).unwrap(), &test_set));
    println!(
        "used {} of {}; of {} others, {unranked} unranked and {ranked} ranked",
        trained.report.used_count,
        training_set.len(),
        test_set.len()
    );
    assert!(ranked >= unranked + 5, "{ranked} against {unranked}");
}

#[test]
fn listed_relations_are_learned_with_or_without_a_tree_that_fits_another_reading() {
    let grammar = Grammar::bundled().unwrap();
    let tree = "\t(S (NP (PRP It)) (VP (VBZ is) (ADJP (JJ zorbic)) (S (VP (TO to) (VP (VB sing))))) (. .))";
    for tree in [tree, ""] {
        let table = format!("It is zorbic to sing.\tzorbic ARG1 sing{tree}\n").repeat(8);
        let mut corpus = Corpus::default();
        corpus.add_source(&Source::new("table.tsv", table)).unwrap();
        let trained =
            train(&grammar, &corpus.sentences, &TrainingOptions::default(), &|_, _, _| Ok(()));
        let parser = Parser::with_model(&grammar, Some(trained.unwrap().model)).unwrap();
        let analysis = parser.parse("It is zorbic to sing.");
        let arguments = analysis.best().unwrap().arguments().unwrap();
        let relations = arguments.relations();
        let mut triples =
            relations.iter().map(|found| (found.predicate, &*found.role, found.argument));
        assert!(triples.any(|triple| triple == (2, "ARG1", 4)), "{relations:?}");
    }
}
