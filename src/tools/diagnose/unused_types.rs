//! Finds types that no feature structure of the grammar can have.

use itertools::Itertools;

use super::definitions::{DefinitionIndex, list_terms};
use super::report::format_count;
use crate::Error;
use crate::engine::grammar::Grammar;
use crate::engine::types::TypeId;
use crate::formats::tdl::{Definition, Environment, Term};

const MAX_LISTED_NAMES: usize = 8;

/// Returns one warning for each file with unused types, or for each type if `lists_every_type`.
pub(super) fn find_unused_types(
    grammar: &Grammar,
    definitions: &DefinitionIndex,
    lists_every_type: bool,
) -> Vec<Error> {
    let (hierarchy, is_used) = (grammar.hierarchy(), mark_used_types(grammar, definitions));
    let unused = hierarchy.types().filter(|type_id| !is_used[type_id.index()]);
    let unused = unused
        .filter_map(|type_id| Some((hierarchy.name(type_id), grammar.get_type_location(type_id)?)));
    let unused = unused
        .sorted_by_key(|(_, location)| (location.file, location.byte_range().start))
        .collect_vec();
    let groups = unused.chunk_by(|left, right| !lists_every_type && left.1.file == right.1.file);
    let warnings = groups.map(|group| match group {
        [(name, location)] => {
            definitions.create_warning(*location, format!("the type `{name}` is never used"))
        }
        _ => {
            let file = definitions.get_line(group[0].1).map(|line| line.file).unwrap_or_default();
            let names = group.iter().take(MAX_LISTED_NAMES).map(|(name, _)| name).join("`, `");
            let suffix =
                if group.len() > MAX_LISTED_NAMES { ", … (--unused lists them all)" } else { "" };
            let count = format_count(group.len(), "unused type");
            Error::new(format!("{file}: {count}: `{names}`{suffix}")).into_warning()
        }
    });
    warnings.collect()
}

/// Returns, by type index, whether the type is used: whether an instance, the configuration, a file
/// that it names or a used type refers to it, or unifying used types can produce it.
fn mark_used_types(grammar: &Grammar, definitions: &DefinitionIndex) -> Vec<bool> {
    let (hierarchy, config) = (grammar.hierarchy(), grammar.config());
    let list_referenced_types = |definition: &Definition| {
        let referenced_types = list_terms(&definition.body).flat_map(|term| match term {
            Term::Type(name) => Vec::from_iter(hierarchy.find_type(&name.text)),
            Term::Matrix(pairs) => {
                let features = pairs.iter().flat_map(|(path, _)| path);
                let features = features.filter_map(|name| grammar.find_feature(&name.text));
                features.map(|feature| grammar.signature().introducer(feature)).collect()
            }
            _ => Vec::new(),
        });
        referenced_types.collect_vec()
    };
    let instances =
        definitions.all().iter().filter(|definition| definition.environment != Environment::Type);
    let mut pending: Vec<TypeId> = instances.flat_map(list_referenced_types).collect();
    let settings =
        config.statements.iter().flat_map(|statement| &statement.value).map(String::as_str);
    let implied =
        ["list", "cons", "null", "diff-list", "*list*", "*cons*", "*null*", "*diff-list*"];
    pending.extend(settings.chain(implied).filter_map(|name| hierarchy.find_type(name)));
    pending.push(hierarchy.string_type());
    for bytes in grammar.attachment_names().filter_map(|name| grammar.find_attachment(name)) {
        let text = std::str::from_utf8(bytes).unwrap_or_default();
        pending.extend(text.split_whitespace().filter_map(|word| hierarchy.find_type(word)));
    }

    let mut is_used = vec![false; hierarchy.type_count()];
    while !pending.is_empty() {
        while let Some(type_id) = pending.pop() {
            if !std::mem::replace(&mut is_used[type_id.index()], true) {
                pending.extend(hierarchy.parents(type_id));
                pending.extend(
                    definitions.find_type(hierarchy.name(type_id)).flat_map(list_referenced_types),
                );
            }
        }
        pending.extend(hierarchy.types().filter(|&type_id| {
            let parents =
                hierarchy.parents(type_id).iter().filter(|parent| is_used[parent.index()]);
            !is_used[type_id.index()] && parents.count() > 1
        }));
    }
    is_used
}
