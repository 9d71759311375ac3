//! An MRS, converted for unification with the grammar's relations.

use super::layout::SemanticLayout;
use super::skolem::{MAX_SKOLEM_COUNT, Skolem, SkolemStrings};
use super::vocabulary::{PredicateExtension, PropertyValues, Vocabulary};
use crate::engine::grammar::Grammar;
use crate::engine::tfs::{Feature, FeatureStructure, Restrictor, Unifier, UnifierCell};
use crate::engine::types::{StringTable, TypeId};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::mrs::{
    Mrs, MrsConstraint, MrsVocabulary, Value, Variable, VariableId, normalize_predicate,
};

/// A bit set of indices in [`GenerationInput::relations`].
pub(super) type Coverage = u128;

/// Stands for the MRS as a whole, which uses the top and the index. No edge covers it.
const HOOK_BIT: Coverage = 1 << (Coverage::BITS - 1);
const MAX_RELATION_COUNT: usize = Coverage::BITS as usize - 1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RoleValue {
    Variable(VariableId),
    Constant(TypeId),
}

/// A predication or a constraint.
pub(super) struct InputRelation {
    /// For a constraint, its type.
    pub type_id: TypeId,
    pub roles: Vec<(Feature, RoleValue)>,
}

impl InputRelation {
    pub fn find_role(&self, role: Feature) -> Option<RoleValue> {
        self.roles.iter().find(|(other, _)| *other == role).map(|&(_, value)| value)
    }
}

pub struct GenerationInput<'a> {
    pub mrs: &'a Mrs,
    pub(super) grammar: &'a Grammar,
    pub(super) vocabulary: &'a Vocabulary,
    /// The predications, followed by the individual constraints.
    pub(super) relations: Vec<InputRelation>,
    pub(super) handle_constraints: Vec<InputRelation>,
    /// One for each predication.
    pub(super) extensions: Vec<PredicateExtension>,
    /// For each variable, its structure without the values at the property paths, and with them.
    variables: Vec<[FeatureStructure; 2]>,
    /// For each variable, those values. A variable that has any is its own skolem.
    pub(super) property_values: Vec<PropertyValues>,
    /// For each skolem, the predications that have it.
    pub(super) users: Vec<Coverage>,
    /// The skolems of the handle constraints whose type does not equate the skolems of both sides.
    pub(super) unlinked_skolems: Vec<Skolem>,
    /// One for each variable.
    skolems: Vec<Skolem>,
}

pub(super) struct InputConverter<'a, 'b> {
    pub grammar: &'a Grammar,
    pub vocabulary: &'a Vocabulary,
    pub layout: &'a SemanticLayout,
    pub skolem_strings: SkolemStrings,
    pub unifier: &'b mut Unifier,
    pub strings: &'b mut StringTable,
}

