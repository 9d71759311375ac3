//! `headward check`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueHint;

use super::options::GrammarEncodingOption;
use super::output::{is_coloured, report_and_exit};
use crate::Result;
use crate::engine::grammar::{Grammar, GrammarOrigin};
use crate::tools::diagnose::{self, format_count};

/// List a grammar's errors and likely mistakes; exit with 1 on errors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  headward check my-grammar/ace/config.tdl")]
#[command(mut_arg("grammar_encoding", super::options::add_encoding_alias))]
pub struct CheckArguments {
    /// The grammar's config.tdl [default: the bundled English grammar]
    #[arg(value_hint = ValueHint::FilePath)]
    config: Option<PathBuf>,
    /// The same as CONFIG, in the form that other commands take
    #[arg(short, long, value_name = "PATH", conflicts_with = "config", value_hint = ValueHint::FilePath)]
    grammar: Option<PathBuf>,
    /// Show each unused type at its line, instead of a summary for each file
    #[arg(long)]
    unused: bool,
    #[command(flatten)]
    encoding: GrammarEncodingOption,
}

pub fn run(arguments: CheckArguments) -> Result<ExitCode> {
    let path = arguments.config.or(arguments.grammar);
    let encoding = arguments.encoding.grammar_encoding;
    let origin = match path {
        None => GrammarOrigin::Bundled,
        Some(path) if Grammar::is_image(&path)? => Grammar::load(&path, encoding)?.origin().clone(),
        Some(path) => GrammarOrigin::from_config_path(&path, encoding)?,
    };
    let diagnostics = diagnose::check_grammar(Grammar::compile(&origin), arguments.unused);
    let warning_count = diagnostics.iter().filter(|diagnostic| diagnostic.is_warning()).count();
    let error_count = diagnostics.len() - warning_count;
    let mut output = std::io::stdout().lock();
    let is_coloured = is_coloured(&output);
    // The exit status must report errors even if the pipe is closed before the report ends.
    let report = || -> std::io::Result<()> {
        for diagnostic in diagnostics {
            writeln!(output, "{}", diagnose::render_diagnostic(&diagnostic, is_coloured))?;
        }
        writeln!(
            output,
            "{}, {}",
            format_count(error_count, "error"),
            format_count(warning_count, "warning")
        )
    };
    report_and_exit(error_count == 0, report)
}
