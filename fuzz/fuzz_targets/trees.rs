//! Treebanks are read or rejected, and trees and derivations round-trip.
#![no_main]

use headward::error::Source;
use headward::formats::corpus::{Corpus, penn};
use headward::formats::tsdb::Udf;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let source = Source::new("a", input);
    let _ = Corpus::default().add_source(&source);
    if let Ok(tree) = penn::read_single_tree(&source, &source.text) {
        let written = Source::new("b", tree.to_string());
        assert_eq!(
            penn::read_single_tree(&written, &written.text).unwrap().to_string(),
            *written.text
        );
    }
    if let Ok(derivation) = input.parse::<Udf>() {
        let written = derivation.to_string();
        assert_eq!(written.parse::<Udf>().unwrap().to_string(), written);
    }
});
