//! The types and features that a grammar's definitions declare.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::definitions::DefinitionGroups;
use super::description_compiler::get_string_type_name;
use crate::engine::grammar::config::Config;
use crate::engine::grammar::diagnostics::{MAX_ERRORS, find_similar_name, make_error_at};
use crate::engine::tfs::Appropriateness;
use crate::engine::tfs::layout::{MAX_ARCS, MAX_FEATURES};
use crate::engine::types::{ClosureError, Hierarchy, MAX_TYPES, NameTable, TypeId};
use crate::error::{Error, Result, Source};
use crate::formats::tdl::{Definition, Name, Span, Term};

const MAX_CYCLES: usize = 20;

/// Yields the named types at the top level of a definition and its addenda.
fn iterate_supertypes<'a>(group: &[&'a Definition]) -> impl Iterator<Item = &'a Name> {
    group.iter().flat_map(|definition| &definition.body).filter_map(|term| match term {
        Term::Type(name) => Some(name),
        _ => None,
    })
}

/// A hierarchy from which invalid supertypes were removed, so that compilation can continue and
/// report other errors.
pub(super) struct RecoveredHierarchy {
    pub hierarchy: Hierarchy,
    /// The spans of the supertypes that were removed to break cycles.
    pub cyclic_supertype_spans: Vec<Span>,
    /// The types that have lost a supertype.
    pub orphans: Vec<TypeId>,
}

/// Builds the hierarchy of `types`. Undefined supertypes are reported later, when the descriptions
/// are compiled.
pub(super) fn build_hierarchy(
    types: &DefinitionGroups,
    config: &Config,
    sources: &[Source],
    errors: &mut Vec<Error>,
) -> Result<RecoveredHierarchy> {
    let mut names = NameTable::default();
    names.intern(&config.top_type.value.to_lowercase());
    types.keys().for_each(|name| _ = names.intern(name));
    let string_type = names.intern(&get_string_type_name(config));
    let (mut links, mut orphans, mut guess_budget) = (Vec::new(), Vec::new(), 0..MAX_ERRORS);
    for (name, child) in names.iter().zip(0..).skip(1) {
        for parent in types.get(name).into_iter().flat_map(|group| iterate_supertypes(group)) {
            let earlier = names.iter().take(child as usize);
            let guess = || {
                names.find_index(
                    guess_budget.next().and_then(|_| find_similar_name(&parent.text, earlier))?,
                )
            };
            match names.find_index(&parent.text).or_else(guess) {
                Some(parent_index) => links.push((child, parent_index, parent)),
                None => orphans.push(name),
            }
        }
    }
    let mut cyclic_supertype_spans = Vec::new();
    loop {
        let mut parents = vec![Vec::new(); names.len()];
        links.iter().for_each(|&(child, parent, _)| parents[child as usize].push(parent));
        parents.iter_mut().skip(1).filter(|list| list.is_empty()).for_each(|list| list.push(0));
        let members = match Hierarchy::new(&names, &parents, string_type) {
            Ok(hierarchy) => {
                let orphans = orphans.iter().filter_map(|name| hierarchy.find_type(name)).collect();
                return Ok(RecoveredHierarchy { hierarchy, cyclic_supertype_spans, orphans });
            }
            Err(ClosureError::Cycle(members)) => members,
            Err(ClosureError::TooManyTypes) => {
                return Err(Error::new(format!(
                    "the hierarchy has more than {MAX_TYPES} types, greatest lower bounds included"
                )));
            }
        };
        // Types are usually defined after their supertypes, so the link whose parent is defined
        // furthest after its child is the likely error.
        let cycle_members: FxHashSet<u32> = members.iter().copied().collect();
        let closing_link = links.iter().position_min_by_key(|(child, parent, _)| {
            (
                !(cycle_members.contains(child) && cycle_members.contains(parent)),
                *child as i64 - *parent as i64,
            )
        });
        let Some((child, _, parent)) = closing_link.map(|index| links.remove(index)) else {
            return Err(Error::new("the hierarchy has a cycle"));
        };
        let cycle = members.iter().sorted().take(12).map(|&member| names.name(member)).join("`, `");
        let name = names.name(child);
        let message = format!("`{name}` inherits from itself, in a cycle of `{cycle}`");
        let help =
            format!("remove `{}` from its supertypes, or break the cycle elsewhere", parent.text);
        let error = make_error_at(sources, parent.span, message).with_help(help);
        if cyclic_supertype_spans.len() == MAX_CYCLES {
            return Err(error);
        }
        errors.push(error);
        cyclic_supertype_spans.push(parent.span);
        orphans.push(name);
    }
}

