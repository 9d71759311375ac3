//! Tests whether one MRS subsumes another, and finds the reason if it does not.
//!
//! Variables must correspond one to one. The specific MRS may have more specific predicates, sorts
//! and property values, and additional predications, roles, properties and constraints.

use super::{Mrs, MrsConstraint, Predication, Value, Variable, VariableId};

/// Bounds the backtracking, which is exponential in the number of interchangeable predications.
const MAX_STEP_COUNT: usize = 100_000;

/// The order of the names in an MRS.
pub trait MrsVocabulary {
    /// Whether the predicate of predication `index` of the general MRS subsumes `predicate`.
    fn subsumes_predicate(&self, index: usize, predicate: &str) -> bool;
    fn subsumes_sort(&self, general: &str, specific: &str) -> bool;
    fn subsumes_value(&self, general: &str, specific: &str) -> bool;
    /// Whether the missing property `name` of `specific` defaults to a value that `general` allows.
    fn subsumes_default(&self, general: &Variable, specific: &Variable, name: &str) -> bool;
    /// Whether two relations of handle or individual constraints have a common subtype.
    fn are_compatible(&self, left: &str, right: &str) -> bool;
}

/// For each variable of the general MRS, its counterpart.
type VariableMap = Vec<Option<VariableId>>;

struct Matcher<'a> {
    general: &'a Mrs,
    specific: &'a Mrs,
    vocabulary: &'a dyn MrsVocabulary,
    /// For each general predication, the specific ones whose predicates it subsumes.
    candidates: Vec<Vec<usize>>,
    /// For each general predication, its counterpart.
    alignment: Vec<Option<usize>>,
    step_count: usize,
    /// The problem with the first alignment of all predications.
    mismatch: Option<String>,
}

impl Mrs {
    /// Returns `Ok` if `self` subsumes `specific`, and otherwise the reason.
    pub fn check_subsumes(
        &self,
        specific: &Mrs,
        vocabulary: &dyn MrsVocabulary,
    ) -> Result<(), String> {
        let list_candidates = |index| {
            let is_candidate = |&other: &usize| {
                vocabulary.subsumes_predicate(index, &specific.predications[other].predicate)
            };
            (0..specific.predications.len()).filter(is_candidate).collect()
        };
        let candidates: Vec<Vec<usize>> =
            (0..self.predications.len()).map(list_candidates).collect();
        if let Some(index) = candidates.iter().position(Vec::is_empty) {
            let predicate = &self.predications[index].predicate;
            return Err(format!("the predicate `{predicate}` is missing"));
        }
        let mut matcher = Matcher {
            general: self,
            specific,
            vocabulary,
            alignment: vec![None; candidates.len()],
            candidates,
            step_count: 0,
            mismatch: None,
        };
        if matcher.extend_alignment(&vec![None; self.variables.len()]) {
            return Ok(());
        }
        let message = "the predications share other variables than in the input";
        Err(matcher.mismatch.unwrap_or_else(|| message.into()))
    }
}

/// Maps `general` to `specific`, unless either has another counterpart.
fn bind(map: &mut VariableMap, general: VariableId, specific: VariableId) -> bool {
    if map[general].is_none() && !map.contains(&Some(specific)) {
        map[general] = Some(specific);
    }
    map[general] == Some(specific)
}

fn find_role<'a>(predication: &'a Predication, role: &str) -> Option<&'a Value> {
    let argument = predication.arguments.iter().find(|(name, _)| name.eq_ignore_ascii_case(role));
    argument.map(|(_, value)| value)
}

