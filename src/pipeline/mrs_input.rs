//! Reads a stream of MRSs, each of which may span lines. A malformed one affects no other.

use std::collections::VecDeque;

use super::line_reader::InputLines;
use crate::error::{Error, Result};
use crate::formats::mrs::Mrs;

/// The keywords that can follow the opening bracket of a SimpleMRS.
const LEADING_KEYWORDS: [&str; 4] = ["LTOP:", "TOP:", "INDEX:", "RELS:"];

/// Yields each MRS as soon as its last line has been read. The outer error is a failure to read,
/// and the inner one a malformed MRS.
pub struct MrsReader {
    name: String,
    lines: InputLines,
    line_count: usize,
    /// The lines of an MRS whose brackets are still open.
    record: String,
    /// The number of lines before `record`.
    record_offset: usize,
    depth: isize,
    decoding_error: Option<Error>,
    ready: VecDeque<Result<Mrs>>,
}

impl MrsReader {
    /// `lines` must include blank ones. `name` identifies them in error messages.
    pub fn new(name: &str, lines: InputLines) -> Self {
        Self {
            name: name.to_owned(),
            lines,
            line_count: 0,
            record: String::new(),
            record_offset: 0,
            depth: 0,
            decoding_error: None,
            ready: VecDeque::new(),
        }
    }

    /// Whether `line` cannot continue the record.
    fn starts_record(&self, line: &str) -> bool {
        match line.strip_prefix('[') {
            Some(rest) => LEADING_KEYWORDS.iter().any(|word| rest.trim_start().starts_with(word)),
            None => line.starts_with('{') && !is_json_array(&self.record),
        }
    }

    fn finish_record(&mut self) {
        let record = std::mem::take(&mut self.record);
        // Blank lines instead of the earlier ones give an error its line number.
        let locate_error =
            |_| Mrs::read_all(&self.name, &("\n".repeat(self.record_offset) + &record));
        let read = || Mrs::read_all(&self.name, &record).or_else(locate_error);
        match self.decoding_error.take().map_or_else(read, Err) {
            Ok(sequence) => self.ready.extend(sequence.into_iter().map(Ok)),
            Err(error) => self.ready.push_back(Err(error)),
        }
        (self.record_offset, self.depth) = (self.line_count, 0);
    }
}

impl Iterator for MrsReader {
    type Item = Result<Result<Mrs>>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            let line = match self.lines.next() {
                Some(Ok(line)) => line,
                Some(Err(error)) => return Some(Err(error)),
                None => {
                    self.finish_record();
                    break;
                }
            };
            if self.starts_record(&line.text) {
                self.finish_record();
            }
            if self.line_count > self.record_offset {
                self.record.push('\n');
            }
            self.record.push_str(&line.text);
            self.line_count += 1;
            self.depth += count_open_brackets(&line.text);
            self.decoding_error = self.decoding_error.take().or(line.decoding_error);
            if self.depth <= 0 {
                self.finish_record();
            }
        }
        self.ready.pop_front().map(Ok)
    }
}

fn is_json_array(text: &str) -> bool {
    let elements = text.trim_start().strip_prefix('[').map(str::trim_start);
    elements.is_some_and(|elements| elements.is_empty() || elements.starts_with('{'))
}

/// Returns the number of opening brackets minus that of closing ones, outside strings.
fn count_open_brackets(line: &str) -> isize {
    let (mut count, mut is_in_string, mut characters) = (0, false, line.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => is_in_string = !is_in_string,
            '\\' if is_in_string => _ = characters.next(),
            '[' | '{' if !is_in_string => count += 1,
            ']' | '}' if !is_in_string => count -= 1,
            _ => {}
        }
    }
    count
}
