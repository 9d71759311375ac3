//! Opens, decompresses and lists input files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};

pub(crate) const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Opens a file, and decompresses it if its content is gzip.
pub fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    File::open(path).and_then(decompress).map_err(|cause| Error::io(path, cause))
}

/// Wraps `reader` in a gzip decoder if it starts with the gzip signature.
pub(crate) fn decompress<'a>(
    reader: impl Read + Send + 'a,
) -> io::Result<Box<dyn Read + Send + 'a>> {
    let mut reader = BufReader::new(reader);
    if reader.fill_buf()?.starts_with(&GZIP_MAGIC) {
        Ok(Box::new(flate2::bufread::MultiGzDecoder::new(reader)))
    } else {
        Ok(Box::new(reader))
    }
}

/// Reads the decompressed content of a file.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map_err(|cause| Error::io(path, cause))?;
    Ok(bytes)
}

/// Returns `path` if it is not a directory, or else its non-hidden files, recursively and in name
/// order. Symbolic links are followed.
pub fn list_files_recursively(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let is_visited = |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.path());
    let mut files = Vec::new();
    for entry in WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visited)
    {
        let error = match entry {
            Ok(entry) => {
                if !entry.file_type().is_dir() {
                    files.push(entry.into_path());
                }
                continue;
            }
            Err(error) => error,
        };
        let error_path = error.path().unwrap_or(path).to_owned();
        // `filter_entry` does not filter errors, such as those of an editor's dangling lock link.
        if error.depth() > 0 && is_hidden(&error_path) {
            continue;
        }
        match error.into_io_error() {
            Some(cause) if error_path.is_dir() => return Err(Error::io(&error_path, cause)),
            // A dangling link is listed, and is an error only for a caller that reads it.
            Some(_) => files.push(error_path),
            None => {
                return Err(Error::new(format!("{}: symbolic link cycle", error_path.display())));
            }
        }
    }
    Ok(files)
}
