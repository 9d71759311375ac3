//! A panic in the parser is reported as a bug, and never as a sentence without a parse.

use std::sync::Arc;

use headward::evaluation::{EvaluationOptions, evaluate};
use headward::formats::corpus::{GoldInput, GoldSentence};
use headward::{Cancel, Limits, Options, Parser, Status};

use crate::common::{load_owls_parser, make_ambiguous_sentence};

#[derive(Debug)]
struct PanickingCancel;

impl Cancel for PanickingCancel {
    fn is_cancelled(&self) -> bool {
        panic!("injected panic")
    }
}

fn create_panicking_limits() -> Limits {
    Limits { cancel: Some(Arc::new(PanickingCancel)), ..Limits::default() }
}

#[test]
fn a_panic_while_parsing_has_its_own_status() {
    let parser = load_owls_parser("config.tdl");
    let options = Options { limits: create_panicking_limits(), ..Options::default() };
    let analysis = parser.parse_with(&make_ambiguous_sentence(30), &options);
    assert!(analysis.json().contains(r#""status":"internal-error""#));
    let message = analysis.check_internal_error().unwrap_err().to_string();
    assert!(message.contains("injected panic") && message.contains("bug in Headward"), "{message}");
    assert_eq!(parser.parse("owls hoot").status, Status::Ok);
}

#[test]
fn a_panic_while_writing_has_the_same_status() {
    let mut analysis = load_owls_parser("config.tdl").parse("owls hoot");
    analysis.write_with_timeout(&Limits::default(), |_, readings| assert_eq!(readings.count(), 0));
    assert_eq!(analysis.status, Status::InternalError);
}

#[test]
fn a_panic_fails_an_evaluation() {
    let sentence = format!("I saw a man{}.", " in the park".repeat(10));
    let gold = [GoldSentence::new("gold:1".into(), GoldInput::Text(sentence))];
    let settings =
        EvaluationOptions { limits: create_panicking_limits(), ..EvaluationOptions::default() };
    let error = evaluate(&Parser::bundled().unwrap(), &gold, &settings, &|| ()).unwrap_err();
    assert!(error.to_string().contains("bug in Headward"), "{error}");
}

#[test]
fn panic_gives_exit_status_1_and_reports_a_bug() {
    let result = headward::cli::catch_panic(|| panic!("index {} is out of range", 3));
    let message = result.clone().unwrap_err().to_string();
    assert!(message.contains("index 3") && message.contains("bug in Headward"), "{message}");
    assert_eq!(headward::cli::report_result(result), std::process::ExitCode::FAILURE);
}
