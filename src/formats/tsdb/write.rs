//! Writes a run as a profile. It may replace an earlier run, but never an annotator's work.

use std::path::Path;
use std::time::SystemTime;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::items::ProfileItem;
use super::rows::{RowBuffer, RunRow, format_date};
use super::schema::ProfileSchema;
use super::storage::{SCHEMA_FILE, Transaction, is_profile, validate_profile_path};
use super::tables::Profile;
use crate::files::{Encoding, UTF_8};
use crate::{Error, Result};

const ANNOTATION_TABLES: [&str; 3] = ["tree", "preference", "decision"];

/// The `run-comment` of a run that was added to an existing skeleton.
const ORIGINAL_SKELETON_COMMENT: &str = "skeleton: original";

/// The text of the skeleton tables, by table name.
type Skeleton = IndexMap<String, String>;

/// The destination of a run.
pub struct RunWriter<'a> {
    directory: &'a Path,
    /// The profile that the items come from. Its schema and skeleton tables are kept.
    source: Option<&'a Profile>,
    start_time: SystemTime,
}

/// Writes `items` as a profile with the standard schema.
#[cfg(feature = "internals")]
pub fn write_items(directory: &Path, grammar: &str, items: &[ProfileItem]) -> Result<()> {
    RunWriter::new(directory, None)?.write(grammar, items)
}

impl<'a> RunWriter<'a> {
    /// Returns an error before any parsing if `directory` cannot take a run.
    pub fn new(directory: &'a Path, source: Option<&'a Profile>) -> Result<Self> {
        validate_profile_path(directory)?;
        let writer = Self { directory, source, start_time: SystemTime::now() };
        if is_profile(directory) {
            let existing = Profile::open(directory, writer.get_existing_encoding())?;
            validate_no_annotations(&existing)?;
            let existing_skeleton = read_skeleton(&existing)?;
            if !writer.is_replaceable(&existing, &existing_skeleton)? {
                let skeleton = source.map(read_skeleton).transpose()?.unwrap_or_default();
                validate_rows_are_kept(directory, &existing_skeleton, &skeleton)?;
            }
        }
        Ok(writer)
    }

    /// The source, if the run is written back to it.
    fn get_in_place_source(&self) -> Option<&Profile> {
        let directory = self.directory.canonicalize().ok()?;
        self.source
            .filter(|source| source.directory.canonicalize().is_ok_and(|path| path == directory))
    }

    /// The encoding of the profile that is being replaced.
    fn get_existing_encoding(&self) -> &'static Encoding {
        self.get_in_place_source().map_or(UTF_8, |source| source.encoding)
    }

    /// Whether `skeleton`, which belongs to `existing`, holds no user's work. One that is parsed in
    /// place always counts as the user's.
    fn is_replaceable(&self, existing: &Profile, skeleton: &Skeleton) -> Result<bool> {
        let is_empty = skeleton.values().all(String::is_empty);
        Ok(is_empty || (self.get_in_place_source().is_none() && is_generated(existing, skeleton)?))
    }

    /// Replaces the profile's tables in one transaction, and validates it again under the lock.
    pub fn write(&self, grammar: &str, items: &[ProfileItem]) -> Result<()> {
        let transaction = Transaction::begin(self.directory)?;
        let existing = Profile::open_locked(&transaction, self.get_existing_encoding())?;
        validate_no_annotations(&existing)?;

        let mut schema =
            self.source.map_or_else(ProfileSchema::default, |source| source.schema.clone());
        schema.add_standard_tables();
        let skeleton = match self.source {
            Some(source) => read_skeleton(source)?,
            None => {
                let mut rows = RowBuffer::new(&schema);
                items.iter().for_each(|item| rows.add_item(item));
                Skeleton::from([(
                    "item".to_owned(),
                    rows.tables.swap_remove("item").unwrap_or_default(),
                )])
            }
        };
        let existing_skeleton = read_skeleton(&existing)?;
        let comment = if self.is_replaceable(&existing, &existing_skeleton)? {
            format_skeleton_digest(&skeleton)
        } else {
            validate_rows_are_kept(self.directory, &existing_skeleton, &skeleton)?;
            ORIGINAL_SKELETON_COMMENT.to_owned()
        };

        let rows = self.build_run_rows(&schema, grammar, &comment, items);
        let mut tables: IndexMap<&str, &str> = IndexMap::new();
        let names = existing.schema.tables.keys().chain(schema.tables.keys());
        tables.extend(names.map(|name| (name.as_str(), "")));
        tables.extend(skeleton.iter().map(|(name, text)| (name.as_str(), text.as_str())));
        tables.extend(rows.tables.iter().map(|(&name, text)| (name, text.as_str())));
        tables.insert(SCHEMA_FILE, &schema.text);
        for (table, text) in tables {
            let is_unchanged = existing.encoding == UTF_8
                && existing.snapshot.0.contains_key(table)
                && existing_skeleton.get(table).is_some_and(|existing_text| existing_text == text);
            if !is_unchanged {
                transaction.stage_table(table, text.as_bytes())?;
            }
        }
        transaction.commit()
    }

    /// Builds one run for each distinct [`super::Parse::environment`].
    fn build_run_rows<'s>(
        &self,
        schema: &'s ProfileSchema,
        grammar: &str,
        comment: &str,
        items: &[ProfileItem],
    ) -> RowBuffer<'s> {
        let parses = || items.iter().filter_map(|item| Some((item.id, item.parse.as_ref()?)));
        let (mut rows, mut environments) = (RowBuffer::new(schema), IndexSet::new());
        for (item_id, parse) in parses() {
            let (run_index, _) = environments.insert_full(parse.environment.as_str());
            rows.add_parse(run_index as i64, item_id, item_id, parse);
        }
        if environments.is_empty() {
            environments.insert("");
        }
        let start_date = &format_date(self.start_time);
        for (environment, run_id) in environments.into_iter().zip(0..) {
            let item_count =
                Some(parses().filter(|(_, parse)| parse.environment == environment).count());
            rows.add_run(run_id, &RunRow { grammar, environment, comment, start_date, item_count });
        }
        rows
    }
}

