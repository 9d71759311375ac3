//! Reads the hierarchies of a semantic interface (SEM-I, `.smi` files). Synopses are skipped.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::mrs::normalize_predicate;
use crate::error::{Result, Source};

const INCLUDE_KEYWORD: &str = "include:";

/// Names ordered by subsumption. A name that it lacks subsumes only itself.
#[derive(Debug, Default)]
pub struct NameHierarchy {
    children: FxHashMap<String, Vec<String>>,
}

impl NameHierarchy {
    /// Returns `name` and all names that it subsumes.
    pub fn collect_descendants<'a>(&'a self, name: &'a str) -> FxHashSet<&'a str> {
        let (mut descendants, mut pending) = (FxHashSet::default(), vec![name]);
        while let Some(name) = pending.pop() {
            if descendants.insert(name) {
                pending.extend(self.children.get(name).into_iter().flatten().map(String::as_str));
            }
        }
        descendants
    }

    pub fn subsumes(&self, general: &str, specific: &str) -> bool {
        general == specific || self.collect_descendants(general).contains(specific)
    }
}

/// All names are in lower case, and predicates have no `_rel`.
#[derive(Debug, Default)]
pub struct SemanticInterface {
    pub predicates: NameHierarchy,
    /// Variable sorts and property values.
    pub values: NameHierarchy,
}

impl SemanticInterface {
    /// Adds the declarations of `source`, but not those of the files that it includes.
    pub fn add_declarations(&mut self, source: &Source) -> Result<()> {
        let mut words = iterate_words(&source.text);
        let mut section = None;
        while let Some(word) = words.next() {
            match (word, section) {
                (INCLUDE_KEYWORD, _) => _ = words.next(),
                ("variables:" | "properties:" | "roles:" | "predicates:", _) => {
                    section = Some(word)
                }
                (_, None) => {
                    return Err(source.error_in(word, "expected a section such as `predicates:`"));
                }
                (_, Some(_)) if word.ends_with('.') => {}
                (_, Some(section)) => {
                    let parents = read_parents(&mut words).ok_or_else(|| {
                        source.error_in(word, "expected `.` at the end of this declaration")
                    })?;
                    let hierarchy = match section {
                        "predicates:" => &mut self.predicates,
                        _ => &mut self.values,
                    };
                    for parent in parents {
                        let siblings = hierarchy.children.entry(normalize_name(parent));
                        siblings.or_default().push(normalize_name(word));
                    }
                }
            }
        }
        Ok(())
    }
}

/// Returns the files that `text`, the content of the file at `path`, includes.
pub fn list_includes(path: &Path, text: &str) -> Vec<PathBuf> {
    let names = text.lines().filter_map(|line| line.trim_start().strip_prefix(INCLUDE_KEYWORD));
    let paths = names.filter_map(|rest| Some(path.with_file_name(iterate_words(rest).next()?)));
    let add_extension =
        |path: PathBuf| if path.extension().is_some() { path } else { path.with_extension("smi") };
    paths.map(add_extension).collect()
}

fn iterate_words(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter_map(|line| line.split(';').next());
    lines.flat_map(str::split_ascii_whitespace)
}

fn normalize_name(name: &str) -> String {
    normalize_predicate(name.trim_matches('"'))
}

/// Consumes the rest of a declaration, `< parent & parent : synopsis.`, and returns the parents.
/// Returns `None` if `words` end before the period.
fn read_parents<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Vec<&'a str>> {
    let (mut parents, mut is_in_synopsis) = (Vec::new(), false);
    loop {
        let word = words.next()?;
        let name = word.strip_suffix('.').unwrap_or(word);
        is_in_synopsis |= name.starts_with(':');
        if !is_in_synopsis && !matches!(name, "<" | "&" | "") {
            parents.push(name);
        }
        if name.len() < word.len() {
            return Some(parents);
        }
    }
}
