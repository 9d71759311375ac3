//! The entry points that parse a sentence from its text to an [`Analysis`].

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::analysis::{Analysis, Status};
use super::beam_schedule::SearchScope;
use super::line_reader::InputLine;
use super::options::Options;
use super::parse_error::ParseError;
use super::parser::Parser;
use super::unpack::ForestUse;
use super::worker::Worker;
use crate::engine::lexical::Lattice;
use crate::error::Result;
use crate::files;

/// The longest phrase in a search for fragments after a limit was exceeded.
const MAX_FRAGMENT_LENGTH: u32 = 6;

impl Parser {
    /// Parses `sentence` with the default options, which return its best reading.
    pub fn parse(&self, sentence: &str) -> Analysis {
        self.parse_with(sentence, &Options::default())
    }

    /// Parses `sentence`. Every failure is reported in [`Analysis::status`].
    pub fn parse_with(&self, sentence: &str, options: &Options) -> Analysis {
        self.create_worker().parse(sentence, options)
    }

    /// Parses a line or a sentence of running text. The analysis keeps its position, and reports
    /// its decoding error.
    pub fn parse_line(&self, line: &InputLine, options: &Options) -> Analysis {
        self.create_worker().parse_line(line, options)
    }

    /// Parses `sentences` on `jobs` threads, and passes the analyses to `consume` in input order.
    /// Stops at the first error of `consume`, and returns it.
    pub fn parse_all(
        &self,
        sentences: impl Iterator<Item: AsRef<str>> + Send,
        options: &Options,
        jobs: NonZeroUsize,
        consume: impl FnMut(Analysis) -> Result<()> + Send,
    ) -> Result<()> {
        self.map_sentences(
            jobs,
            (sentences, &|sentence| Some((sentence.as_ref().to_owned(), options.form))),
            || self.create_worker(),
            |worker, sentence| worker.parse(sentence.as_ref(), options),
            consume,
        )
    }
}

impl Worker {
    /// Parses `sentence`. Every failure is reported in [`Analysis::status`].
    pub fn parse(&mut self, sentence: &str, options: &Options) -> Analysis {
        self.parse_catching_panics(sentence, options, ForestUse::Discard)
    }

    /// Like [`Worker::parse`], but keeps the exact forest in the analysis.
    pub fn parse_keeping_forest(&mut self, sentence: &str, options: &Options) -> Analysis {
        self.parse_catching_panics(sentence, options, ForestUse::Keep)
    }

    /// Ranks the readings of `lattice` within the narrowest beam, and keeps its tags.
    pub fn parse_in_first_beam(
        &mut self,
        lattice: Lattice,
        options: &Options,
    ) -> Result<Analysis, ParseError> {
        let mut analysis = Analysis::new(&self.parser, "");
        let scope = SearchScope { is_first_beam_only: true, keeps_tags: true, is_open: None };
        self.analyse_lattice(lattice, &mut analysis, options, scope, ForestUse::Discard)?;
        Ok(analysis)
    }

    /// Starts `sentence` again after it has exceeded a limit, and covers it with short phrases.
    fn find_short_fragments(
        &mut self,
        sentence: &str,
        analysis: &mut Analysis,
        options: &Options,
    ) -> Result<(), ParseError> {
        let options =
            Options { readings: options.readings.min(1), count: false, ..options.clone() };
        let lattice = self.build_lattice(options.form.to_input(sentence), &options.limits)?;
        let is_short = |start, end| end - start <= MAX_FRAGMENT_LENGTH;
        let scope =
            SearchScope { is_first_beam_only: true, keeps_tags: false, is_open: Some(&is_short) };
        self.analyse_lattice(lattice, analysis, &options, scope, ForestUse::Discard)
    }

    fn parse_catching_panics(
        &mut self,
        sentence: &str,
        options: &Options,
        forest_use: ForestUse,
    ) -> Analysis {
        let start_time = Instant::now();
        let mut analysis = Analysis::new(&self.parser, sentence);
        analysis.writes_traces = options.traces;
        let sentence = files::normalize(sentence);
        let result = catch_unwind(AssertUnwindSafe(|| {
            let lattice = self.build_lattice(options.form.to_input(&sentence), &options.limits)?;
            // The tokens are reported even if parsing fails.
            analysis.lattice.input_tokens = lattice.input_tokens.clone();
            analysis.lattice.mapped_tokens = lattice.mapped_tokens.clone();
            let scope = SearchScope::default();
            match self.analyse_lattice(lattice, &mut analysis, options, scope, forest_use) {
                Err(ParseError::Limit(message)) if options.fragments && !options.strict => {
                    self.find_short_fragments(&sentence, &mut analysis, options)?;
                    analysis.error = Some(message);
                }
                result => result?,
            }
            if matches!(analysis.status, Status::NoParse | Status::UnknownWord) {
                self.report_unidentified_words(&mut analysis, options);
            }
            Ok(())
        }));
        match result {
            Ok(Ok(())) => {}
            Ok(Err(error)) => analysis.set_error(&error),
            Err(payload) => {
                self.state = None;
                analysis.record_panic(&*payload);
            }
        }
        analysis.time = start_time.elapsed();
        analysis
    }

    /// For an `analysis` without readings, also counts as unknown the tokens that have only
    /// catch-all generic entries.
    fn report_unidentified_words(&mut self, analysis: &mut Analysis, options: &Options) {
        let parser = self.parser.clone();
        let catch_all_entries = parser.lexical().find_catch_all_entries(&analysis.lattice);
        // If a limit is reached here, the status that parsing gave is still valid.
        if !catch_all_entries.is_empty()
            && let Some(pass) = parser.list_passes(options).last()
            && let Ok(mut items) = self.build_lexical_items(&analysis.lattice, &pass)
        {
            items.complete.retain(|item| !catch_all_entries.contains(&item.entry));
            analysis.unknown =
                items.find_uncovered_tokens().into_iter().map(|index| index as usize).collect();
            if !analysis.unknown.is_empty() {
                analysis.status = Status::UnknownWord;
            }
        }
    }

    /// Parses `line`, or reports its decoding error in the analysis.
    pub fn parse_line(&mut self, line: &InputLine, options: &Options) -> Analysis {
        let mut analysis = match &line.decoding_error {
            None => self.parse(&line.text, options),
            Some(error) => {
                let mut analysis = Analysis::new(&self.parser, &line.text);
                analysis.set_error(&error.clone().into());
                analysis
            }
        };
        analysis.position = line.position;
        analysis
    }
}
