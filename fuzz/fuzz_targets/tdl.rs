//! TDL and configurations are read, or rejected with a file name.
#![no_main]

use std::path::Path;

use headward::formats::tdl::{Environment, Loader};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let files = headward_fuzz::split_files(input, &["a.tdl", "b.tdl"]);
    let read = |path: &Path| headward_fuzz::read_file(&files, path);
    let mut loader = Loader::new(&read);
    loader.include(Path::new("a"), Environment::Type);
    loader.read_config(Path::new("b"));
    for definition in &loader.definitions {
        let source = &loader.sources[definition.span.file as usize];
        assert!(source.text[definition.span.byte_range()].ends_with('.'));
    }
    assert!(loader.errors.iter().all(|error| error.to_string().contains(".tdl:")));
});
