//! Decoding and normalisation of text. [`TextDecoder`] is the only conversion from bytes to text.

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::input::read_bytes;
use crate::error::{Error, Result, Source};

/// Stands for a malformed byte sequence in decoded text. Unlike U+FFFD, it occurs in no valid input.
pub(crate) const MALFORMED_MARKER: char = '\0';

const INPUT_HINT: &str = "name its encoding with --encoding";
const GRAMMAR_HINT: &str = "name its encoding with --grammar-encoding or in a `coding:` comment";

/// An incremental decoder. A byte-order mark overrides the encoding that it is created with.
pub(crate) struct TextDecoder {
    decoder: Decoder,
    /// Tells the user how to fix a decoding error.
    hint: &'static str,
}

impl TextDecoder {
    pub fn new(encoding: &'static Encoding) -> Self {
        Self::with_hint(encoding, INPUT_HINT)
    }

    fn with_hint(encoding: &'static Encoding, hint: &'static str) -> Self {
        Self { decoder: encoding.new_decoder(), hint }
    }

    /// Decodes `bytes` up to and including the first malformed sequence, which becomes
    /// [`MALFORMED_MARKER`]. Returns the text and the number of bytes consumed.
    pub fn decode_chunk(&mut self, bytes: &[u8], is_last: bool) -> (String, usize) {
        let capacity = self.decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        let mut text = String::with_capacity(capacity.unwrap_or_default());
        let (result, byte_count) =
            self.decoder.decode_to_string_without_replacement(bytes, &mut text, is_last);
        if matches!(result, DecoderResult::Malformed(..)) {
            text.push(MALFORMED_MARKER);
        }
        (text, byte_count)
    }

    /// Decodes a whole file, without any normalisation.
    pub fn decode_file(mut self, name: &str, bytes: &[u8]) -> Result<String> {
        let (text, _) = self.decode_chunk(bytes, true);
        match text.find(MALFORMED_MARKER) {
            Some(offset) => {
                Err(self.create_error(name, Source::new(name, text).get_line_number(offset)))
            }
            None => Ok(text),
        }
    }

    fn decode_source(self, name: &str, bytes: &[u8]) -> Result<Source> {
        Ok(Source::new(name, normalize_line_endings(&self.decode_file(name, bytes)?)))
    }

    /// Returns the error for a malformed sequence in the file `name`.
    pub fn create_error(&self, name: &str, line_number: usize) -> Error {
        let (encoding, hint) = (self.decoder.encoding().name(), self.hint);
        Error::new(format!("{name}:{line_number}: this is not {encoding} text; {hint}"))
    }
}

/// Reads a text file and applies [`decode`].
pub fn read_text(path: &Path, encoding: &'static Encoding) -> Result<Source> {
    decode(&path.display().to_string(), &read_bytes(path)?, encoding)
}

/// Reads a file whose format is always UTF-8, and normalises it as [`decode`] does.
pub fn read_utf8(path: &Path) -> Result<Source> {
    let decoder = TextDecoder::with_hint(UTF_8, "save it as UTF-8");
    decoder.decode_source(&path.display().to_string(), &read_bytes(path)?).map(compose_source)
}

/// Decodes `bytes` to NFC text with `\n` line endings. A byte-order mark overrides `encoding`.
pub fn decode(name: &str, bytes: &[u8], encoding: &'static Encoding) -> Result<Source> {
    decode_as_written(name, bytes, encoding).map(compose_source)
}

/// Like [`decode`], without NFC normalisation.
pub fn decode_as_written(name: &str, bytes: &[u8], encoding: &'static Encoding) -> Result<Source> {
    TextDecoder::new(encoding).decode_source(name, bytes)
}

/// Like [`decode_as_written`], but the file's `coding:` comment overrides `default_encoding`.
pub fn decode_grammar_source(
    name: &str,
    bytes: &[u8],
    default_encoding: &'static Encoding,
) -> Result<Source> {
    let decoder = match parse_coding_comment(name, bytes)? {
        Some(encoding) => TextDecoder::with_hint(encoding, "correct its `coding:` comment"),
        None => TextDecoder::with_hint(default_encoding, GRAMMAR_HINT),
    };
    decoder.decode_source(name, bytes)
}

/// Returns the encoding declared by a comment such as `; -*- coding: euc-jp -*-` on line 1 or 2.
fn parse_coding_comment(name: &str, bytes: &[u8]) -> Result<Option<&'static Encoding>> {
    let is_separator = |byte: &u8| byte.is_ascii_whitespace() || b";:=".contains(byte);
    for (line, line_number) in bytes.split(|&byte| byte == b'\n').zip(1..=2) {
        let line = line.split(|&byte| byte == b'\r').next().unwrap_or_default();
        if !line.trim_ascii_start().starts_with(b";") {
            continue;
        }
        let line = line.to_ascii_lowercase();
        let mut words = line.split(is_separator).filter(|word| !word.is_empty());
        let is_keyword = |word: &[u8]| matches!(word, b"coding" | b"-*-coding" | b"encoding");
        let Some(label) = words.position(is_keyword).and_then(|_| words.next()) else { continue };
        if let Some(encoding) = find_emacs_encoding(label) {
            return Ok(Some(encoding));
        }
        // Outside an Emacs mode line, the keyword may be part of ordinary prose.
        if line.windows(3).any(|window| window == b"-*-") {
            let label = label.escape_ascii();
            return Err(Error::new(format!("{name}:{line_number}: unknown encoding `{label}`")));
        }
    }
    Ok(None)
}

/// Looks up a WHATWG label or its Emacs form, such as `latin-1` or `utf-8-unix`.
fn find_emacs_encoding(mut label: &[u8]) -> Option<&'static Encoding> {
    for suffix in ["-*-", "-unix", "-dos", "-mac", "-with-signature", "-emacs"] {
        label = label.strip_suffix(suffix.as_bytes()).unwrap_or(label);
    }
    let latin_number = label.strip_prefix(b"iso-").unwrap_or(label).strip_prefix(b"latin-");
    match latin_number {
        Some(number) => Encoding::for_label(&[b"l", number].concat()),
        None => Encoding::for_label_no_replacement(label),
    }
}

/// Applies NFC normalisation and converts all line endings to `\n`.
pub fn normalize(text: &str) -> String {
    compose(&normalize_line_endings(text)).into_owned()
}

fn normalize_line_endings(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// Applies NFC normalisation.
pub fn compose(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        text.into()
    } else {
        text.nfc().collect()
    }
}

fn compose_source(source: Source) -> Source {
    match compose(&source.text) {
        Cow::Borrowed(_) => source,
        Cow::Owned(text) => Source::new(source.name, text),
    }
}
