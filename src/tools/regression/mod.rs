//! Regression testing: runs a test suite and compares the run with a saved one.

mod comparison;
mod mode;
mod record;
mod round_trip;
mod run;
mod suite;

pub use comparison::{ItemChange, RunComparison, RunTotals};
pub use mode::ParseMode;
pub use record::{record_parse, record_reading, record_tokens};
pub use round_trip::RoundTrip;
pub use run::{RunOptions, SuiteRun, TestResult};
pub use suite::{SuiteBaseline, normalize_sentence, read_suite};