impl Matcher<'_> {
    fn extend_alignment(&mut self, map: &VariableMap) -> bool {
        // The predication with a bound variable and the fewest candidates branches least.
        let count_branches = |&index: &usize| {
            let predication = &self.general.predications[index];
            let is_connected = map[predication.label].is_some()
                || predication.variables().any(|(_, variable)| map[variable].is_some());
            (!is_connected, self.candidates[index].len())
        };
        let unaligned = (0..self.alignment.len()).filter(|&index| self.alignment[index].is_none());
        let Some(index) = unaligned.min_by_key(count_branches) else {
            let result = self.check_alignment(&mut map.clone());
            return result.map_err(|mismatch| _ = self.mismatch.get_or_insert(mismatch)).is_ok();
        };
        for candidate in self.candidates[index].clone() {
            self.step_count += 1;
            if self.step_count < MAX_STEP_COUNT
                && !self.alignment.contains(&Some(candidate))
                && let Some(map) = self.bind_arguments(index, candidate, map)
            {
                self.alignment[index] = Some(candidate);
                if self.extend_alignment(&map) {
                    return true;
                }
                self.alignment[index] = None;
            }
        }
        false
    }

    /// Skips missing roles, so that [`Self::check_alignment`] can name them.
    fn bind_arguments(
        &self,
        index: usize,
        candidate: usize,
        map: &VariableMap,
    ) -> Option<VariableMap> {
        let general = &self.general.predications[index];
        let specific = &self.specific.predications[candidate];
        let mut map = map.clone();
        let is_match = bind(&mut map, general.label, specific.label)
            && general.arguments.iter().all(|(role, value)| {
                match (value, find_role(specific, role)) {
                    (&Value::Variable(left), Some(&Value::Variable(right))) => {
                        bind(&mut map, left, right)
                    }
                    (_, other) => other.is_none_or(|other| other == value),
                }
            });
        is_match.then_some(map)
    }

    fn check_alignment(&self, map: &mut VariableMap) -> Result<(), String> {
        let Self { general, specific, .. } = *self;
        for (predication, &index) in
            general.predications.iter().zip(self.alignment.iter().flatten())
        {
            let mut roles = predication.arguments.iter().map(|(role, _)| role);
            if let Some(role) =
                roles.find(|role| find_role(&specific.predications[index], role).is_none())
            {
                return Err(format!("`{}` has no {role}", predication.predicate));
            }
        }
        let hooks = [("top", general.top, specific.top), ("index", general.index, specific.index)];
        for (name, left, right) in hooks {
            if let Some((left, right)) = left.zip(right)
                && !bind(map, left, right)
            {
                return Err(format!("{} is not the {name}", general.variables[left]));
            }
        }
        self.check_constraints(&general.handle_constraints, &specific.handle_constraints, map)?;
        if let (Some(left), Some(right)) =
            (&general.individual_constraints, &specific.individual_constraints)
        {
            self.check_constraints(left, right, map)?;
        }
        let mut pairs = map.iter().enumerate().filter_map(|(left, &right)| Some((left, right?)));
        pairs.try_for_each(|(left, right)| {
            general.variables[left].check_subsumes(&specific.variables[right], self.vocabulary)
        })
    }

    fn check_constraints(
        &self,
        general: &[MrsConstraint],
        specific: &[MrsConstraint],
        map: &mut VariableMap,
    ) -> Result<(), String> {
        let mut unused: Vec<&MrsConstraint> = specific.iter().collect();
        for MrsConstraint { left, relation, right } in general {
            let try_match = |(index, other): (usize, &&MrsConstraint)| {
                let mut map = map.clone();
                let is_match = bind(&mut map, *left, other.left)
                    && bind(&mut map, *right, other.right)
                    && self.vocabulary.are_compatible(relation, &other.relation);
                is_match.then_some((index, map))
            };
            let Some((index, extended)) = unused.iter().enumerate().find_map(try_match) else {
                let [left, right] = [left, right].map(|&id| &self.general.variables[id]);
                return Err(format!("`{left} {relation} {right}` is missing"));
            };
            unused.swap_remove(index);
            *map = extended;
        }
        Ok(())
    }
}

impl Variable {
    /// Returns `Ok` if the sort and the properties of `self` subsume those of `specific`, and
    /// otherwise the first difference.
    pub fn check_subsumes(
        &self,
        specific: &Variable,
        vocabulary: &dyn MrsVocabulary,
    ) -> Result<(), String> {
        if !vocabulary.subsumes_sort(&self.sort, &specific.sort) {
            return Err(format!("{self} has the sort `{}`", specific.sort));
        }
        for (name, expected) in &self.properties {
            let mut properties = specific.properties.iter();
            match properties.find(|(other, _)| other.eq_ignore_ascii_case(name)) {
                Some((_, actual)) if vocabulary.subsumes_value(expected, actual) => {}
                Some((_, actual)) => {
                    return Err(format!("{name} of {self} is `{actual}`, not `{expected}`"));
                }
                None if vocabulary.subsumes_default(self, specific, name) => {}
                None => return Err(format!("{name} of {self} is unspecified, not `{expected}`")),
            }
        }
        Ok(())
    }
}
