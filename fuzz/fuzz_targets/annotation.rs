//! The declarations of annotation are rejected, or annotate running text without a panic.
#![no_main]

use std::time::Duration;

use headward::engine::grammar::{Grammar, GrammarOrigin};
use headward::files::UTF_8;
use headward::formats::corpus::conllu::read_sentences;
use headward::{Options, Parser, Source};

const FILE_NAMES: [&str; 4] =
    ["text", "convert/annotation.txt", "convert/sentences.txt", "convert/traces.txt"];

macro_rules! include_grammar {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../tests/released/grammar/", $name)))),*]
    };
}

const GRAMMAR_FILES: [(&str, &str); 6] = include_grammar!(
    "config.tdl",
    "owls.tdl",
    "idioms.mtr",
    "convert/brackets.txt",
    "convert/categories.txt",
    "convert/dependencies.txt"
);

libfuzzer_sys::fuzz_target!(|input: &str| {
    let files = headward_fuzz::split_files(input, &FILE_NAMES);
    let directory = headward_fuzz::write_to_directory(&[&files[..], &GRAMMAR_FILES].concat());
    let origin =
        GrammarOrigin::from_config_path(&directory.path().join("config.tdl"), UTF_8).unwrap();
    let compiled = Grammar::compile(&origin).into_result();
    let Ok(parser) = compiled.and_then(|grammar| Parser::new(&grammar)) else { return };
    let mut options = Options { fragments: true, traces: true, ..Options::default() };
    options.limits.time = Some(Duration::from_millis(100));
    for sentence in parser.split_sentences(files[0].1) {
        let analysis = parser.parse_line(&sentence, &options);
        analysis.json();
        read_sentences(&Source::new("written", analysis.conllu(1))).unwrap();
    }
});
