//! The files of a profile: consistent snapshots for readers, and locked, crash-safe transactions.
//!
//! A transaction writes whole tables to a staging directory, commits them by renaming it, and then
//! moves them into the profile. Readers prefer committed files, so they never mix two versions.
//! No file is modified in place, so an open handle keeps its content.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::{Error, Result, files};

pub(super) const SCHEMA_FILE: &str = "relations";
const LOCK_FILE: &str = ".lock";
const STAGING_DIRECTORY: &str = ".staging";
const COMMITTED_DIRECTORY: &str = ".committed";

/// Rows are installed after the rows that they refer to, for other tools that read the profile.
const INSTALL_ORDER: [&str; 8] =
    [SCHEMA_FILE, "item", "run", "parse", "result", "decision", "preference", "tree"];

/// Whether `path` is the directory of a profile.
pub fn is_profile(path: &Path) -> bool {
    find_table_file(path, SCHEMA_FILE).is_some()
}

/// Like [`files::files_under`], but lists a profile's directory instead of its tables.
pub fn list_files_and_profiles(path: &Path) -> Result<Vec<PathBuf>> {
    let replace_with_profile = |file: PathBuf| {
        let mut parents = file.ancestors().skip(1).take_while(|parent| parent.starts_with(path));
        parents.find(|parent| is_profile(parent)).map(Path::to_owned).unwrap_or(file)
    };
    Ok(files::list_files_recursively(path)?
        .into_iter()
        .map(replace_with_profile)
        .unique()
        .collect())
}

/// Returns an error unless `directory` is a profile, is empty or can be created.
pub fn validate_profile_path(directory: &Path) -> Result<()> {
    if let Some(file) = directory.ancestors().find(|path| path.is_file()) {
        return Err(Error::new(format!("{}: this is a file, not a directory", file.display())));
    }
    // Listing comes first, because a concurrent writer installs the schema before any table.
    if directory.is_dir()
        && !files::list_files_recursively(directory)?.is_empty()
        && !is_profile(directory)
    {
        let message = format!("{}: holds files and is not a profile", directory.display());
        return Err(Error::new(message).with_help("name a profile or a new directory"));
    }
    Ok(())
}

fn find_table_file(directory: &Path, table: &str) -> Option<PathBuf> {
    find_newest_file(&directory.join(COMMITTED_DIRECTORY), table)
        .or_else(|| find_newest_file(directory, table))
}

/// Of a plain and a gzipped table, the newer non-empty one is used.
fn find_newest_file(directory: &Path, table: &str) -> Option<PathBuf> {
    [directory.join(format!("{table}.gz")), directory.join(table)]
        .into_iter()
        .filter_map(|path| Some((path.metadata().ok().filter(fs::Metadata::is_file)?, path)))
        .max_by_key(|(metadata, _)| (metadata.len() > 0, metadata.modified().ok()))
        .map(|(_, path)| path)
}

pub(super) struct TableFile {
    pub path: PathBuf,
    handle: File,
}

impl TableFile {
    fn read_raw(&self) -> io::Result<Vec<u8>> {
        let (mut handle, mut bytes) = (&self.handle, Vec::new());
        handle.rewind()?;
        handle.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Reads the decompressed content.
    pub fn read(&self) -> Result<Vec<u8>> {
        let read = || {
            let raw = self.read_raw()?;
            Ok(decompress_if_gzipped(&raw)?.unwrap_or(raw))
        };
        read().map_err(|cause| Error::io(&self.path, cause))
    }
}

fn decompress_if_gzipped(raw: &[u8]) -> io::Result<Option<Vec<u8>>> {
    if !raw.starts_with(&files::GZIP_MAGIC) {
        return Ok(None);
    }
    let mut content = Vec::new();
    files::decompress(raw)?.read_to_end(&mut content)?;
    Ok(Some(content))
}

/// The name, length and modification time of each table. It changes when the profile does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProfileFingerprint(Vec<(String, u64, Option<SystemTime>)>);

/// Open handles to all files of one version of a profile, by table name.
pub(super) struct Snapshot(pub IndexMap<String, TableFile>);

impl Snapshot {
    /// Waits for a running transaction. It creates no file, so `directory` may be read-only.
    pub fn open(directory: &Path) -> Result<Self> {
        let lock_path = directory.join(LOCK_FILE);
        if !lock_path.exists() {
            let snapshot = Self::open_unlocked(directory);
            // A writer creates the lock file before it changes anything.
            if !lock_path.exists() {
                return snapshot;
            }
        }
        let lock = File::open(&lock_path).map_err(|cause| Error::io(&lock_path, cause))?;
        ignore_unsupported(lock.lock_shared()).map_err(|cause| Error::io(&lock_path, cause))?;
        Self::open_unlocked(directory)
    }

