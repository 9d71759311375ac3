use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use headward::engine::chart::{Chart, ChartOptions, ChartParser, UnpackRequest};
use headward::engine::forest::{Derivation, EdgeLabel, Forest, ScoredForest};
use headward::engine::grammar::{Grammar, RuleId};
use headward::engine::lexical::{Lattice, LexicalAnalyzer, SentenceInput};
use headward::engine::unify::{LimitError, ResourceLimits};
use itertools::Itertools;
use proptest::prelude::*;

use crate::common::{
    compile_grammar, compile_test_grammar, create_seeded_config, get_reference_path,
};
use crate::engine::naive;

static AWKWARD: LazyLock<Grammar> = LazyLock::new(|| compile_test_grammar("awkward"));

fn build_chart(
    parser: &mut ChartParser,
    sentence: &str,
    limits: ResourceLimits,
) -> Result<(Lattice, Chart), LimitError> {
    let grammar = parser.grammar().clone();
    let lexical = LexicalAnalyzer::new(&grammar).unwrap();
    parser.begin_sentence(limits);
    let lattice = lexical
        .build_lattice(
            &mut lexical.create_cache(),
            parser.strings_mut(),
            SentenceInput::Text(sentence),
        )
        .unwrap();
    let repairs = grammar.config().repair_rules.value.0.iter();
    let excluded_rules: &[RuleId] =
        &repairs.filter_map(|name| grammar.find_rule(name)).collect_vec();
    let items = parser.build_lexical_items(&lattice, excluded_rules)?;
    let chart = parser.parse(
        &items,
        &ChartOptions {
            roots: &grammar.resolve_roots(&grammar.config().parsing_roots),
            excluded_rules,
            is_open: None,
        },
    )?;
    Ok((lattice, chart))
}

/// Returns the `max_count` best readings of `chart` under `edge_scores`, which default to 0.
fn unpack_best(
    parser: &mut ChartParser,
    chart: &Chart,
    edge_scores: &[f64],
    max_count: usize,
) -> Vec<Arc<Derivation>> {
    let (forest, mut edge_scores) = (chart.extract_forest(), edge_scores.to_vec());
    edge_scores.resize(forest.hyperedges().len(), 0.0);
    let mut request =
        UnpackRequest { max_count, unchecked_chart: Some(chart), filter: &mut |_, _| Ok(true) };
    let result =
        parser.unpack_k_best(Box::new(ScoredForest::new(&forest, &edge_scores)), &mut request);
    assert!(result.error.is_none());
    result.readings
}

fn format_derivation(grammar: &Grammar, tree: &Derivation) -> String {
    let name = match tree.label {
        EdgeLabel::Word { entry, .. } => grammar.entry(entry).name(),
        EdgeLabel::Rule(rule) => grammar.rule(rule).name(),
        EdgeLabel::Glue => "glue",
        EdgeLabel::Gap => "gap",
    };
    let daughters: String = tree
        .daughters
        .iter()
        .map(|daughter| format!(" {}", format_derivation(grammar, daughter)))
        .collect();
    format!("({name} {} {}{daughters})", tree.start, tree.end)
}

fn list_trees(grammar: &Grammar, exact: &Forest) -> Vec<String> {
    exact
        .iterate_best_first(&vec![0.0; exact.hyperedges().len()])
        .map(|tree| format_derivation(grammar, &tree))
        .sorted()
        .collect()
}

/// Checks exact unpacking, counting and k-best search, and returns the reading count.
fn assert_matches_naive_parser(parser: &mut ChartParser, sentence: &str) -> usize {
    let grammar = parser.grammar().clone();
    let (lattice, chart) = build_chart(parser, sentence, ResourceLimits::default()).unwrap();
    let forest = chart.extract_forest();
    let expected = naive::list_readings(&grammar, &lattice);
    let exact = parser.unpack_exact_forest(&chart, &forest).unwrap();
    assert_eq!(list_trees(&grammar, &exact), expected, "{sentence}");
    assert_eq!(exact.count_trees(), expected.len().into(), "{sentence}");

    let mut rng = fastrand::Rng::with_seed(1);
    let scores = forest.hyperedges().iter().map(|_| rng.f64() - 0.5).collect_vec();
    let best_first = unpack_best(parser, &chart, &scores, usize::MAX);
    assert_eq!(
        best_first.iter().map(|tree| format_derivation(&grammar, tree)).sorted().collect_vec(),
        expected,
        "{sentence}"
    );
    assert!(best_first.is_sorted_by(|left, right| left.score >= right.score));
    for max_count in [1, 3] {
        let best = unpack_best(parser, &chart, &scores, max_count);
        assert!(
            best.iter()
                .map(|tree| tree.score)
                .eq(best_first.iter().take(max_count).map(|tree| tree.score))
        );
    }
    expected.len()
}

fn generate_sentences() -> impl Strategy<Value = String> {
    let words = vec!["fish", "fish", "cat", "sees", "wet", "wet", "in", "it", "and", "self"];
    prop::collection::vec(prop::sample::select(words), 1..6).prop_map(|words| words.join(" "))
}

