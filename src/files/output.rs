//! Validation and atomic replacement of output files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::input::open;
use crate::error::{Error, Result};

const TEMPORARY_PREFIX: &str = ".headward-partial-";
/// An upper bound on the time between creating a temporary file and locking it.
const MAX_LOCK_DELAY: Duration = Duration::from_secs(60);
/// How much of an existing file is read to recognise its kind.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// The kinds of file that commands write. A file is replaced only by one of the same kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputKind {
    Model,
    GrammarImage,
    DecisionLists,
    ExportedLexicon,
    EvaluationPage,
    EvaluationDetails,
}

impl OutputKind {
    fn description(self) -> &'static str {
        match self {
            Self::Model => "a Headward model",
            Self::GrammarImage => "a Headward grammar image",
            Self::DecisionLists => "a decision list file",
            Self::ExportedLexicon => "an exported lexicon",
            Self::EvaluationPage => "an evaluation page",
            Self::EvaluationDetails => "an evaluation details file",
        }
    }

    fn matches_header(self, header: &[u8]) -> bool {
        let text = header.strip_prefix("\u{feff}".as_bytes()).unwrap_or(header);
        let mut lines = text
            .split(|&byte| byte == b'\n')
            .map(<[u8]>::trim_ascii)
            .filter(|line| !line.is_empty() && !line.starts_with(b"#"));
        let mut next_line_contains = |needle: &[u8]| {
            lines.next().is_some_and(|line| line.windows(needle.len()).any(|part| part == needle))
        };
        match self {
            Self::Model => header.starts_with(b"headward model"),
            Self::GrammarImage => header.starts_with(b"\x89headward image"),
            Self::DecisionLists => next_line_contains(b"headward-senses "),
            Self::EvaluationDetails => next_line_contains(b"\"missed_relations\":"),
            Self::EvaluationPage => {
                next_line_contains(b"<!doctype html>")
                    && next_line_contains(b"<title>Headward evaluation</title>")
            }
            // Every entry ends in a comment with its corpus count. The last line may be truncated.
            Self::ExportedLexicon => {
                let is_truncated = header.len() as u64 == MAX_HEADER_BYTES;
                lines.rev().skip(usize::from(is_truncated)).all(|line| {
                    let digit_count = line.iter().rev().take_while(|c| c.is_ascii_digit()).count();
                    line[..line.len() - digit_count].ends_with(b"\" > ]. ; ")
                })
            }
        }
    }
}

/// Returns an error if an output path is a directory, has no parent directory, equals an input or
/// another output, or holds a file of another kind. Call it before the work that produces the output.
pub fn validate_outputs(outputs: &[(&Path, OutputKind)], input_paths: &[PathBuf]) -> Result<()> {
    let mut resolved_outputs = Vec::new();
    for &(path, kind) in outputs {
        let refuse =
            |reason: &str| Error::new(format!("cannot write to {}: {reason}", path.display()));
        if path.is_dir() {
            return Err(refuse("it is a directory"));
        }
        if is_special_file(path) {
            continue;
        }
        let resolved = resolve_path(path).map_err(|_| refuse("its directory does not exist"))?;
        if input_paths.iter().any(|input| input.canonicalize().is_ok_and(|input| input == resolved))
        {
            return Err(refuse("it is one of the inputs"));
        }
        if resolved_outputs.contains(&resolved) {
            return Err(refuse("it is given for two outputs"));
        }
        resolved_outputs.push(resolved);
        let mut header = Vec::new();
        if path.exists() {
            let mut reader = open(path)?.take(MAX_HEADER_BYTES);
            reader.read_to_end(&mut header).map_err(|cause| Error::io(path, cause))?;
        }
        if !header.is_empty() && !kind.matches_header(&header) {
            return Err(refuse(&format!("it exists and is not {}", kind.description()))
                .with_help("choose another output path, or delete the file first"));
        }
    }
    Ok(())
}

/// Whether `path` is a device or a pipe, such as `/dev/stdout`.
fn is_special_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// Canonicalises a path whose last component need not exist.
fn resolve_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|cause| {
        let absolute = std::path::absolute(path)?;
        match (absolute.parent(), absolute.file_name()) {
            (Some(directory), Some(name)) if directory.is_dir() => {
                Ok(directory.canonicalize()?.join(name))
            }
            _ => Err(cause),
        }
    })
}

/// Replaces a file so that an interruption leaves either the old content or the new.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let result =
        if is_special_file(path) { fs::write(path, content) } else { replace_file(path, content) };
    result.map_err(|cause| Error::io(path, cause))
}

fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let target = resolve_path(path)?;
    let directory = target.parent().unwrap_or(&target);
    remove_orphaned_files(directory);
    let mut file = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .make_in(directory, |name| File::create_new(name))?;
    // The lock marks the file as in use. Where locking is unsupported, no file counts as orphaned.
    _ = file.as_file().lock();
    if let Ok(metadata) = target.metadata() {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(&target)?;
    Ok(())
}

/// Removes the temporary files of killed writers, ignoring errors.
fn remove_orphaned_files(directory: &Path) {
    let is_orphaned = |path: &Path| -> io::Result<bool> {
        let metadata = path.metadata()?;
        // A writer locks its file before it writes the first byte.
        let was_locked = metadata.len() > 0
            || metadata.modified()?.elapsed().is_ok_and(|age| age > MAX_LOCK_DELAY);
        Ok(metadata.is_file() && was_locked && File::open(path)?.try_lock_shared().is_ok())
    };
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes())
            && is_orphaned(&entry.path()).unwrap_or(false)
        {
            _ = fs::remove_file(entry.path());
        }
    }
}
