//! A query, a saved reading or the outline of a derivation is read or rejected.
#![no_main]

use std::sync::LazyLock;

use headward::formats::tsdb::read_outline;
use headward::tools::search::SavedReading;
use headward::{Parser, SearchQuery};

static PARSER: LazyLock<Parser> = LazyLock::new(|| Parser::bundled().unwrap());

libfuzzer_sys::fuzz_target!(|input: &str| {
    let _ = read_outline(input);
    let _ = SearchQuery::new(&PARSER, input);
    if let Ok(Some(reading)) = SavedReading::from_json(PARSER.grammar(), input) {
        reading.arguments.to_labelled(PARSER.grammar().hierarchy(), &Default::default());
    }
});
