//! Compares the properties that a sign gives to its variables with those of the input.
//!
//! The chart's signs have the input's skolems and sorts, but not its properties. They are therefore
//! shared between more inputs, and they show which properties the grammar has expressed.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::input::{Coverage, GenerationInput};
use super::skolem::Skolem;
use super::vocabulary::{PropertyValues, Vocabulary};
use crate::engine::tfs::{Unifier, UnifierCell};
use crate::engine::types::TypeId;

/// A bit set of indices in [`Vocabulary::property_paths`].
pub(super) type PathSet = u32;

/// The type of a variable, followed by its type at each property path or else [`ABSENT`].
type Valuation = SmallVec<TypeId, 12>;
const ABSENT: TypeId = TypeId(u32::MAX);
/// Stands for the valuation of a variable that has no property path, such as a handle.
const NO_VALUATION: u32 = u32::MAX;

/// One variable node of a sign, or of the operands that the sign was built from.
#[derive(Clone, Copy)]
pub(super) struct VariableState {
    pub skolem: Skolem,
    /// Whether the sign cannot reach it.
    pub is_hidden: bool,
    /// An index in [`ValuationTable`].
    pub valuation: u32,
    /// The paths whose values the sign can reach, so that its context may still specify them.
    pub open_paths: PathSet,
}

pub(super) type VariableStates = SmallVec<VariableState, 12>;

/// The input's properties that the reachable variables of a sign have yet to express.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct PendingProperties {
    pub paths: PathSet,
    /// A hash of which variable lacks which path.
    hash: u32,
}

/// Why no realisation can contain a sign.
#[derive(Clone, Copy)]
pub(super) enum VariableDefect {
    /// It hides a node that the grammar has yet to equate with another one.
    Disconnected,
    /// A property contradicts the input.
    Conflict,
    /// It hides a variable whose property is less specific than in the input.
    Unexpressed(VariableState),
}

#[derive(Default)]
pub(super) struct ValuationTable {
    /// Each with the values that remain after mapping it to an MRS and back, once those are needed.
    valuations: IndexMap<Valuation, Option<PropertyValues>, FxBuildHasher>,
    /// For the current input, the results of [`Self::compare`].
    comparisons: FxHashMap<(u32, Skolem), Option<PathSet>>,
}

impl ValuationTable {
    pub fn begin_input(&mut self) {
        self.comparisons.clear();
    }

    /// Returns the valuation of `variable`. Appends to `cells` the last stored node of each path.
    pub fn read(
        &mut self,
        vocabulary: &Vocabulary,
        unifier: &Unifier,
        variable: UnifierCell,
        cells: &mut Vec<UnifierCell>,
    ) -> u32 {
        let root = unifier.get_node(variable);
        let mut valuation: Valuation = [root.type_id()].into();
        for path in &vocabulary.property_paths {
            let mut cell = unifier.find_representative(variable);
            let is_appropriate = unifier.signature().is_appropriate(path[0], root.type_id());
            let start = is_appropriate.then_some(root);
            let value = path.iter().fold(start, |node, &feature| {
                let value = node?.get(feature)?;
                cell = value.to_cell().unwrap_or(cell);
                Some(value)
            });
            valuation.push(value.map_or(ABSENT, |value| value.type_id()));
            cells.push(cell);
        }
        if valuation[1..].iter().all(|&value| value == ABSENT) {
            return NO_VALUATION;
        }
        let entry = self.valuations.entry(valuation);
        let index = entry.index();
        entry.or_default();
        index as u32
    }

