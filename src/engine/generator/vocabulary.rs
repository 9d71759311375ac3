//! The order of predicates, sorts and property values: that of the SEM-I if the grammar has one,
//! and otherwise that of its types.

use std::path::PathBuf;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::grammar::Grammar;
use crate::engine::semantics::ReverseVpm;
use crate::engine::tfs::Feature;
use crate::engine::types::TypeId;
use crate::error::Result;
use crate::formats::mrs::{Variable, normalize_predicate};
use crate::formats::semi::{SemanticInterface, list_includes};

const MAX_SUGGESTION_COUNT: usize = 3;
/// A set of paths has a bit for each. The values at further paths stay in the signs.
const MAX_PROPERTY_PATH_COUNT: usize = u32::BITS as usize;

pub(super) struct Vocabulary {
    grammar: Grammar,
    interface: Option<SemanticInterface>,
    pub vpm: ReverseVpm,
    /// The paths from a variable to the values that the VPM maps.
    pub property_paths: Vec<Vec<Feature>>,
    /// The grammar's strings that have upper-case letters, by their normal form as predicates.
    cased_strings: FxHashMap<String, Vec<TypeId>>,
}

/// What one predicate of the input subsumes.
pub(super) struct PredicateExtension {
    /// In normal form.
    pub names: FxHashSet<String>,
    /// The types and strings of the grammar that have these names.
    pub types: Vec<TypeId>,
    /// Those that have the predicate's own name.
    pub exact_types: Vec<TypeId>,
}

/// Indices in [`Vocabulary::property_paths`], each with a variable's type there.
pub(super) type PropertyValues = Vec<(usize, TypeId)>;

impl Vocabulary {
    pub fn new(grammar: &Grammar) -> Result<Self> {
        let hierarchy = grammar.hierarchy();
        let mut cased_strings = FxHashMap::<_, Vec<_>>::default();
        for id in (hierarchy.type_count() as u32..hierarchy.first_free_id()).map(TypeId) {
            let text = hierarchy.name(id);
            if text.contains('_') && text.contains(char::is_uppercase) {
                cased_strings.entry(normalize_predicate(text)).or_default().push(id);
            }
        }
        let (interface, vpm) = (read_interface(grammar)?, ReverseVpm::new(grammar)?);
        let paths = vpm.iterate_paths().filter_map(|path| grammar.parse_path(path)).unique();
        let property_paths = paths.take(MAX_PROPERTY_PATH_COUNT).collect();
        Ok(Self { grammar: grammar.clone(), interface, vpm, property_paths, cased_strings })
    }

    pub fn find_property_path(&self, path: &[Feature]) -> Option<usize> {
        self.property_paths.iter().position(|other| other == path)
    }

    /// Maps forwards a variable of type `type_id`. `get_value` takes the index of a property path.
    pub fn map_to_variable(
        &self,
        type_id: TypeId,
        get_value: impl Fn(usize) -> Option<TypeId>,
    ) -> Variable {
        let get_value = |path: &[Feature]| get_value(self.find_property_path(path)?);
        self.vpm.map_to_variable(&self.grammar, type_id, get_value)
    }

