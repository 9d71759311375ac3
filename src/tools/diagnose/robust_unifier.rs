//! Robust unification, which continues after a type clash and assigns each clash a cost.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::costs::{
    ATOMIC_CLASH_COST, Cost, LIST_CLASH_COST, MAX_STRUCTURAL_CLASH_COST, MIN_STRUCTURAL_CLASH_COST,
};
use super::list_clash::ListState;
use crate::engine::grammar::{Grammar, Instance};
use crate::engine::tfs::{Feature, UnificationFailure, Unifier, UnifierCell};
use crate::engine::types::{StringTable, TypeId};

/// Classifies a clash by the kind of its values.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ClashSeverity {
    Atomic,
    /// The first list is empty and the second is not. The unifier may swap its operands, so the
    /// order is only a search heuristic and does not identify the daughter's list.
    ListTooLong,
    /// The second list is empty and the first is not.
    ListTooShort,
    Structural(Cost),
}

impl ClashSeverity {
    fn cost(self) -> Cost {
        match self {
            Self::Atomic => ATOMIC_CLASH_COST,
            Self::ListTooLong | Self::ListTooShort => LIST_CLASH_COST,
            Self::Structural(cost) => cost,
        }
    }
}

/// Two types that clashed, and the cell that replaced both.
#[derive(Clone, Copy)]
pub(super) struct ResolvedClash {
    pub types: [TypeId; 2],
    pub cell: UnifierCell,
    pub severity: ClashSeverity,
}

pub(super) struct RobustUnifier {
    pub grammar: Grammar,
    pub unifier: Unifier,
    /// The clashes since the last [`Lenient::clear`].
    pub clashes: Vec<ResolvedClash>,
    /// The number of memory words unified so far, which is a deterministic measure of time.
    pub work_count: usize,
    top_type: Option<TypeId>,
    /// By pair of types, their least upper bound and the severity of their clash.
    clash_cache: FxHashMap<[TypeId; 2], (TypeId, ClashSeverity)>,
}

impl RobustUnifier {
    pub fn new(grammar: &Grammar) -> Self {
        Self {
            grammar: grammar.clone(),
            unifier: grammar.create_unifier(),
            clashes: Vec::new(),
            work_count: 0,
            top_type: grammar.edge_top_type(),
            clash_cache: FxHashMap::default(),
        }
    }

    pub fn clear(&mut self) {
        self.work_count += self.unifier.word_count();
        self.unifier.clear();
        self.clashes.clear();
    }

    /// Generalises the type at the top of `sign`, if the parser's chart does.
    pub fn generalize_top_type(&mut self, sign: UnifierCell) {
        self.top_type.into_iter().for_each(|top_type| self.unifier.widen_type(sign, top_type));
    }

    /// Loads `root` as the parser applies it. Under exact packing it sees only the chart's
    /// generalised signs.
    pub fn load_root(&mut self, root: &Instance) -> UnifierCell {
        let condition = self.unifier.load(self.grammar.get_structure(root));
        if self.grammar.config().exact_packing.value {
            self.generalize_top_type(condition);
        }
        condition
    }

    /// Unifies `left` and `right`, replacing each pair of clashing values by their least upper
    /// bound. Returns the total cost, or `None` if it would exceed `max_cost`.
    pub fn unify(&mut self, left: UnifierCell, right: UnifierCell, max_cost: Cost) -> Option<Cost> {
        let mut cost = 0;
        let mut is_unified = self.unifier.unify(left, right);
        while !is_unified {
            let UnificationFailure::Clash(left, right) = self.unifier.failure() else {
                return None;
            };
            if max_cost - cost < ATOMIC_CLASH_COST {
                return None;
            }
            let types = [left, right].map(|cell| self.unifier.get_type(cell));
            let (supertype, severity) = self.classify_clash(types);
            cost = Some(cost + severity.cost()).filter(|&cost| cost <= max_cost)?;
            let cell = self.unifier.create_node(supertype);
            self.clashes.push(ResolvedClash { types, cell, severity });
            is_unified = self.unifier.override_clash(cell);
        }
        Some(cost)
    }

    fn classify_clash(&mut self, types @ [left, right]: [TypeId; 2]) -> (TypeId, ClashSeverity) {
        let (grammar, schema) = (&self.grammar, self.grammar.signature());
        *self.clash_cache.entry(types).or_insert_with(|| {
            let is_appropriate = |&feature: &Feature| {
                types.iter().any(|&type_id| schema.is_appropriate(feature, type_id))
            };
            let is_empty = |type_id| ListState::from_type(grammar, type_id) == ListState::Empty;
            let has_member =
                |type_id| ListState::from_type(grammar, type_id) == ListState::NonEmpty;
            let supertype = schema.hierarchy().lub(left, right);
            let severity = match schema.features().filter(is_appropriate).count() as Cost {
                // A set of atomic values may have one feature, such as the gender of an agreement.
                0 | 1 => ClashSeverity::Atomic,
                _ if is_empty(left) && has_member(right) => ClashSeverity::ListTooLong,
                _ if has_member(left) && is_empty(right) => ClashSeverity::ListTooShort,
                feature_count => ClashSeverity::Structural(
                    MAX_STRUCTURAL_CLASH_COST.min(MIN_STRUCTURAL_CLASH_COST + feature_count),
                ),
            };
            (supertype, severity)
        })
    }

    /// Joins the feature names of `path` with dots.
    pub fn format_path(&self, path: &[Feature]) -> String {
        path.iter().map(|&feature| self.grammar.feature_name(feature)).join(".")
    }
}

/// Formats `type_id` as it is written in TDL. A generated type is named by its most specific
/// declared supertypes.
pub(super) fn format_type_name(
    grammar: &Grammar,
    strings: &StringTable,
    type_id: TypeId,
) -> String {
    let hierarchy = grammar.hierarchy();
    if hierarchy.is_string(type_id) {
        return crate::formats::mrs::Quoted(strings.text(type_id)).to_string();
    }
    let is_declared_supertype = |&supertype: &TypeId| {
        !hierarchy.is_generated(supertype) && hierarchy.subsumes(supertype, type_id)
    };
    let supertypes = hierarchy.types().filter(is_declared_supertype).collect_vec();
    let is_most_specific = |&&supertype: &&TypeId| {
        !supertypes.iter().any(|&other| other != supertype && hierarchy.subsumes(supertype, other))
    };
    supertypes
        .iter()
        .filter(is_most_specific)
        .map(|&supertype| hierarchy.name(supertype))
        .join(" & ")
}
