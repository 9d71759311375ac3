//! Reads TDL files, resolving includes and environments, and collects their definitions.

use std::io::ErrorKind;
use std::mem::discriminant;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use super::actions::TdlStatement;
use super::ast::{Definition, Environment, LetterSet, Span};
use super::partial_definition::PartialDefinition;
use super::statements::StatementReader;
use crate::error::{Error, Result, Source};

const MAX_INCLUDE_DEPTH: usize = 50;
const MAX_FILES: usize = 10_000;
/// Reading stops after this many errors, because the file is probably not TDL.
const MAX_ERRORS: usize = 200;

/// Reads TDL files and normalises them to NFC. It continues after an error, so that one run reports
/// all errors.
pub struct Loader<'a> {
    read: &'a dyn Fn(&Path) -> Result<Source>,
    /// Indexed by [`Span::file`].
    pub sources: Vec<Source>,
    pub definitions: Vec<Definition>,
    pub letter_sets: Vec<LetterSet>,
    /// Errors and warnings.
    pub errors: Vec<Error>,
    /// An error for each `:include` of a file that does not exist. Reading continues, as in ACE.
    pub missing_includes: Vec<Error>,
    /// The definitions with syntax errors. Each has added one entry to `errors`.
    pub(super) partial_definitions: Vec<PartialDefinition>,
    /// The files being read, outermost first.
    include_stack: Vec<PathBuf>,
}

impl<'a> Loader<'a> {
    pub fn new(read: &'a dyn Fn(&Path) -> Result<Source>) -> Self {
        Self {
            read,
            sources: Vec::new(),
            definitions: Vec::new(),
            letter_sets: Vec::new(),
            errors: Vec::new(),
            missing_includes: Vec::new(),
            partial_definitions: Vec::new(),
            include_stack: Vec::new(),
        }
    }

    /// Reads the file at `path`, whose `.tdl` extension is optional, and the files that it
    /// includes.
    pub fn include(&mut self, path: &Path, environment: Environment) {
        self.visit_file(path, None, |loader, file| loader.read_file(file, environment));
    }

    /// Like [`Loader::include`], for the file that the setting at `span` names. If it does not
    /// exist, the error is added to `missing_includes`.
    pub fn include_optional(&mut self, name: &Path, span: Span, environment: Environment) {
        self.visit_file(name, Some(span), |loader, file| loader.read_file(file, environment));
    }

    /// Reads `source`, whose includes are relative to its name.
    pub fn add_source(&mut self, source: Source, environment: Environment) {
        let path = PathBuf::from(&*source.name);
        self.enter_file(path, source, |loader, file| loader.read_file(file, environment));
    }

    /// Calls `read` with the source index of the file at `path`, which the statement at
    /// `include_span` names.
    pub(super) fn visit_file(
        &mut self,
        path: &Path,
        include_span: Option<Span>,
        read: impl FnOnce(&mut Self, u32),
    ) {
        let path = match (include_span, self.include_stack.last().and_then(|file| file.parent())) {
            (Some(_), Some(directory)) => directory.join(path),
            _ => path.to_owned(),
        };
        // Paths in messages omit `..`, unless a symbolic link before it makes it significant.
        let resolve_parent = |path: &Path| path.parent()?.canonicalize().ok();
        let normalized = normalize_path(&path);
        let path = if normalized != path && resolve_parent(&normalized) == resolve_parent(&path) {
            normalized
        } else {
            path
        };
        match (self.resolve_include(&path), include_span) {
            (Ok((path, source)), _) => self.enter_file(path, source, read),
            (Err(error), Some(span)) if error.io_kind() == Some(ErrorKind::NotFound) => {
                let source = &self.sources[span.file as usize];
                self.missing_includes.push(source.error(span.byte_range(), error));
            }
            (Err(error), Some(span)) => self.report_error(span, error),
            (Err(error), None) => self.errors.push(error),
        }
    }

