//! Appends a parse and its annotation to a profile, without changing any existing byte.

use encoding_rs::{UTF_16BE, UTF_16LE};

use super::items::ProfileItem;
use super::rows::{APPLICATION, RowBuffer, RunRow};
use super::storage::{SCHEMA_FILE, Transaction};
use super::tables::Profile;
use crate::files::Encoding;
use crate::{Error, Result};

/// The `run-comment` of the runs that hold appended parses.
const RUN_COMMENT: &str = "treebanking";

/// Identifies the run of an appended parse. Parses of the same session and mode share a run.
pub struct Session {
    pub grammar: String,
    /// When the grammar was loaded.
    pub start_date: String,
}

impl Transaction {
    /// Commits `item.parse` as the item's latest parse, and adds the item if its id is new.
    /// `profile` must come from [`Profile::open_locked`] on this transaction.
    pub fn append_parse(
        &self,
        profile: &Profile,
        session: &Session,
        item: &ProfileItem,
    ) -> Result<()> {
        let Some(parse) = &item.parse else { return Ok(()) };
        let mut schema = profile.schema.clone();
        let declarations = schema.add_standard_tables();
        let mut rows = RowBuffer::new(&schema);

        let run = RunRow {
            grammar: &session.grammar,
            environment: &parse.environment,
            comment: RUN_COMMENT,
            start_date: &session.start_date,
            item_count: None,
        };
        let run_id = match find_run(profile, &run)? {
            Some(run_id) => run_id,
            None => {
                let run_id = allocate_id(profile, "run", "run-id")?;
                rows.add_run(run_id, &run);
                run_id
            }
        };
        if !read_ids(profile, "item", "i-id")?.contains(&item.id) {
            rows.add_item(item);
        }
        rows.add_parse(run_id, item.id, allocate_id(profile, "parse", "parse-id")?, parse);

        if !declarations.is_empty() {
            // PyDelphin expects a file for each table that it is asked to read.
            for table in schema.tables.keys().skip(profile.schema.tables.len()) {
                rows.tables.entry(table).or_default();
            }
            rows.tables.insert(SCHEMA_FILE, declarations);
        }
        for (&table, text) in &rows.tables {
            let build_suffix = |content: &[u8]| {
                encode_suffix(content, text, profile.encoding).map_err(|cause| {
                    Error::new(format!("{}: {cause}", profile.directory.join(table).display()))
                })
            };
            match profile.snapshot.0.get(table) {
                Some(file) => self.stage_append(file, build_suffix)?,
                None => self.stage_table(table, &build_suffix(&[])?)?,
            }
        }
        self.commit()
    }
}

fn find_run(profile: &Profile, run: &RunRow) -> Result<Option<i64>> {
    let expected = [
        ("application", APPLICATION),
        ("run-comment", run.comment),
        ("grammar", run.grammar),
        ("environment", run.environment),
        ("start", run.start_date),
    ];
    let mut run_id = None;
    profile.for_each_row("run", |row| {
        if expected.iter().all(|(column, value)| row.get_text(column) == *value) {
            run_id = row.get_integer("run-id")?;
        }
        Ok(())
    })?;
    Ok(run_id)
}

fn read_ids(profile: &Profile, table: &str, column: &str) -> Result<Vec<i64>> {
    let mut ids = Vec::new();
    profile.for_each_row(table, |row| row.get_integer(column).map(|id| ids.extend(id)))?;
    Ok(ids)
}

fn allocate_id(profile: &Profile, table: &str, column: &str) -> Result<i64> {
    let max_id = read_ids(profile, table, column)?.into_iter().max().unwrap_or(0);
    max_id.checked_add(1).ok_or_else(|| Error::new(format!("{column} overflows after {max_id}")))
}

/// Encodes `text` for appending to `content`, after a line ending if `content` lacks a final one.
fn encode_suffix(content: &[u8], text: &str, encoding: &'static Encoding) -> Result<Vec<u8>> {
    let (encoding, bom_length) = Encoding::for_bom(content).unwrap_or((encoding, 0));
    let newline = encode_text("\n", encoding)?;
    let is_terminated = content.len() == bom_length || content.ends_with(&newline);
    let separator = if is_terminated { Vec::new() } else { newline };
    Ok([separator, encode_text(text, encoding)?].concat())
}

fn encode_text(text: &str, encoding: &'static Encoding) -> Result<Vec<u8>> {
    // `encoding_rs` decodes UTF-16 but does not encode it.
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return Ok(text.encode_utf16().flat_map(to_bytes).collect());
    }
    let (bytes, _, has_unmappable) = encoding.encode(text);
    if has_unmappable {
        let name = encoding.name();
        return Err(Error::new(format!("the new row has a character that {name} cannot encode")));
    }
    Ok(bytes.into_owned())
}
