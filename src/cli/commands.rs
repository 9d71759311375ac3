//! The entry points, and the dispatch of subcommands.

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use super::output::report_result;
#[cfg(feature = "workbench")]
use super::serve;
use super::{
    ace, check, compile, completions, eval, explain, generate, indicators, parse, search, senses,
    show, test, train, update,
};
use crate::{Error, Result};

/// The first argument with which the `headward-ace` launcher runs `headward`. The launcher's own
/// name and arguments follow it.
const ACE_MODE_FLAG: &str = "--as-ace";

const EXAMPLES: &str = "\
Examples:
  headward parse \"What do you want to drink?\"
  headward train train.mrg -o my.model
  headward eval dev.mrg -m my.model
  headward explain \"She sleep.\"
  headward serve -g my-grammar/ace/config.tdl

`headward COMMAND --help` describes a command.";

/// Parse sentences with an HPSG grammar, rank the readings and score them.
#[derive(Parser)]
#[command(name = "headward", version, after_help = EXAMPLES)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Parse(parse::ParseArguments),
    Generate(generate::GenerateArguments),
    Train(train::TrainArguments),
    Eval(Box<eval::EvalArguments>),
    Search(search::SearchArguments),
    Indicators(indicators::IndicatorsArguments),
    Compile(compile::CompileArguments),
    Check(check::CheckArguments),
    Explain(explain::ExplainArguments),
    Test(test::TestArguments),
    Show(show::ShowArguments),
    #[cfg(feature = "workbench")]
    Serve(serve::ServeArguments),
    Update(update::UpdateArguments),
    Senses(senses::SensesArguments),
    Completions(completions::CompletionsArguments),
}

/// Runs the `headward` command. The first argument is the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments = Vec::from_iter(arguments);
    if let [_, flag, ace_arguments @ ..] = &arguments[..]
        && flag == ACE_MODE_FLAG
    {
        return ace_main(ace_arguments.to_vec());
    }
    let command = CommandLine::parse_from(arguments).command;
    report_result(catch_panic(|| run_command(command)))
}

fn run_command(command: Command) -> Result<ExitCode> {
    match command {
        Command::Parse(arguments) => parse::run(arguments),
        Command::Generate(arguments) => generate::run(arguments),
        Command::Train(arguments) => train::run(arguments),
        Command::Eval(arguments) => eval::run(*arguments),
        Command::Search(arguments) => search::run(arguments),
        Command::Indicators(arguments) => indicators::run(arguments),
        Command::Compile(arguments) => compile::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Test(arguments) => test::run(arguments),
        Command::Show(arguments) => show::run(arguments),
        #[cfg(feature = "workbench")]
        Command::Serve(arguments) => serve::run(arguments),
        Command::Update(arguments) => update::run(arguments),
        Command::Senses(arguments) => senses::run(arguments),
        Command::Completions(arguments) => completions::run(arguments, CommandLine::command()),
    }
}

/// Turns a panic in `run` into an error, so that the exit status is 1 and the message names a bug.
pub fn catch_panic(run: impl FnOnce() -> Result<ExitCode>) -> Result<ExitCode> {
    catch_unwind(AssertUnwindSafe(run))
        .unwrap_or_else(|payload| Err(Error::from_panic("running the command", &*payload)))
}

/// Runs the `headward-ace` command. The first argument is the program's name.
pub fn ace_main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    report_result(catch_panic(|| ace::run(ace::AceArguments::parse_from(arguments))))
}