pub(super) struct DeclaredFeatures {
    pub features: Appropriateness,
    /// Whether the introducer of some feature is undetermined, because a type has lost a supertype.
    pub has_ambiguous_introducer: bool,
    /// For each type that has a feature without inheriting from its introducer, the common subtype
    /// of the two. ACE infers that subtype wherever the type is the value of a feature.
    pub inferred_types: FxHashMap<TypeId, TypeId>,
}

/// Returns the defined types in the order of their definitions, each moved after its supertypes.
fn sort_by_definition(types: &DefinitionGroups, hierarchy: &Hierarchy) -> Vec<TypeId> {
    let mut order = IndexSet::<TypeId, FxBuildHasher>::default();
    let mut stack = types.keys().rev().filter_map(|name| hierarchy.find_type(name)).collect_vec();
    while let Some(&type_id) = stack.last() {
        match hierarchy.parents(type_id).iter().find(|&parent| !order.contains(parent)) {
            Some(&parent) => stack.push(parent),
            None => order.extend(stack.pop()),
        }
    }
    order.into_iter().collect()
}

/// Finds the introducer of each feature, which is the first type that mentions it at its top level.
/// Any other type that does so must have a common subtype with the introducer.
pub(super) fn declare_features(
    types: &DefinitionGroups,
    RecoveredHierarchy { hierarchy, orphans, .. }: &RecoveredHierarchy,
    sources: &[Source],
    errors: &mut Vec<Error>,
) -> Result<DeclaredFeatures> {
    let is_orphaned = |type_id| orphans.iter().any(|&orphan| hierarchy.subsumes(orphan, type_id));
    let list_mentions = |type_id| {
        let group = types.get(hierarchy.name(type_id)).into_iter().flatten();
        group.flat_map(|definition| definition.features())
    };
    let mut first_mentions = FxHashMap::default();
    for type_id in sort_by_definition(types, hierarchy) {
        for mention in list_mentions(type_id) {
            first_mentions.entry(&mention.text).or_insert((type_id, mention.span));
        }
    }
    let (mut has_ambiguous_introducer, mut inferred_types) = (false, FxHashMap::default());
    let mut features = Appropriateness::default();
    let mut second_introducers: Vec<(usize, TypeId)> = Vec::new();
    for type_id in hierarchy.types() {
        for mention in list_mentions(type_id) {
            let feature_index = features.names.intern(&mention.text) as usize;
            let (introducer, first_span) = first_mentions[&mention.text];
            if feature_index == features.introducers.len() {
                features.introducers.push(introducer);
                features.values.push(TypeId::TOP);
            }
            let is_reported = |&(feature, ancestor): &(usize, TypeId)| {
                feature == feature_index && hierarchy.subsumes(ancestor, type_id)
            };
            if hierarchy.subsumes(introducer, type_id) || second_introducers.iter().any(is_reported)
            {
                continue;
            }
            if is_orphaned(introducer) || is_orphaned(type_id) {
                has_ambiguous_introducer = true;
            } else if errors.len() < MAX_ERRORS {
                second_introducers.push((feature_index, type_id));
                for subtype in hierarchy.descendants(type_id) {
                    let inferred = inferred_types.entry(subtype).or_insert(subtype);
                    *inferred = hierarchy.glb(*inferred, introducer).unwrap_or(*inferred);
                }
                let (first, second) = (hierarchy.name(introducer), hierarchy.name(type_id));
                let message =
                    format!("`{}` is introduced by both `{first}` and `{second}`", mention.text);
                let help =
                    "introduce it on a common supertype, or let one type inherit from the other";
                let other =
                    make_error_at(sources, first_span, format!("`{first}` introduces it here"));
                let error = make_error_at(sources, mention.span, message).with_help(help);
                errors.push(match hierarchy.glb(introducer, type_id) {
                    Some(_) => error.with_related([other.into_warning()]).into_warning(),
                    None => error.with_related([other]),
                });
            }
        }
    }
    if features.names.len() > MAX_FEATURES {
        return Err(Error::new(format!("the grammar has more than {MAX_FEATURES} features")));
    }
    let mut counts = vec![0; hierarchy.type_count()];
    for subtype in
        features.introducers.iter().flat_map(|&introducer| hierarchy.descendants(introducer))
    {
        counts[subtype.index()] += 1;
        if counts[subtype.index()] > MAX_ARCS {
            return Err(Error::new(format!(
                "`{}` has more than {MAX_ARCS} features",
                hierarchy.name(subtype)
            )));
        }
    }
    Ok(DeclaredFeatures { features, has_ambiguous_introducer, inferred_types })
}
