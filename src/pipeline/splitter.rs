//! Splits running text into sentences, as it arrives.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::line_reader::{InputLine, InputLines, TextPosition, open_sources};
use super::parser::Parser;
use crate::error::{Error, Result};
use crate::files::{self, Encoding, MALFORMED_MARKER, TextDecoder};
use crate::model::conversion::{BoundaryContext, BoundaryRules, ConversionModel, LOOKAHEAD_COUNT};

/// A sentence ends after this many chunks at the latest.
const MAX_CHUNK_COUNT: usize = 300;
/// A longer run of white space ends the paragraph, and a longer chunk is split.
const MAX_RUN_BYTES: usize = 1 << 16;

/// A run of characters without white space, as it was typed.
#[derive(Default)]
struct TextChunk {
    leading_space: String,
    text: String,
    offset: usize,
}

/// Takes running text in pieces of any size. As an iterator, it yields the sentences that are
/// complete so far. A blank line ends a paragraph, and a single line break is white space.
pub struct SentenceSplitter {
    parser: Parser,
    /// The chunks of the current sentence and those after it, and their texts in NFC.
    chunks: Vec<TextChunk>,
    normalized_texts: Vec<String>,
    /// How many of `chunks` are known to be in the current sentence, apart from the first.
    accepted_count: usize,
    partial_chunk: TextChunk,
    character_count: usize,
    line_break_count: usize,
    continues_paragraph: bool,
    sentences: VecDeque<InputLine>,
}

impl Parser {
    /// Creates a splitter for one text, with the grammar's declarations and the model's classifier.
    pub fn create_sentence_splitter(&self) -> SentenceSplitter {
        SentenceSplitter {
            parser: self.clone(),
            chunks: Vec::new(),
            normalized_texts: Vec::new(),
            accepted_count: 0,
            partial_chunk: TextChunk::default(),
            character_count: 0,
            line_break_count: 0,
            continues_paragraph: false,
            sentences: VecDeque::new(),
        }
    }

    /// Returns the sentences of the running `text`, for [`Parser::parse_line`].
    pub fn split_sentences(&self, text: &str) -> Vec<InputLine> {
        let mut splitter = self.create_sentence_splitter();
        splitter.push_text(text);
        splitter.end_paragraph();
        splitter.collect()
    }

    /// Yields the sentences of the running text in `reader`. `name` identifies it in errors.
    pub fn split_stream(
        &self,
        name: &str,
        reader: impl Read + Send + 'static,
        encoding: &'static Encoding,
    ) -> InputLines {
        let (name, mut splitter) = (name.to_owned(), self.create_sentence_splitter());
        let (mut reader, mut decoder) = (Some(BufReader::new(reader)), TextDecoder::new(encoding));
        let (mut line_number, mut error_lines) = (1, VecDeque::new());
        Box::new(std::iter::from_fn(move || {
            loop {
                if let Some(mut sentence) = splitter.next() {
                    let error_count = sentence.text.matches(MALFORMED_MARKER).count();
                    if let Some(line) = error_lines.drain(..error_count).next() {
                        sentence.decoding_error = Some(decoder.create_error(&name, line));
                        sentence.text = sentence.text.replace(MALFORMED_MARKER, "\u{fffd}");
                    }
                    return Some(Ok(sentence));
                }
                let mut source = reader.take()?;
                let bytes = match source.fill_buf() {
                    Ok(bytes) => bytes,
                    Err(cause) => return Some(Err(Error::io(Path::new(&name), cause))),
                };
                let is_last = bytes.is_empty();
                let (text, byte_count) = decoder.decode_chunk(bytes, is_last);
                for character in text.chars() {
                    line_number += usize::from(character == '\n');
                    error_lines.extend((character == MALFORMED_MARKER).then_some(line_number));
                }
                splitter.push_text(&text);
                source.consume(byte_count);
                if is_last { splitter.end_paragraph() } else { reader = Some(source) }
            }
        }))
    }

