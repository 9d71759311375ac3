//! Tests of statuses, limits, batches and line reading.

use std::io::Read;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use headward::files::{Encoding, UTF_8};
use headward::pipeline::{Form, Limits, LineReader, Options, Parser, Status, parallel_map_ordered};

use crate::common::{
    compile_grammar, get_reference_path, load_owls_parser, make_ambiguous_sentence,
};

#[test]
fn each_outcome_has_its_status() {
    let parser = load_owls_parser("config.tdl");
    let get_outcome = |sentence| {
        let analysis = parser.parse(sentence);
        (analysis.status, analysis.problem())
    };
    assert_eq!(get_outcome("owls hoot"), (Status::Ok, None));
    assert_eq!(get_outcome("hoot owls").0, Status::NoParse);
    assert_eq!(get_outcome("").0, Status::NoParse);
    assert_eq!(
        get_outcome("owls yodel"),
        (Status::UnknownWord, Some("unknown words: yodel".into()))
    );
}

#[test]
fn repairs_are_a_fallback_and_disabled_under_strict() {
    let parser = load_owls_parser("config.tdl");
    let all_readings = Options { readings: Options::ALL, ..Options::default() };
    assert_eq!(parser.parse_with("owls hoot", &all_readings).readings().len(), 1);
    assert_eq!(parser.parse("Zoë hoot").best().unwrap().repairs(), ["careless_subject"]);
    assert_eq!(parser.parse("owls").best().unwrap().root(), Some("root_name"));
    let strict = Options { strict: true, ..Options::default() };
    assert_eq!(parser.parse_with("Zoë hoot", &strict).status, Status::NoParse);
    assert_eq!(parser.parse_with("owls", &strict).status, Status::NoParse);
}

#[test]
fn fallback_roots_enable_a_fragment_cover() {
    let parser = load_owls_parser("fallback.tdl");
    let analysis = parser.parse("Zoë hoot yodel Zoë");
    assert_eq!((analysis.status, &analysis.unknown[..]), (Status::Partial, &[2][..]));
    let best = analysis.best().unwrap();
    assert_eq!(best.tree().to_string(), "(partial (S (NP Zoë) (VP hoot)) (gap yodel) (NP Zoë))");
    assert_eq!(best.mrs().unwrap().predications.len(), 3);
    let strict = Options { strict: true, ..Options::default() };
    assert_eq!(parser.parse_with("Zoë hoot Zoë", &strict).status, Status::NoParse);
}

#[test]
fn a_count_above_64_bits_is_exact_in_json() {
    let count_options = Options { count: true, ..Options::default() };
    let json = load_owls_parser("config.tdl")
        .parse_with(&make_ambiguous_sentence(39), &count_options)
        .json();
    assert!(json.contains("\"readings\":2622127042276492108820,"), "{json:.900}");
}

#[test]
fn a_limit_stops_one_sentence_and_not_the_next() {
    let parser = load_owls_parser("config.tdl");
    let mut worker = parser.create_worker();
    let default_limits = Limits::default;
    for (limits, expected_message) in [
        (Limits { tokens: 10, ..default_limits() }, "token count exceeded"),
        (Limits { edges: 10, ..default_limits() }, "edges"),
        (Limits { megabytes: 0, ..default_limits() }, "memory"),
        (Limits { time: Some(Duration::from_nanos(1)), ..default_limits() }, "time"),
        (
            Limits { cancel: Some(Arc::new(AtomicBool::new(true))), ..default_limits() },
            "interrupted",
        ),
        (default_limits(), "--max-readings"),
    ] {
        let options = Options { readings: Options::ALL, limits, ..Options::default() };
        let analysis = worker.parse(&make_ambiguous_sentence(30), &options);
        assert_eq!((analysis.status, analysis.tokens.len()), (Status::Limit, 63));
        assert!(
            analysis.problem().unwrap().contains(expected_message),
            "{expected_message}: {:?}",
            analysis.problem()
        );
        assert_eq!(worker.parse("owls hoot", &Options::default()).status, Status::Ok);
    }
    for form in [Form::Text, Form::Tokenized, Form::Yy] {
        let options = Options { form, ..Options::default() };
        assert_eq!(parser.parse_with(&"o".repeat(1 << 20), &options).status, Status::Limit);
    }
}

#[test]
#[cfg_attr(not(reference_data), ignore)]
fn a_sentence_far_too_long_is_rejected_before_token_mapping() {
    let parser = Parser::new(&compile_grammar(&get_reference_path("erg/ace/config.tdl"))).unwrap();
    assert_eq!(parser.parse(&"a, ".repeat(6000)).status, Status::Limit);
}

#[test]
fn writing_readings_respects_the_timeout() {
    let options = Options { readings: 300, ..Options::default() };
    let mut analysis =
        load_owls_parser("config.tdl").parse_with(&make_ambiguous_sentence(6), &options);
    assert_eq!(analysis.write_with_timeout(&options.limits, |_, readings| readings.count()), 300);
    let expired_limits = Limits { time: Some(Duration::from_nanos(1)), ..Limits::default() };
    assert_eq!(analysis.write_with_timeout(&expired_limits, |_, readings| readings.count()), 100);
    assert_eq!(analysis.status, Status::Limit);
}