    /// Maps `variable` backwards, which supplies the defaults. Yields dotted paths and type names.
    pub fn map_to_paths<'a>(&'a self, variable: &'a Variable) -> Vec<(&'a str, &'a str)> {
        self.vpm
            .map_properties(variable, &|general, specific| self.subsumes_value(general, specific))
    }

    /// Returns the part of [`Self::map_to_paths`] that is at the property paths.
    pub fn map_to_values(&self, variable: &Variable) -> PropertyValues {
        let resolve = |(path, value): (&str, &str)| {
            let path = self.find_property_path(&self.grammar.parse_path(path)?)?;
            Some((path, self.grammar.hierarchy().find_type(&value.to_lowercase())?))
        };
        self.map_to_paths(variable).into_iter().filter_map(resolve).collect()
    }

    /// Yields the paths at which `general` has a value that subsumes none of `specific`.
    pub fn list_unsubsumed_paths(
        &self,
        general: &PropertyValues,
        specific: &PropertyValues,
    ) -> impl Iterator<Item = usize> {
        let hierarchy = self.grammar.hierarchy();
        let is_unsubsumed = move |&&(path, value): &&(usize, TypeId)| {
            !specific.iter().any(|other| other.0 == path && hierarchy.subsumes(value, other.1))
        };
        general.iter().filter(is_unsubsumed).map(|&(path, _)| path)
    }

    /// Yields the types and strings whose normal form as a predicate is `name`.
    fn find_predicate_types(&self, name: &str) -> impl Iterator<Item = TypeId> {
        let (hierarchy, suffixed) = (self.grammar.hierarchy(), format!("{name}_rel"));
        let ids = [
            hierarchy.find_type(&suffixed).or_else(|| hierarchy.find_type(name)),
            hierarchy.find_string(&suffixed),
            hierarchy.find_string(name),
        ];
        ids.into_iter().flatten().chain(self.cased_strings.get(name).into_iter().flatten().copied())
    }

    pub fn compute_extension(&self, predicate: &str) -> PredicateExtension {
        let (hierarchy, name) = (self.grammar.hierarchy(), normalize_predicate(predicate));
        let names: FxHashSet<String> = match &self.interface {
            Some(interface) => interface
                .predicates
                .collect_descendants(&name)
                .into_iter()
                .map(Into::into)
                .collect(),
            None => (self.find_predicate_types(&name).flat_map(|id| hierarchy.descendants(id)))
                .map(|id| normalize_predicate(hierarchy.name(id)))
                .chain([name.clone()])
                .collect(),
        };
        let types = names.iter().flat_map(|name| self.find_predicate_types(name));
        let exact_types = self.find_predicate_types(&name).collect();
        PredicateExtension { types: types.sorted().collect(), exact_types, names }
    }

    /// Returns the predicates of the lexicon that are spelled most like `predicate`.
    pub fn suggest_predicates(&self, predicate: &str) -> Vec<String> {
        let name = normalize_predicate(predicate);
        let keys = self.grammar.iterate_relation_keys();
        let known = keys.map(|key| normalize_predicate(self.grammar.hierarchy().name(key)));
        let scored = known.map(|other| (strsim::osa_distance(&name, &other), other));
        let similar = scored.filter(|&(distance, _)| (1..=name.len() / 3).contains(&distance));
        similar.sorted().dedup().take(MAX_SUGGESTION_COUNT).map(|(_, other)| other).collect()
    }

    pub fn subsumes_value(&self, general: &str, specific: &str) -> bool {
        let hierarchy = self.grammar.hierarchy();
        general.eq_ignore_ascii_case(specific)
            || match &self.interface {
                Some(interface) => interface.values.subsumes(general, specific),
                None => (hierarchy.find_type(general).zip(hierarchy.find_type(specific)))
                    .is_some_and(|(general, specific)| hierarchy.subsumes(general, specific)),
            }
    }

    pub fn subsumes_sort(&self, general: &str, specific: &str) -> bool {
        let find_type = |sort| self.vpm.find_type(&self.grammar, sort);
        self.subsumes_value(general, specific)
            || (find_type(general).zip(find_type(specific))).is_some_and(|(general, specific)| {
                self.grammar.hierarchy().subsumes(general, specific)
            })
    }
}

fn read_interface(grammar: &Grammar) -> Result<Option<SemanticInterface>> {
    let mut paths =
        Vec::from_iter(grammar.config().semantic_interface.value.0.iter().map(PathBuf::from));
    let (mut interface, mut visited) = (None, FxHashSet::default());
    while let Some(path) = paths.pop() {
        if let Some(source) = grammar.read_attachment(&path.to_string_lossy())?
            && visited.insert(source.text.clone())
        {
            interface.get_or_insert_with(SemanticInterface::default).add_declarations(&source)?;
            paths.extend(list_includes(&path, &source.text));
        }
    }
    Ok(interface)
}
