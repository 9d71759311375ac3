//! Rows of text as aligned columns or as CSV.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::tools::render::sanitize_text;

/// Formats a line of CSV as RFC 4180 does, but ends it in a line feed.
pub fn format_csv_row(fields: impl IntoIterator<Item: AsRef<str>>) -> String {
    let quote_field = |field: &str| match field.contains([',', '"', '\n', '\r']) {
        true => format!("\"{}\"", field.replace('"', "\"\"")),
        false => field.to_owned(),
    };
    fields.into_iter().map(|field| quote_field(field.as_ref())).join(",") + "\n"
}

/// Pads the fields of `rows` to the width of their column. `is_numeric` says by a column's index
/// whether it is aligned to the right.
pub fn format_columns(rows: &[Vec<String>], is_numeric: impl Fn(usize) -> bool) -> Vec<String> {
    let rows = rows.iter().map(|row| row.iter().map(|field| sanitize_text(field)).collect_vec());
    let rows = rows.collect_vec();
    let measure_column =
        |index: usize| rows.iter().map(|row| row[index].width()).max().unwrap_or(0);
    let widths = (0..rows.first().map_or(0, Vec::len)).map(measure_column).collect_vec();
    let pad_field = |(index, field): (usize, &String)| {
        let padding = " ".repeat(widths[index] - field.width());
        if is_numeric(index) { padding + field } else { format!("{field}{padding}") }
    };
    let format_row = |row: &Vec<String>| row.iter().enumerate().map(pad_field).join("  ");
    rows.iter().map(|row| format_row(row).trim_end().to_owned() + "\n").collect()
}
