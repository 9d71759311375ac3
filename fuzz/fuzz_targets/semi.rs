//! A SEM-I is rejected or read, and its hierarchies can be searched even if they are cyclic.
#![no_main]

use headward::error::Source;
use headward::formats::semi::{SemanticInterface, list_includes};

libfuzzer_sys::fuzz_target!(|input: &str| {
    list_includes("top.smi".as_ref(), input);
    let mut interface = SemanticInterface::default();
    if interface.add_declarations(&Source::new("top.smi", input)).is_ok() {
        for name in input.split_whitespace() {
            assert!(interface.predicates.collect_descendants(name).contains(name));
        }
    }
});