fn validate_no_annotations(profile: &Profile) -> Result<()> {
    for table in ANNOTATION_TABLES {
        if !profile.read_bytes(table)?.trim_ascii().is_empty() {
            let directory = profile.directory.display();
            return Err(Error::new(format!(
                "{directory}: saving would erase its treebank decisions"
            ))
            .with_help("save the run in another directory"));
        }
    }
    Ok(())
}

fn read_skeleton(profile: &Profile) -> Result<Skeleton> {
    let mut skeleton = Skeleton::new();
    for table in profile.schema.skeleton_tables() {
        let text: &mut String = skeleton.entry(table.to_owned()).or_default();
        profile.for_each_row(table, |row| {
            text.extend([row.line, "\n"]);
            Ok(())
        })?;
    }
    Ok(skeleton)
}

/// The `run-comment` of a run that wrote `skeleton`. A later edit of any row invalidates it.
fn format_skeleton_digest(skeleton: &Skeleton) -> String {
    let tables = skeleton.values().filter(|text| !text.is_empty());
    let digest = tables.fold(0, |digest, text| digest ^ xxh3_64(text.as_bytes()));
    format!("skeleton: {digest:016x}")
}

/// Whether Headward wrote `skeleton` with an earlier run, and it has not been edited since.
fn is_generated(profile: &Profile, skeleton: &Skeleton) -> Result<bool> {
    let digest = format_skeleton_digest(skeleton);
    let (mut has_digest, mut is_legacy) = (false, false);
    profile.for_each_row("run", |row| {
        let comment = row.get_text("run-comment");
        has_digest |= comment == digest;
        is_legacy |= comment.is_empty() && row.get_text("application").starts_with("headward ");
        Ok(())
    })?;
    if has_digest || !is_legacy {
        return Ok(has_digest);
    }
    // Version 0.1.0 recorded no digest. Its items count as generated if they have no annotations.
    let mut is_annotated = skeleton.iter().any(|(table, text)| table != "item" && !text.is_empty());
    profile.for_each_row("item", |row| {
        let mut names = row
            .column_names()
            .filter(|name| !["i-id", "i-input", "i-wf", "i-length"].contains(name));
        is_annotated |= names.any(|name| !matches!(&*row.get_text(name), "" | "-1"));
        Ok(())
    })?;
    Ok(!is_annotated)
}

fn validate_rows_are_kept(directory: &Path, old: &Skeleton, new: &Skeleton) -> Result<()> {
    for (table, old_text) in old {
        let new_rows: FxHashSet<_> = new.get(table).iter().flat_map(|text| text.lines()).collect();
        if old_text.lines().any(|row| !new_rows.contains(row)) {
            let directory = directory.display();
            return Err(Error::new(format!(
                "{directory}: saving would erase rows of its `{table}` table"
            ))
            .with_help(
                "save the run in another directory, or use this profile as the only input",
            ));
        }
    }
    Ok(())
}
