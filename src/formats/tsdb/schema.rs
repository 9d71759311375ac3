//! The `relations` file, which names a profile's tables and their columns.

use indexmap::IndexMap;

use crate::Result;
use crate::error::Source;

/// The standard tables. `*` marks a key, `#` another integer and `@` a date.
const STANDARD_TABLES: [(&str, &str); 10] = [
    (
        "item",
        "i-id* i-origin i-register i-format i-difficulty# i-category i-input i-tokens i-gloss \
         i-translation i-wf# i-length# i-comment i-author i-date@",
    ),
    (
        "run",
        "run-id* run-comment platform protocol# tsdb application environment grammar avms# sorts# \
         templates# lexicon# lrules# rules# user host os start@ end@ items# status",
    ),
    (
        "parse",
        "parse-id* run-id* i-id* ninputs# p-input ntokens# p-tokens readings# first# total# tcpu# \
         tgc# treal# words# l-stasks# p-ctasks# p-ftasks# p-etasks# p-stasks# aedges# pedges# \
         raedges# rpedges# tedges# eedges# ledges# sedges# redges# unifications# copies# conses# \
         symbols# others# gcs# i-load# a-load# date@ error comment",
    ),
    (
        "result",
        "parse-id* result-id# time# r-ctasks# r-ftasks# r-etasks# r-stasks# size# r-aedges# \
         r-pedges# derivation surface tree mrs flags",
    ),
    ("rule", "parse-id* rule filtered# executed# successes# actives# passives#"),
    (
        "edge",
        "e-id* parse-id* e-label e-type# e-status# e-start# e-end# e-score e-daughters e-parents \
         e-alternates",
    ),
    ("tree", "parse-id* t-version# t-active* t-confidence# t-author t-start@ t-end@ t-comment"),
    ("decision", "parse-id* t-version# d-state# d-type# d-key d-value d-start# d-end# d-date@"),
    ("preference", "parse-id* t-version# result-id#"),
    ("score", "parse-id* result-id# score-start# score-end# score-id# learner rank# score"),
];

#[derive(Clone, Default)]
pub(super) struct ProfileSchema {
    pub tables: IndexMap<String, Vec<Column>>,
    /// The text of the file, with its comments.
    pub text: String,
}

#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    is_integer: bool,
}

impl Column {
    /// The field for an unknown value.
    pub fn default_value(&self) -> &'static str {
        if self.is_integer { "-1" } else { "" }
    }
}

impl ProfileSchema {
    pub fn parse(source: &Source) -> Result<Self> {
        let mut tables = IndexMap::<String, Vec<Column>>::new();
        for line in source.text.lines() {
            let line = line.split('#').next().unwrap_or_default().trim();
            if line.is_empty() {
                continue;
            }
            match (line.split_once(':'), tables.last_mut()) {
                (Some((table, "")), _)
                    if table.is_empty()
                        || table.contains(['/', '\\'])
                        || table.starts_with('.') =>
                {
                    return Err(source.error_in(line, "a table's name must be a plain file name"));
                }
                (Some((table, "")), _) => drop(tables.insert(table.trim().to_owned(), Vec::new())),
                (Some((name, flags)), Some((_, columns))) => {
                    let is_integer = flags.split([' ', '\t', ':']).any(|flag| flag == "integer");
                    columns.push(Column { name: name.trim().to_owned(), is_integer });
                }
                _ => {
                    let message = "expected a table (`item:`) or its column (`i-id :integer`)";
                    return Err(source.error_in(line, message));
                }
            }
        }
        Ok(Self { tables, text: source.text.to_string() })
    }

    /// Declares the standard tables that are missing. Returns the text of the new declarations.
    pub fn add_standard_tables(&mut self) -> String {
        let mut declarations = String::new();
        for (table, specification) in STANDARD_TABLES {
            if self.tables.contains_key(table) {
                continue;
            }
            if !self.tables.is_empty() {
                declarations.push('\n');
            }
            declarations += &format!("{table}:\n");
            let columns = self.tables.entry(table.to_owned()).or_default();
            for marked_name in specification.split(' ') {
                let name = marked_name.trim_end_matches(['*', '#', '@']);
                let (flags, is_integer) = match &marked_name[name.len()..] {
                    "*" => (":integer :key", true),
                    "#" => (":integer", true),
                    "@" => (":date", false),
                    _ => (":string", false),
                };
                declarations += &format!("  {name} {flags}\n");
                columns.push(Column { name: name.to_owned(), is_integer });
            }
        }
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        self.text += &declarations;
        declarations
    }

    /// The tables that describe the test suite and not a run, such as `item` and `phenomenon`.
    pub fn skeleton_tables(&self) -> impl Iterator<Item = &str> {
        let is_run_key = |column: &Column| matches!(&*column.name, "parse-id" | "run-id");
        let tables = self.tables.iter().filter(move |(_, columns)| !columns.iter().any(is_run_key));
        tables.map(|(name, _)| name.as_str())
    }
}
