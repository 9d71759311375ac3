//! Visits the best reading of each sentence of a corpus: text, saved JSON lines or profiles.

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::saved_reading::SavedReading;
use crate::files::{self, Encoding, TextDecoder, UTF_8};
use crate::formats::tsdb;
use crate::pipeline::{InputLine, LineReader, Options, Parser, all_cores, parallel_map_ordered};
use crate::{Error, Result};

/// Saved sentences take microseconds each, so a thread takes this many at a time.
const BATCH_SIZE: usize = 128;
/// The format of a file is recognised from this many bytes.
const PREFIX_BYTES: u64 = 256;

/// How a corpus is read.
#[derive(Clone, Debug)]
pub struct SearchOptions {
    /// The options for the files that are text. Their cancellation flag also stops the others.
    pub parsing: Options,
    /// The number of threads.
    pub jobs: NonZeroUsize,
    /// The encoding of files without a byte-order mark.
    pub encoding: &'static Encoding,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { parsing: Options::default(), jobs: all_cores(), encoding: UTF_8 }
    }
}

/// Where a sentence is in its corpus.
#[derive(Clone, Copy)]
pub(super) struct SentenceOrigin<'a> {
    pub file: &'a str,
    /// A line number, or the id of a profile's item.
    pub number: i64,
}

/// Receives a sentence with its best reading, on any thread.
type SentenceVisitor<'a, T> = dyn Fn(SentenceOrigin, &SavedReading) -> Result<T> + Sync + 'a;

/// Receives the visitor's results in corpus order, with `None` for a sentence without a reading.
type ResultConsumer<'a, T> = dyn FnMut(Option<T>) -> Result<()> + Send + 'a;

pub(super) struct CorpusScanner<'a, T> {
    pub parser: &'a Parser,
    pub options: &'a SearchOptions,
    pub visit: &'a SentenceVisitor<'a, T>,
    /// Returns false for a line of JSON on which `visit` would return the default, to skip decoding it.
    pub is_relevant: &'a (dyn Fn(&str) -> bool + Sync),
}

impl<T: Default + Send> CorpusScanner<'_, T> {
    /// Scans files, profiles and directories of them. The path `-` is standard input.
    pub fn scan(&self, paths: &[PathBuf], consume: &mut ResultConsumer<T>) -> Result<()> {
        for path in paths.iter().filter(|&path| path != "-") {
            std::fs::metadata(path).map_err(|cause| Error::io(path, cause))?;
        }
        for path in paths {
            if path == "-" {
                self.scan_stream("<stdin>", Box::new(std::io::stdin()), consume)?;
                continue;
            }
            for source in tsdb::list_files_and_profiles(path)? {
                let name = source.display().to_string();
                match tsdb::is_profile(&source) {
                    true => self.scan_profile(&name, &source, consume)?,
                    false => self.scan_stream(&name, files::open(&source)?, consume)?,
                }
            }
        }
        Ok(())
    }

    fn scan_profile(&self, file: &str, path: &Path, consume: &mut ResultConsumer<T>) -> Result<()> {
        let items = tsdb::read_items(path, self.options.encoding)?;
        // A profile without a run is a list of sentences.
        let is_parsed = items.iter().any(|item| item.parse.is_some());
        let process_item = |item: tsdb::ProfileItem| {
            let origin = SentenceOrigin { file, number: item.id };
            if !is_parsed {
                return self.parse_sentence(origin, &item.input);
            }
            let result = item.parse.as_ref().and_then(tsdb::Parse::best_result);
            let visit_result = |result| {
                let saved = SavedReading::from_result(self.parser.grammar(), &item.input, result)?;
                (self.visit)(origin, &saved)
            };
            let add_location =
                |error: Error| error.with_prefix(format_args!("{file}: item {}", item.id));
            result.map(visit_result).transpose().map_err(add_location)
        };
        self.process_batches(items.into_iter(), is_parsed, process_item, consume)
    }

    fn scan_stream(
        &self,
        file: &str,
        mut stream: Box<dyn Read + Send>,
        consume: &mut ResultConsumer<T>,
    ) -> Result<()> {
        let (encoding, mut prefix) = (self.options.encoding, Vec::new());
        let read_result = stream.by_ref().take(PREFIX_BYTES).read_to_end(&mut prefix);
        read_result.map_err(|cause| Error::io(Path::new(file), cause))?;
        let (start, _) = TextDecoder::new(encoding).decode_chunk(&prefix, false);
        let after_brace = start.trim_start().strip_prefix('{');
        let is_json = after_brace.is_some_and(|rest| rest.trim_start().starts_with('"'));
        let reader = LineReader::new(file, std::io::Cursor::new(prefix).chain(stream), encoding);
        let lines = (1..).zip(reader.keep_blank_lines(true).keep_long_lines(is_json));
        let is_blank =
            |line: &InputLine| line.text.trim_start_matches('\u{feff}').trim().is_empty();
        let lines = lines.filter(|(_, line)| !line.as_ref().is_ok_and(is_blank));
        let process_line = |(number, line): (i64, Result<InputLine>)| {
            let (InputLine { text, decoding_error, .. }, origin) =
                (line?, SentenceOrigin { file, number });
            Error::gather(decoding_error)?;
            if !is_json {
                return self.parse_sentence(origin, &text);
            }
            if !(self.is_relevant)(&text) && SavedReading::find_arguments(&text).is_some() {
                return Ok(Some(T::default()));
            }
            SavedReading::from_json(self.parser.grammar(), &text)
                .and_then(|saved| saved.map(|saved| (self.visit)(origin, &saved)).transpose())
                .map_err(|error| error.with_prefix(format_args!("{file}:{number}")))
        };
        self.process_batches(lines, is_json, process_line, consume)
    }

    fn parse_sentence(&self, origin: SentenceOrigin, sentence: &str) -> Result<Option<T>> {
        let options = Options { readings: 1, ..self.options.parsing.clone() };
        let analysis = self.parser.parse_with(sentence, &options);
        analysis.check_internal_error()?;
        let visit_reading = |reading| (self.visit)(origin, &SavedReading::from_reading(reading));
        analysis.best().map(visit_reading).transpose()
    }

    fn process_batches<I: Send>(
        &self,
        mut sentences: impl Iterator<Item = I> + Send,
        is_parsed: bool,
        process: impl Fn(I) -> Result<Option<T>> + Sync,
        consume: &mut ResultConsumer<T>,
    ) -> Result<()> {
        let batch_size = if is_parsed { BATCH_SIZE } else { 1 };
        let batches = std::iter::from_fn(|| {
            Some(Vec::from_iter(sentences.by_ref().take(batch_size)))
                .filter(|batch| !batch.is_empty())
        });
        let cancel = &self.options.parsing.limits.cancel;
        parallel_map_ordered(
            self.options.jobs,
            batches,
            || (),
            |(), batch| Vec::from_iter(batch.into_iter().map(&process)),
            |results| {
                if cancel.as_ref().is_some_and(|cancel| cancel.is_cancelled()) {
                    return Err(Error::new("the search was interrupted"));
                }
                results.into_iter().try_for_each(|result| consume(result?))
            },
        )
    }
}
