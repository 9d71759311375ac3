//! A profile is read or rejected.
#![no_main]

use headward::files::UTF_8;
use headward::formats::tsdb::{read_gold, read_items};

const TABLES: [&str; 7] =
    ["item", "parse", "result", "preference", "tree", "decision", "relations"];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let directory = headward_fuzz::write_to_directory(&headward_fuzz::split_files(input, &TABLES));
    let _ = read_items(directory.path(), UTF_8);
    let _ = read_gold(directory.path(), UTF_8);
});
