//! The text of a table: one row per line, with `@` between the fields.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::schema::{Column, ProfileSchema};
use super::storage::{ProfileFingerprint, SCHEMA_FILE, Snapshot, Transaction};
use crate::error::Source;
use crate::files::{self, Encoding, TextDecoder};
use crate::{Error, Result};

/// One version of a profile. Later transactions do not affect it.
pub struct Profile {
    pub(super) directory: PathBuf,
    pub(super) encoding: &'static Encoding,
    pub(super) schema: ProfileSchema,
    pub(super) snapshot: Snapshot,
}

impl Profile {
    pub fn open(directory: &Path, encoding: &'static Encoding) -> Result<Self> {
        let profile = Self::from_snapshot(directory, Snapshot::open(directory)?, encoding)?;
        if !profile.snapshot.0.contains_key(SCHEMA_FILE) {
            let directory = directory.display();
            return Err(Error::new(format!(
                "{directory}: not a profile: it has no `{SCHEMA_FILE}`"
            )));
        }
        Ok(profile)
    }

    /// Opens the profile that `transaction` has locked. A new one has no tables.
    pub fn open_locked(transaction: &Transaction, encoding: &'static Encoding) -> Result<Self> {
        Self::from_snapshot(transaction.directory(), transaction.open_snapshot()?, encoding)
    }

    fn from_snapshot(
        directory: &Path,
        snapshot: Snapshot,
        encoding: &'static Encoding,
    ) -> Result<Self> {
        let schema = match snapshot.0.get(SCHEMA_FILE) {
            Some(file) => {
                let name = file.path.display().to_string();
                ProfileSchema::parse(&files::decode(&name, &file.read()?, encoding)?)?
            }
            None => ProfileSchema::default(),
        };
        Ok(Self { directory: directory.to_owned(), encoding, schema, snapshot })
    }

    pub fn compute_fingerprint(&self) -> Result<ProfileFingerprint> {
        self.snapshot.compute_fingerprint()
    }

    /// Reads the decompressed bytes of a table. A table without a file is empty.
    pub(super) fn read_bytes(&self, table: &str) -> Result<Vec<u8>> {
        self.snapshot.0.get(table).map_or(Ok(Vec::new()), |file| file.read())
    }

    /// Calls `visit` for each row of `table`, in order.
    pub(super) fn for_each_row(
        &self,
        table: &str,
        mut visit: impl FnMut(ProfileRow) -> Result<()>,
    ) -> Result<()> {
        let Some(file) = self.snapshot.0.get(table) else { return Ok(()) };
        let name = file.path.display().to_string();
        let text = TextDecoder::new(self.encoding).decode_file(&name, &file.read()?)?;
        let source = Source::new(name, text);
        let columns = self.schema.tables.get(table);
        for line in split_rows(&source.text, columns.map_or(0, Vec::len)) {
            let Some(columns) = columns else {
                return Err(source.error_in(line, format!("`{SCHEMA_FILE}` has no table {table}")));
            };
            let fields: Vec<_> = line.split('@').collect();
            if fields.len() != columns.len() {
                let (actual, expected) = (fields.len(), columns.len());
                return Err(source
                    .error_in(
                        line,
                        format!("{actual} fields, but `{SCHEMA_FILE}` gives {expected}"),
                    )
                    .with_help(r"inside a field, `@` is written `\s` and a line break `\n`"));
            }
            visit(ProfileRow { source: &source, line, columns, fields })?;
        }
        Ok(())
    }
}

/// Splits `text` into its non-blank rows. A carriage return inside a line is part of a field, as
/// PyDelphin writes it, unless the line has more than `column_count` fields.
fn split_rows(text: &str, column_count: usize) -> impl Iterator<Item = &str> {
    let split_line = move |line| {
        let line = str::trim_matches(line, '\r');
        let has_several_rows = line.contains('\r') && line.split('@').count() > column_count;
        line.splitn(if has_several_rows { usize::MAX } else { 1 }, '\r')
    };
    // Files that were concatenated have byte-order marks at the start of rows.
    let rows = text.split('\n').flat_map(split_line).map(|row| row.trim_start_matches('\u{feff}'));
    rows.filter(|row| !row.trim().is_empty())
}

pub(super) struct ProfileRow<'a> {
    source: &'a Source,
    pub line: &'a str,
    columns: &'a [Column],
    fields: Vec<&'a str>,
}

impl ProfileRow<'_> {
    /// A column that the schema lacks is empty.
    fn get_field(&self, column: &str) -> &str {
        let index = self.columns.iter().position(|candidate| candidate.name == column);
        index.map_or(&self.line[..0], |index| self.fields[index])
    }

    pub fn get_text(&self, column: &str) -> String {
        unescape_field(&files::compose(self.get_field(column)))
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    pub fn get_integer(&self, column: &str) -> Result<Option<i64>> {
        match self.get_field(column).trim() {
            "" => Ok(None),
            text => {
                text.parse().map(Some).map_err(|_| self.create_error(column, "not a whole number"))
            }
        }
    }

    /// Returns `None` for a negative value, which means that the count is unknown.
    pub fn get_count<T: TryFrom<i64>>(&self, column: &str) -> Result<Option<T>> {
        Ok(self.get_integer(column)?.and_then(|count| count.try_into().ok()))
    }

    pub fn get_key(&self, column: &str) -> Result<i64> {
        self.get_integer(column)?.ok_or_else(|| self.create_error(column, "no value"))
    }

    pub fn create_error(&self, column: &str, cause: impl Display) -> Error {
        self.source.error_in(self.get_field(column), format!("{column}: {cause}"))
    }
}

/// A backslash that starts no escape sequence is literal, as users type it in test items.
fn unescape_field(field: &str) -> String {
    let (mut text, mut rest) = (String::with_capacity(field.len()), field);
    while let Some((before, after)) = rest.split_once('\\') {
        let (character, length) = match after.as_bytes().first() {
            Some(b's') => ('@', 1),
            Some(b'n') => ('\n', 1),
            Some(b'\\') => ('\\', 1),
            _ => ('\\', 0),
        };
        text.push_str(before);
        text.push(character);
        rest = &after[length..];
    }
    text + rest
}

fn escape_field(text: &str) -> String {
    // A NUL would make the table undecodable.
    let text = files::normalize(text).replace('\0', "\u{fffd}");
    text.replace('\\', r"\\").replace('@', r"\s").replace('\n', r"\n")
}

pub(super) type Fields<'a> = [(&'a str, &'a dyn Display)];

/// Formats a row without its line ending. The first value given for a column is used.
pub(super) fn format_row(columns: &[Column], fields: &Fields) -> String {
    let format_field = |column: &Column| match fields.iter().find(|(name, _)| *name == column.name)
    {
        Some((_, value)) => escape_field(&value.to_string()),
        None => column.default_value().to_owned(),
    };
    columns.iter().map(format_field).join("@")
}
