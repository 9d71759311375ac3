//! The resource limits on one sentence.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::error::{Error, ErrorKind};

#[derive(Clone, Debug, Default)]
pub struct ResourceLimits {
    pub time: Option<Duration>,
    /// In bytes, for the signs, the chart and the forests.
    pub memory: Option<usize>,
    pub edges: Option<usize>,
    pub cancel: Option<Arc<dyn Cancel>>,
}

/// A cancellation flag. The thread that parses polls it every few microseconds.
pub trait Cancel: fmt::Debug + Send + Sync {
    fn is_cancelled(&self) -> bool;
}

/// Set it from any thread to cancel.
impl Cancel for AtomicBool {
    fn is_cancelled(&self) -> bool {
        self.load(Ordering::Relaxed)
    }
}

/// The limit that a sentence exceeded. Its fields are small, because inner loops return it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LimitError {
    Time {
        seconds: f32,
    },
    Memory {
        megabytes: u32,
    },
    Edges {
        max_count: u32,
    },
    /// One feature structure exceeded the maximum size or depth.
    Structure,
    Cancelled,
}

impl LimitError {
    pub fn from_timeout(timeout: Duration) -> Self {
        Self::Time { seconds: timeout.as_secs_f32() }
    }
}

impl fmt::Display for LimitError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time { seconds } => {
                write!(formatter, "the time limit was exceeded (--timeout {seconds})")
            }
            Self::Memory { megabytes } => {
                write!(formatter, "memory use exceeded --max-megabytes ({megabytes})")
            }
            Self::Edges { max_count } => {
                write!(formatter, "edge count exceeded --max-edges ({max_count})")
            }
            Self::Structure => formatter.write_str("a feature structure grew too large"),
            Self::Cancelled => formatter.write_str("parsing was interrupted"),
        }
    }
}

impl From<LimitError> for Error {
    fn from(error: LimitError) -> Self {
        Self::new(error).with_kind(ErrorKind::Limit)
    }
}

/// Enforces the limits of one sentence, from the time of its creation.
#[derive(Default)]
pub struct ResourceLimiter {
    limits: ResourceLimits,
    start_time: Option<Instant>,
    step_count: u32,
    /// The memory that the sentence holds besides its signs, as last reported.
    pub other_bytes: usize,
}

impl ResourceLimiter {
    /// Reading the clock costs as much as a dozen of the smallest steps.
    pub const STEPS_PER_CHECK: u32 = 64;

    pub fn new(limits: ResourceLimits) -> Self {
        Self { limits, start_time: Some(Instant::now()), step_count: 0, other_bytes: 0 }
    }

    /// Replaces the memory limit, in bytes, and keeps the deadline.
    pub fn set_memory_limit(&mut self, limit: Option<usize>) {
        self.limits.memory = limit;
    }

    /// Counts one small step, and returns whether [`Self::check_limits`] is due.
    #[inline]
    pub fn count_step(&mut self) -> bool {
        self.step_count = self.step_count.wrapping_add(1);
        self.step_count.is_multiple_of(Self::STEPS_PER_CHECK)
    }

    /// Returns an error if a limit is exceeded. `byte_count` is added to `other_bytes`.
    pub fn check_limits(&self, byte_count: usize) -> Result<(), LimitError> {
        if self.limits.cancel.as_ref().is_some_and(|cancel| cancel.is_cancelled()) {
            return Err(LimitError::Cancelled);
        }
        if let Some(max_bytes) = self.limits.memory
            && byte_count + self.other_bytes > max_bytes
        {
            return Err(LimitError::Memory { megabytes: (max_bytes >> 20) as u32 });
        }
        match self.limits.time.zip(self.start_time) {
            Some((timeout, start_time)) if start_time.elapsed() >= timeout => {
                Err(LimitError::from_timeout(timeout))
            }
            _ => Ok(()),
        }
    }

    pub fn check_edge_count(&self, edge_count: usize) -> Result<(), LimitError> {
        match self.limits.edges {
            Some(max_count) if edge_count > max_count => {
                Err(LimitError::Edges { max_count: max_count as u32 })
            }
            _ => Ok(()),
        }
    }
}