    /// Returns the paths at which `valuation` does not express the input's variable `skolem`, or
    /// `None` if they conflict.
    #[inline]
    pub fn compare(
        &mut self,
        input: &GenerationInput,
        valuation: u32,
        skolem: Skolem,
    ) -> Option<PathSet> {
        let expected = &input.property_values[usize::from(skolem)];
        if valuation == NO_VALUATION || expected.is_empty() {
            return Some(0);
        }
        *self.comparisons.entry((valuation, skolem)).or_insert_with(|| {
            let (hierarchy, vocabulary) = (input.grammar.hierarchy(), input.vocabulary);
            let (types, mapped) = self.valuations.get_index_mut(valuation as usize)?;
            let mapped = mapped.get_or_insert_with(|| {
                let variable = vocabulary.map_to_variable(types[0], |path| get_value(types, path));
                vocabulary.map_to_values(&variable)
            });
            let is_compatible = |&(path, value): &(usize, TypeId)| {
                get_value(types, path).is_none_or(|actual| hierarchy.glb(actual, value).is_some())
            };
            let unexpressed = vocabulary.list_unsubsumed_paths(expected, mapped);
            let paths = unexpressed.fold(0, |paths, path| paths | 1 << path);
            expected.iter().all(is_compatible).then_some(paths)
        })
    }

    /// Whether `valuation` has the sort of some variables of the input, and conflicts with each.
    pub fn conflicts_with_all(&mut self, input: &GenerationInput, valuation: u32) -> bool {
        let Some((types, _)) = self.valuations.get_index(valuation as usize) else { return false };
        let (hierarchy, sort) = (input.grammar.hierarchy(), types[0]);
        let has_sort = |&variable: &usize| {
            !input.property_values[variable].is_empty()
                && hierarchy.glb(sort, input.get_sort(variable)).is_some()
        };
        let mut variables = (0..input.property_values.len()).filter(has_sort).peekable();
        variables.peek().is_some()
            && variables.all(|id| self.compare(input, valuation, id as Skolem).is_none())
    }

    /// Says which property of the input `state` does not express.
    pub fn describe_mismatch(
        &self,
        input: &GenerationInput,
        state: VariableState,
    ) -> Option<String> {
        let (types, _) = self.valuations.get_index(state.valuation as usize)?;
        let actual = input.vocabulary.map_to_variable(types[0], |path| get_value(types, path));
        input.mrs.variables[usize::from(state.skolem)].check_subsumes(&actual, input).err()
    }
}

fn get_value(valuation: &Valuation, path: usize) -> Option<TypeId> {
    Some(valuation[1 + path]).filter(|&value| value != ABSENT)
}

/// The tests on the variables of each new sign.
#[derive(Clone, Copy)]
pub(super) struct VariableFilter<'a> {
    pub input: &'a GenerationInput<'a>,
    pub checks_connection: bool,
    /// This test ignores what the deferred features express, so it may lose realisations.
    pub checks_expression: bool,
}

impl VariableFilter<'_> {
    /// Tests the `variables` of a sign that covers `coverage`.
    pub fn check(
        self,
        valuations: &mut ValuationTable,
        variables: &[VariableState],
        coverage: Coverage,
    ) -> Result<PendingProperties, VariableDefect> {
        let is_disconnected = |state: &VariableState| {
            let node_count =
                || variables.iter().filter(|other| other.skolem == state.skolem).count();
            state.is_hidden
                && (self.input.users[usize::from(state.skolem)] & !coverage != 0
                    || node_count() > 1)
                && !self.input.unlinked_skolems.contains(&state.skolem)
        };
        if self.checks_connection && variables.iter().any(is_disconnected) {
            return Err(VariableDefect::Disconnected);
        }
        let mut pending = PendingProperties::default();
        for &state in variables {
            let paths = valuations.compare(self.input, state.valuation, state.skolem);
            let paths = paths.ok_or(VariableDefect::Conflict)?;
            if !self.checks_expression || paths == 0 {
                continue;
            }
            if !state.is_hidden {
                let hash = std::hash::BuildHasher::hash_one(&FxBuildHasher, (state.skolem, paths));
                pending.paths |= paths;
                pending.hash = pending.hash.wrapping_add((hash >> 32) as u32);
            } else if paths & !state.open_paths != 0 {
                return Err(VariableDefect::Unexpressed(state));
            }
        }
        Ok(pending)
    }
}
