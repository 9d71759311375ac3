//! Resolves variables and labels to predications, for the conversions to DMRS and EDS.

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::structure::{INTRINSIC_ROLE, Mrs, Predication, VariableId};

/// The sorts of the arguments that are not scopal.
const NON_SCOPAL_SORTS: [&str; 5] = ["x", "e", "i", "p", "u"];

/// Every `usize` indexes [`Mrs::predications`].
pub(super) struct ScopeIndex<'a> {
    mrs: &'a Mrs,
    /// For each variable, the non-quantifiers whose `ARG0` it is. A well-formed MRS has one at most.
    owners: Vec<Vec<usize>>,
    /// The low handle of each high handle in the handle constraints.
    low_handles: FxHashMap<VariableId, VariableId>,
    /// For each label, the predications that head its scope, by priority.
    pub representatives: IndexMap<VariableId, Vec<usize>>,
}

impl Predication {
    pub(super) fn intrinsic_variable(&self) -> Option<VariableId> {
        self.variable(INTRINSIC_ROLE)
    }

    /// The roles other than `ARG0` that variables fill.
    pub(super) fn outgoing_arguments(&self) -> impl Iterator<Item = (&str, VariableId)> {
        self.variables().filter(|(role, _)| *role != INTRINSIC_ROLE)
    }
}

impl<'a> ScopeIndex<'a> {
    pub fn new(mrs: &'a Mrs) -> Self {
        let mut owners = vec![Vec::new(); mrs.variables.len()];
        let mut scopes = IndexMap::<_, Vec<_>>::new();
        for (index, predication) in mrs.predications.iter().enumerate() {
            scopes.entry(predication.label).or_default().push(index);
            if let Some(variable) = predication.intrinsic_variable()
                && !predication.is_quantifier()
            {
                owners[variable].push(index);
            }
        }
        let constraints = mrs.handle_constraints.iter();
        let low_handles = constraints.map(|constraint| (constraint.left, constraint.right));
        let mut scope_index = Self {
            mrs,
            owners,
            low_handles: low_handles.collect(),
            representatives: IndexMap::new(),
        };
        let descendants = scope_index.compute_descendants(&scopes);
        for (label, members) in scopes {
            let representatives = scope_index.select_representatives(&members, &descendants);
            scope_index.representatives.insert(label, representatives);
        }
        scope_index
    }

    pub fn get_owners(&self, variable: VariableId) -> &[usize] {
        &self.owners[variable]
    }

    pub fn get_low_handle(&self, handle: VariableId) -> Option<VariableId> {
        self.low_handles.get(&handle).copied()
    }

    pub fn get_representative(&self, label: VariableId) -> Option<usize> {
        self.representatives.get(&label)?.first().copied()
    }

    /// Returns the representative of `handle`, after following its handle constraint if it has one.
    pub fn resolve_handle(&self, handle: VariableId) -> Option<usize> {
        self.get_representative(self.get_low_handle(handle).unwrap_or(handle))
    }

    /// Returns, for each predication, those that it outscopes. The depth-first search does not
    /// re-enter a predication, so it also ends on cyclic scopes.
    fn compute_descendants(&self, scopes: &IndexMap<VariableId, Vec<usize>>) -> Vec<FixedBitSet> {
        let predications = &self.mrs.predications;
        let list_children = |parent: usize| {
            let child_scopes =
                predications[parent].outgoing_arguments().filter_map(|(_, handle)| {
                    scopes.get(&handle).or_else(|| scopes.get(&self.get_low_handle(handle)?))
                });
            child_scopes.flatten().copied().peekable()
        };
        let mut descendants = vec![FixedBitSet::new(); predications.len()];
        let mut visited = FixedBitSet::with_capacity(predications.len());
        for root in 0..predications.len() {
            if visited.put(root) {
                continue;
            }
            let mut stack = vec![(root, list_children(root))];
            while let Some((parent, children)) = stack.last_mut() {
                let Some(&child) = children.peek() else {
                    stack.pop();
                    continue;
                };
                descendants[*parent].grow_and_insert(child);
                if visited.put(child) {
                    let inherited = descendants[child].clone();
                    descendants[*parent].union_with(&inherited);
                    children.next();
                } else {
                    stack.push((child, list_children(child)));
                }
            }
        }
        descendants
    }

    /// Returns the `members` of a scope that take no other member, and no descendant of one, as a
    /// non-scopal argument.
    fn select_representatives(&self, members: &[usize], descendants: &[FixedBitSet]) -> Vec<usize> {
        let is_modifier = |member: usize| {
            let mut targets = (self.mrs.predications[member].outgoing_arguments())
                .filter(|(_, id)| NON_SCOPAL_SORTS.contains(&self.mrs.variables[*id].sort.as_str()))
                .filter_map(|(_, id)| self.owners[id].first());
            targets.any(|&target| {
                let mut others = members.iter().filter(|&&other| other != member);
                others.any(|&other| other == target || descendants[other].contains(target))
            })
        };
        let mut representatives = members.to_vec();
        representatives.retain(|&member| !is_modifier(member));
        representatives.sort_by_key(|&member| self.get_priority(&self.mrs.predications[member]));
        representatives
    }

    /// Quantifiers and instances come first, then tensed events, other events and the rest.
    fn get_priority(&self, predication: &Predication) -> u8 {
        let is_tense = |(property, value): &(String, String)| {
            property.eq_ignore_ascii_case("TENSE") && !value.eq_ignore_ascii_case("untensed")
        };
        match predication.intrinsic_variable().map(|id| &self.mrs.variables[id]) {
            _ if predication.is_quantifier() => 0,
            Some(variable) if variable.sort == "x" => 0,
            Some(variable) if variable.sort == "e" && variable.properties.iter().any(is_tense) => 1,
            Some(variable) if variable.sort == "e" => 2,
            _ => 3,
        }
    }
}
