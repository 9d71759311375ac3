//! Static checks of a grammar, which need no sentence.

use itertools::Itertools;
use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme};

use super::dead_rules::find_dead_rules;
use super::definitions::{DefinitionIndex, list_terms};
use super::settings::{find_ignored_settings, find_invalid_settings};
use super::unused_types::find_unused_types;
use crate::Error;
use crate::engine::grammar::{Compilation, Grammar, find_similar_name};
use crate::engine::tfs::Restrictor;
use crate::formats::tdl::Term;
use crate::pipeline::Parser;

const MAX_SINGLETON_TAG_WARNINGS: usize = 500;

/// Returns the errors, then the warnings with the most probable mistakes first. Unused types are
/// listed individually only if `lists_unused_types`, because a grammar that is built on a library
/// has hundreds.
pub fn check_grammar(compilation: Compilation, lists_unused_types: bool) -> Vec<Error> {
    let Compilation { grammar, diagnostics: mut problems, sources, definitions, .. } = compilation;
    let definitions = DefinitionIndex::new(sources, definitions);
    if let Some(grammar) = &grammar {
        promote_dropped_entry_warnings(grammar, &definitions, &mut problems);
    }
    problems.extend(find_problems(grammar.as_ref(), &definitions, lists_unused_types));
    problems.sort_by_key(Error::is_warning);
    problems
}

/// Returns the problems of [`check_grammar`] that the compiler does not report.
pub fn find_problems(
    grammar: Option<&Grammar>,
    definitions: &DefinitionIndex,
    lists_unused_types: bool,
) -> Vec<Error> {
    let mut problems = find_singleton_tags(definitions);
    if let Some(grammar) = grammar {
        problems.extend(find_cyclic_entries(grammar, definitions));
        match Parser::new(grammar) {
            Ok(parser) => {
                problems.extend(parser.lexical().collect_diagnostics());
                problems.extend_from_slice(parser.supertagger().warnings());
                problems.extend(
                    parser.converter().iter().flat_map(|converter| converter.warnings()).cloned(),
                );
            }
            Err(error) => problems.push(error),
        }
        problems.extend(find_misspelt_features(grammar, definitions));
        problems.extend(find_invalid_settings(grammar, definitions));
        problems.extend(find_dead_rules(grammar, definitions));
        problems.extend(find_unused_types(grammar, definitions, lists_unused_types));
        problems.extend(find_ignored_settings(grammar));
    }
    problems
}

/// Formats `problem` with its source lines and help text. Paths are relative to the working
/// directory.
pub fn render_diagnostic(problem: &Error, is_coloured: bool) -> String {
    let theme =
        if is_coloured { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
    let mut text = String::new();
    _ = handler.with_show_related_as_nested(true).render_report(&mut text, problem);
    match std::env::current_dir().ok().filter(|directory| directory.parent().is_some()) {
        Some(directory) => text.replace(&*directory.join("").to_string_lossy(), ""),
        None => text,
    }
}

/// Turns the warnings about dropped entries into errors. The compiler only warns, so that published
/// lexicons load.
fn promote_dropped_entry_warnings(
    grammar: &Grammar,
    definitions: &DefinitionIndex,
    problems: &mut [Error],
) {
    for dropped_entry in definitions.list_dropped_entries(grammar) {
        let file = &grammar.source_names()[dropped_entry.span.file as usize];
        for problem in problems.iter_mut().filter(|problem| problem.to_string().starts_with(file)) {
            let offset = problem.labels().and_then(|mut labels| Some(labels.next()?.offset()));
            if offset.is_some_and(|offset| dropped_entry.span.byte_range().contains(&offset)) {
                *problem = problem.clone().into_error();
            }
        }
    }
}

/// The compiler builds entries without freezing them, and only freezing detects a cycle.
fn find_cyclic_entries(grammar: &Grammar, definitions: &DefinitionIndex) -> Vec<Error> {
    let mut unifier = grammar.create_unifier();
    let entries = grammar.entries().map(|id| grammar.entry(id)).filter(|entry| {
        unifier.clear();
        let cell = entry.load(&mut unifier);
        cell.is_some_and(|cell| unifier.freeze_in_place(cell, &[], &Restrictor::NONE).is_none())
    });
    let errors = entries.map(|entry| {
        let error =
            definitions.create_warning(entry.location(), format!("`{}` is cyclic", entry.name()));
        error.into_error().with_help("a tag may not stand both on a value and inside it")
    });
    errors.collect()
}

/// Finds features that occur once and resemble an inherited one. At the top level of a type, a
/// misspelt feature compiles, because it introduces a new feature.
fn find_misspelt_features(grammar: &Grammar, definitions: &DefinitionIndex) -> Vec<Error> {
    let (schema, hierarchy) = (grammar.signature(), grammar.hierarchy());
    let paths = definitions.all().iter().flat_map(|definition| list_terms(&definition.body));
    let paths =
        paths.flat_map(|term| if let Term::Matrix(pairs) = term { &pairs[..] } else { &[] });
    let occurrences = paths.flat_map(|(path, _)| path).into_group_map_by(|feature| &*feature.text);
    let warnings = schema.features().filter_map(|feature| {
        let (name, introducer) = (schema.feature_name(feature), schema.introducer(feature));
        let [occurrence] = occurrences.get(name)?[..] else { return None };
        let inherited = schema.features().filter(|&other| {
            schema.is_appropriate(other, introducer) && schema.introducer(other) != introducer
        });
        // Names that differ only in a number, such as those of arguments, are not misspellings.
        let is_other_stem = |other: &&str| {
            other.replace(char::is_numeric, "") != name.replace(char::is_numeric, "")
        };
        let suggestion = find_similar_name(
            name,
            inherited.map(|feature| schema.feature_name(feature)).filter(is_other_stem),
        )?;
        let introducer = hierarchy.name(introducer);
        let message =
            format!("`{introducer}` introduces the feature `{name}`, which nothing else uses");
        Some(
            definitions
                .create_warning(occurrence.span, message)
                .with_help(format!("did you mean `{suggestion}`?")),
        )
    });
    warnings.collect()
}

/// Finds coreference tags that occur once in a definition. Most are misspellings of another tag.
fn find_singleton_tags(definitions: &DefinitionIndex) -> Vec<Error> {
    let mut warnings = Vec::new();
    for definition in definitions.all() {
        if warnings.len() >= MAX_SINGLETON_TAG_WARNINGS {
            warnings.push(Error::new("further tags have not been checked").into_warning());
            break;
        }
        let tags = list_terms(&definition.body).filter_map(|term| match term {
            Term::Coreference(tag) => Some(tag),
            _ => None,
        });
        let tags = tags.sorted_by_key(|tag| tag.span.start).collect_vec();
        let occurrences = tags.iter().counts_by(|tag| &tag.text);
        for singleton in tags.iter().filter(|tag| occurrences[&tag.text] == 1) {
            let message = format!(
                "the tag `#{}` is used only once in `{}`",
                singleton.text, definition.spelling
            );
            let others = tags.iter().filter(|other| other.text != singleton.text);
            let distances = others
                .map(|other| (strsim::osa_distance(&singleton.text, &other.text), &other.text));
            let help = match distances.min().filter(|&(distance, _)| distance <= 2) {
                Some((_, similar)) => format!("did you mean `#{similar}`?"),
                None => "a tag joins two or more values within one definition".into(),
            };
            warnings.push(definitions.create_warning(singleton.span, message).with_help(help));
        }
    }
    warnings
}
