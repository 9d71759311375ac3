//! The compiler's driver, which runs the phases from a `config.tdl` to a [`Grammar`].

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::attachments::attach_files;
use super::builder::StructureBuilder;
use super::declarations::{
    DeclaredFeatures, RecoveredHierarchy, build_hierarchy, declare_features,
};
use super::definitions::{
    group_definitions, group_instances, is_condition, is_quick_check_instance,
};
use super::description_compiler::DescriptionCompiler;
use super::entries::define_open_entries;
use super::instance_tables::{add_instances, check_roots};
use super::irregular_tables::{add_identity_affixes, read_irregular_tables, store_irregular_forms};
use super::loading::load_sources;
use super::models::compile_models;
use crate::engine::grammar::compiled::Grammar;
use crate::engine::grammar::description::Description;
use crate::engine::grammar::diagnostics::has_errors;
use crate::engine::grammar::input_files::InputFiles;
use crate::engine::grammar::lexicon::Lexicon;
use crate::engine::grammar::origin::GrammarOrigin;
use crate::engine::grammar::quick_check::QuickCheck;
use crate::engine::grammar::sampling::train_quick_check;
use crate::engine::grammar::tables::GrammarTables;
use crate::engine::tfs::{Restrictor, TypeConstraint, TypeSignature, Unifier, WordPool};
use crate::engine::types::TypeId;
use crate::error::{Error, Result, Source};
use crate::formats::tdl::{Definition, Environment, Loader};

/// The result of compilation, with the sources and diagnostics.
pub struct Compilation {
    /// `None` if `diagnostics` contains an error.
    pub grammar: Option<Grammar>,
    /// Errors and warnings.
    pub diagnostics: Vec<Error>,
    /// Indexed by the `file` of a span.
    pub sources: Vec<Source>,
    pub definitions: Vec<Definition>,
    /// Every file that was read or looked for.
    pub paths: Vec<PathBuf>,
}

impl Compilation {
    pub fn into_result(self) -> Result<Grammar> {
        Error::gather(self.diagnostics.into_iter().filter(|problem| !problem.is_warning()))?;
        self.grammar.ok_or_else(|| Error::new("the grammar did not compile"))
    }
}

pub fn compile_grammar(origin: &GrammarOrigin) -> Compilation {
    let inputs = RefCell::new(InputFiles::new(origin.clone()));
    let read = |path: &Path| origin.decode(path, &inputs.borrow_mut().read(path)?);
    let mut loader = Loader::new(&read);
    let config = load_sources(origin, &mut loader);
    let is_complete = loader.recover_partial_definitions();
    let Loader {
        sources,
        mut definitions,
        letter_sets,
        errors: mut diagnostics,
        missing_includes,
        ..
    } = loader;
    let mut tables = GrammarTables {
        inputs: inputs.into_inner(),
        config,
        source_names: sources.iter().map(|source| source.name.to_string()).collect(),
        attachments: Vec::new(),
        models: Default::default(),
        type_locations: Vec::new(),
        letter_sets: letter_sets.into_iter().map(|set| (set.variable, set.letters)).collect(),
        instances: Vec::new(),
        lexicon: Lexicon::default(),
        irregulars: Default::default(),
        rules: Vec::new(),
        packing_restrictor: Restrictor::NONE,
        chart_restrictor: Restrictor::NONE,
        quick_check: QuickCheck::default(),
        warnings: Vec::new(),
    };
    let reading_problem_count = diagnostics.len();
    let signature = is_complete
        .then(|| build_signature(&mut definitions, &sources, &mut tables, &mut diagnostics));
    let signature =
        signature.and_then(|result| result.map_err(|error| diagnostics.push(error)).ok()?);
    if !has_errors(&diagnostics) {
        diagnostics.extend(missing_includes.into_iter().map(Error::into_warning));
    } else if !missing_includes.is_empty() {
        // The missing files are the likely cause of all later errors, which are therefore dropped.
        diagnostics.truncate(reading_problem_count);
        diagnostics.extend(missing_includes);
    }
    let paths = tables.inputs.paths().map(PathBuf::from).collect();
    tables.warnings = diagnostics.iter().map(Error::to_string).collect();
    let grammar = signature
        .filter(|_| !has_errors(&diagnostics))
        .map(|signature| train_quick_check(Grammar { signature, tables: Arc::new(tables) }));
    Compilation { grammar, diagnostics, sources, definitions, paths }
}

