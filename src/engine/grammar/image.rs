//! The image file of a compiled grammar: a header, the serialised tables, and the memory-mapped
//! pool.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rkyv::rancor;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::compiled::Grammar;
use super::origin::GrammarOrigin;
use super::setting::make_relative;
use super::tables::GrammarTables;
use crate::engine::tfs::{Appropriateness, TypeConstraint, TypeSignature, WordPool};
use crate::engine::types::Hierarchy;
use crate::error::{Error, Result};
use crate::files;
use crate::formats::tdl::normalize_path;

const MAGIC: [u8; 16] = *b"\x89headward image\n";

/// Small enough to stay in the processor's cache between reading and hashing.
const CHECKSUM_BUFFER_SIZE: usize = 64 << 10;

/// A hash of the compiler's source. An image is only a cache, so any change to it is a new version.
pub(super) const VERSION: &str = env!("HEADWARD_IMAGE_VERSION");

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct ImageHeader {
    magic: [u8; 16],
    version: u64,
    /// The hash of all bytes after the header.
    checksum: u64,
    tables_len: u64,
    pool_offset: u64,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct StoredGrammar {
    hierarchy: Arc<Hierarchy>,
    features: Appropriateness,
    constraints: Vec<TypeConstraint>,
    tables: Arc<GrammarTables>,
    /// The absolute path of the directory in which the image was saved.
    directory: String,
}

/// Writes the image of `grammar` to `path` atomically.
pub(super) fn save(grammar: &Grammar, path: &Path) -> Result<()> {
    files::write_atomically(path, &encode_image(grammar, path)?)
}

fn encode_image(grammar: &Grammar, path: &Path) -> Result<Vec<u8>> {
    let Grammar { signature, tables } = grammar;
    let stored = StoredGrammar {
        hierarchy: signature.hierarchy.clone(),
        features: signature.features.clone(),
        constraints: signature.constraints.clone(),
        tables: tables.clone(),
        directory: get_directory(path).to_string_lossy().into_owned(),
    };
    let tables = rkyv::to_bytes::<rancor::Error>(&stored).map_err(Error::new)?;
    let mut bytes = [&[0; size_of::<ImageHeader>()], tables.as_slice()].concat();
    let pool_offset = bytes.len().next_multiple_of(size_of::<u32>());
    bytes.resize(pool_offset, 0);
    bytes.extend_from_slice(bytemuck::cast_slice(signature.pool.words()));
    let (header, body) = bytes.split_at_mut(size_of::<ImageHeader>());
    header.copy_from_slice(bytemuck::bytes_of(&ImageHeader {
        magic: MAGIC,
        version: xxh3_64(VERSION.as_bytes()),
        checksum: xxh3_64(body),
        tables_len: tables.len() as u64,
        pool_offset: pool_offset as u64,
    }));
    Ok(bytes)
}

pub(super) fn is_image(path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(4).read_to_end(&mut start));
    read.map_err(|cause| {
        Error::io(path, cause).with_help("a grammar is a config.tdl or a compiled image")
    })?;
    Ok(!start.is_empty() && MAGIC.starts_with(&start))
}

fn make_rebuild_error(path: &Path, config: &str, cause: &str) -> Error {
    let path = path.display();
    Error::new(format!("{path}: {cause}; rebuild it with `headward compile {config} -o {path}`"))
}

/// Returns the absolute path of the directory that holds the file at `path`.
fn get_directory(path: &Path) -> PathBuf {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default();
    path.parent().and_then(|directory| directory.canonicalize().ok()).unwrap_or_default()
}

/// Opens the image at `path`, and returns an error if its sources still exist and have changed. If
/// the image was copied or moved together with its sources, the copies are checked.
pub(super) fn open_current(path: &Path) -> Result<Grammar> {
    let (grammar, saved_directory) = read_image(path)?;
    let directory = get_directory(path);
    let relocate = |file: &str| {
        let relative = make_relative(Path::new(file), &saved_directory);
        normalize_path(&directory.join(relative)).to_string_lossy().into_owned()
    };
    let relocated =
        (directory != saved_directory).then(|| grammar.tables.inputs.relocate(relocate));
    let candidates = [relocated.as_ref(), Some(&grammar.tables.inputs)];
    if let Some(inputs) =
        candidates.into_iter().flatten().find(|inputs| inputs.origin.config_path().exists())
        && let GrammarOrigin::File { config_path: config, .. } = &inputs.origin
        && let Some(changed) = inputs.iterate_changed_paths().next()
    {
        let cause = format!("the image is stale, because {changed} has changed");
        return Err(make_rebuild_error(path, config, &cause));
    }
    Ok(grammar)
}

pub(super) fn open(path: &Path) -> Result<Grammar> {
    Ok(read_image(path)?.0)
}

/// Returns the grammar, and the directory in which its image was saved.
fn read_image(path: &Path) -> Result<(Grammar, PathBuf)> {
    let io_error = |cause| Error::io(path, cause);
    let make_corruption_error = || make_rebuild_error(path, "CONFIG", "the image is damaged");
    let mut file = File::open(path).map_err(io_error)?;
    let mut header: ImageHeader = bytemuck::Zeroable::zeroed();
    file.read_exact(bytemuck::bytes_of_mut(&mut header)).map_err(|_| make_corruption_error())?;
    if header.version != xxh3_64(VERSION.as_bytes()) {
        return Err(make_rebuild_error(
            path,
            "CONFIG",
            "the image is from another version of Headward",
        ));
    }
    let (checksum, body_size) = compute_checksum(&mut file).map_err(io_error)?;
    if header.magic != MAGIC || header.checksum != checksum || header.tables_len > body_size as u64
    {
        return Err(make_corruption_error());
    }
    let tables_end = size_of::<ImageHeader>() + header.tables_len as usize;
    let (pool_offset, file_size) =
        (tables_end.next_multiple_of(size_of::<u32>()), size_of::<ImageHeader>() + body_size);
    if header.pool_offset != pool_offset as u64 || !file_size.is_multiple_of(size_of::<u32>()) {
        return Err(make_corruption_error());
    }
    // The tables have their own mapping, so that their pages are released once they are copied.
    let stored = rkyv::from_bytes::<StoredGrammar, rancor::Error>(
        &files::map_file(&file, tables_end).map_err(io_error)?[size_of::<ImageHeader>()..],
    );
    let StoredGrammar { hierarchy, features, constraints, tables, directory } =
        stored.map_err(|_| make_corruption_error())?;
    let pool = WordPool::Mapped(
        Arc::new(files::map_file(&file, file_size).map_err(io_error)?),
        pool_offset,
    );
    let signature = Arc::new(TypeSignature { hierarchy, features, constraints, pool });
    Ok((Grammar { signature, tables }, directory.into()))
}

/// Returns the hash and the size of the rest of `file`. Reading through a buffer rather than the
/// mapping keeps the pages that parsing does not use out of resident memory.
fn compute_checksum(file: &mut File) -> std::io::Result<(u64, usize)> {
    let (mut hasher, mut size) = (Xxh3Default::new(), 0);
    let mut buffer = vec![0; CHECKSUM_BUFFER_SIZE];
    loop {
        match file.read(&mut buffer) {
            Ok(0) => return Ok((hasher.digest(), size)),
            Ok(count) => {
                hasher.update(&buffer[..count]);
                size += count;
            }
            Err(cause) if cause.kind() == std::io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
}
