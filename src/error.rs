//! The one error type: a message, a kind, a location in a user's file, and a help text.

use std::any::Any;
use std::fmt::{self, Display};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use miette::{Diagnostic, LabeledSpan, NamedSource, Severity, SourceCode};

/// A result whose error type is [`Error`] by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A named text. Clones share it.
#[derive(Clone, Debug)]
pub struct Source {
    /// The name that error messages cite, usually a path.
    pub name: Arc<str>,
    /// The content.
    pub text: Arc<str>,
}

impl Source {
    /// Creates a source from its `name` and its `text`.
    pub fn new(name: impl Into<Arc<str>>, text: impl Into<Arc<str>>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// Returns the one-based number of the line that contains the byte at `offset`.
    pub fn get_line_number(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    /// Returns an error located at the range `bytes`, which may be empty.
    pub fn error(&self, bytes: Range<usize>, message: impl Display) -> Error {
        let start = self.text.floor_char_boundary(bytes.start);
        let end = self.text.ceil_char_boundary(bytes.end).max(start);
        let mut error = Error::new(message);
        let line_start = self.text[..start].rfind('\n').map_or(0, |offset| offset + 1);
        let column = 1 + self.text[line_start..start].chars().count();
        let location =
            Location { file: self.name.clone(), line: self.get_line_number(start), column };
        error.0.location = Some(location);
        error.0.excerpt = Some((NamedSource::new(&*self.name, self.text.clone()), start..end));
        error
    }

    /// Returns an error located at `part`, which is a slice of this text, such as one of its lines.
    pub fn error_in(&self, part: &str, message: impl Display) -> Error {
        let start = part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        self.error(start..start + part.len(), message)
    }
}

/// An error or a warning. It displays as one line; as a [`Diagnostic`] it also shows the source.
#[derive(Clone, Debug)]
pub struct Error(Box<ErrorDetails>);

#[derive(Clone, Debug, Default)]
struct ErrorDetails {
    message: String,
    kind: ErrorKind,
    location: Option<Location>,
    excerpt: Option<(NamedSource<Arc<str>>, Range<usize>)>,
    help: Option<String>,
    related: Vec<Error>,
    is_warning: bool,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, a sentence or an argument is invalid.
    #[default]
    InvalidInput,
    /// A file could not be read or written.
    Io(std::io::ErrorKind),
    /// A limit on time, memory or size was exceeded.
    Limit,
    /// Headward panicked, which is a bug.
    Internal,
}

/// A position in a text file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The path, as the user gave it.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
}

impl Error {
    /// Creates an error of the kind [`ErrorKind::InvalidInput`].
    pub fn new(message: impl Display) -> Self {
        Self(Box::new(ErrorDetails { message: message.to_string(), ..ErrorDetails::default() }))
    }

    /// Reports a panic that was caught while `activity` was in progress.
    pub fn from_panic(activity: impl Display, payload: &(dyn Any + Send)) -> Self {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("panic");
        Self::new(format!(
            "internal error while {activity}: {cause}; this is a bug in Headward, please report it"
        ))
        .with_kind(ErrorKind::Internal)
    }

    /// Creates an error for a failure to read or write `path`.
    pub fn io(path: &Path, cause: std::io::Error) -> Self {
        let mut error = Self::from(cause);
        error.0.message = format!("{}: {}", path.display(), error.0.message);
        error
    }

    /// Puts `prefix`, such as the name of a record, before the message.
    pub(crate) fn with_prefix(mut self, prefix: impl Display) -> Self {
        self.0.message = format!("{prefix}: {}", self.0.message);
        self
    }

    /// Replaces the kind.
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Returns the cause of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Returns the message, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Returns the location in a file, if the error has one.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// Adds a text that says how to fix the error.
    pub fn with_help(mut self, help: impl Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    /// Adds `others`, which are related locations or other errors of the same run.
    pub fn with_related(mut self, others: impl IntoIterator<Item = Error>) -> Self {
        self.0.related.extend(others);
        self
    }

    /// Sets the severity to warning.
    pub fn into_warning(mut self) -> Self {
        self.0.is_warning = true;
        self
    }

    /// Sets the severity to error.
    pub fn into_error(mut self) -> Self {
        self.0.is_warning = false;
        self
    }

    /// Returns whether the severity is warning.
    pub fn is_warning(&self) -> bool {
        self.0.is_warning
    }

    /// Returns the kind of the underlying I/O error, if there is one.
    pub fn io_kind(&self) -> Option<std::io::ErrorKind> {
        if let ErrorKind::Io(kind) = self.0.kind { Some(kind) } else { None }
    }

    /// Returns the first of `errors` with the others related to it, or `Ok` if there are none.
    pub fn gather(errors: impl IntoIterator<Item = Error>) -> Result<()> {
        let mut errors = errors.into_iter();
        errors.next().map_or(Ok(()), |first| Err(first.with_related(errors)))
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::new(&cause).with_kind(ErrorKind::Io(cause.kind()))
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Location { file, line, .. }) = self.location() {
            write!(formatter, "{file}:{line}: ")?;
        }
        formatter.write_str(self.message())
    }
}

impl std::error::Error for Error {}

impl Diagnostic for Error {
    fn severity(&self) -> Option<Severity> {
        Some(if self.0.is_warning { Severity::Warning } else { Severity::Error })
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(self.0.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.0.excerpt.as_ref()?.0)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let bytes = self.0.excerpt.as_ref()?.1.clone();
        Some(Box::new(std::iter::once(LabeledSpan::underline(bytes))))
    }

    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn Diagnostic> + '_>> {
        Some(Box::new(self.0.related.iter().map(|error| error as &dyn Diagnostic)))
    }
}
