use std::num::NonZeroUsize;

use headward::formats::tsdb::Udf;
use headward::ml::RareFeatureMethod;
use headward::pipeline;
use headward::training::TrainingOptions;

use super::toy_grammar::{ToyGrammar, format_gold_derivation, request_all_readings};
use crate::common::{Project, compile_grammar};

fn train_to_bytes(toy: &ToyGrammar, jobs: usize) -> Vec<u8> {
    let options =
        TrainingOptions { jobs: NonZeroUsize::new(jobs).unwrap(), ..TrainingOptions::default() };
    toy.train(&options).model.bytes().unwrap().to_vec()
}

#[test]
fn the_best_of_billions_of_readings_is_found_in_the_packed_forest() {
    let toy = ToyGrammar::new();
    let trained = toy.train(&TrainingOptions::default());
    assert_eq!(trained.report.used_count, trained.report.sentence_count);
    let words: Vec<_> = "b a a c d b a d c a b b a c".split(' ').collect();
    let options = pipeline::Options { count: true, ..pipeline::Options::default() };
    let analysis = toy.create_parser(trained.model).parse_with(&words.join(" "), &options);
    assert!(analysis.count > Some(1_000_000_000u32.into()));
    let expected: Udf = format_gold_derivation(&words, 0).parse().unwrap();
    assert_eq!(analysis.best().unwrap().udf().top.format_outline(), expected.top.format_outline());
}

#[test]
fn probabilities_sum_to_one_and_do_not_depend_on_how_many_are_asked_for() {
    let toy = ToyGrammar::new();
    let parser = toy.create_parser(
        toy.train(&TrainingOptions { train_span_model: false, ..TrainingOptions::default() }).model,
    );
    let all = parser.parse_with("a b c d b", &request_all_readings());
    let probabilities: Vec<_> =
        all.readings().filter_map(|reading| reading.probability()).collect();
    assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-6);
    assert!(probabilities.is_sorted_by(|left, right| left >= right));
    let best = parser.parse("a b c d b").best().unwrap().probability().unwrap();
    assert!((best - probabilities[0]).abs() < 1e-6);
}

#[test]
fn training_is_independent_of_the_thread_count() {
    let toy = ToyGrammar::new();
    assert!(train_to_bytes(&toy, 1) == train_to_bytes(&toy, 3));
}

#[test]
fn a_model_accepts_its_edited_grammar_and_rejects_another() {
    let toy = ToyGrammar::new();
    let bytes = train_to_bytes(&toy, 1);
    let best = |toy: &ToyGrammar| {
        let analysis = toy.create_parser(toy.load_model("m", &bytes).unwrap()).parse("b a c");
        analysis.best().map(|best| (best.udf().top.format_outline(), best.probability()))
    };
    assert_eq!(best(&ToyGrammar::with_words("a new d c b")), best(&toy));
    let error =
        ToyGrammar::with_words("w x y z").load_model("m", &bytes).err().unwrap().to_string();
    assert!(error.contains("this model is for `") && error.contains("toy.tdl"), "{error}");
}

#[test]
fn a_corrupt_or_newer_model_is_rejected() {
    let toy = ToyGrammar::new();
    let bytes = train_to_bytes(&toy, 1);
    let get_load_error = |bytes: &[u8]| toy.load_model("m", bytes).err().unwrap().to_string();
    for offset in [9, 20, 31, 40, bytes.len() / 2, bytes.len() - 1] {
        assert!(get_load_error(&bytes[..offset]).contains("truncated"));
    }
    let corrupt_byte =
        |offset: usize| [&bytes[..offset], &[bytes[offset] ^ 2], &bytes[offset + 1..]].concat();
    for offset in [9, 31, 40, bytes.len() / 2, bytes.len() - 1] {
        assert!(get_load_error(&corrupt_byte(offset)).contains("corrupt"));
    }
    assert!(get_load_error(&corrupt_byte(16)).contains("later Headward"));
    assert!(get_load_error(&[]).contains("neither"));
}

#[test]
fn each_rare_feature_method_fits_and_cut_off_keeps_the_fewest_features() {
    let toy = ToyGrammar::new();
    let words = ["b", "a", "c", "a", "d"];
    let expected: Udf = format_gold_derivation(&words, 0).parse().unwrap();
    let methods =
        [RareFeatureMethod::CutOff, RareFeatureMethod::Gaussian, RareFeatureMethod::Bayesian];
    let [cut_off, gaussian, bayesian] = methods.map(|rare_features| {
        let trained = toy.train(&TrainingOptions {
            rare_features,
            train_span_model: false,
            ..TrainingOptions::default()
        });
        let analysis = toy.create_parser(trained.model).parse(&words.join(" "));
        assert_eq!(
            analysis.best().unwrap().udf().top.format_outline(),
            expected.top.format_outline()
        );
        trained.report.feature_count
    });
    assert!(cut_off < gaussian.min(bayesian), "{cut_off} {gaussian} {bayesian}");
}

#[test]
fn a_grammar_that_lacks_a_rule_of_the_model_gets_a_warning() {
    let project = Project::with_owls();
    let load_parser = || {
        let model = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/default.model");
        let config = project.path("config.tdl");
        headward::Parser::with_model_file(
            &compile_grammar(&config),
            Some(model.as_ref()),
            headward::files::UTF_8,
        )
        .unwrap()
    };
    assert_eq!(load_parser().warnings(), [""; 0]);
    project.replace("owls.tdl", "careless_subject :=", "renamed_subject :=");
    project.replace("config.tdl", "careless_subject", "renamed_subject");
    assert!(load_parser().warnings()[0].contains("careless_subject"));
}
