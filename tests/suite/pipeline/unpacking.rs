//! Tests of unpacking through the pipeline: limits, probabilities and idioms.

use std::time::Duration;

use headward::files::UTF_8;
use headward::formats::corpus::Corpus;
use headward::{Form, Limits, Options, Parser, Status};

use crate::common::{
    OWLS, Project, compile_grammar, get_reference_path, load_owls_parser, make_ambiguous_sentence,
};

fn request_readings(readings: usize) -> Options {
    Options { readings, ..Options::default() }
}

/// Returns the `owls` grammar under `config_name`, with a `.mem` model whose weights are all 0.
fn load_with_mem(config_name: &str) -> (Project, Parser) {
    let project = Project::with_owls();
    let config = std::fs::read_to_string(format!("{}/{config_name}", OWLS)).unwrap();
    project.write("config.tdl", config + "\nmaxent-model := \"owls.mem\".");
    project
        .write("owls.mem", ":begin :model 1.\n:begin :features 0.\n:end :features.\n:end :model.");
    let parser = Parser::new(&compile_grammar(&project.path("config.tdl"))).unwrap();
    (project, parser)
}

#[test]
fn mem_probabilities_are_over_the_returned_or_the_counted_readings() {
    let (_project, parser) = load_with_mem("config.tdl");
    let get_probability = |options: Options| {
        parser
            .parse_with(&make_ambiguous_sentence(2), &options)
            .best()
            .unwrap()
            .probability()
            .unwrap()
    };
    assert!((get_probability(request_readings(2)) - 0.5).abs() < 1e-9);
    assert!((get_probability(Options { count: true, ..Options::default() }) - 0.2).abs() < 1e-9);
}

#[test]
fn a_partial_analysis_has_no_probability() {
    let analysis = Parser::bundled().unwrap().parse("whose the if");
    assert_eq!(analysis.status, Status::Partial);
    assert_eq!(analysis.best().unwrap().probability(), None);
}

#[test]
fn a_limit_during_supertagging_has_the_status_limit() {
    let time = Some(Duration::from_nanos(1));
    for limits in [Limits { edges: 1, ..Limits::default() }, Limits { time, ..Limits::default() }] {
        let options = Options { limits, ..Options::default() };
        let analysis = Parser::bundled().unwrap().parse_with("Dogs bark.", &options);
        assert_eq!(analysis.status, Status::Limit, "{:?}", analysis.error);
    }
}

#[test]
fn a_limit_during_unpacking_keeps_the_readings_found() {
    let parser = load_owls_parser("config.tdl");
    let expected = parser.parse_with(&make_ambiguous_sentence(12), &request_readings(3));
    for limits in
        [Limits { readings: 3, ..Limits::default() }, Limits { megabytes: 4, ..Limits::default() }]
    {
        let options = Options { readings: 100_000, limits, ..Options::default() };
        let analysis = parser.parse_with(&make_ambiguous_sentence(12), &options);
        assert_eq!(analysis.status, Status::Limit);
        assert!(analysis.readings().len() >= 3, "{:?}", analysis.error);
        assert_eq!(analysis.best().unwrap().tree(), expected.best().unwrap().tree());
    }
}

#[test]
fn idiomatic_readings_are_counted_without_enumeration() {
    let parser = load_owls_parser("config.tdl");
    let count_options = Options { count: true, readings: 0, ..Options::default() };
    for object in ["oil", "owls", "oil near owls", "owls near oil", "owls near oil near oil"] {
        let sentence = format!("owls burn {object} near owls");
        let listed = parser.parse_with(&sentence, &request_readings(1000)).readings().len();
        assert_eq!(parser.parse_with(&sentence, &count_options).count, Some(listed.into()));
    }
    let count_readings = |start: &str| {
        let sentence = format!("{start}{}", " near owls".repeat(25));
        parser.parse_with(&sentence, &count_options).count.unwrap()
    };
    assert!(count_readings("owls burn oil") > count_readings("owls burn owls"));
}

#[test]
#[cfg_attr(not(reference_data), ignore)]
fn the_best_reading_does_not_depend_on_how_many_are_requested() {
    let parser = Parser::bundled().unwrap();
    let corpus = Corpus::read(&[get_reference_path("wsj-sample/dev")], UTF_8).unwrap();
    for sentence in corpus.sentences.iter().map(|gold| gold.input.text()) {
        let [one, many] = [1, 20].map(|readings| {
            let options = Options { form: Form::Tokenized, ..request_readings(readings) };
            parser
                .parse_with(&sentence, &options)
                .best()
                .map(|best| best.udf().top.format_outline())
        });
        assert_eq!(one, many, "{sentence}");
    }
}
