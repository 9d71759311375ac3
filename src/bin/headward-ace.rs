//! `headward-ace`: a launcher for `headward --as-ace`, so that the library is linked only once.

use std::env::consts::EXE_SUFFIX;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let program = find_headward();
    // The arguments include the name of this program, which usage messages show.
    let result = run_command(Command::new(&program).arg("--as-ace").args(std::env::args_os()));
    result.unwrap_or_else(|cause| {
        let program = program.display();
        _ = writeln!(
            io::stderr(),
            "error: cannot run `{program}`: {cause}; install it in the directory of headward-ace"
        );
        ExitCode::FAILURE
    })
}

/// Returns the `headward` in the directory of this executable, with symbolic links resolved. If
/// there is none, as for a copy of this executable, returns a name to be searched in `PATH`.
fn find_headward() -> PathBuf {
    let file_name = format!("headward{EXE_SUFFIX}");
    match std::env::current_exe().and_then(std::fs::canonicalize) {
        Ok(launcher) => {
            let sibling = launcher.with_file_name(&file_name);
            if sibling.is_file() { sibling } else { file_name.into() }
        }
        Err(_) => file_name.into(),
    }
}

/// Replaces this process, so that signals reach `command` directly. Returns only on failure.
#[cfg(unix)]
fn run_command(command: &mut Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

/// Waits for `command`, and exits with its status, which may not fit in an [`ExitCode`].
#[cfg(not(unix))]
fn run_command(command: &mut Command) -> io::Result<ExitCode> {
    std::process::exit(command.status()?.code().unwrap_or(1))
}
