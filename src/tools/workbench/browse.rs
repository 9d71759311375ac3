//! The routes for the lexicon, the rules, the roots, the type hierarchy and the source files.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::context::{ListPage, RequestContext};
use super::figures::MatrixOptions;
use crate::engine::grammar::{Grammar, fold_case};
use crate::engine::types::TypeId;
use crate::tools::diagnose::{DefinitionKind, find_named_structure};
use crate::tools::render::Avm;
use crate::{Error, Parser, Result, files};

/// The number of lines that precede the requested one in a source listing.
const LEADING_LINE_COUNT: usize = 10;

#[derive(Deserialize)]
pub(super) struct NamesRequest {
    kind: DefinitionKind,
    search: String,
    #[serde(default)]
    offset: usize,
}

/// Returns the names of the instances that a parse may use as its root: those that the
/// configuration names first, and then the others that are defined in the same files.
pub(super) fn list_roots(grammar: &Grammar) -> Vec<&str> {
    let config = grammar.config();
    let settings = [&config.parsing_roots, &config.strict_roots, &config.fallback_roots];
    let indices = settings.into_iter().flat_map(|setting| grammar.resolve_roots(setting));
    let configured = indices.map(|index| &grammar.instances()[index]).collect_vec();
    let others = grammar.instances().iter().filter(|instance| {
        configured.iter().any(|root| {
            root.location.file == instance.location.file && root.status == instance.status
        })
    });
    configured
        .iter()
        .copied()
        .chain(others)
        .map(|instance| instance.name.as_str())
        .unique()
        .collect()
}

/// How well a name matches a search, from best to worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum MatchQuality {
    Exact,
    /// The search is an inflected form of the entry.
    Inflected,
    Prefix,
    Substring,
}

/// Returns the stems that spelling rules can turn into `form`.
fn list_stems(parser: &Parser, form: &str) -> Result<Vec<String>> {
    let analyses = parser.lexical().analyze_form(&mut parser.lexical().create_cache(), form)?;
    Ok(analyses.iter().map(|analysis| analysis.stem.clone()).collect())
}

/// Lists the names that contain `search`, or whose stems or lexical types do.
pub(super) fn search_names(
    context: &RequestContext,
    NamesRequest { kind, search, offset }: NamesRequest,
) -> Result<Value> {
    let (parser, search) = (&context.grammar.parser, fold_case(&files::normalize(search.trim())));
    let (grammar, hierarchy) = (parser.grammar(), parser.grammar().hierarchy());
    let mut names = kind.list_names(grammar);
    let (mut roots, mut stems) = (Vec::new(), Vec::new());
    match kind {
        DefinitionKind::Type => names.retain(|name| {
            hierarchy.find_type(name).is_some_and(|type_id| !hierarchy.is_generated(type_id))
        }),
        DefinitionKind::Instance => {
            roots = list_roots(grammar);
            names = roots.iter().copied().chain(names).unique().collect();
        }
        DefinitionKind::Entry => stems = list_stems(parser, &search).unwrap_or_default(),
        DefinitionKind::Rule => {}
    }
    let matches = names.into_iter().filter_map(|name| {
        let entry = grammar.find_entry(name).filter(|_| kind == DefinitionKind::Entry);
        let entry = entry.map(|id| grammar.entry(id));
        let stem = entry.map(|entry| entry.stem().join(" ")).unwrap_or_default();
        let type_name = entry.map(|entry| hierarchy.name(entry.lexical_type()));
        let texts = [name, &stem, type_name.unwrap_or("")].map(fold_case);
        let quality = match texts.iter().filter_map(|text| text.find(&search)).min() {
            _ if search.is_empty() || texts.contains(&search) => MatchQuality::Exact,
            _ if stems.contains(&texts[1]) => MatchQuality::Inflected,
            Some(0) => MatchQuality::Prefix,
            Some(_) => MatchQuality::Substring,
            None => return None,
        };
        let length = if quality == MatchQuality::Exact { 0 } else { name.len() };
        Some(((quality, length), name, stem, type_name))
    });
    let matches = matches.sorted_by(|left, right| left.0.cmp(&right.0));
    Ok(json!(ListPage::new(matches, offset, |(_, name, stem, type_name)| {
        json!({ "name": name, "stem": stem, "type": type_name, "is_root": roots.contains(&name) })
    })))
}

#[derive(Deserialize)]
pub(super) struct DefinitionRequest {
    /// `None` is the first kind that has `name`.
    kind: Option<DefinitionKind>,
    name: String,
    /// The offset in the list of a type's entries.
    #[serde(default)]
    offset: usize,
    #[serde(flatten)]
    options: MatrixOptions,
}

