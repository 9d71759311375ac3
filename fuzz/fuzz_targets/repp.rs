//! A tokeniser is rejected, exceeds a limit, or returns tokens that lie inside the sentence.
#![no_main]

use std::path::Path;

use headward::engine::lexical::Repp;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let files = headward_fuzz::split_files(input, &["sentence", "a.rpp", "b.rpp"]);
    let read = |path: &Path| headward_fuzz::read_file(&files, path);
    let Ok(repp) = Repp::read(Path::new("a.rpp"), &["b.rpp".into()], &read) else { return };
    let sentence = files[0].1;
    for token in repp.tokenize(sentence).unwrap_or_default() {
        assert!(!token.text.is_empty());
        assert!(token.from <= token.to && token.to as usize <= sentence.chars().count());
    }
});