    fn resolve_include(&self, path: &Path) -> Result<(PathBuf, Source)> {
        if self.include_stack.len() >= MAX_INCLUDE_DEPTH || self.sources.len() >= MAX_FILES {
            return Err(Error::new(format!(
                "includes exceed the maximum depth ({MAX_INCLUDE_DEPTH}) or file count ({MAX_FILES})"
            )));
        }
        let has_tdl_extension = path.extension().is_some_and(|extension| extension == "tdl");
        let tdl_path =
            if has_tdl_extension { path.to_owned() } else { path.with_added_extension("tdl") };
        let mut result = (self.read)(&tdl_path).map(|source| (tdl_path.clone(), source));
        let is_missing = |error: &Error| error.io_kind() == Some(ErrorKind::NotFound);
        for fallback_path in [path.to_owned(), tdl_path.with_added_extension("gz")] {
            if fallback_path != tdl_path && result.as_ref().is_err_and(is_missing) {
                match (self.read)(&fallback_path) {
                    Err(error) if is_missing(&error) => {}
                    fallback => result = fallback.map(|source| (fallback_path, source)),
                }
            }
        }
        let (path, source) = result?;
        if self
            .include_stack
            .iter()
            .any(|open_path| normalize_path(open_path) == normalize_path(&path))
        {
            return Err(Error::new(format!("{} includes itself", source.name)));
        }
        Ok((path, source))
    }

    fn enter_file(&mut self, path: PathBuf, source: Source, read: impl FnOnce(&mut Self, u32)) {
        if u32::try_from(source.text.len()).is_err() {
            return self.errors.push(Error::new(format!("{}: larger than 4 GB", source.name)));
        }
        self.sources.push(source);
        self.include_stack.push(path);
        read(self, self.sources.len() as u32 - 1);
        self.include_stack.pop();
    }

    fn read_file(&mut self, file: u32, environment: Environment) {
        self.read_statements(file, 0..self.sources[file as usize].text.len(), environment);
    }

    pub(super) fn read_statements(
        &mut self,
        file: u32,
        bytes: Range<usize>,
        outer_environment: Environment,
    ) {
        let source = self.sources[file as usize].clone();
        let mut open_blocks: Vec<(Environment, Span)> = Vec::new();
        for (statement, span) in StatementReader::new(&source, file, bytes) {
            if self.has_too_many_errors() {
                return;
            }
            let environment =
                || open_blocks.last().map_or(&outer_environment, |(inner, _)| inner).clone();
            match statement {
                Err(error) => {
                    self.errors.push(error);
                    self.partial_definitions.extend(PartialDefinition::recover(
                        &source.text,
                        span,
                        environment(),
                    ));
                }
                Ok(TdlStatement::Definition(definition)) => {
                    if definition.body.is_empty() && !definition.is_addendum {
                        self.report_error(span, "a definition needs more than a docstring");
                    } else {
                        self.definitions
                            .push(Definition { environment: environment(), ..definition });
                    }
                }
                Ok(TdlStatement::LetterSet(set)) => self.letter_sets.push(set),
                Ok(TdlStatement::Begin(inner)) => open_blocks.push((inner, span)),
                Ok(TdlStatement::End(ended)) => {
                    if open_blocks
                        .pop()
                        .is_none_or(|(last, _)| discriminant(&last) != discriminant(&ended))
                    {
                        self.report_error(span, "this `:end` matches no `:begin`");
                    }
                }
                Ok(TdlStatement::Include(name)) => {
                    self.visit_file(Path::new(&name), Some(span), |loader, file| {
                        loader.read_file(file, environment());
                    });
                }
            }
        }
        if let Some(&(_, span)) = open_blocks.last() {
            self.report_warning(span, "this `:begin` has no `:end`");
        }
    }

    pub(super) fn has_too_many_errors(&self) -> bool {
        self.errors.len() >= MAX_ERRORS && !self.errors.iter().all(Error::is_warning)
    }

    pub(super) fn report_warning(&mut self, span: Span, message: impl std::fmt::Display) {
        let source = &self.sources[span.file as usize];
        self.errors.push(source.error(span.byte_range(), message).into_warning());
    }

    pub(super) fn report_error(&mut self, span: Span, message: impl std::fmt::Display) {
        self.errors.push(self.sources[span.file as usize].error(span.byte_range(), message));
    }
}

/// Resolves the `.` and `..` components of `path` lexically, without accessing the file system.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normalized.file_name().is_some() => _ = normalized.pop(),
            other => normalized.push(other),
        }
    }
    normalized
}
