//! Groups definitions with their addenda, and classifies instances by status.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::engine::grammar::config::Config;
use crate::engine::grammar::diagnostics::{add_name_suggestion, make_error_at};
use crate::error::{Error, Source};
use crate::formats::tdl::{Definition, Environment, Name, Term};

/// Each name's definition, followed by its addenda.
pub(super) type DefinitionGroups<'a> = IndexMap<&'a str, Vec<&'a Definition>, FxBuildHasher>;

/// Joins definitions with their addenda. As in ACE, a later definition replaces an earlier one and
/// the addenda between the two.
pub(super) fn group_definitions<'a>(
    definitions: impl Iterator<Item = &'a Definition>,
    sources: &[Source],
    errors: &mut Vec<Error>,
) -> DefinitionGroups<'a> {
    let mut groups = DefinitionGroups::default();
    let mut early_addenda = Vec::new();
    for definition in definitions {
        let Name { text, span } = &definition.name;
        if definition.is_addendum {
            groups.get_mut(text.as_str()).unwrap_or(&mut early_addenda).push(definition);
        } else if let Some(earlier) = groups.insert(text, vec![definition]) {
            let earlier = make_error_at(sources, earlier[0].name.span, "the earlier definition");
            let warning = make_error_at(
                sources,
                *span,
                format!("`{text}` is defined again; this definition replaces the earlier one"),
            );
            errors.push(warning.with_related([earlier.into_warning()]).into_warning());
        }
    }
    for addendum in early_addenda {
        let Name { text, span } = &addendum.name;
        match groups.get_mut(text.as_str()) {
            Some(group) => group.push(addendum),
            None => {
                let error = make_error_at(
                    sources,
                    *span,
                    format!("`{text}` has an addendum but no definition"),
                );
                errors.push(add_name_suggestion(error, text, groups.keys().copied()));
            }
        }
    }
    groups
}

pub(super) fn get_status(definition: &Definition) -> Option<&str> {
    match &definition.environment {
        Environment::Instance(status) => status.as_deref(),
        Environment::Type => None,
    }
}

/// Groups the instances with their addenda. Entries share one namespace, rules share another, and
/// each other status has a separate one.
pub(super) fn group_instances<'a>(
    definitions: &'a [Definition],
    sources: &[Source],
    errors: &mut Vec<Error>,
) -> Vec<Vec<&'a Definition>> {
    let get_name_space = |definition: &'a Definition| match get_status(definition) {
        Some("lex-entry" | "generic-lex-entry") => (0, ""),
        Some("rule" | "lex-rule") => (1, ""),
        Some(status) => (2, status),
        None => (3, ""),
    };
    let instances =
        definitions.iter().filter(|definition| definition.environment != Environment::Type);
    let spaces =
        instances.clone().map(get_name_space).unique().sorted().map(|space| -> DefinitionGroups {
            let members =
                instances.clone().filter(|definition| get_name_space(definition) == space);
            group_definitions(members, sources, errors)
        });
    spaces.flat_map(DefinitionGroups::into_values).collect()
}

/// Whether an instance is a root condition, a label, or something that parsing does not use.
pub(super) fn is_condition(definition: &Definition) -> bool {
    let is_used_in_parsing = |status: &str| {
        status.ends_with("lex-entry") || status == "rule" || status.ends_with("-rule")
    };
    !get_status(definition).is_some_and(is_used_in_parsing)
}

/// Whether an instance lists paths for PET's quick check: `*top* & [ ARGS.PATH "0", ... ]`. These
/// are not well typed, and the quick check here is learned.
pub(super) fn is_quick_check_instance(definition: &Definition, config: &Config) -> bool {
    let is_rank =
        |term: &Term| matches!(term, Term::String(text, _) if text.parse::<u32>().is_ok());
    let is_path_list = |term: &Term| match term {
        Term::Type(name) => name.text == config.top_type.value.to_lowercase(),
        Term::Matrix(pairs) => pairs.iter().all(|(_, value)| value.iter().all(is_rank)),
        _ => false,
    };
    get_status(definition).is_none()
        && !config.is_root(&definition.name.text)
        && definition.body.iter().all(is_path_list)
}