    /// Like [`Parser::split_stream`], for a file, a gzipped file or a directory of these. The
    /// offsets of each file start at 0. The items of a profile are not split.
    pub fn split_files(&self, path: &Path, encoding: &'static Encoding) -> Result<InputLines> {
        let parser = self.clone();
        open_sources(path, encoding, move |name, reader| {
            parser.split_stream(name, reader, encoding)
        })
    }
}

impl SentenceSplitter {
    /// Appends `text`, which may end anywhere, even within a word.
    pub fn push_text(&mut self, text: &str) {
        for character in text.chars() {
            let is_at_start = self.chunks.is_empty() && self.partial_chunk.text.is_empty();
            // Files that were joined with `cat` have byte-order marks inside them.
            if character.is_whitespace() || character == '\u{feff}' && is_at_start {
                self.push_space(character);
            } else {
                // Scripts without case may also lack spaces between sentences.
                let is_caseless = character.is_alphabetic()
                    && !character.is_lowercase()
                    && !character.is_uppercase();
                let text = &self.partial_chunk.text;
                if text.len() > MAX_RUN_BYTES || is_caseless && BoundaryRules::is_terminated(text) {
                    self.end_chunk();
                }
                if self.partial_chunk.text.is_empty() {
                    self.partial_chunk.offset = self.character_count;
                }
                self.partial_chunk.text.push(character);
                self.line_break_count = 0;
            }
            self.character_count += 1;
        }
    }

    /// Completes all sentences so far. Call it at the end of the text.
    pub fn end_paragraph(&mut self) {
        self.end_chunk();
        self.decide_boundaries(1);
        self.emit_sentence(self.chunks.len());
        self.partial_chunk.leading_space.clear();
        self.continues_paragraph = false;
    }

    fn push_space(&mut self, character: char) {
        self.end_chunk();
        let space = &mut self.partial_chunk.leading_space;
        self.line_break_count += match character {
            '\n' if space.ends_with('\r') => 0,
            '\n' | '\r' | '\u{85}' | '\u{2028}' => 1,
            '\u{c}' | '\u{2029}' => 2,
            _ => 0,
        };
        space.push(character);
        if self.line_break_count > 1 || space.len() > MAX_RUN_BYTES {
            self.end_paragraph();
        }
    }

    fn end_chunk(&mut self) {
        if !self.partial_chunk.text.is_empty() {
            self.normalized_texts.push(files::compose(&self.partial_chunk.text).into());
            self.chunks.push(std::mem::take(&mut self.partial_chunk));
            self.decide_boundaries(LOOKAHEAD_COUNT);
        }
    }

    /// Decides each possible boundary that at least `min_lookahead_count` chunks follow.
    fn decide_boundaries(&mut self, min_lookahead_count: usize) {
        let (default_rules, default_model) = (BoundaryRules::default(), ConversionModel::default());
        while let count = self.accepted_count + 1
            && count + min_lookahead_count <= self.chunks.len()
        {
            let rules = self
                .parser
                .converter()
                .map_or(&default_rules, |converter| converter.boundary_rules());
            let model = self.parser.ranker().conversion_model().unwrap_or(&default_model);
            let (before, after) = self.normalized_texts.split_at(count);
            if count >= MAX_CHUNK_COUNT
                || rules.is_boundary(model, BoundaryContext { before, after })
            {
                self.emit_sentence(count);
            } else {
                self.accepted_count += 1;
            }
        }
    }

    fn emit_sentence(&mut self, chunk_count: usize) {
        self.accepted_count = 0;
        self.normalized_texts.drain(..chunk_count);
        let mut chunks = self.chunks.drain(..chunk_count);
        let Some(TextChunk { mut text, offset, .. }) = chunks.next() else { return };
        text.extend(chunks.flat_map(|chunk| [chunk.leading_space, chunk.text]));
        let starts_paragraph = !std::mem::replace(&mut self.continues_paragraph, true);
        let position = Some(TextPosition { offset, starts_paragraph });
        self.sentences.push_back(InputLine { position, ..InputLine::new(text) });
    }
}

impl Iterator for SentenceSplitter {
    type Item = InputLine;

    fn next(&mut self) -> Option<InputLine> {
        self.sentences.pop_front()
    }
}
