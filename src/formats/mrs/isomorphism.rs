//! Compares MRSs up to variable names, the order of their parts and character spans.
//!
//! Constants are case-sensitive. Predicates, roles, sorts and properties are not.

use std::fmt::{self, Display};
use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;

use super::structure::{Mrs, MrsConstraint, Predication, Value, Variable, VariableId};

impl Mrs {
    /// Whether a one-to-one mapping of variables turns this MRS into `other`.
    pub fn is_isomorphic(&self, other: &Self) -> bool {
        MrsGraph::new(self).is_isomorphic(&MrsGraph::new(other))
    }

    /// Returns how `other` differs from this MRS, or `None` if the two are isomorphic.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn find_difference(&self, other: &Self) -> Option<MrsDifference> {
        if self.is_isomorphic(other) {
            return None;
        }
        let mut kind = DifferenceKind::Content;
        let mut facts = subtract_facts(list_content_facts(self), list_content_facts(other));
        if facts.is_empty() {
            kind = DifferenceKind::Structure;
            facts = subtract_facts(list_structure_facts(self), list_structure_facts(other));
        }
        if remove_top(self).is_isomorphic(&remove_top(other)) {
            kind = DifferenceKind::TopHandle;
        } else if lowercase_constants(self).is_isomorphic(&lowercase_constants(other)) {
            kind = DifferenceKind::LetterCase;
        }
        Some(MrsDifference { kind, fact_count: facts.len(), facts })
    }
}

/// Smaller differences sort first. It displays the facts that only the first MRS has as `-[…]`, and
/// those that only the second has as `+[…]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MrsDifference {
    kind: DifferenceKind,
    fact_count: usize,
    facts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum DifferenceKind {
    LetterCase,
    TopHandle,
    Structure,
    Content,
}

impl Display for MrsDifference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = match self.kind {
            DifferenceKind::LetterCase => Some("only a different letter case in a constant"),
            DifferenceKind::TopHandle => Some("only a different top handle"),
            _ if self.facts.is_empty() => {
                Some("the same predications, with other shared variables")
            }
            _ => None,
        };
        let parts = summary.into_iter().chain(self.facts.iter().map(String::as_str));
        write!(out, "{}", parts.format(", "))
    }
}

/// An MRS as a hypergraph over its variables. Build it once to compare one MRS with many.
pub struct MrsGraph {
    edges: Vec<MrsHyperedge>,
    /// By variable, after colour refinement.
    colors: Vec<u64>,
    /// The variables that occur in some edge.
    variables: Vec<VariableId>,
    /// Equal for isomorphic graphs.
    digest: u64,
}

/// A predication, a constraint, the top or the index.
struct MrsHyperedge {
    label: u64,
    /// The hash of each role with its variable, sorted by role.
    arguments: Vec<(u64, VariableId)>,
}

fn compute_hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl MrsHyperedge {
    fn new<'a>(label: impl Hash, roles: impl IntoIterator<Item = (&'a str, VariableId)>) -> Self {
        let arguments = roles.into_iter().map(|(role, id)| (compute_hash(role.to_uppercase()), id));
        Self { label: compute_hash(label), arguments: arguments.sorted().collect() }
    }

    fn compute_color(&self, colors: &[u64]) -> u64 {
        let arguments = self.arguments.iter().map(|&(role, id)| (role, colors[id]));
        compute_hash((self.label, arguments.sorted().collect_vec()))
    }
}

impl MrsGraph {
    pub fn new(mrs: &Mrs) -> Self {
        let mut edges = Vec::new();
        for predication in &mrs.predications {
            let label = (predication.normalized_predicate(), list_constants(predication));
            let roles = predication.variables().chain([("LBL", predication.label)]);
            edges.push(MrsHyperedge::new(label, roles));
        }
        for MrsConstraint { left, relation, right } in list_constraints(mrs) {
            edges.push(MrsHyperedge::new(
                relation.to_lowercase(),
                [("left", *left), ("right", *right)],
            ));
        }
        for (role, variable) in [("top", mrs.top), ("index", mrs.index)] {
            edges.extend(variable.map(|id| MrsHyperedge::new((), [(role, id)])));
        }
        let arguments = edges.iter().flat_map(|edge| &edge.arguments);
        let variables = arguments.map(|&(_, id)| id).unique().collect();
        let colors = mrs.variables.iter().map(|variable| compute_hash(describe_variable(variable)));
        let mut graph = Self { edges, colors: Vec::new(), variables, digest: 0 };
        (graph.colors, graph.digest) = graph.refine_colors(colors.collect());
        graph
    }

    pub fn is_isomorphic(&self, other: &Self) -> bool {
        self.digest == other.digest && self.extend_mapping(&self.colors, other, &other.colors)
    }

    /// Colours each variable by its edges until no colour class splits. Also returns the digest.
    fn refine_colors(&self, mut colors: Vec<u64>) -> (Vec<u64>, u64) {
        let count_classes =
            |colors: &[u64]| self.variables.iter().map(|&id| colors[id]).unique().count();
        loop {
            let mut edge_colors =
                self.edges.iter().map(|edge| edge.compute_color(&colors)).collect_vec();
            let mut refined = colors.iter().map(compute_hash).collect_vec();
            for (edge, edge_color) in self.edges.iter().zip(&edge_colors) {
                for &(role, id) in &edge.arguments {
                    refined[id] = refined[id].wrapping_add(compute_hash((edge_color, role)));
                }
            }
            if count_classes(&refined) <= count_classes(&colors) {
                edge_colors.sort_unstable();
                return (colors, compute_hash(edge_colors));
            }
            colors = refined;
        }
    }