    fn open_unlocked(directory: &Path) -> Result<Self> {
        let entries = [directory.to_owned(), directory.join(COMMITTED_DIRECTORY)]
            .into_iter()
            .filter(|path| path.is_dir())
            .map(|path| list_entries(&path).map_err(|cause| Error::io(&path, cause)));
        let paths: Vec<PathBuf> = entries.flatten_ok().try_collect()?;
        let names = paths.iter().filter_map(|path| get_table_name(path));
        let mut tables = IndexMap::new();
        for name in names.filter(|name| !name.starts_with('.')).sorted().dedup() {
            if let Some(path) = find_table_file(directory, name) {
                let handle = File::open(&path).map_err(|cause| Error::io(&path, cause))?;
                tables.insert(name.to_owned(), TableFile { path, handle });
            }
        }
        Ok(Self(tables))
    }

    pub fn compute_fingerprint(&self) -> Result<ProfileFingerprint> {
        let describe = |(name, file): (&String, &TableFile)| {
            let metadata = file.handle.metadata().map_err(|cause| Error::io(&file.path, cause))?;
            Ok((name.clone(), metadata.len(), metadata.modified().ok()))
        };
        self.0.iter().map(describe).collect::<Result<_>>().map(ProfileFingerprint)
    }
}

fn list_entries(directory: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect()
}

fn get_table_name(path: &Path) -> Option<&str> {
    let file_name = path.file_name()?.to_str()?;
    Some(file_name.strip_suffix(".gz").unwrap_or(file_name))
}

/// Some cluster file systems have no locks. A single writer is still safe on them.
fn ignore_unsupported(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(cause) if cause.kind() == io::ErrorKind::Unsupported => Ok(()),
        other => other,
    }
}

/// Exclusive access to a profile. The operating system releases the lock if the process dies.
pub struct Transaction {
    directory: PathBuf,
    _lock: File,
}

impl Transaction {
    /// Creates `directory` if necessary, waits for its lock, and recovers from a killed writer.
    pub fn begin(directory: &Path) -> Result<Self> {
        let lock_path = directory.join(LOCK_FILE);
        if !lock_path.exists() {
            validate_profile_path(directory)?;
        }
        let begin = || -> io::Result<Self> {
            fs::create_dir_all(directory)?;
            let lock = File::options().create(true).truncate(false).write(true).open(&lock_path);
            // In a shared directory, the lock file may be writable only by the user who created it.
            let lock = lock.or_else(|cause| File::open(&lock_path).or(Err(cause)))?;
            ignore_unsupported(lock.lock())?;
            let transaction = Self { directory: directory.to_owned(), _lock: lock };
            transaction.install_committed_files()?;
            transaction.remove_uncommitted_files()?;
            Ok(transaction)
        };
        let transaction = begin().map_err(|cause| Error::io(directory, cause))?;
        validate_profile_path(directory)?;
        Ok(transaction)
    }

    pub(super) fn directory(&self) -> &Path {
        &self.directory
    }