impl<'a> InputConverter<'a, '_> {
    pub fn convert(mut self, mrs: &'a Mrs) -> Result<GenerationInput<'a>> {
        let config = self.grammar.config();
        let individual_constraints = match &mrs.individual_constraints {
            Some(constraints) if config.enable_icons.value => &constraints[..],
            _ => &[],
        };
        if mrs.predications.len() + individual_constraints.len() > MAX_RELATION_COUNT
            || mrs.variables.len() > MAX_SKOLEM_COUNT
        {
            let message = format!(
                "the MRS has more than {MAX_RELATION_COUNT} predications and individual \
                 constraints, or more than {MAX_SKOLEM_COUNT} variables"
            );
            return Err(Error::new(message).with_kind(ErrorKind::Limit));
        }
        let skolems = assign_skolems(mrs);
        let mut users = vec![0; skolems.len()];
        for variable in mrs.top.into_iter().chain(mrs.index) {
            users[usize::from(skolems[variable])] |= HOOK_BIT;
        }
        let mut relations = Vec::new();
        for (index, predication) in mrs.predications.iter().enumerate() {
            let mut roles = vec![(self.layout.label, RoleValue::Variable(predication.label))];
            for (role, value) in &predication.arguments {
                let value = match value {
                    Value::Variable(variable) => RoleValue::Variable(*variable),
                    Value::Constant(text) => RoleValue::Constant(self.strings.intern(text)),
                    Value::Symbol(name) => RoleValue::Constant(
                        self.grammar
                            .hierarchy()
                            .find_type(name)
                            .unwrap_or_else(|| self.strings.intern(name)),
                    ),
                };
                roles.push((self.find_feature(role)?, value));
            }
            for variable in predication.variables().map(|pair| pair.1).chain([predication.label]) {
                users[usize::from(skolems[variable])] |= 1 << index;
            }
            relations.push(InputRelation { type_id: TypeId::TOP, roles });
        }
        let sides = [config.icons_left.value.as_str(), &config.icons_right.value];
        relations.extend(self.convert_constraints(individual_constraints, sides)?);
        let handle_constraints =
            self.convert_constraints(&mrs.handle_constraints, ["HARG", "LARG"])?;
        let unlinked_skolems = (handle_constraints.iter().zip(&mrs.handle_constraints))
            .filter(|(relation, _)| !self.equates_skolems(relation))
            .map(|(_, constraint)| skolems[constraint.left])
            .collect();
        let variables = mrs.variables.iter().zip(&skolems);
        let variables = variables.map(|(variable, &skolem)| {
            let mut build = |has_properties| self.build_variable(variable, skolem, has_properties);
            Ok([build(false)?, build(true)?])
        });
        let predicates = mrs.predications.iter().map(|predication| &predication.predicate);
        Ok(GenerationInput {
            variables: variables.collect::<Result<_>>()?,
            property_values: (mrs.variables.iter())
                .map(|variable| self.vocabulary.map_to_values(variable))
                .collect(),
            handle_constraints,
            extensions: predicates.map(|name| self.vocabulary.compute_extension(name)).collect(),
            mrs,
            grammar: self.grammar,
            vocabulary: self.vocabulary,
            relations,
            users,
            unlinked_skolems,
            skolems,
        })
    }

    /// Whether the type of `constraint` gives both of its sides one skolem.
    fn equates_skolems(&mut self, constraint: &InputRelation) -> bool {
        self.unifier.clear();
        let root = self.unifier.create_node(constraint.type_id);
        let cells = [0, 1].map(|side| {
            self.unifier.descend_path(root, &[constraint.roles[side].0, self.layout.skolem])
        });
        let [left, right] = cells.map(|cell| Some(self.unifier.find_representative(cell?)));
        left.is_some() && left == right
    }

    fn find_feature(&self, role: &str) -> Result<Feature> {
        let feature = self.grammar.find_feature(role);
        feature.ok_or_else(|| Error::new(format!("the grammar has no role {role}")))
    }

    fn convert_constraints(
        &self,
        constraints: &[MrsConstraint],
        [left, right]: [&str; 2],
    ) -> Result<Vec<InputRelation>> {
        let convert = |constraint: &MrsConstraint| {
            let type_id = self.grammar.hierarchy().find_type(&constraint.relation);
            let roles = vec![
                (self.find_feature(left)?, RoleValue::Variable(constraint.left)),
                (self.find_feature(right)?, RoleValue::Variable(constraint.right)),
            ];
            Ok(InputRelation { type_id: type_id.unwrap_or(TypeId::TOP), roles })
        };
        constraints.iter().map(convert).collect()
    }

    fn build_variable(
        &mut self,
        variable: &Variable,
        skolem: Skolem,
        has_properties: bool,
    ) -> Result<FeatureStructure> {
        let Self { grammar, vocabulary, layout, .. } = *self;
        let unifier = &mut *self.unifier;
        unifier.clear();
        let root = unifier.create_node(layout.variable_type);
        let sort_type = vocabulary.vpm.find_type(grammar, &variable.sort);
        let skolem = self.skolem_strings.get_string(skolem.into());
        let mut constrain = |path: &[Feature], type_id: TypeId| {
            let cell = unifier.descend_path(root, path)?;
            unifier.constrain_type(cell, type_id).then_some(())
        };
        let sort_error =
            || Error::new(format!("the grammar has no type for the sort of {variable}"));
        sort_type.and_then(|sort_type| constrain(&[], sort_type)).ok_or_else(sort_error)?;
        constrain(&[layout.skolem], skolem).ok_or_else(sort_error)?;
        for (path, value) in vocabulary.map_to_paths(variable) {
            // One mapping may serve several grammars, so a path that this one lacks is skipped.
            let Some(mut features) = grammar.parse_path(path) else { continue };
            let mut type_id = grammar.hierarchy().find_type(&value.to_lowercase());
            if !has_properties && vocabulary.find_property_path(&features).is_some() {
                // Having the property still narrows the variable's type.
                (features, type_id) = (vec![features[0]], Some(TypeId::TOP));
            }
            type_id.and_then(|type_id| constrain(&features, type_id)).ok_or_else(|| {
                Error::new(format!("{variable} cannot have the value `{value}` at {path}"))
            })?;
        }
        let frozen = unifier.freeze_in_place(root, &[], &Restrictor::NONE);
        Ok(frozen.ok_or_else(sort_error)?.to_structure())
    }
}