#[test]
fn a_panic_while_writing_affects_only_its_sentence() {
    let mut analysis = load_owls_parser("config.tdl").parse("owls hoot");
    analysis
        .write_with_timeout(&Limits::default(), |_, readings| assert!(readings.next().is_none()));
    assert!(analysis.problem().unwrap().contains("internal error"));
}

#[test]
fn marginal_rules_are_no_repairs_and_never_strict() {
    let parser = load_owls_parser("marginal.tdl");
    assert!(parser.parse("Zoë hoot").best().unwrap().repairs().is_empty());
    let strict = Options { strict: true, ..Options::default() };
    assert_eq!(parser.parse_with("Zoë hoot", &strict).status, Status::NoParse);
}

#[test]
fn the_longest_sentence_fits_a_small_stack() {
    let analysis = load_owls_parser("fallback.tdl").parse(&"Zoë ".repeat(Limits::TOKENS));
    assert_eq!(analysis.best().unwrap().list_fragments().len(), Limits::TOKENS);
    assert!(analysis.json().contains("\"partial\""));
}

#[test]
fn an_analysis_outlives_its_worker_and_later_sentences() {
    let parser = load_owls_parser("config.tdl");
    let (first, expected) = (parser.parse("Zoë saw oil"), parser.parse("Zoë saw oil").json());
    parser.parse(&make_ambiguous_sentence(5));
    drop(parser);
    assert_eq!(std::thread::spawn(move || first.json()).join().unwrap(), expected);
}

#[test]
fn malformed_token_lattices_are_results() {
    let parser = load_owls_parser("config.tdl");
    let yy = Options { form: Form::Yy, ..Options::default() };
    assert!(parser.parse_with("(1, 0", &yy).error.is_some());
    let lattice =
        r#"(1, 0, 1, <0:4>, 1, "owls", 0, "null") (2, 1, 2, <5:9>, 1, "hoot", 0, "null")"#;
    assert_eq!(parser.parse_with(lattice, &yy).tokens, ["owls", "hoot"]);
}

#[test]
fn a_parallel_map_keeps_order_and_has_bounded_lookahead() {
    let (read_count, mut output_count) = (AtomicUsize::new(0), 0);
    let unbounded_input = (0..).inspect(|_| _ = read_count.fetch_add(1, Ordering::Relaxed));
    let process = |(): &mut (), index: usize| {
        std::thread::sleep(Duration::from_millis(if index == 7 { 30 } else { 0 }));
        index
    };
    let outcome = parallel_map_ordered(
        NonZeroUsize::new(3).unwrap(),
        unbounded_input,
        || (),
        process,
        |index| {
            assert_eq!(index, output_count);
            assert!(read_count.load(Ordering::Relaxed) < index + 3100);
            output_count += 1;
            if index == 5000 { Err(headward::Error::new("enough")) } else { Ok(()) }
        },
    );
    assert_eq!((outcome.unwrap_err().to_string().as_str(), output_count), ("enough", 5001));
}

/// Returns one byte per read, so that every line end and character is split between reads.
struct OneByteReader(std::vec::IntoIter<u8>);

impl Read for OneByteReader {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        Ok(self.0.next().map(|byte| buffer[0] = byte).into_iter().count())
    }
}

fn read_lines(bytes: Vec<u8>, encoding: &'static Encoding) -> Vec<String> {
    let read = |sentences: LineReader| -> Vec<String> {
        let lines = sentences.map(Result::unwrap);
        lines.map(|line| line.decoding_error.map_or(line.text, |error| error.to_string())).collect()
    };
    let expected = read(LineReader::new("in", std::io::Cursor::new(bytes.clone()), encoding));
    assert_eq!(expected, read(LineReader::new("in", OneByteReader(bytes.into_iter()), encoding)));
    expected
}

#[test]
fn line_reading_normalizes_encodings_and_line_endings() {
    let utf16 =
        |order: fn(u16) -> [u8; 2]| "\u{feff}Zoë\r\nowls".encode_utf16().flat_map(order).collect();
    let texts = [
        "Zoë\nowls\n",
        "Zoë\nowls",
        "\u{feff}Zoë\r\n\u{feff}owls\r\n",
        "Zoë\rowls\r",
        "\n \nZoe\u{308}\n\u{a0}\t\n\nowls\n\n",
    ];
    for bytes in
        texts.map(Vec::from).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        assert_eq!(read_lines(bytes, UTF_8), ["Zoë", "owls"]);
    }
}

#[test]
fn invalid_bytes_affect_only_their_line() {
    let bytes = b"a\r\n\r\nZo\xeb\r\n\xef\xbf\xbd\n\xc3".to_vec();
    let format_error =
        |line| format!("in:{line}: this is not UTF-8 text; name its encoding with --encoding");
    assert_eq!(
        read_lines(bytes.clone(), UTF_8),
        ["a", &format_error(3), "\u{fffd}", &format_error(5)]
    );
    assert_eq!(read_lines(bytes, Encoding::for_label(b"latin1").unwrap())[1], "Zoë");
}
