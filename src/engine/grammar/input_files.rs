//! Records the files that a compilation reads, to detect later changes to them.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::origin::{GrammarOrigin, find_bundled_file};
use crate::error::Result;
use crate::files;

#[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct InputFile {
    path: String,
    /// `None` if the file could not be read.
    content_hash: Option<u64>,
    /// See [`hash_metadata`].
    metadata_hash: Option<u64>,
}

/// Returns a hash that any later write to the file at `path` changes, so that an unchanged file
/// need not be read. It includes the status change time, which no program can reset.
#[cfg(unix)]
fn hash_metadata(path: &Path) -> Option<u64> {
    use std::os::unix::fs::MetadataExt;

    /// A file that changed more recently could change again within the clock's resolution.
    const MIN_AGE_SECONDS: i64 = 3;

    let now = std::time::UNIX_EPOCH.elapsed().ok()?.as_secs() as i64;
    let file = path.metadata().ok().filter(|file| file.ctime() + MIN_AGE_SECONDS <= now)?;
    let times = [file.ctime(), file.ctime_nsec(), file.mtime(), file.mtime_nsec()];
    let fields = [times.map(i64::cast_unsigned), [file.dev(), file.ino(), file.size(), 0]];
    Some(xxh3_64(bytemuck::bytes_of(&fields)))
}

/// Other systems have no status change time, so contents are always compared.
#[cfg(not(unix))]
fn hash_metadata(_: &Path) -> Option<u64> {
    None
}

/// The files and directories that a compilation read or tried to read.
#[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct InputFiles {
    pub origin: GrammarOrigin,
    files: Vec<InputFile>,
    /// Each listed directory with the number of files in it.
    directories: Vec<(String, u32)>,
}

impl InputFiles {
    pub fn new(origin: GrammarOrigin) -> Self {
        Self { origin, files: Vec::new(), directories: Vec::new() }
    }

    pub fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        let metadata_hash =
            if self.origin == GrammarOrigin::Bundled { None } else { hash_metadata(path) };
        let bytes = self.origin.read_bytes(path);
        let content_hash = bytes.as_deref().ok().map(xxh3_64);
        self.files.push(InputFile {
            path: path.display().to_string(),
            content_hash,
            metadata_hash,
        });
        bytes
    }

    pub fn list_files(&mut self, directory: &str) -> Vec<PathBuf> {
        let paths = self.origin.list_files(Path::new(directory));
        self.directories.push((directory.into(), paths.len() as u32));
        paths
    }

    /// Returns a copy in which `map_path` has replaced each path of the file system.
    pub fn relocate(&self, map_path: impl Fn(&str) -> String) -> Self {
        let mut inputs = self.clone();
        if let GrammarOrigin::File { config_path: config, .. } = &mut inputs.origin {
            *config = map_path(config);
            inputs.files.iter_mut().for_each(|file| file.path = map_path(&file.path));
        }
        inputs
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.path.as_str())
    }

    /// Yields the files and directories whose content has changed.
    pub fn iterate_changed_paths(&self) -> impl Iterator<Item = &str> {
        let hash = |path: &Path| match self.origin {
            GrammarOrigin::Bundled => find_bundled_file(path).map(xxh3_64),
            GrammarOrigin::File { .. } => files::read_bytes(path).as_deref().ok().map(xxh3_64),
        };
        let files =
            self.files.iter().filter(move |InputFile { path, content_hash, metadata_hash }| {
                let path = Path::new(path);
                let is_untouched = metadata_hash.is_some() && hash_metadata(path) == *metadata_hash;
                !is_untouched && hash(path) != *content_hash
            });
        let directories = self.directories.iter().filter(|(path, file_count)| {
            self.origin.list_files(Path::new(path)).len() != *file_count as usize
        });
        files.map(|file| file.path.as_str()).chain(directories.map(|(path, _)| path.as_str()))
    }
}
