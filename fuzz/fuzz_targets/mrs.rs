//! SimpleMRS and MRS-JSON are rejected, or can be converted and written in every format.
#![no_main]

use headward::formats::mrs::SemanticFormat;
use headward::{ArgumentStructure, Mrs};

libfuzzer_sys::fuzz_target!(|input: &str| {
    for mrs in Mrs::read_all("input", input).unwrap_or_default() {
        for (_, format) in SemanticFormat::NAMES {
            format.encode_mrs(&mrs);
        }
        SemanticFormat::MrsJson.encode_mrs(&mrs).parse::<Mrs>().unwrap();
        ArgumentStructure::from_mrs(&mrs, Some).relations();
    }
    // JSON allows role names that SimpleMRS cannot express, so only SimpleMRS must round-trip.
    if let Ok(mrs) = input.parse::<Mrs>()
        && input.trim_start().starts_with('[')
    {
        let written = mrs.to_string();
        assert_eq!(written.parse::<Mrs>().unwrap().to_string(), written);
    }
});
