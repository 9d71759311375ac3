//! Reads a profile as a list of items, each with its latest parse and annotation.

use std::ops::Range;
use std::path::Path;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::tables::{Profile, ProfileRow};
use crate::files::Encoding;
use crate::formats::mrs::split_quoted;
use crate::{Error, Result};

/// In the `comment` of a parse whose `readings` counts only the recorded results.
pub(super) const LOWER_BOUND_COMMENT: &str = "(:readings-lower-bound . t)";
/// Among the `flags` of a result, it precedes the quoted [`ResultRecord::arguments`].
pub(super) const ARGUMENTS_FLAG: &str = "(:arguments . ";
/// The `protocol` of a run that stores packed forests and leaves `readings` at 0.
const FULL_FOREST_PROTOCOL: i64 = 2;
/// The `t-version` of all decisions that the full-forest treebanker writes.
const UNVERSIONED: i64 = -1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProfileItem {
    pub id: i64,
    pub input: String,
    /// `None` if the item is marked as neither grammatical nor ungrammatical.
    pub is_grammatical: Option<bool>,
    /// The item's other columns, such as `i-gloss`, as pairs of a name and a value.
    pub extra_columns: Vec<(String, String)>,
    /// The latest parse, if there is one.
    pub parse: Option<Parse>,
}

impl ProfileItem {
    pub fn annotation(&self) -> Option<&Annotation> {
        self.parse.as_ref()?.annotation.as_ref()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parse {
    /// The total number of readings, if it is known.
    pub readings: Option<u64>,
    pub milliseconds: Option<u64>,
    pub edges: Option<u64>,
    pub error: String,
    /// `ninputs` and `p-input`: the tokens before token mapping.
    pub input_tokens: TokenList,
    /// `ntokens` and `p-tokens`: the tokens after token mapping.
    pub mapped_tokens: TokenList,
    /// The `environment` of its run, in which Headward records the parsing mode.
    pub environment: String,
    /// Best first. There may be fewer than `readings`.
    pub results: Vec<ResultRecord>,
    /// The latest version of the annotation, if there is one.
    pub annotation: Option<Annotation>,
}

impl Parse {
    /// Returns the preferred result or, unless the annotation rejects them all, the first.
    pub fn best_result(&self) -> Option<&ResultRecord> {
        let is_rejected = self.annotation.as_ref().is_some_and(|annotation| annotation.is_rejected);
        self.preferred_results().chain(&self.results).next().filter(|_| !is_rejected)
    }

    /// The results that the annotation accepts.
    pub fn preferred_results(&self) -> impl Iterator<Item = &ResultRecord> {
        let indices = self.annotation.iter().flat_map(|annotation| &annotation.preferred);
        indices.filter_map(|&index| self.results.get(index))
    }
}

/// A token lattice. The default value means that it was not recorded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TokenList {
    pub count: Option<usize>,
    /// The tokens in the YY format.
    pub text: String,
}

/// One reading as text. A field that was not recorded is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResultRecord {
    pub derivation: String,
    /// The text of a realisation.
    pub surface: String,
    pub tree: String,
    pub mrs: String,
    /// The argument structure as JSON, which Headward keeps among the result's `flags`.
    pub arguments: String,
}

/// One version of an item's annotation.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Annotation {
    /// Indices into [`Parse::results`].
    pub preferred: Vec<usize>,
    /// Whether every reading was rejected. If not, and none is preferred, the item is unannotated.
    pub is_rejected: bool,
    pub decisions: Vec<Decision>,
    /// `t-version`, which grows with each save of the item.
    pub version: i64,
    pub author: String,
    /// When the version was saved, as the profile spells it.
    pub date: String,
    pub comment: String,
}

/// A discriminant that was accepted or rejected.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Decision {
    pub is_accepted: bool,
    /// Whether a tool derived it from the annotator's decisions or from the chosen reading.
    pub is_inferred: bool,
    /// What `key` names, by \[incr tsdb()\]'s codes: 2 a lexical type, 3 a constituent, 7 a chain
    /// of rules.
    pub kind: i64,
    pub key: String,
    pub value: String,
    pub span: Range<usize>,
}

