//! `headward completions`

use std::process::ExitCode;

use super::output::print_output;
use crate::Result;

const EXAMPLES: &str = "\
Examples:
  headward completions bash > ~/.local/share/bash-completion/completions/headward
  headward completions fish > ~/.config/fish/completions/headward.fish";

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct CompletionsArguments {
    shell: clap_complete::Shell,
}

pub fn run(arguments: CompletionsArguments, mut command: clap::Command) -> Result<ExitCode> {
    let mut script = Vec::new();

    clap_complete::generate(arguments.shell, &mut command, "headward", &mut script);
    print_output(&String::from_utf8_lossy(&script))?;
    Ok(ExitCode::SUCCESS)
}
