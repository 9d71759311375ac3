//! A whole grammar is rejected, or parses a sentence without a panic.
#![no_main]

use std::time::Duration;

use headward::engine::grammar::{Grammar, GrammarOrigin};
use headward::files::UTF_8;
use headward::pipeline::{Form, Options, Parser};

libfuzzer_sys::fuzz_target!(|input: &str| {
    if headward_fuzz::may_escape_directory(input) {
        return;
    }
    let files = headward_fuzz::split_files(input, &["sentence", "a.tab", "config.tdl", "a.tdl"]);
    let directory = headward_fuzz::write_to_directory(&files);
    let origin =
        GrammarOrigin::from_config_path(&directory.path().join("config.tdl"), UTF_8).unwrap();
    let compiled = Grammar::compile(&origin).into_result();
    let Ok(parser) = compiled.and_then(|grammar| Parser::new(&grammar)) else { return };
    let sentence = files[0].1;
    let form = if sentence.starts_with('(') { Form::Yy } else { Form::Text };
    let mut options = Options { form, count: true, ..Options::default() };
    options.limits.time = Some(Duration::from_millis(100));
    for reading in parser.parse_with(sentence, &options).readings() {
        reading.udf();
        reading.labelled_tree();
    }
});
