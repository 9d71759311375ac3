//! The entry points that load, compile and save a grammar.

use std::path::Path;

use super::cache::load_cached;
use super::compiled::Grammar;
use super::compiler::{Compilation, compile_grammar, read_instances};
use super::image;
use super::origin::GrammarOrigin;
use crate::engine::tfs::FeatureStructure;
use crate::engine::types::StringTable;
use crate::error::{Result, Source};
use crate::files::Encoding;

impl Grammar {
    /// Loads the image or `config.tdl` at `path`. A configuration is loaded through a cached image,
    /// which is rebuilt when it is stale.
    pub fn load(path: &Path, encoding: &'static Encoding) -> Result<Self> {
        if image::is_image(path)? {
            return image::open_current(path);
        }
        load_cached(&GrammarOrigin::from_config_path(path, encoding)?)
    }

    /// Loads an image even if its sources have changed since.
    pub fn open_image(path: &Path) -> Result<Self> {
        image::open(path)
    }

    /// Whether the file at `path` is a compiled image rather than a configuration.
    pub fn is_image(path: &Path) -> Result<bool> {
        image::is_image(path)
    }

    /// Loads the bundled English grammar.
    pub fn bundled() -> Result<Self> {
        load_cached(&GrammarOrigin::Bundled)
    }

    /// Compiles the grammar at `origin` without the cache, and collects all errors and warnings.
    pub fn compile(origin: &GrammarOrigin) -> Compilation {
        compile_grammar(origin)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        image::save(self, path)
    }

    /// Compiles the TDL instances in `source` against this grammar, and returns their names and
    /// structures.
    pub fn read_instances(
        &self,
        source: Source,
        strings: &mut StringTable,
    ) -> Result<Vec<(String, FeatureStructure)>> {
        read_instances(self, source, strings)
    }
}
