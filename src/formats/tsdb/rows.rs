//! Converts runs, items and parses to table rows.

use std::fmt::Display;
use std::time::SystemTime;

use indexmap::IndexMap;
use itertools::Itertools;

use super::items::{
    ARGUMENTS_FLAG, Annotation, LOWER_BOUND_COMMENT, Parse, ProfileItem, ResultRecord,
};
use super::schema::ProfileSchema;
use super::tables::{Fields, format_row};
use crate::formats::mrs::Quoted;

pub(super) const APPLICATION: &str = concat!("headward ", env!("CARGO_PKG_VERSION"));

/// Formats `time` in UTC, as `DD-MM-YYYY HH:MM:SS`.
pub fn format_date(time: SystemTime) -> String {
    let timestamp = humantime::format_rfc3339_seconds(time.max(SystemTime::UNIX_EPOCH)).to_string();
    let (date, time) = timestamp.trim_end_matches('Z').split_once('T').unwrap_or_default();
    format!("{} {time}", date.rsplit('-').join("-"))
}

/// A row of `run`.
pub(super) struct RunRow<'a> {
    pub grammar: &'a str,
    pub environment: &'a str,
    pub comment: &'a str,
    pub start_date: &'a str,
    pub item_count: Option<usize>,
}

/// New rows by table, each with its line ending.
pub(super) struct RowBuffer<'a> {
    schema: &'a ProfileSchema,
    pub tables: IndexMap<&'a str, String>,
}

impl<'a> RowBuffer<'a> {
    /// `schema` must declare the standard tables.
    pub fn new(schema: &'a ProfileSchema) -> Self {
        Self { schema, tables: IndexMap::new() }
    }

    fn add_row(&mut self, table: &'a str, fields: &Fields) {
        let rows = self.tables.entry(table).or_default();
        *rows += &format_row(&self.schema.tables[table], fields);
        rows.push('\n');
    }

    pub fn add_run(&mut self, run_id: i64, run: &RunRow) {
        self.add_row(
            "run",
            &[
                ("run-id", &run_id),
                ("run-comment", &run.comment),
                ("protocol", &1),
                ("application", &APPLICATION),
                ("environment", &run.environment),
                ("grammar", &run.grammar),
                ("start", &run.start_date),
                ("items", &encode_count(run.item_count)),
            ],
        );
    }

    pub fn add_item(&mut self, item: &ProfileItem) {
        let grammaticality = item.is_grammatical.map(u8::from);
        let word_count = item.input.split_whitespace().count();
        let mut fields: Vec<(&str, &dyn Display)> =
            vec![("i-id", &item.id), ("i-input", &item.input)];
        fields.extend(grammaticality.as_ref().map(|value| ("i-wf", value as _)));
        fields.extend(item.extra_columns.iter().map(|(name, text)| (name.as_str(), text as _)));
        fields.extend([("i-wf", &2 as &dyn Display), ("i-length", &word_count)]);
        self.add_row("item", &fields);
    }

    pub fn add_parse(&mut self, run_id: i64, item_id: i64, parse_id: i64, parse: &Parse) {
        // Other tools treat a negative count as a failed parse, so a lower bound is written instead.
        let is_lower_bound = parse.readings.is_none() && !parse.results.is_empty();
        let (readings, comment) = if is_lower_bound {
            (Some(parse.results.len() as u64), LOWER_BOUND_COMMENT)
        } else {
            (parse.readings, "")
        };
        let key: (&str, &dyn Display) = ("parse-id", &parse_id);
        self.add_row(
            "parse",
            &[
                key,
                ("run-id", &run_id),
                ("i-id", &item_id),
                ("ninputs", &encode_count(parse.input_tokens.count)),
                ("p-input", &parse.input_tokens.text),
                ("ntokens", &encode_count(parse.mapped_tokens.count)),
                ("p-tokens", &parse.mapped_tokens.text),
                ("readings", &encode_count(readings)),
                ("total", &encode_count(parse.milliseconds)),
                ("pedges", &encode_count(parse.edges)),
                ("error", &parse.error),
                ("comment", &comment),
            ],
        );
        for (rank, ResultRecord { derivation, surface, tree, mrs, arguments }) in
            parse.results.iter().enumerate()
        {
            let flags = match arguments.is_empty() {
                true => String::new(),
                false => format!("({ARGUMENTS_FLAG}{}))", Quoted(arguments)),
            };
            self.add_row(
                "result",
                &[
                    key,
                    ("result-id", &rank),
                    ("derivation", derivation),
                    ("surface", surface),
                    ("tree", tree),
                    ("mrs", mrs),
                    ("flags", &flags),
                ],
            );
        }
        if let Some(annotation) = &parse.annotation {
            self.add_annotation(parse_id, annotation);
        }
    }

    fn add_annotation(&mut self, parse_id: i64, annotation: &Annotation) {
        let key: (&str, &dyn Display) = ("parse-id", &parse_id);
        let version: (&str, &dyn Display) = ("t-version", &annotation.version.max(1));
        let is_annotated = annotation.is_rejected || !annotation.preferred.is_empty();
        let active_count = if is_annotated { annotation.preferred.len() as i64 } else { -1 };
        self.add_row(
            "tree",
            &[
                key,
                version,
                ("t-active", &active_count),
                ("t-author", &annotation.author),
                ("t-start", &annotation.date),
                ("t-end", &annotation.date),
                ("t-comment", &annotation.comment),
            ],
        );
        for result_id in &annotation.preferred {
            self.add_row("preference", &[key, version, ("result-id", result_id)]);
        }
        for decision in &annotation.decisions {
            let state = 1 + u8::from(!decision.is_accepted) + 2 * u8::from(decision.is_inferred);
            self.add_row(
                "decision",
                &[
                    key,
                    version,
                    ("d-state", &state),
                    ("d-type", &decision.kind),
                    ("d-key", &decision.key),
                    ("d-value", &decision.value),
                    ("d-start", &decision.span.start),
                    ("d-end", &decision.span.end),
                    ("d-date", &annotation.date),
                ],
            );
        }
    }
}

/// Returns -1 for an unknown count, and saturates a large one.
fn encode_count(count: Option<impl TryInto<i64>>) -> i64 {
    count.map_or(-1, |count| count.try_into().unwrap_or(i64::MAX))
}