/// Returns the skolem of each variable. Both sides of a handle constraint have the same one.
fn assign_skolems(mrs: &Mrs) -> Vec<Skolem> {
    let mut skolems: Vec<Skolem> = (0..mrs.variables.len() as Skolem).collect();
    for constraint in &mrs.handle_constraints {
        let (old, new) = (skolems[constraint.left], skolems[constraint.right]);
        skolems.iter_mut().filter(|skolem| **skolem == old).for_each(|skolem| *skolem = new);
    }
    skolems
}

impl GenerationInput<'_> {
    /// Returns the set of all predications.
    pub(super) fn get_predication_set(&self) -> Coverage {
        (1 << self.mrs.predications.len()) - 1
    }

    pub(super) fn get_skolem(&self, variable: VariableId) -> Skolem {
        self.skolems[variable]
    }

    pub(super) fn get_sort(&self, variable: VariableId) -> TypeId {
        self.grammar.get_root_node(&self.variables[variable][0]).type_id()
    }

    /// Returns the set of all predications and individual constraints.
    pub(super) fn get_relation_set(&self) -> Coverage {
        (1 << self.relations.len()) - 1
    }

    /// Unifies the roles of `relation` into `cell`.
    pub(super) fn bind_relation(
        &self,
        unifier: &mut Unifier,
        cell: UnifierCell,
        relation: &InputRelation,
        has_properties: bool,
    ) -> Option<()> {
        unifier.constrain_type(cell, relation.type_id).then_some(())?;
        for &(role, value) in &relation.roles {
            let target = unifier.descend_path(cell, &[role])?;
            let value = match value {
                RoleValue::Variable(variable) => {
                    unifier.load(&self.variables[variable][usize::from(has_properties)])
                }
                RoleValue::Constant(constant) => unifier.create_node(constant),
            };
            unifier.unify(target, value).then_some(())?;
        }
        Some(())
    }
}

impl MrsVocabulary for GenerationInput<'_> {
    fn subsumes_predicate(&self, index: usize, predicate: &str) -> bool {
        self.extensions[index].names.contains(&normalize_predicate(predicate))
    }

    fn subsumes_sort(&self, general: &str, specific: &str) -> bool {
        self.vocabulary.subsumes_sort(general, specific)
    }

    fn subsumes_value(&self, general: &str, specific: &str) -> bool {
        self.vocabulary.subsumes_value(general, specific)
    }

    fn subsumes_default(&self, general: &Variable, specific: &Variable, name: &str) -> bool {
        let Self { vocabulary, .. } = self;
        let [general, specific] = [general, specific].map(|side| vocabulary.map_to_values(side));
        let mut paths = vocabulary.vpm.iterate_property_paths(name).peekable();
        let unsubsumed: Vec<usize> =
            vocabulary.list_unsubsumed_paths(&general, &specific).collect();
        paths.peek().is_some()
            && paths.all(|path| {
                let path = self.grammar.parse_path(path);
                let path = path.and_then(|path| vocabulary.find_property_path(&path));
                specific
                    .iter()
                    .any(|&(other, _)| Some(other) == path && !unsubsumed.contains(&other))
            })
    }

    fn are_compatible(&self, left: &str, right: &str) -> bool {
        let hierarchy = self.grammar.hierarchy();
        let find_glb = || hierarchy.glb(hierarchy.find_type(left)?, hierarchy.find_type(right)?);
        left.eq_ignore_ascii_case(right) || find_glb().is_some()
    }
}
