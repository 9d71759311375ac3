//! Standard output, standard error, progress bars and exit statuses.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::Result;
use crate::tools::diagnose::render_diagnostic;

/// Writes `text` to standard output and flushes it. Unlike `print!`, it does not panic on a closed pipe.
pub fn print_output(text: &str) -> Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(text.as_bytes())?;
    Ok(output.flush()?)
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic on a closed pipe.
pub fn print_note(text: impl Display) {
    // A failure to write to standard error cannot be reported.
    _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn print_warnings(warnings: impl IntoIterator<Item: Display>) {
    warnings.into_iter().for_each(|warning| print_note(format_args!("warning: {warning}")));
}

pub fn is_coloured(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Returns a bar that is drawn only on a terminal, and cleared when it finishes. It counts `unit`s.
pub fn create_progress_bar(unit: &str, total: Option<usize>) -> ProgressBar {
    let template = match total {
        Some(_) => "{wide_bar} {human_pos}/{human_len} {msg}, {eta} left",
        None => "{spinner} {human_pos} {msg} in {elapsed}",
    };
    ProgressBar::with_draw_target(total.map(|total| total as u64), ProgressDrawTarget::stderr())
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_message(unit.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

/// Prints the error of `result`, if any, and returns the exit status.
pub fn report_result(result: Result<ExitCode>) -> ExitCode {
    match result {
        Ok(status) => status,
        Err(error) if error.io_kind() == Some(io::ErrorKind::BrokenPipe) => ExitCode::SUCCESS,
        Err(error) => {
            print_note(render_diagnostic(&error, is_coloured(&io::stderr())).trim_end());
            ExitCode::FAILURE
        }
    }
}

/// Runs `report`, and returns the exit code for `has_passed` even if the output pipe is closed early.
pub fn report_and_exit(
    has_passed: bool,
    report: impl FnOnce() -> io::Result<()>,
) -> Result<ExitCode> {
    match report() {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(cause.into()),
        _ => Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
    }
}
