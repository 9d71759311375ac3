//! Plain tables: on each line a sense, a tab, and a sentence with one word marked.

use std::borrow::Cow;

use super::instance::{SenseInstance, tokenize_context};
use crate::error::{Result, Source};

pub const TARGET_START: &str = "[[";
pub const TARGET_END: &str = "]]";
const TARGET_DELIMITERS: [(&str, &str); 3] =
    [(TARGET_START, TARGET_END), ("<head>", "</head>"), ("<tag>", "</>")];

/// The names of the second column by which a header row is recognised.
const SENTENCE_COLUMN_NAMES: [&str; 4] = ["sentence", "context", "text", "example"];

pub fn read_instances(source: &Source, task: &str) -> Result<Vec<SenseInstance>> {
    let is_blank = |line: &str| {
        line.chars().all(|character| character.is_whitespace() || ",;".contains(character))
    };
    let lines = (1..).zip(source.text.lines()).filter(|(_, line)| !is_blank(line));
    let separator = detect_separator(source);
    let mut instances = Vec::new();
    for (line_number, line) in lines {
        let (sense, sentence) = match &split_fields(line, separator)[..] {
            _ if line.starts_with('#') && !is_marked(line) => continue,
            [sentence] => (Cow::default(), unquote_field(sentence)),
            [sense, sentence] if !is_marked(sense) => {
                (unquote_field(sense), unquote_field(sentence))
            }
            _ => {
                return Err(source.error_in(line, "expected two columns: a sense, then a sentence"));
            }
        };
        if instances.is_empty() && SENTENCE_COLUMN_NAMES.contains(&&*sentence.to_lowercase()) {
            continue;
        }
        let id = line_number.to_string();
        let mut instance = parse_marked_sentence(&id, task, &sentence)
            .map_err(|cause| source.error_in(line, cause))?;
        let senses =
            sense.split('|').map(|sense| sense.split_whitespace().collect::<Vec<_>>().join(" "));
        instance.senses = senses.filter(|sense| !sense.is_empty()).collect();
        instances.push(instance);
    }
    Ok(instances)
}

/// Returns a tab, or a comma or semicolon in a `.csv` file. `None` means one sentence per line.
fn detect_separator(source: &Source) -> Option<char> {
    if source.text.lines().any(|line| line.trim_end().contains('\t')) {
        return Some('\t');
    }
    let is_csv = source.name.to_lowercase().trim_end_matches(".gz").ends_with(".csv");
    let outside_quotes = source.text.split('"').step_by(2).flat_map(str::chars);
    outside_quotes.take_while(|_| is_csv).find(|character| ",;".contains(*character))
}

fn is_marked(text: &str) -> bool {
    TARGET_DELIMITERS.iter().any(|(open, _)| text.contains(open))
}

fn split_fields(line: &str, separator: Option<char>) -> Vec<&str> {
    let line = line.trim_end_matches(|character: char| {
        character.is_whitespace() || Some(character) == separator
    });
    let mut is_quoted = false;
    let ends_field = |character| {
        is_quoted ^= character == '"';
        Some(character) == separator && (character == '\t' || !is_quoted)
    };
    line.split(ends_field).collect()
}

/// Removes spreadsheet quoting from `field`, but keeps quotation marks that are part of a sentence.
fn unquote_field(field: &str) -> Cow<'_, str> {
    let field = field.trim();
    match field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if !inner.replace("\"\"", "").contains('"') => {
            inner.replace("\"\"", "\"").into()
        }
        _ => field.into(),
    }
}

fn parse_marked_sentence(id: &str, task: &str, sentence: &str) -> Result<SenseInstance, String> {
    let split = TARGET_DELIMITERS
        .iter()
        .find_map(|&(open, close)| Some((sentence.split_once(open)?, close)));
    let ((before, rest), close) = split
        .ok_or("no word is marked: expected a sense, a tab, and a sentence with a [[word]]")?;
    let (word, after) = rest.split_once(close).ok_or_else(|| format!("`{close}` is missing"))?;
    if is_marked(before) || is_marked(rest) {
        return Err("more than one word is marked: write one line for each marked word".into());
    }
    SenseInstance::from_segments(id, task, [before, word, after].map(tokenize_context))
        .ok_or_else(|| "there is no word between the marks".into())
}
