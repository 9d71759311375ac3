//! Elementary Dependency Structures (Oepen and Lønning, 2006), and their conversion from MRS.

use indexmap::IndexMap;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::node::{DependencyNode, UNSPECIFIC_SORT};
use super::scope::ScopeIndex;
use super::structure::{Mrs, Value};

const BOUND_VARIABLE_ROLE: &str = "BV";

/// The role by which a predicate modifier, such as *nearly* in *nearly all*, takes its head.
const MODIFIER_ROLE: &str = "ARG1";

/// An Elementary Dependency Structure. It displays in the native EDS format (indented under
/// `{:#}`), and serialises as EDS-JSON. `top` and the edges index `nodes`, which parallels the
/// MRS's predications, as `ids` does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Eds {
    pub top: Option<usize>,
    pub nodes: Vec<DependencyNode>,
    /// For each node, its intrinsic variable or a generated id such as `_1`.
    pub ids: Vec<String>,
    /// For each node, the target of each role.
    pub edges: Vec<IndexMap<String, usize>>,
}

impl From<&Mrs> for Eds {
    fn from(mrs: &Mrs) -> Self {
        let scopes = ScopeIndex::new(mrs);
        let mut eds = Self {
            top: find_top(mrs, &scopes),
            nodes: mrs
                .predications
                .iter()
                .map(|predication| DependencyNode::new(mrs, predication))
                .collect(),
            ids: Vec::new(),
            edges: vec![IndexMap::new(); mrs.predications.len()],
        };
        eds.add_argument_edges(mrs, &scopes);
        eds.add_modifier_edges(mrs, &scopes);
        eds.assign_ids(mrs, &scopes);
        eds
    }
}

fn find_top(mrs: &Mrs, scopes: &ScopeIndex) -> Option<usize> {
    let by_handle =
        mrs.top.and_then(|top| scopes.resolve_handle(top).or(scopes.get_representative(top)));
    by_handle.or_else(|| {
        let owner = *scopes.get_owners(mrs.index?).last()?;
        scopes.get_representative(mrs.predications[owner].label).or(Some(owner))
    })
}

impl Eds {
    /// Of several predications with one intrinsic variable, only the first gets edges. Of several
    /// quantifiers that bind one variable, only the last does.
    fn add_argument_edges(&mut self, mrs: &Mrs, scopes: &ScopeIndex) {
        let mut quantifiers = IndexMap::new();
        for (source, predication) in mrs.predications.iter().enumerate() {
            let intrinsic_variable = predication.intrinsic_variable();
            let first_owner = intrinsic_variable.and_then(|id| scopes.get_owners(id).first());
            if predication.is_quantifier() {
                quantifiers.extend(first_owner.map(|&owner| (owner, source)));
            } else if first_owner.is_none_or(|&owner| owner == source) {
                for (role, variable) in predication.outgoing_arguments() {
                    let owner = scopes.get_owners(variable).last().copied();
                    let target = match scopes.get_low_handle(variable) {
                        Some(label) => scopes.get_representative(label),
                        None => scopes.get_representative(variable).or(owner),
                    };
                    self.edges[source].extend(target.map(|target| (role.to_owned(), target)));
                }
            }
        }
        for (owner, quantifier) in quantifiers {
            self.edges[quantifier].insert(BOUND_VARIABLE_ROLE.into(), owner);
        }
    }

    /// Connects each representative of a scope to the first one, if no path joins them and its
    /// `ARG1` is unspecified.
    fn add_modifier_edges(&mut self, mrs: &Mrs, scopes: &ScopeIndex) {
        let components = self.compute_components();
        let is_role_free = |modifier: usize| {
            mrs.predications[modifier].arguments.iter().all(|(role, value)| {
                role != MODIFIER_ROLE
                    || matches!(value, Value::Variable(id) if mrs.variables[*id].sort == UNSPECIFIC_SORT)
            })
        };
        for (&head, modifiers) in
            scopes.representatives.values().flat_map(|members| members.split_first())
        {
            let mut joined_components = vec![components[head]];
            for &modifier in modifiers {
                if !joined_components.contains(&components[modifier]) && is_role_free(modifier) {
                    self.edges[modifier].insert(MODIFIER_ROLE.into(), head);
                    joined_components.push(components[modifier]);
                }
            }
        }
    }

    /// Of several nodes with one intrinsic variable, it names the first that has no edge to another.
    fn assign_ids(&mut self, mrs: &Mrs, scopes: &ScopeIndex) {
        let mut generated_ids = (1..).map(|number| format!("_{number}"));
        for predication in &mrs.predications {
            self.ids.extend(match predication.intrinsic_variable() {
                Some(id) if !predication.is_quantifier() => Some(mrs.variables[id].to_string()),
                _ => generated_ids.next(),
            });
        }
        let owner_lists = (0..mrs.variables.len()).map(|id| scopes.get_owners(id));
        for owners in owner_lists.filter(|owners| owners.len() > 1).sorted() {
            let has_edge_to_owner =
                |node: &&usize| self.edges[**node].values().any(|target| owners.contains(target));
            let renamed_nodes = owners.iter().sorted_by_key(has_edge_to_owner).skip(1);
            for (&node, id) in renamed_nodes.zip(&mut generated_ids) {
                self.ids[node] = id;
            }
        }
    }

    /// Returns, for each node, a number that identifies its weakly connected component.
    pub(super) fn compute_components(&self) -> Vec<usize> {
        let mut components = UnionFind::new(self.nodes.len());
        for (source, edges) in self.edges.iter().enumerate() {
            for &target in edges.values() {
                components.union(source, target);
            }
        }
        components.into_labeling()
    }
}
