//! Applies the time limit of a sentence to the formatting of its readings.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::analysis::{Analysis, FALLBACK_READING_COUNT, Status};
use super::options::Limits;
use super::reading::ReadingStream;
use crate::engine::unify::LimitError;

impl Analysis {
    /// Calls `write` with the time that remains of `limits.time`. On a timeout, the status becomes
    /// [`Status::Limit`] and only the first readings are written. A panic in `write` gives
    /// [`Status::InternalError`] and no readings, so that the batch continues.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn write_with_timeout<T>(
        &mut self,
        limits: &Limits,
        write: impl Fn(&Self, ReadingStream) -> T,
    ) -> T {
        let start_time = Instant::now();
        let mut timeout_rank = None;
        let mut readings = self.readings().take_while(|reading| {
            let is_timed_out = reading.rank >= FALLBACK_READING_COUNT
                && limits.time.is_some_and(|timeout| self.time + start_time.elapsed() > timeout);
            timeout_rank = is_timed_out.then_some(reading.rank);
            !is_timed_out
        });
        let output = catch_unwind(AssertUnwindSafe(|| write(self, &mut readings)));
        drop(readings);
        match (output, timeout_rank) {
            (Ok(output), None) => return output,
            (Ok(output), Some(_)) if self.status == Status::Limit => return output,
            (Ok(_), Some(rank)) => {
                // The status is part of the output, so this repeats a tenth of the work.
                self.reading_data.truncate(FALLBACK_READING_COUNT.max(rank / 10));
                self.status = Status::Limit;
                self.error =
                    limits.time.map(|timeout| LimitError::from_timeout(timeout).to_string());
            }
            (Err(payload), _) => self.record_panic(&*payload),
        }
        write(self, &mut self.readings())
    }
}
