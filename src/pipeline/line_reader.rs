//! Reads one sentence a line from files or pipes of any length.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files::{self, Encoding, MALFORMED_MARKER, TextDecoder};
use crate::formats::tsdb;

/// Longer lines are truncated. The result still exceeds the sentence length limit.
const MAX_LINE_BYTES: usize = 1 << 20;
const MAX_COUNTED_LINES: usize = 64;

/// A line without its ending, or a sentence of running text.
#[derive(Clone, Debug)]
pub struct InputLine {
    /// The decoded text. A line is in NFC, and a sentence of running text is as it was typed.
    pub text: String,
    /// The decoding error, if any. `text` then has U+FFFD for each malformed sequence.
    pub decoding_error: Option<Error>,
    /// `None` for a line.
    pub position: Option<TextPosition>,
}

impl InputLine {
    /// Creates a line that was decoded without an error.
    pub fn new(text: String) -> Self {
        Self { text, decoding_error: None, position: None }
    }
}

/// The position of a sentence in running text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextPosition {
    /// The number of characters before the sentence.
    pub offset: usize,
    pub starts_paragraph: bool,
}

/// Lines from any source. An `Err` item is an I/O or format error in the source.
pub type InputLines = Box<dyn Iterator<Item = Result<InputLine>> + Send>;

/// Chains the items of the profiles at or below `path` and what `read_file` yields for the other
/// files, given the name and the content of each.
pub(super) fn open_sources(
    path: &Path,
    encoding: &'static Encoding,
    read_file: impl Fn(&str, Box<dyn Read + Send>) -> InputLines + Send + 'static,
) -> Result<InputLines> {
    std::fs::metadata(path).map_err(|cause| Error::io(path, cause))?;
    let open = move |source: &Path| -> Result<InputLines> {
        if tsdb::is_profile(source) {
            let items = tsdb::read_items(source, encoding)?.into_iter();
            return Ok(Box::new(items.map(|item| Ok(InputLine::new(item.input)))));
        }
        Ok(read_file(&source.display().to_string(), Box::new(files::open(source)?)))
    };
    let read = move |source: PathBuf| {
        open(&source).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
    };
    Ok(Box::new(tsdb::list_files_and_profiles(path)?.into_iter().flat_map(read)))
}

/// Decodes a stream, and yields each line as soon as it is complete.
pub struct LineReader {
    name: String,
    reader: Box<dyn BufRead + Send>,
    decoder: TextDecoder,
    /// Decoded text. `buffer[offset..]` has not been consumed yet.
    buffer: String,
    offset: usize,
    line_number: usize,
    follows_carriage_return: bool,
    is_interactive: bool,
    keeps_blank_lines: bool,
    max_line_bytes: usize,
    is_exhausted: bool,
}

impl LineReader {
    /// Reads from `reader`. `name` identifies it in error messages.
    pub fn new(
        name: &str,
        reader: impl Read + Send + 'static,
        encoding: &'static Encoding,
    ) -> Self {
        Self {
            name: name.to_owned(),
            reader: Box::new(BufReader::with_capacity(1 << 16, reader)),
            decoder: TextDecoder::new(encoding),
            buffer: String::new(),
            offset: 0,
            line_number: 0,
            follows_carriage_return: false,
            is_interactive: false,
            keeps_blank_lines: false,
            max_line_bytes: MAX_LINE_BYTES,
            is_exhausted: false,
        }
    }

    /// Configures the reader for a client that expects one response for each line feed: blank
    /// lines are kept, and a carriage return does not end a line.
    pub fn into_interactive(self) -> Self {
        Self { is_interactive: true, keeps_blank_lines: true, ..self }
    }

    /// Sets whether blank lines are yielded. By default they are skipped.
    pub fn keep_blank_lines(self, keeps_blank_lines: bool) -> Self {
        Self { keeps_blank_lines, ..self }
    }

