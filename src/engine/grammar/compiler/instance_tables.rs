//! Adds every entry, rule and other instance to the grammar's tables, and checks the roots.

use itertools::Itertools;

use super::builder::StructureBuilder;
use super::definitions::{get_status, is_condition};
use crate::engine::grammar::config::Config;
use crate::engine::grammar::description::Description;
use crate::engine::grammar::diagnostics::{add_name_suggestion, has_errors, make_setting_error};
use crate::engine::grammar::tables::GrammarTables;
use crate::engine::tfs::{Restrictor, UnificationFailure};
use crate::error::Error;
use crate::formats::tdl::Definition;

pub(super) fn add_instances(
    builder: &mut StructureBuilder,
    groups: &[Vec<&Definition>],
    descriptions: &[Description],
    tables: &mut GrammarTables,
) {
    let GrammarTables { config, lexicon, rules, instances, packing_restrictor, .. } = tables;
    let signature = builder.unifier.signature();
    let stem_path = config.orth_path.value.resolve(signature);
    let relations_path = config.lex_rels_path.value.resolve(signature);
    let restricted = [&config.parsing_packing_restrictor, &config.deleted_daughters];
    *packing_restrictor = Restrictor::from_features(
        restricted.iter().flat_map(|setting| setting.value.resolve(signature)),
    );
    let are_types_valid = !has_errors(builder.errors);
    for (group, description) in groups.iter().zip(descriptions) {
        let result = match get_status(group[0]) {
            Some(status @ ("lex-entry" | "generic-lex-entry")) => {
                let Some(stem_path) = &stem_path else {
                    return builder.report(Error::new(
                        "the configuration's `orth-path` is not a path of the grammar",
                    ));
                };
                // Published lexicons have invalid entries, which PET and ACE also skip.
                let result = builder.compile_entry(
                    lexicon,
                    group,
                    description,
                    stem_path,
                    relations_path.as_deref(),
                    status != "lex-entry",
                );
                if result.is_ok() && status != "lex-entry" {
                    instances.extend(builder.compile_instance(group, description));
                }
                result.map_err(|error| if are_types_valid { error.into_warning() } else { error })
            }
            Some(status @ ("rule" | "lex-rule")) => builder
                .compile_rule(group, description, status == "lex-rule", config)
                .map(|mut rule| {
                    builder.restrict_rule(&mut rule, packing_restrictor);
                    rules.push(rule);
                }),
            _ => {
                let is_optional = is_condition(group[0]) && !config.is_root(&group[0].name.text);
                let result = builder
                    .compile_instance(group, description)
                    .map(|instance| instances.push(instance));
                result.map_err(|error| if is_optional { error.into_warning() } else { error })
            }
        };
        match result {
            // An invalid type would otherwise be reported again for each of its instances.
            Err(_)
                if !are_types_valid
                    && !matches!(builder.unifier.failure(), UnificationFailure::Clash(..)) => {}
            Err(error) => builder.report(error),
            Ok(()) => {}
        }
    }
    let signature = builder.unifier.signature();
    lexicon.build_index(&signature.hierarchy, signature.pool.words());
    lexicon.find_open_entries(config.open_lexical_types.location);
}

pub(super) fn check_roots(
    builder: &mut StructureBuilder,
    instances: &[Vec<&Definition>],
    config: &Config,
) {
    let names = || {
        instances
            .iter()
            .filter(|group| get_status(group[0]).is_none_or(|status| status == "root"))
            .map(|group| group[0].name.text.as_str())
    };
    if config.parsing_roots.value.is_empty() {
        let location = config.parsing_roots.location;
        builder.report(make_setting_error(builder.sources, location, "`parsing-roots` is not set"));
    }
    for setting in config.list_root_settings() {
        let roots = setting.value.iter().map(|root| root.to_lowercase());
        let undefined = roots.filter(|root| !names().any(|name| name == root)).collect_vec();
        for root in &undefined {
            let message = format!("the root `{root}` is not a defined instance");
            let error = make_setting_error(builder.sources, setting.location, message);
            let error = add_name_suggestion(error, root, names());
            // ACE skips such a name, so published configurations have some.
            let has_other_roots = undefined.len() < setting.value.len();
            builder.report(if has_other_roots { error.into_warning() } else { error });
        }
    }
}