/// Reads the items of the profile in `directory`.
pub fn read_items(directory: &Path, encoding: &'static Encoding) -> Result<Vec<ProfileItem>> {
    Profile::open(directory, encoding)?.read_items()
}

/// A parse while its rows are being collected.
struct ParseRecord {
    item_id: i64,
    parse: Parse,
    /// The ids of the preferred results whose rows have not been read yet.
    pending_result_ids: Vec<i64>,
}

/// By `parse-id`.
type ParseRecords = IndexMap<i64, ParseRecord>;

impl Profile {
    pub fn read_items(&self) -> Result<Vec<ProfileItem>> {
        self.read_validated_items(|_| Ok(()))
    }

    /// Reads the items, and calls `validate_result` for the row of each preferred result.
    pub(super) fn read_validated_items(
        &self,
        validate_result: impl Fn(&ProfileRow) -> Result<()>,
    ) -> Result<Vec<ProfileItem>> {
        let mut records = self.read_parses()?;
        self.read_annotations(&mut records)?;
        self.read_results(&mut records, validate_result)?;
        let mut latest_parses = FxHashMap::default();
        for (parse_id, record) in records {
            if let Some(result_id) = record.pending_result_ids.first() {
                return Err(Error::new(format!(
                    "{}: parse {parse_id} prefers result {result_id}, which is not in `result`",
                    self.directory.display()
                )));
            }
            latest_parses.insert(record.item_id, record.parse);
        }
        let mut items = IndexMap::new();
        self.for_each_row("item", |row| {
            let id = row.get_key("i-id")?;
            let names = row.column_names().filter(|name| !["i-id", "i-input"].contains(name));
            let item = ProfileItem {
                id,
                input: row.get_text("i-input"),
                is_grammatical: match row.get_integer("i-wf")? {
                    Some(0) => Some(false),
                    Some(1) => Some(true),
                    _ => None,
                },
                extra_columns: names.map(|name| (name.to_owned(), row.get_text(name))).collect(),
                parse: latest_parses.remove(&id),
            };
            match items.insert(id, item) {
                Some(_) => Err(row.create_error("i-id", format!("{id} is used twice"))),
                None => Ok(()),
            }
        })?;
        Ok(items.into_values().collect())
    }

    fn read_parses(&self) -> Result<ParseRecords> {
        let mut runs = FxHashMap::default();
        self.for_each_row("run", |row| {
            let is_full_forest =
                matches!(row.get_integer("protocol"), Ok(Some(FULL_FOREST_PROTOCOL)));
            runs.insert(row.get_integer("run-id")?, (is_full_forest, row.get_text("environment")));
            Ok(())
        })?;
        let mut records = ParseRecords::new();
        self.for_each_row("parse", |row| {
            let parse_id = row.get_key("parse-id")?;
            let run = runs.get(&row.get_integer("run-id")?);
            let (is_full_forest, environment) = run.cloned().unwrap_or_default();
            let readings = row.get_count("readings")?;
            let is_lower_bound = (is_full_forest && readings == Some(0))
                || row.get_text("comment").contains(LOWER_BOUND_COMMENT);
            let parse = Parse {
                readings: if is_lower_bound { None } else { readings },
                milliseconds: row.get_count("total")?,
                edges: row.get_count("pedges")?,
                error: row.get_text("error"),
                input_tokens: read_token_list(&row, "ninputs", "p-input"),
                mapped_tokens: read_token_list(&row, "ntokens", "p-tokens"),
                environment,
                ..Parse::default()
            };
            let item_id = row.get_key("i-id")?;
            records
                .insert(parse_id, ParseRecord { item_id, parse, pending_result_ids: Vec::new() });
            Ok(())
        })?;
        Ok(records)
    }

