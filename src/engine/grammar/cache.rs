//! A cache of images, so that a grammar is compiled only when its files change.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::compiled::Grammar;
use super::compiler::compile_grammar;
use super::image;
use super::origin::GrammarOrigin;
use crate::error::Result;

const MAX_CACHED_IMAGES: usize = 32;
const EXTENSION: &str = "headward-image";

pub(super) fn load_cached(origin: &GrammarOrigin) -> Result<Grammar> {
    let Some(directory) = get_cache_directory() else {
        return compile_grammar(origin).into_result();
    };
    // Several installations may bundle different grammars.
    let executable = std::env::current_exe().ok().filter(|_| *origin == GrammarOrigin::Bundled);
    let key = xxh3_64(format!("{origin:?} {executable:?} {}", image::VERSION).as_bytes());
    let path = directory.join(format!("{key:016x}.{EXTENSION}"));
    if let Ok(grammar) = image::open(&path)
        && grammar.origin() == origin
        && !grammar.is_stale()
    {
        return Ok(grammar);
    }
    let grammar = compile_grammar(origin).into_result()?;
    // Write errors are ignored, because the only consequence is another compilation.
    if std::fs::create_dir_all(&directory).is_ok() && image::save(&grammar, &path).is_ok() {
        remove_oldest_images(&directory);
    }
    Ok(grammar)
}

fn get_cache_directory() -> Option<PathBuf> {
    let configured = std::env::var_os("HEADWARD_CACHE").filter(|path| !path.is_empty());
    configured.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("headward")))
}

fn remove_oldest_images(directory: &Path) {
    let paths =
        std::fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut images: Vec<PathBuf> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION))
        .collect();
    images.sort_by_cached_key(|path| {
        Reverse(path.metadata().and_then(|metadata| metadata.modified()).ok())
    });
    images.iter().skip(MAX_CACHED_IMAGES).for_each(|path| _ = std::fs::remove_file(path));
}