/// Compiles `definitions` into a signature, and fills `tables`. Returns `None` if errors in the
/// hierarchy leave the introducer of a feature undetermined.
fn build_signature(
    definitions: &mut [Definition],
    sources: &[Source],
    tables: &mut GrammarTables,
    errors: &mut Vec<Error>,
) -> Result<Option<Arc<TypeSignature>>> {
    let irregular_tables =
        read_irregular_tables(&tables.config, &mut tables.inputs, sources, errors);
    add_identity_affixes(definitions, &irregular_tables, &tables.config);
    let types = group_definitions(
        definitions.iter().filter(|definition| definition.environment == Environment::Type),
        sources,
        errors,
    );
    let open_entries = define_open_entries(&tables.config);
    let mut instances = group_instances(definitions, sources, errors);
    instances.retain(|group| !is_quick_check_instance(group[0], &tables.config));
    instances.extend(open_entries.iter().map(|definition| vec![definition]));
    let recovered = build_hierarchy(&types, &tables.config, sources, errors)?;
    let DeclaredFeatures { features, has_ambiguous_introducer, inferred_types } =
        declare_features(&types, &recovered, sources, errors)?;
    let RecoveredHierarchy { mut hierarchy, cyclic_supertype_spans, .. } = recovered;

    let type_names = hierarchy.names().clone();
    let mut description_compiler = DescriptionCompiler {
        types: &type_names,
        features: &features.names,
        intern_string: &mut |text| hierarchy.add_string(text),
        config: &tables.config,
        sources,
        errors,
    };
    let type_groups = || type_names.iter().map(|name| types.get(name));
    let type_descriptions: Vec<Description> = type_groups()
        .map(|group| {
            description_compiler
                .describe(group.map_or(&[], |group| group))
                .without_spans(&cyclic_supertype_spans)
        })
        .map(|description| description.without_type_inference(0).with_nested_types(&inferred_types))
        .collect();
    let describe_instance = |group: &Vec<&Definition>| match is_condition(group[0]) {
        true => description_compiler.describe_condition(group),
        false => description_compiler.describe(group).with_nested_types(&inferred_types),
    };
    let instance_descriptions: Vec<Description> = instances.iter().map(describe_instance).collect();
    if has_ambiguous_introducer {
        return Ok(None);
    }
    tables.type_locations = type_groups().map(|group| Some(group?[0].span)).collect();
    if hierarchy.first_free_id() > TypeId::LIMIT / 4 * 3 {
        return Err(Error::new(format!(
            "the grammar has more than {} strings",
            TypeId::LIMIT / 4 * 3
        )));
    }

    let constraints = vec![TypeConstraint::default(); hierarchy.type_count()];
    let signature = TypeSignature {
        hierarchy: Arc::new(hierarchy),
        features,
        constraints,
        pool: WordPool::Owned(Vec::new()),
    };
    let mut builder = StructureBuilder {
        unifier: Unifier::new(Arc::new(signature)),
        types: &types,
        sources,
        errors,
    };
    builder.expand_types(&type_descriptions);
    add_instances(&mut builder, &instances, &instance_descriptions, tables);
    store_irregular_forms(&irregular_tables, tables, builder.errors);
    check_roots(&mut builder, &instances, &tables.config);
    compile_models(&mut builder, tables);
    attach_files(&mut builder, tables);
    Ok(Some(builder.unifier.signature))
}