    /// Sets whether lines of any length are read in full, as records that are not sentences need.
    pub(crate) fn keep_long_lines(self, keeps_long_lines: bool) -> Self {
        Self { max_line_bytes: if keeps_long_lines { usize::MAX } else { MAX_LINE_BYTES }, ..self }
    }

    /// Reads a file, a gzipped file, the items of a profile, or a directory of these.
    pub fn open(path: &Path, encoding: &'static Encoding) -> Result<InputLines> {
        Self::open_lines(path, encoding, false)
    }

    /// Like [`Self::open`], but yields blank lines if `keeps_blank_lines` is set.
    pub fn open_lines(
        path: &Path,
        encoding: &'static Encoding,
        keeps_blank_lines: bool,
    ) -> Result<InputLines> {
        open_sources(path, encoding, move |name, reader| {
            Box::new(Self::new(name, reader, encoding).keep_blank_lines(keeps_blank_lines))
        })
    }

    fn decode_next_chunk(&mut self) -> std::io::Result<()> {
        let bytes = self.reader.fill_buf()?;
        self.is_exhausted = bytes.is_empty();
        let (text, byte_count) = self.decoder.decode_chunk(bytes, self.is_exhausted);
        (self.buffer, self.offset) = (text, 0);
        self.reader.consume(byte_count);
        Ok(())
    }

    fn read_line(&mut self) -> std::io::Result<Option<String>> {
        let mut line = String::new();
        loop {
            let mut rest = &self.buffer[self.offset..];
            if !rest.is_empty() && std::mem::take(&mut self.follows_carriage_return) {
                rest = rest.strip_prefix('\n').unwrap_or(rest);
            }
            let other_ending = if self.is_interactive { b'\n' } else { b'\r' };
            let end = memchr::memchr2(b'\n', other_ending, rest.as_bytes());
            let (part, ending) = rest.split_at(end.unwrap_or(rest.len()));
            line.push_str(&part[..part.floor_char_boundary(self.max_line_bytes - line.len())]);
            self.offset = self.buffer.len() - ending.len().saturating_sub(1);
            if !ending.is_empty() {
                self.follows_carriage_return = ending.starts_with('\r');
                return Ok(Some(line));
            }
            if self.is_exhausted {
                return Ok(Some(line).filter(|line| !line.is_empty()));
            }
            self.decode_next_chunk()?;
        }
    }
}

impl Iterator for LineReader {
    type Item = Result<InputLine>;

    /// The lower bound counts some of the lines that are available without blocking.
    fn size_hint(&self) -> (usize, Option<usize>) {
        let lines = self.buffer[self.offset..].split_inclusive('\n').take(MAX_COUNTED_LINES);
        let is_available =
            |line: &&str| line.ends_with('\n') && line.contains(char::is_alphanumeric);
        (lines.filter(is_available).count(), None)
    }

    fn next(&mut self) -> Option<Result<InputLine>> {
        loop {
            let line = match self.read_line() {
                Ok(line) => line?,
                Err(cause) => {
                    self.is_exhausted = true;
                    return Some(Err(Error::io(Path::new(&self.name), cause)));
                }
            };
            self.line_number += 1;
            // Files that were joined with `cat` have byte-order marks inside them.
            let text = line.trim_start_matches('\u{feff}').trim_end_matches('\r');
            if text.trim().is_empty() && !self.keeps_blank_lines {
                continue;
            }
            // PyDelphin mistakes the response to an empty line for a result, so it never sends one.
            let text = if text.trim().is_empty() { line.trim_end_matches('\r') } else { text };
            let decoding_error = memchr::memchr(MALFORMED_MARKER as u8, text.as_bytes())
                .is_some()
                .then(|| self.decoder.create_error(&self.name, self.line_number));
            let mut text = files::compose(text).into_owned();
            if decoding_error.is_some() || self.is_interactive {
                text = text.replace(MALFORMED_MARKER, "\u{fffd}").replace('\r', " ");
            }
            return Some(Ok(InputLine { text, decoding_error, position: None }));
        }
    }
}
