//! An index of a grammar's TDL definitions by name.

use std::fmt::{self, Display};
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::engine::grammar::{Grammar, load_sources};
use crate::error::{Error, Source};
use crate::formats::tdl::{
    Conjunction, Definition, Environment, ListEnd, Loader, Span, Term, normalize_path,
};

#[derive(Default)]
pub struct DefinitionIndex {
    sources: Vec<Source>,
    all: Vec<Definition>,
    /// By name, the indices in `all` of a definition and its addenda. Instances of different kinds
    /// may share a name.
    types: FxHashMap<String, Vec<usize>>,
    instances: FxHashMap<String, Vec<usize>>,
}

/// A line of a source file. It displays as `file:number`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SourceLine {
    pub file: String,
    pub number: usize,
    pub text: String,
}

impl Display for SourceLine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.number)
    }
}

impl DefinitionIndex {
    pub fn new(sources: Vec<Source>, all: Vec<Definition>) -> Self {
        let (mut types, mut instances) = <(FxHashMap<_, Vec<usize>>, FxHashMap<_, _>)>::default();
        for (index, definition) in all.iter().enumerate() {
            let is_type = definition.environment == Environment::Type;
            let names = if is_type { &mut types } else { &mut instances };
            let group = names.entry(definition.name.text.clone()).or_default();
            if !definition.is_addendum {
                let has_other_environment =
                    |old: &Definition| old.environment != definition.environment;
                group.retain(|&old| all[old].is_addendum || has_other_environment(&all[old]));
            }
            group.push(index);
        }
        Self { sources, all, types, instances }
    }

    /// Reads the source files of `grammar` again. The index is empty if any is unavailable, as when
    /// an image has been moved.
    pub fn read(grammar: &Grammar) -> Self {
        let names = grammar.source_names();
        let read = |path: &Path| match names.iter().position(|name| Path::new(name) == path) {
            Some(file) => grammar.read_source(file as u32),
            None => Err(Error::io(path, std::io::ErrorKind::NotFound.into())),
        };
        let mut loader = Loader::new(&read);
        load_sources(grammar.origin(), &mut loader);
        let is_complete = loader.sources.len() == names.len();
        if is_complete { Self::new(loader.sources, loader.definitions) } else { Self::default() }
    }

    pub fn all(&self) -> &[Definition] {
        &self.all
    }

    /// Yields the entries that have an error, and that the compiler therefore left out of `grammar`.
    pub(super) fn list_dropped_entries(
        &self,
        grammar: &Grammar,
    ) -> impl Iterator<Item = &Definition> {
        self.all.iter().filter(|definition| {
            matches!(&definition.environment, Environment::Instance(Some(status)) if status.ends_with("lex-entry"))
                && grammar.find_entry(&definition.spelling).is_none()
        })
    }

    /// Returns the source file that a [`SourceLine`] or an error calls `file`.
    pub fn find_source(&self, file: &str) -> Option<&Source> {
        self.sources.iter().find(|source| *source.name == *file || format_file_name(source) == file)
    }

    /// Returns the definition of the type `name`, and its addenda.
    pub fn find_type(&self, name: &str) -> impl Iterator<Item = &Definition> {
        self.types.get(name).into_iter().flatten().map(|&index| &self.all[index])
    }

    /// Returns the definition of `name` at `location`, and its addenda.
    pub fn find_instance(&self, name: &str, location: Span) -> impl Iterator<Item = &Definition> {
        let homonyms = self.instances.get(&name.to_lowercase()).into_iter().flatten();
        let homonyms = homonyms.map(|&index| &self.all[index]);
        let main = homonyms.clone().find(|definition| definition.span == location);
        homonyms.filter(move |other| main.is_some_and(|main| main.environment == other.environment))
    }

    /// Returns the line on which `location` starts.
    pub fn get_line(&self, location: impl Into<Span>) -> Option<SourceLine> {
        let location = location.into();
        let source = self.sources.get(location.file as usize)?;
        let number = source.get_line_number(location.byte_range().start);
        Some(SourceLine {
            file: format_file_name(source),
            number,
            text: source.text.lines().nth(number - 1)?.trim().to_owned(),
        })
    }

    pub fn get_text(&self, span: Span) -> Option<&str> {
        self.sources.get(span.file as usize)?.text.get(span.byte_range())
    }

    pub(super) fn create_warning(&self, location: impl Into<Span>, message: impl Display) -> Error {
        let location = location.into();
        let create_located_error = |source: &Source| source.error(location.byte_range(), &message);
        let source = self.sources.get(location.file as usize);
        source.map_or_else(|| Error::new(&message), create_located_error).into_warning()
    }
}

/// A path inside the working directory is made relative.
fn format_file_name(source: &Source) -> String {
    let path = normalize_path(Path::new(&*source.name));
    let working_directory = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(working_directory).unwrap_or(&path).display().to_string()
}

/// Iterates over the terms of `body` at every depth.
pub(super) fn list_terms(body: &Conjunction) -> impl Iterator<Item = &Term> {
    let mut pending: Vec<&Term> = body.iter().collect();
    std::iter::from_fn(move || {
        let term = pending.pop()?;
        match term {
            Term::Matrix(pairs) => pending.extend(pairs.iter().flat_map(|(_, value)| value)),
            Term::List(members, ListEnd::Dotted(rest), _) => {
                pending.extend(members.iter().flatten().chain(rest));
            }
            Term::List(members, ..) | Term::DiffList(members, _) => {
                pending.extend(members.iter().flatten());
            }
            _ => {}
        }
        Some(term)
    })
}
