//! `headward compile`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::options::GrammarEncodingOption;
use super::output::print_warnings;
use crate::engine::grammar::{Grammar, GrammarOrigin};
use crate::files::{self, Encoding, OutputKind};
use crate::pipeline::Parser;
use crate::{Error, Result};

/// Compile a grammar into an image that loads without recompiling
#[derive(clap::Args)]
#[command(after_help = "Example:\n  headward compile erg/ace/config.tdl -o erg.image")]
#[command(mut_arg("grammar_encoding", super::options::add_encoding_alias))]
pub struct CompileArguments {
    /// The grammar's config.tdl
    config: PathBuf,
    /// The image file to write
    #[arg(short, long, value_name = "IMAGE")]
    output: PathBuf,
    #[command(flatten)]
    encoding: GrammarEncodingOption,
}

pub fn run(arguments: CompileArguments) -> Result<ExitCode> {
    write_image(&arguments.config, &arguments.output, arguments.encoding.grammar_encoding)?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn write_image(
    config_path: &Path,
    image_path: &Path,
    encoding: &'static Encoding,
) -> Result<()> {
    if Grammar::is_image(config_path)? {
        let error = Error::new(format!("{}: this is an image already", config_path.display()));
        return Err(error.with_help("compile the grammar's config.tdl"));
    }
    let grammar =
        Grammar::compile(&GrammarOrigin::from_config_path(config_path, encoding)?).into_result()?;
    let attachments = grammar.attachment_names().map(|name| config_path.with_file_name(name));
    let sources = grammar.source_names().iter().map(PathBuf::from).chain(attachments);
    let input_paths = Vec::from_iter(sources.chain([config_path.to_owned()]));
    files::validate_outputs(&[(image_path, OutputKind::GrammarImage)], &input_paths)?;
    // The tokeniser, the model and other files are first read here. An image that cannot parse
    // must not replace one that can.
    Parser::with_model_file(&grammar, None, encoding)?;
    print_warnings(grammar.warnings());
    grammar.save(image_path)
}