    /// Keeps the highest `t-version` of each parse.
    fn read_annotations(&self, records: &mut ParseRecords) -> Result<()> {
        for table in ["tree", "preference", "decision"] {
            self.for_each_row(table, |row| {
                let record = get_record(&row, records)?;
                let version = row.get_integer("t-version")?.unwrap_or(UNVERSIONED);
                let annotation = (record.parse.annotation)
                    .get_or_insert_with(|| Annotation { version, ..Annotation::default() });
                if version > annotation.version && table != "decision" {
                    *annotation = Annotation { version, ..Annotation::default() };
                    record.pending_result_ids.clear();
                }
                if version != annotation.version && (table, version) != ("decision", UNVERSIONED) {
                    return Ok(());
                }
                match table {
                    "tree" => {
                        // A positive value counts the accepted trees, and -1 means unannotated.
                        annotation.is_rejected = row.get_integer("t-active")? == Some(0);
                        annotation.author = row.get_text("t-author");
                        annotation.date = row.get_text("t-end");
                        annotation.comment = row.get_text("t-comment");
                    }
                    "decision" => annotation.decisions.extend(read_decision(&row)?),
                    _ => {
                        let result_id = row.get_key("result-id")?;
                        if !annotation.is_rejected
                            && !record.pending_result_ids.contains(&result_id)
                        {
                            record.pending_result_ids.push(result_id);
                        }
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn read_results(
        &self,
        records: &mut ParseRecords,
        validate_result: impl Fn(&ProfileRow) -> Result<()>,
    ) -> Result<()> {
        self.for_each_row("result", |row| {
            let ParseRecord { parse, pending_result_ids, .. } = get_record(&row, records)?;
            let result_id = row.get_key("result-id")?;
            if let Some(annotation) = &mut parse.annotation
                && let Some(index) = pending_result_ids.iter().position(|&id| id == result_id)
            {
                validate_result(&row)?;
                pending_result_ids.swap_remove(index);
                annotation.preferred.push(parse.results.len());
            }
            // Some tools write 0 in the columns that they do not fill.
            let [derivation, surface, tree, mrs] =
                ["derivation", "surface", "tree", "mrs"].map(|column| {
                    let text = row.get_text(column);
                    if text == "0" { String::new() } else { text }
                });
            let flags = row.get_text("flags");
            let arguments =
                flags.split_once(ARGUMENTS_FLAG).and_then(|(_, rest)| split_quoted(rest));
            let arguments = arguments.unwrap_or_default().0;
            parse.results.push(ResultRecord { derivation, surface, tree, mrs, arguments });
            // A treebanker may add the chosen result without updating `readings`.
            parse.readings.take_if(|count| *count < parse.results.len() as u64);
            Ok(())
        })
    }
}

fn get_record<'a>(row: &ProfileRow, records: &'a mut ParseRecords) -> Result<&'a mut ParseRecord> {
    let id = row.get_key("parse-id")?;
    records
        .get_mut(&id)
        .ok_or_else(|| row.create_error("parse-id", format!("{id} is not in `parse`")))
}

/// No command depends on the count, so a malformed one is treated as unknown.
fn read_token_list(row: &ProfileRow, count_column: &str, text_column: &str) -> TokenList {
    TokenList {
        count: row.get_count(count_column).unwrap_or_default(),
        text: row.get_text(text_column),
    }
}

/// States 1 and 2 are the annotator's yes and no. States 3 and 4 are inferred from those.
fn read_decision(row: &ProfileRow) -> Result<Option<Decision>> {
    let Some(state @ 1..=4) = row.get_integer("d-state")? else { return Ok(None) };
    Ok(Some(Decision {
        is_accepted: matches!(state, 1 | 3),
        is_inferred: state > 2,
        kind: row.get_integer("d-type")?.unwrap_or(-1),
        key: row.get_text("d-key"),
        value: row.get_text("d-value"),
        span: row.get_count("d-start")?.unwrap_or(0)..row.get_count("d-end")?.unwrap_or(0),
    }))
}
