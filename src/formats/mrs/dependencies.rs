//! The links between predications from which argument structures are built.
//!
//! Unlike EDS, they keep the arguments of predications that share an intrinsic variable. Stored
//! models have weights for these role names.

use rustc_hash::FxHashSet;

use super::structure::{INTRINSIC_ROLE, Mrs, Predication, VariableId};

/// A role of one predication, filled by another. Both index [`Mrs::predications`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependency<'a> {
    pub head: usize,
    pub role: &'a str,
    pub dependent: usize,
}

const RESTRICTION_ROLE: &str = "RSTR";

impl Predication {
    pub fn is_quantifier(&self) -> bool {
        self.variable(RESTRICTION_ROLE).is_some()
    }

    /// The variable that it introduces or, for a quantifier, binds.
    pub fn characteristic_variable(&self) -> Option<VariableId> {
        self.variable(INTRINSIC_ROLE).or_else(|| self.variable("C-ARG"))
    }
}

impl Mrs {
    /// Returns every role that a predication fills. A quantifier's `RSTR` is filled by the
    /// predication whose variable it binds.
    pub fn list_dependencies(&self) -> Vec<Dependency<'_>> {
        let representatives = self.compute_representatives();
        let mut dependencies = Vec::new();
        for (head, predication) in self.predications.iter().enumerate() {
            let intrinsic = predication.characteristic_variable();
            for (role, variable) in predication.variables().filter(|(_, id)| Some(*id) != intrinsic)
            {
                let bound = intrinsic
                    .filter(|_| role == RESTRICTION_ROLE)
                    .and_then(|id| representatives[id]);
                match bound.or(representatives[variable]) {
                    Some(dependent) if dependent != head => {
                        dependencies.push(Dependency { head, role, dependent });
                    }
                    _ => {}
                }
            }
        }
        dependencies
    }

    /// Returns the index of the predication that the top handle, or else the index, resolves to.
    pub fn find_top_predication(&self) -> Option<usize> {
        let representatives = self.compute_representatives();
        [self.top, self.index].into_iter().find_map(|variable| representatives[variable?])
    }

    /// For each variable, its representative predication. Of those that share a label or a
    /// variable, that is the first which modifies none of the others.
    fn compute_representatives(&self) -> Vec<Option<usize>> {
        let non_quantifiers = || {
            self.predications
                .iter()
                .enumerate()
                .filter(|(_, predication)| !predication.is_quantifier())
        };
        let introduced: FxHashSet<_> = non_quantifiers()
            .filter_map(|(_, predication)| {
                Some((predication.label, predication.characteristic_variable()?))
            })
            .collect();
        let is_modifier = |predication: &Predication| {
            let intrinsic = predication.characteristic_variable();
            predication.variables().any(|(_, id)| {
                Some(id) != intrinsic && introduced.contains(&(predication.label, id))
            })
        };
        let (modifiers, heads): (Vec<_>, Vec<_>) =
            non_quantifiers().partition(|(_, predication)| is_modifier(predication));
        let mut representatives = vec![None; self.variables.len()];
        for (index, predication) in heads.into_iter().chain(modifiers) {
            for variable in
                predication.characteristic_variable().into_iter().chain([predication.label])
            {
                representatives[variable].get_or_insert(index);
            }
        }
        for constraint in &self.handle_constraints {
            let low_representative = representatives[constraint.right];
            representatives[constraint.left] =
                representatives[constraint.left].or(low_representative);
        }
        representatives
    }
}
