//! The directory in which training keeps its examples and its progress.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::record_file::StoredValue;
use crate::error::{Error, Result};
use crate::files::{self, SharedBytes};

/// It identifies the inputs of the run, and is locked while the run lasts.
const KEY_FILE: &str = "headward-checkpoint";

#[derive(Clone, Copy)]
pub enum CheckpointFile {
    Examples,
    Vocabulary,
    Network,
    NBestLists,
}

impl CheckpointFile {
    const ALL: [Self; 4] = [Self::Examples, Self::Vocabulary, Self::Network, Self::NBestLists];

    fn name(self) -> &'static str {
        match self {
            Self::Examples => "headward-examples",
            Self::Vocabulary => "headward-vocabulary",
            Self::Network => "headward-network",
            Self::NBestLists => "headward-n-best",
        }
    }
}

pub struct Checkpoint {
    directory: PathBuf,
    _locked_key_file: File,
    _temporary_directory: Option<TempDir>,
}

impl Checkpoint {
    /// Opens `directory`, or a temporary one. Files from a run with another `key` are deleted.
    pub fn open(directory: Option<&Path>, key: &str) -> Result<Self> {
        let (directory, temporary) = match directory {
            Some(directory) => (directory.to_owned(), None),
            None => TempDir::new().map(|temporary| (temporary.path().into(), Some(temporary)))?,
        };
        let open = || {
            fs::create_dir_all(&directory)?;
            let options = File::options().read(true).write(true).create(true).clone();
            let (mut file, mut stored_key) = (options.open(directory.join(KEY_FILE))?, Vec::new());
            if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
                return Err(io::Error::other("another training run is using this checkpoint"));
            }
            file.read_to_end(&mut stored_key)?;
            if stored_key != key.as_bytes() {
                remove_files(&directory, CheckpointFile::ALL.map(CheckpointFile::name))?;
                file.set_len(0)?;
                file.rewind()?;
                file.write_all(key.as_bytes())?;
            }
            Ok(file)
        };
        let key_file = open().map_err(|cause| Error::io(&directory, cause))?;
        Ok(Self { directory, _locked_key_file: key_file, _temporary_directory: temporary })
    }

    /// Returns `None` if `file` is missing or invalid.
    pub fn load<T: StoredValue>(&self, file: CheckpointFile) -> Option<T> {
        T::decode(&SharedBytes::map(&self.get_path(file)).ok()?).ok()
    }

    pub fn store<T: StoredValue>(&self, file: CheckpointFile, value: &T) -> Result<()> {
        files::write_atomically(&self.get_path(file), &value.encode()?)
    }

    pub fn get_path(&self, file: CheckpointFile) -> PathBuf {
        self.directory.join(file.name())
    }
}

/// Deletes the checkpoint in `directory`, and the directory too unless it holds other files.
pub fn remove_checkpoint(directory: &Path) -> Result<()> {
    let names = CheckpointFile::ALL.map(CheckpointFile::name).into_iter().chain([KEY_FILE]);
    remove_files(directory, names).map_err(|cause| Error::io(directory, cause))?;
    _ = fs::remove_dir(directory);
    Ok(())
}

fn remove_files(directory: &Path, names: impl IntoIterator<Item = &'static str>) -> io::Result<()> {
    let paths = names.into_iter().map(|name| directory.join(name));
    paths.filter(|path| path.exists()).try_for_each(fs::remove_file)
}
