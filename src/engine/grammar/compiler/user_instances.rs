//! Compiles TDL instances against a grammar that is already compiled.

use super::builder::StructureBuilder;
use super::definitions::{DefinitionGroups, group_definitions};
use super::description_compiler::DescriptionCompiler;
use crate::engine::grammar::compiled::Grammar;
use crate::engine::tfs::FeatureStructure;
use crate::engine::types::StringTable;
use crate::error::{Error, Result, Source};
use crate::formats::tdl::{Environment, Loader};

pub fn read_instances(
    grammar: &Grammar,
    source: Source,
    strings: &mut StringTable,
) -> Result<Vec<(String, FeatureStructure)>> {
    let read = |path: &std::path::Path| crate::files::read_text(path, crate::files::UTF_8);
    let mut loader = Loader::new(&read);
    loader.add_source(source, Environment::Instance(None));
    let Loader { sources, definitions, mut errors, missing_includes, .. } = loader;
    errors.extend(missing_includes);
    let groups = group_definitions(definitions.iter(), &sources, &mut errors);
    let mut description_compiler = DescriptionCompiler {
        types: grammar.hierarchy().names(),
        features: &grammar.signature.features.names,
        intern_string: &mut |text| strings.intern(text),
        config: grammar.config(),
        sources: &sources,
        errors: &mut errors,
    };
    let descriptions: Vec<_> =
        groups.values().map(|group| description_compiler.describe(group)).collect();
    let mut builder = StructureBuilder {
        unifier: grammar.create_unifier(),
        types: &DefinitionGroups::default(),
        sources: &sources,
        errors: &mut errors,
    };
    let mut instances = Vec::new();
    for (group, description) in groups.values().zip(&descriptions) {
        match builder.build_frozen_instance(group, description) {
            Ok(structure) => instances.push((group[0].spelling.clone(), structure)),
            Err(error) => builder.report(error),
        }
    }
    Error::gather(errors.into_iter().filter(|error| !error.is_warning()))?;
    Ok(instances)
}