proptest! {
    #![proptest_config(create_seeded_config(40))]

    #[test]
    fn readings_match_the_naive_parser(sentences in prop::collection::vec(generate_sentences(), 8)) {
        let mut parser = ChartParser::new(&AWKWARD);
        sentences.iter().for_each(|sentence| _ = assert_matches_naive_parser(&mut parser, sentence));
    }

    #[test]
    fn earlier_sentences_do_not_affect_the_forest(earlier in prop::collection::vec(generate_sentences(), 8), sentence in generate_sentences()) {
        let [fresh, reused] = [&[], &earlier[..]].map(|earlier| {
            let mut parser = ChartParser::new(&AWKWARD);
            earlier.iter().for_each(|earlier| _ = build_chart(&mut parser, earlier, ResourceLimits::default()));
            let (_, chart) = build_chart(&mut parser, &sentence, ResourceLimits::default()).unwrap();
            let forest = chart.extract_forest();
            let trees = unpack_best(&mut parser, &chart, &[], 50);
            (forest.count_trees(), trees.iter().map(|tree| format_derivation(&AWKWARD, tree)).collect_vec())
        });
        prop_assert_eq!(fresh, reused);
    }
}

#[test]
fn unpacking_removes_trees_that_the_restricted_chart_overgenerates() {
    let mut parser = ChartParser::new(&AWKWARD);
    // A restricted feature, the elements of a restricted list, and a cycle in deleted daughters.
    for sentence in ["cat cat cat cat", "cat fish wet", "self wet"] {
        let trees = build_chart(&mut parser, sentence, ResourceLimits::default())
            .unwrap()
            .1
            .extract_forest()
            .count_trees();
        assert!(trees > assert_matches_naive_parser(&mut parser, sentence).into(), "{sentence}");
    }
    assert!(assert_matches_naive_parser(&mut parser, "fish wet wet") > 0);
    assert!(assert_matches_naive_parser(&mut parser, "cat and fish sees it") > 0);
}

#[test]
fn the_bundled_grammar_packs_as_exactly_as_it_declares() {
    let mut parser = ChartParser::new(
        &Grammar::compile(&headward::engine::grammar::GrammarOrigin::Bundled)
            .into_result()
            .unwrap(),
    );
    for sentence in
        ["she sleeps", "who called", "we want tea", "it was sold", "him and me", "what do you want"]
    {
        assert!(assert_matches_naive_parser(&mut parser, sentence) > 0, "{sentence}");
    }
}

#[test]
#[cfg_attr(not(reference_data), ignore)]
fn matrix_grammars_match_the_naive_parser() {
    for name in ["Fore", "German", "Dyirbal"] {
        let mut parser = ChartParser::new(&compile_grammar(&get_reference_path(&format!(
            "matrix/{name}/grammar/ace/config.tdl"
        ))));
        let gold =
            std::fs::read_to_string(get_reference_path(&format!("matrix/{name}/gold.jsonl")))
                .unwrap();
        for line in gold.lines().take(4) {
            let item: serde_json::Value = serde_json::from_str(line).unwrap();
            assert_eq!(
                assert_matches_naive_parser(&mut parser, item["input"].as_str().unwrap()),
                item["readings"]
            );
        }
    }
}

#[test]
fn billions_of_readings_are_counted_and_the_best_found() {
    let mut parser = ChartParser::new(&AWKWARD);
    let (_, chart) =
        build_chart(&mut parser, &format!("cat{}", " in it".repeat(20)), ResourceLimits::default())
            .unwrap();
    let forest = chart.extract_forest();
    let exact = parser.unpack_exact_forest(&chart, &forest).unwrap();
    assert!(exact.count_trees() > 6_000_000_000u64.into());
    assert_eq!(unpack_best(&mut parser, &chart, &[], 2).len(), 2);
}

#[test]
fn each_limit_stops_only_the_current_sentence() {
    let mut parser = ChartParser::new(&AWKWARD);
    let default_limits = ResourceLimits::default;
    for (limits, expected_error) in [
        (
            ResourceLimits { time: Some(Duration::ZERO), ..default_limits() },
            LimitError::Time { seconds: 0.0 },
        ),
        (
            ResourceLimits { memory: Some(50_000), ..default_limits() },
            LimitError::Memory { megabytes: 0 },
        ),
        (
            ResourceLimits { edges: Some(200), ..default_limits() },
            LimitError::Edges { max_count: 200 },
        ),
        (
            ResourceLimits { cancel: Some(Arc::new(AtomicBool::new(true))), ..default_limits() },
            LimitError::Cancelled,
        ),
    ] {
        assert_eq!(
            build_chart(&mut parser, &"fish ".repeat(40), limits).err(),
            Some(expected_error)
        );
        assert!(assert_matches_naive_parser(&mut parser, "cat sees fish") > 0);
    }
}

#[test]
fn the_fragment_cover_has_the_fewest_fragments() {
    let mut parser = ChartParser::new(&AWKWARD);
    let (_, chart) = build_chart(&mut parser, "cat cat and", ResourceLimits::default()).unwrap();
    let forest = chart.extract_forest();
    assert!(parser.unpack_exact_forest(&chart, &forest).unwrap().is_empty());
    let fragment_cover = parser
        .build_fragment_cover(&chart, &AWKWARD.resolve_roots(&AWKWARD.config().fallback_roots))
        .unwrap();
    assert_eq!(
        list_trees(&AWKWARD, &fragment_cover),
        ["(glue 0 3 (glue 0 2 (compound 0 2 (cat_n 0 1) (cat_n 1 2))) (gap 2 3))"]
    );
}
