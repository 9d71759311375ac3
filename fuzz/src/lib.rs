//! Helpers that the fuzz targets share.

use std::path::Path;

use headward::error::{Error, Result, Source};
use headward::files::{UTF_8, decode};

/// Separates the files of one input.
const SEPARATOR: &str = "\n====\n";

/// Splits `input` into one file for each of `names`. Files after the last separator are empty.
pub fn split_files<'a>(input: &'a str, names: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    let texts = input.splitn(names.len(), SEPARATOR).chain(std::iter::repeat(""));
    names.iter().copied().zip(texts).collect()
}

pub fn read_file(files: &[(&str, &str)], path: &Path) -> Result<Source> {
    match files.iter().find(|(name, _)| path == Path::new(name)) {
        Some((name, text)) => decode(name, text.as_bytes(), UTF_8),
        None => Err(Error::io(path, std::io::ErrorKind::NotFound.into())),
    }
}

pub fn write_to_directory(files: &[(&str, &str)]) -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = directory.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    directory
}

/// Returns whether `input` might name a file outside its temporary directory.
pub fn may_escape_directory(input: &str) -> bool {
    input.contains('/')
}
