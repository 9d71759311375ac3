//! The root conditions of one pass, and what they imply for the entries and rules below them.

use smallvec::SmallVec;

use super::input::GenerationInput;
use super::properties::PathSet;
use super::resources::GenerationGrammar;
use crate::engine::tfs::{Feature, Node, Unifier};
use crate::engine::types::TypeId;

/// A sign's type at each inherited feature.
pub(super) type InheritedValues = SmallVec<TypeId, 4>;

pub(super) fn read_inherited_values(resources: &GenerationGrammar, sign: Node) -> InheritedValues {
    let read = |&feature: &Feature| sign.get(feature).map_or(TypeId::TOP, Node::type_id);
    resources.rule_classes.inherited_features.iter().map(read).collect()
}

pub(super) struct RootGroups {
    /// Indices of the grammar's instances. Earlier groups are preferred, and none is empty.
    pub groups: Vec<Vec<usize>>,
    /// For each root in that order.
    inherited_values: Vec<InheritedValues>,
    /// The type that the first group requires of the list of individual constraints, and so of each
    /// part of it.
    pub individual_constraints_type: TypeId,
}

impl RootGroups {
    /// The groups are `configured` and, if `is_relaxed`, the first parsing root and the other ones.
    /// A relaxed pass omits the roots that exclude the input's individual constraints.
    pub fn new(
        resources: &GenerationGrammar,
        input: &GenerationInput,
        unifier: &mut Unifier,
        configured: &[usize],
        is_relaxed: bool,
    ) -> Self {
        let grammar = &resources.grammar;
        let mut groups = vec![configured.to_vec()];
        if is_relaxed {
            let mut is_viable = |&root: &usize| admits_constraints(resources, input, unifier, root);
            groups[0].retain(&mut is_viable);
            let mut others = grammar.resolve_roots(&grammar.config().parsing_roots);
            others.retain(|root| !configured.contains(root) && is_viable(root));
            let (first, rest) = others.split_at(others.len().min(1));
            groups.extend([first.to_vec(), rest.to_vec()]);
        }
        groups.retain(|group| !group.is_empty());
        let read_values = |&root| read_inherited_values(resources, get_root_node(resources, root));
        let preferred = groups.first().into_iter().flatten();
        let types = preferred.map(|&root| read_constraints_type(resources, root));
        Self {
            individual_constraints_type: (types.map(|type_id| type_id.unwrap_or(TypeId::TOP)))
                .reduce(|left, right| grammar.hierarchy().lub(left, right))
                .unwrap_or(TypeId::TOP),
            inherited_values: groups.iter().flatten().map(read_values).collect(),
            groups,
        }
    }

    /// Returns the cost of a sign with the inherited `values`: 0 if the first group admits them, 1
    /// if the first half of the roots does, and otherwise 2.
    pub fn compute_cost(&self, resources: &GenerationGrammar, values: &[TypeId]) -> u8 {
        let hierarchy = resources.grammar.hierarchy();
        let is_compatible = |root: &InheritedValues| {
            root.iter().zip(values).all(|(&left, &right)| hierarchy.glb(left, right).is_some())
        };
        match self.inherited_values.iter().position(is_compatible) {
            Some(index) if index < self.groups[0].len() => 0,
            Some(index) if 2 * index < self.inherited_values.len() => 1,
            _ => 2,
        }
    }
}

fn get_root_node(resources: &GenerationGrammar, root: usize) -> Node<'_> {
    let grammar = &resources.grammar;
    grammar.get_root_node(grammar.get_structure(&grammar.instances()[root]))
}

/// Returns the property paths of the INDEX whose values `root` shares with another part of the
/// sign, such as its final punctuation. That part may be deferred, and express the property.
pub(super) fn find_shared_paths(resources: &GenerationGrammar, root: usize) -> PathSet {
    let index_path = resources.layout.index_path.as_ref();
    let index = index_path.and_then(|path| get_root_node(resources, root).follow_path(path));
    let paths = resources.vocabulary.property_paths.iter().enumerate();
    paths
        .filter(|(_, path)| {
            index.and_then(|index| index.follow_path(path)).is_some_and(Node::is_shared)
        })
        .fold(0, |paths, (position, _)| paths | 1 << position)
}

fn read_constraints_type(resources: &GenerationGrammar, root: usize) -> Option<TypeId> {
    let grammar = &resources.grammar;
    let path = resources.layout.individual_constraints_path.as_ref()?;
    let list = get_root_node(resources, root).follow_path(path)?.type_id();
    // A list type that admits the empty list constrains the elements, not their positions.
    grammar.hierarchy().glb(list, grammar.resolve_list_type(&grammar.config().null_type)?)?;
    Some(list)
}

/// Whether `root` unifies with a list of the types of the input's individual constraints.
fn admits_constraints(
    resources: &GenerationGrammar,
    input: &GenerationInput,
    unifier: &mut Unifier,
    root: usize,
) -> bool {
    let layout = &resources.layout;
    let Some(list_type) = read_constraints_type(resources, root) else { return true };
    input.relations[input.extensions.len()..].iter().all(|constraint| {
        unifier.clear();
        let list = unifier.create_node(list_type);
        let element = unifier.descend_path(list, &[layout.first]);
        element.is_some_and(|element| unifier.constrain_type(element, constraint.type_id))
    })
}