    pub(super) fn open_snapshot(&self) -> Result<Snapshot> {
        Snapshot::open_unlocked(&self.directory)
    }

    /// Stages `content` as the whole of `table`.
    pub(super) fn stage_table(&self, table: &str, content: &[u8]) -> Result<()> {
        let path = self.directory.join(table);
        self.stage_file(&path, &[content]).map_err(|cause| Error::io(&path, cause))
    }

    /// Stages `file` followed by the bytes that `build_suffix` returns for its decompressed content.
    /// The existing bytes do not change: a gzipped file gets another gzip member.
    pub(super) fn stage_append(
        &self,
        file: &TableFile,
        build_suffix: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let add_path = |cause| Error::io(&file.path, cause);
        let raw = file.read_raw().map_err(add_path)?;
        let decompressed = decompress_if_gzipped(&raw).map_err(add_path)?;
        let mut suffix = build_suffix(decompressed.as_deref().unwrap_or(&raw))?;
        if decompressed.is_some() || file.path.extension().is_some_and(|name| name == "gz") {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            suffix =
                encoder.write_all(&suffix).and_then(|()| encoder.finish()).map_err(add_path)?;
        }
        self.stage_file(&file.path, &[&raw, &suffix]).map_err(add_path)
    }

    fn stage_file(&self, target: &Path, parts: &[&[u8]]) -> io::Result<()> {
        let staging = self.directory.join(STAGING_DIRECTORY);
        fs::create_dir_all(&staging)?;
        let mut file = File::create(staging.join(target.file_name().unwrap_or_default()))?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        if let Ok(metadata) = target.metadata() {
            file.set_permissions(metadata.permissions())?;
        }
        file.sync_all()
    }

    /// Makes all staged tables durable and visible at once.
    pub(super) fn commit(&self) -> Result<()> {
        let commit = || {
            let staging = self.directory.join(STAGING_DIRECTORY);
            sync_directory(&staging);
            fs::rename(staging, self.directory.join(COMMITTED_DIRECTORY))?;
            sync_directory(&self.directory);
            self.install_committed_files()
        };
        commit().map_err(|cause| Error::io(&self.directory, cause))
    }

    fn install_committed_files(&self) -> io::Result<()> {
        let committed = self.directory.join(COMMITTED_DIRECTORY);
        if !committed.is_dir() {
            return Ok(());
        }
        let mut paths = list_entries(&committed)?;
        paths.sort_by_key(|path| {
            let index = INSTALL_ORDER.iter().position(|&table| Some(table) == get_table_name(path));
            index.unwrap_or(INSTALL_ORDER.len())
        });
        for path in paths {
            let target = self.directory.join(path.file_name().unwrap_or_default());
            let gzipped = target.with_added_extension("gz");
            let current =
                get_table_name(&path).and_then(|table| find_newest_file(&self.directory, table));
            // The gzipped file is the table that is being replaced, or would hide an empty one.
            if gzipped.is_file()
                && (current.as_ref() == Some(&gzipped) || path.metadata()?.len() == 0)
            {
                fs::remove_file(gzipped)?;
            }
            fs::rename(path, target)?;
        }
        sync_directory(&self.directory);
        fs::remove_dir(committed)
    }

    /// Version 0.1.0 staged tables in directories named `.tmpXXXXXX`.
    fn remove_uncommitted_files(&self) -> io::Result<()> {
        for path in list_entries(&self.directory)? {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_legacy = name.starts_with(".tmp") && name.len() == ".tmpXXXXXX".len();
            if (name == STAGING_DIRECTORY || is_legacy) && path.is_dir() {
                fs::remove_dir_all(&path)?;
            }
        }
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(self.directory.join(STAGING_DIRECTORY));
    }
}

/// Flushes renames to the disk on the platforms that can open a directory.
fn sync_directory(directory: &Path) {
    _ = File::open(directory).and_then(|handle| handle.sync_all());
}
