//! The location of a grammar's source files, and access to them.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::error::{Error, Result, Source};
use crate::files::{self, Encoding, UTF_8};
use crate::formats::tdl::normalize_path;

static BUNDLED: Dir = include_dir!("$CARGO_MANIFEST_DIR/grammar");

/// Returns the content of the bundled grammar's file at `path`.
pub fn find_bundled_file(path: &Path) -> Option<&'static [u8]> {
    Some(BUNDLED.get_file(normalize_path(path))?.contents())
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub enum GrammarOrigin {
    Bundled,
    /// The absolute path of a `config.tdl`, and the name of its files' encoding.
    File {
        config_path: String,
        encoding: String,
    },
}

impl GrammarOrigin {
    pub fn from_config_path(config: &Path, encoding: &'static Encoding) -> Result<Self> {
        let absolute = std::fs::canonicalize(config).map_err(|cause| Error::io(config, cause))?;
        let Some(config) = absolute.to_str() else {
            return Err(Error::new(format!("{}: the path is not valid Unicode", config.display())));
        };
        Ok(Self::File { config_path: config.into(), encoding: encoding.name().into() })
    }

    pub fn config_path(&self) -> &Path {
        Path::new(match self {
            Self::Bundled => "config.tdl",
            Self::File { config_path: config, .. } => config,
        })
    }

    pub(super) fn directory(&self) -> &Path {
        self.config_path().parent().unwrap_or(Path::new(""))
    }

    pub(super) fn read_bytes(&self, path: &Path) -> Result<Vec<u8>> {
        match self {
            Self::Bundled => find_bundled_file(path)
                .map(Vec::from)
                .ok_or_else(|| Error::io(path, ErrorKind::NotFound.into())),
            Self::File { .. } => files::read_bytes(path),
        }
    }

    pub(super) fn decode(&self, path: &Path, bytes: &[u8]) -> Result<Source> {
        let encoding = match self {
            Self::Bundled => None,
            Self::File { encoding, .. } => Encoding::for_label(encoding.as_bytes()),
        };
        files::decode_grammar_source(&path.display().to_string(), bytes, encoding.unwrap_or(UTF_8))
    }

    pub(super) fn read_text(&self, path: &Path) -> Result<Source> {
        self.decode(path, &self.read_bytes(path)?)
    }

    /// Lists the files under `directory` recursively. All paths are relative to the configuration.
    pub(super) fn list_files(&self, directory: &Path) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        if *self == Self::Bundled {
            let mut pending: Vec<&Dir> =
                BUNDLED.get_dir(normalize_path(directory)).into_iter().collect();
            while let Some(directory) = pending.pop() {
                paths.extend(directory.files().map(|file| file.path().to_owned()));
                pending.extend(directory.dirs());
            }
            paths.sort();
        } else {
            let absolute_paths = files::list_files_recursively(&self.directory().join(directory))
                .unwrap_or_default();
            paths.extend(
                absolute_paths
                    .iter()
                    .filter_map(|path| Some(path.strip_prefix(self.directory()).ok()?.to_owned())),
            );
        }
        paths
    }
}

/// Returns the canonical attachment name of `path`, which is relative to the configuration.
pub(super) fn make_attachment_name(path: &Path) -> String {
    normalize_path(path).to_string_lossy().replace('\\', "/")
}
