//! Compiles the statistical models that the configuration names into the image.

use super::builder::StructureBuilder;
use crate::engine::grammar::diagnostics::make_setting_error;
use crate::engine::grammar::models::{CompiledMem, StoredTagger};
use crate::engine::grammar::origin::make_attachment_name;
use crate::engine::grammar::tables::GrammarTables;
use crate::engine::tfs::PoolSlice;
use crate::error::{Result, Source};
use crate::formats::hmm::read_hmm;
use crate::formats::mem::is_mem;

/// A missing model is a warning, because ACE parses without it. A malformed one is an error.
pub(super) fn compile_models(builder: &mut StructureBuilder, tables: &mut GrammarTables) {
    if let Err(diagnostic) = compile_mem(builder, tables) {
        builder.report(diagnostic);
    }
    if let Err(diagnostic) = compile_tagger(builder, tables) {
        builder.report(diagnostic);
    }
}

fn compile_mem(builder: &mut StructureBuilder, tables: &mut GrammarTables) -> Result<()> {
    // Any other file, such as a trained model, is attached as it is.
    let setting = tables.config.maxent_model.clone();
    let Some(name) = setting.value.first() else { return Ok(()) };
    let Ok(source) = read_model(tables, name) else { return Ok(()) };
    register_model_file(tables, name);
    let warn = |builder: &StructureBuilder, cause: String| {
        make_setting_error(builder.sources, setting.location, cause).into_warning()
    };
    if !is_mem(&source) {
        let cause = describe_placeholder(&source).unwrap_or("not a .mem model");
        return Err(warn(builder, format!("{} is {cause}; readings are not ranked", source.name)));
    }
    let compiled = CompiledMem::compile(&source)?;
    tables.models.mem = Some(builder.signature_mut().pool.add(&compiled.words));
    let rule_names = tables.rules.iter().map(|rule| rule.name());
    if !compiled.matches_rules(rule_names.clone()) {
        return Err(warn(builder, format!("{} is for a grammar with other rules", source.name)));
    }
    match compiled.check_rules(rule_names) {
        Some(cause) => Err(warn(builder, format!("{}: {cause}", source.name))),
        None => Ok(()),
    }
}

fn compile_tagger(builder: &mut StructureBuilder, tables: &mut GrammarTables) -> Result<()> {
    if !tables.config.english_pos_tagger.value {
        return Ok(());
    }
    let setting = tables.config.post_model_path.clone();
    let cause = match setting.value.0.map(|name| (read_model(tables, &name), name)) {
        None => format!("`{}` is not set", setting.key),
        Some((Err(cause), _)) => cause.to_string(),
        Some((Ok(source), name)) => match describe_placeholder(&source) {
            Some(cause) => format!("{} is {cause}", source.name),
            None => {
                let pool = &mut builder.signature_mut().pool;
                tables.models.tagger = Some(StoredTagger::compile(&read_hmm(&source)?, pool));
                register_model_file(tables, &name);
                return Ok(());
            }
        },
    };
    let message = format!("{cause}; tokens are not tagged, so unknown words may have no entries");
    let location = tables.config.english_pos_tagger.location;
    Err(make_setting_error(builder.sources, location, message).into_warning())
}

/// Reads the file `name`, which is relative to the configuration.
fn read_model(tables: &mut GrammarTables, name: &str) -> Result<Source> {
    let path = tables.inputs.origin.directory().join(name);
    tables.inputs.read(&path).and_then(|bytes| tables.inputs.origin.decode(&path, &bytes))
}

/// Lists the file `name` as an empty attachment, so that its text is not stored as well.
fn register_model_file(tables: &mut GrammarTables, name: &str) {
    tables.attachments.push((make_attachment_name(name.as_ref()), 0, PoolSlice::default()));
}

/// Describes `source` if it is a placeholder for a model that was not downloaded.
fn describe_placeholder(source: &Source) -> Option<&'static str> {
    if source.text.starts_with("version https://git-lfs") {
        Some("a Git LFS pointer (run `git lfs pull` to get the model)")
    } else if source.text.trim_start().is_empty() {
        Some("empty")
    } else {
        None
    }
}
