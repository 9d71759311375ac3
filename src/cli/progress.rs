//! Shows the progress of a long job in stages, with an estimate of the time left in each.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use super::output::print_note;
use crate::{Error, Result};

/// Without a terminal, a line is printed this often.
const LOG_INTERVAL: Duration = Duration::from_secs(60);

struct StageState {
    name: &'static str,
    start_time: Instant,
    /// It is not 0 if the stage was resumed.
    initial_count: usize,
    last_log_time: Instant,
}

pub struct StageProgress {
    bar: ProgressBar,
    stage: Mutex<Option<StageState>>,
}

impl StageProgress {
    pub fn new() -> Result<Self> {
        let template = "{msg} {wide_bar} {percent}% {elapsed}{prefix}";
        let style = ProgressStyle::with_template(template).map_err(Error::new)?;
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { bar, stage: Mutex::default() })
    }

    pub fn update(&self, name: &'static str, completed_count: usize, step_count: usize) {
        let (now, mut stage) =
            (Instant::now(), self.stage.lock().unwrap_or_else(PoisonError::into_inner));
        let is_new = stage.take_if(|stage| stage.name != name).is_some() || stage.is_none();
        let stage = stage.get_or_insert_with(|| {
            self.bar.set_message(name);
            StageState { name, start_time: now, initial_count: completed_count, last_log_time: now }
        });
        let remaining = match completed_count.saturating_sub(stage.initial_count) {
            0 => String::new(),
            count => {
                let ratio = step_count.saturating_sub(completed_count) as f64 / count as f64;
                format!(", about {} left", HumanDuration((now - stage.start_time).mul_f64(ratio)))
            }
        };
        if self.bar.is_hidden() && (is_new || now - stage.last_log_time >= LOG_INTERVAL) {
            stage.last_log_time = now;
            print_note(format_args!(
                "[{:.0} s] {name}{remaining}",
                self.bar.elapsed().as_secs_f64()
            ));
        }
        self.bar.set_length(step_count as u64);
        self.bar.set_position(completed_count as u64);
        self.bar.set_prefix(remaining);
    }
}