/// Returns the declared types next to `start` along `get_neighbors`. `is_beyond` says whether its
/// second type lies further in that direction than its first.
fn find_declared_neighbors<I: IntoIterator<Item = TypeId>>(
    grammar: &Grammar,
    start: TypeId,
    get_neighbors: impl Fn(TypeId) -> I,
    is_beyond: impl Fn(TypeId, TypeId) -> bool,
) -> Vec<&str> {
    let (hierarchy, mut visited) = (grammar.hierarchy(), indexmap::IndexSet::from([start]));
    let mut index = 0;
    while let Some(&type_id) = visited.get_index(index) {
        if index == 0 || hierarchy.is_generated(type_id) {
            visited.extend(get_neighbors(type_id));
        }
        index += 1;
    }
    let declared = visited.into_iter().skip(1).filter(|&type_id| !hierarchy.is_generated(type_id));
    // A path through generated types can bypass a declared one.
    let declared = declared.collect_vec();
    let is_nearest = |&&type_id: &&TypeId| {
        !declared.iter().any(|&other| other != type_id && is_beyond(other, type_id))
    };
    declared.iter().filter(is_nearest).map(|&type_id| hierarchy.name(type_id)).sorted().collect()
}

/// Responds with a definition's source text, parents, children and expanded feature structure.
pub(super) fn get_definition(
    context: &RequestContext,
    DefinitionRequest { kind, name, offset, options }: DefinitionRequest,
) -> Result<Value> {
    let (grammar, definitions) = (context.grammar.parser.grammar(), context.grammar.definitions());
    let (kind, (structure, location)) = DefinitionKind::ALL
        .into_iter()
        .filter(|&other| kind.is_none_or(|kind| kind == other))
        .find_map(|kind| Some((kind, find_named_structure(grammar, kind, &name)?)))
        .ok_or_else(|| Error::new(format!("the grammar has no `{name}`")))?;
    let (hierarchy, node) = (grammar.hierarchy(), grammar.get_root_node(&structure));
    let top_type = node.type_id();
    let find_parents = || {
        let get_parents = |type_id| hierarchy.parents(type_id).to_vec();
        find_declared_neighbors(grammar, top_type, get_parents, |near, far| {
            hierarchy.subsumes(far, near)
        })
    };
    let (sources, parents, children) = match kind {
        DefinitionKind::Type => (
            definitions.find_type(hierarchy.name(top_type)).collect_vec(),
            find_parents(),
            find_declared_neighbors(
                grammar,
                top_type,
                |type_id| hierarchy.children(type_id),
                |near, far| hierarchy.subsumes(near, far),
            ),
        ),
        _ => {
            let sources = location
                .into_iter()
                .flat_map(|location| definitions.find_instance(&name, location));
            let is_generated = hierarchy.is_generated(top_type);
            let parents =
                if is_generated { find_parents() } else { vec![hierarchy.name(top_type)] };
            (sources.collect(), parents, Vec::new())
        }
    };
    let sources = sources.iter().filter_map(|source| {
        Some(json!({ "line": definitions.get_line(source.span)?, "text": definitions.get_text(source.span)? }))
    });
    let entries = grammar.entries().map(|id| grammar.entry(id));
    let entries =
        entries.filter(|entry| kind == DefinitionKind::Type && entry.lexical_type() == top_type);
    let matrix = Avm::new(grammar, node, &grammar.create_string_table(), options.detail);
    Ok(json!({
        "kind": kind,
        "name": name,
        "sources": sources.collect_vec(),
        "parents": parents,
        "children": children,
        "entries": ListPage::new(entries.collect_vec(), offset, |entry| entry.name()),
        "matrix": options.describe_matrix(&matrix, &name),
    }))
}

#[derive(Deserialize)]
pub(super) struct SourceRequest {
    file: String,
    /// Counted from 1.
    line: usize,
    /// The index of the first line to list. By default that is shortly before `line`.
    offset: Option<usize>,
}

/// Responds with lines of one of the grammar's source files. It opens no file.
pub(super) fn get_source(
    context: &RequestContext,
    SourceRequest { file, line, offset }: SourceRequest,
) -> Result<Value> {
    let definitions =
        context.latest_definitions.as_deref().unwrap_or_else(|| context.grammar.definitions());
    let source = definitions.find_source(&file);
    let source =
        source.ok_or_else(|| Error::new(format!("{file} is not a source file of the grammar")))?;
    let offset = offset.unwrap_or(line.saturating_sub(1 + LEADING_LINE_COUNT));
    Ok(
        json!({ "file": file, "line": line, "lines": ListPage::new(source.text.lines().collect_vec(), offset, |text| text) }),
    )
}
