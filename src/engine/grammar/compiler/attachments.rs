//! Copies the files that the configuration names into the pool, so that an image is self-contained.

use std::path::{Path, PathBuf};

use super::builder::StructureBuilder;
use crate::engine::grammar::diagnostics::make_setting_error;
use crate::engine::grammar::origin::{GrammarOrigin, find_bundled_file, make_attachment_name};
use crate::engine::grammar::setting::SettingReference;
use crate::engine::grammar::tables::GrammarTables;
use crate::formats::semi;
use crate::formats::tdl::Span;

pub(super) fn attach_files(builder: &mut StructureBuilder, tables: &mut GrammarTables) {
    let GrammarTables { config, inputs, attachments, .. } = tables;
    let mut pending: Vec<(&str, Span, PathBuf)> = Vec::new();
    for (key, location, reference) in config.list_references() {
        // Irregular forms are stored in compiled form.
        if let SettingReference::Files(names) = reference
            && key != config.irregular_forms.key
        {
            for name in &names.0 {
                let paths =
                    if name.ends_with('/') { inputs.list_files(name) } else { vec![name.into()] };
                pending.extend(paths.into_iter().map(|path| (key, location, path)));
            }
        }
    }
    pending.reverse();
    while let Some((key, location, path)) = pending.pop() {
        let name = make_attachment_name(&path);
        if attachments.iter().any(|(stored_name, ..)| *stored_name == name) {
            continue;
        }
        if inputs.origin == GrammarOrigin::Bundled {
            attachments.extend(find_bundled_file(&path).map(|_| (name, 0, Default::default())));
            continue;
        }
        match inputs.read(&inputs.origin.directory().join(&path)) {
            Ok(bytes) => {
                if key == config.preprocessor.key || key == config.preprocessor_modules.key {
                    let included = list_repp_includes(&inputs.origin, &path, &bytes);
                    pending.extend(included.into_iter().map(|path| (key, location, path)));
                }
                if key == config.semantic_interface.key {
                    let included = semi::list_includes(&path, &String::from_utf8_lossy(&bytes));
                    pending.extend(included.into_iter().map(|path| (key, location, path)));
                }
                let words = builder.signature_mut().pool.add(&bytemuck::pod_collect_to_vec(&bytes));
                attachments.push((name, bytes.len() as u32, words));
            }
            Err(error) => {
                let message = format!("cannot read the file that `{key}` names: {error}");
                let error = make_setting_error(builder.sources, Some(location), message);
                builder.report(error.into_warning());
            }
        }
    }
}

/// Returns the files that the `<` lines name in the REPP file at `path`, whose content is `bytes`.
fn list_repp_includes(origin: &GrammarOrigin, path: &Path, bytes: &[u8]) -> Vec<PathBuf> {
    let text = origin.decode(path, bytes).map(|source| source.text).unwrap_or_default();
    let names = text.lines().filter_map(|line| line.strip_prefix('<')?.split('\t').next());
    names.map(|name| path.with_file_name(name.trim())).collect()
}