    /// Refinement alone confuses some symmetric graphs. This search pairs a variable of a shared
    /// colour with each candidate in `other`, until every variable has its own colour.
    fn extend_mapping(&self, colors: &[u64], other: &Self, other_colors: &[u64]) -> bool {
        let Some(&variable) = self.variables.iter().duplicates_by(|&&id| colors[id]).next() else {
            return true;
        };
        let individualize = |graph: &Self, colors: &[u64], id: VariableId| {
            let mut colors = colors.to_vec();
            colors[id] = compute_hash((colors[id], "individualized"));
            graph.refine_colors(colors)
        };
        let (refined, digest) = individualize(self, colors, variable);
        other.variables.iter().filter(|&&id| other_colors[id] == colors[variable]).any(
            |&candidate| {
                let (other_refined, other_digest) = individualize(other, other_colors, candidate);
                digest == other_digest && self.extend_mapping(&refined, other, &other_refined)
            },
        )
    }
}

fn list_constraints(mrs: &Mrs) -> impl Iterator<Item = &MrsConstraint> {
    mrs.handle_constraints.iter().chain(mrs.individual_constraints.iter().flatten())
}

fn list_constants(predication: &Predication) -> Vec<String> {
    let constants = predication.arguments.iter().filter_map(|(role, value)| match value {
        Value::Constant(text) | Value::Symbol(text) => {
            Some(format!("{} {text:?}", role.to_uppercase()))
        }
        Value::Variable(_) => None,
    });
    constants.sorted().collect()
}

fn list_properties(variable: &Variable) -> impl Iterator<Item = String> {
    let properties = variable.properties.iter();
    properties
        .map(|(name, value)| format!("{}:{}", name.to_uppercase(), value.to_lowercase()))
        .sorted()
}

fn describe_variable(variable: &Variable) -> String {
    [variable.sort.to_lowercase()].into_iter().chain(list_properties(variable)).join(" ")
}

/// Predicates, constants, dependencies and the properties of intrinsic variables.
fn list_content_facts(mrs: &Mrs) -> Vec<String> {
    let names = mrs.predications.iter().map(Predication::normalized_predicate).collect_vec();
    let mut facts = names.clone();
    for dependency in mrs.list_dependencies() {
        let (head, dependent) = (&names[dependency.head], &names[dependency.dependent]);
        facts.push(format!("{head} {} {dependent}", dependency.role.to_uppercase()));
    }
    for (predication, name) in mrs.predications.iter().zip(&names) {
        let mut details = list_constants(predication);
        if let Some(id) =
            predication.characteristic_variable().filter(|_| !predication.is_quantifier())
        {
            details.extend(list_properties(&mrs.variables[id]));
        }
        facts.extend(details.iter().map(|detail| format!("{name} {detail}")));
    }
    facts
}

/// The top, the index, labels, constraints, and the sorts and properties of all arguments.
fn list_structure_facts(mrs: &Mrs) -> Vec<String> {
    let find_owners = |id: VariableId| {
        let owners = mrs.predications.iter().filter(|predication| {
            predication.label == id
                || (predication.characteristic_variable() == Some(id)
                    && !predication.is_quantifier())
        });
        owners.map(Predication::normalized_predicate).sorted().join(" & ")
    };
    let describe = |id: VariableId| {
        let constraint = mrs.handle_constraints.iter().find(|constraint| constraint.left == id);
        match (find_owners(id), constraint) {
            (owners, _) if !owners.is_empty() => format!("{} of {owners}", mrs.variables[id].sort),
            (_, Some(constraint)) => {
                format!("{} {}", constraint.relation, find_owners(constraint.right))
            }
            (_, None) => format!("unbound {}", describe_variable(&mrs.variables[id])),
        }
    };
    let mut facts = Vec::new();
    for (role, variable) in [("TOP", mrs.top), ("INDEX", mrs.index)] {
        facts.extend(variable.map(|id| format!("{role} {}", describe(id))));
    }
    for predication in &mrs.predications {
        let name = predication.normalized_predicate();
        for (role, id) in predication.variables().chain([("LBL", predication.label)]) {
            facts.push(format!("{name} {} {}", role.to_uppercase(), describe(id)));
        }
    }
    for MrsConstraint { left, relation, right } in mrs.individual_constraints.iter().flatten() {
        facts.push(format!("{} {relation} {}", describe(*left), describe(*right)));
    }
    facts
}

/// The symmetric difference of two multisets of facts.
fn subtract_facts(old_facts: Vec<String>, mut new_facts: Vec<String>) -> Vec<String> {
    let mut differences = Vec::new();
    for fact in old_facts {
        match new_facts.iter().position(|new_fact| *new_fact == fact) {
            Some(index) => drop(new_facts.remove(index)),
            None => differences.push(format!("-[{fact}]")),
        }
    }
    differences.extend(new_facts.iter().map(|fact| format!("+[{fact}]")));
    differences
}

/// Also removes the handle constraints that apply to no argument, such as that of the top.
fn remove_top(mrs: &Mrs) -> Mrs {
    let mut copy = Mrs { top: None, ..mrs.clone() };
    let arguments =
        mrs.predications.iter().flat_map(Predication::variables).map(|(_, id)| id).collect_vec();
    copy.handle_constraints.retain(|constraint| arguments.contains(&constraint.left));
    copy
}

fn lowercase_constants(mrs: &Mrs) -> Mrs {
    let mut copy = mrs.clone();
    for (_, value) in
        copy.predications.iter_mut().flat_map(|predication| &mut predication.arguments)
    {
        if let Value::Constant(text) | Value::Symbol(text) = value {
            *text = text.to_lowercase();
        }
    }
    copy
}
