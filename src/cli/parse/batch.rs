//! Parses input lines in parallel, and collects the errors that do not stop the run.

use std::num::NonZeroUsize;
use std::process::ExitCode;

use indicatif::ProgressBar;

use crate::{Analysis, Error, InputLines, Options, Parser, Result};

pub struct ParseBatch {
    pub parser: Parser,
    pub options: Options,
    pub jobs: NonZeroUsize,
    pub progress: ProgressBar,
}

/// The decoding errors and internal errors of a batch. They are reported after all other lines.
#[derive(Default)]
pub struct BatchErrors {
    first_decoding_error: Option<Error>,
    first_internal_error: Option<Error>,
    line_count: usize,
}

impl BatchErrors {
    fn record_line(&mut self, decoding_error: Option<Error>, internal_error: Option<Error>) {
        self.line_count += usize::from(decoding_error.is_some() || internal_error.is_some());
        self.first_decoding_error = self.first_decoding_error.take().or(decoding_error);
        self.first_internal_error = self.first_internal_error.take().or(internal_error);
    }

    pub fn into_result(self) -> Result<ExitCode> {
        Error::gather(self.first_internal_error.into_iter().chain(self.first_decoding_error))
            .map_err(|error| {
                error.with_help(format!("lines that were not parsed: {}", self.line_count))
            })
            .map(|()| ExitCode::SUCCESS)
    }
}

impl ParseBatch {
    /// Calls `format` in parallel, with the one-based number and the analysis of each line, and
    /// `emit` with the results in input order.
    pub fn run<T: Send>(
        &self,
        lines: InputLines,
        format: impl Fn(usize, &mut Analysis) -> T + Sync,
        mut emit: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<BatchErrors> {
        let mut errors = BatchErrors::default();
        self.parser.map_sentences(
            self.jobs,
            (lines.zip(1..), &|(line, _)| {
                Some((line.as_ref().ok()?.text.clone(), self.options.form))
            }),
            || self.parser.create_worker(),
            |worker, (line, number)| {
                let line = line?;
                let mut analysis = worker.parse_line(&line, &self.options);
                let output = format(number, &mut analysis);
                Ok((output, line.decoding_error, analysis.check_internal_error().err()))
            },
            |result: Result<(T, _, _)>| {
                let (output, decoding_error, internal_error) = result?;
                errors.record_line(decoding_error, internal_error);
                self.progress.inc(1);
                emit(output)
            },
        )?;
        self.progress.finish_and_clear();
        Ok(errors)
    }
}
