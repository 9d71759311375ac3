//! Entries and rules before they are aligned with the input, and their instantiation.

use itertools::Itertools;
use smallvec::SmallVec;

use super::input::{Coverage, GenerationInput, InputRelation, RoleValue};
use super::layout::{ContributionPaths, SemanticLayout};
use super::resources::GenerationGrammar;
use super::roots::{InheritedValues, read_inherited_values};
use super::signs::VariableCells;
use super::skolem::Skolem;
use crate::engine::grammar::{EntryId, RuleId};
use crate::engine::tfs::{Feature, FeatureStructure, Node, Restrictor, Unifier, UnifierCell};
use crate::engine::types::{StringTable, TypeId};

/// DELPH-IN grammars give an unknown word the predicate `_form/TAG_u_unknown`.
const UNKNOWN_WORD_SUFFIX: &str = "_u_unknown";

/// For each relation and then each individual constraint of a template, the index in
/// [`GenerationInput::relations`] that it covers. A constraint may cover nothing.
pub(super) type Alignment = SmallVec<Option<u8>, 8>;

pub(super) fn compute_coverage(alignment: &Alignment) -> Coverage {
    alignment.iter().flatten().fold(0, |coverage, &index| coverage | 1 << index)
}

pub(super) enum TemplateSource {
    Rule(RuleId),
    Entry { id: EntryId, structure: FeatureStructure, generic: Option<GenericUse> },
}

/// A generic entry that stands for one predication.
pub(super) struct GenericUse {
    pub stem: TypeId,
    /// Whether it takes the predicate, and not the constant.
    pub is_unknown_word: bool,
    /// The position of the relation, and the index of the predication that it must cover.
    pub anchor: (usize, usize),
}

pub(super) struct TemplateRelation {
    pub type_id: TypeId,
    pub predicate: TypeId,
    /// The value of its constant role, if it has that role.
    constant: Option<TypeId>,
    /// Roles that have one skolem have equal cells.
    variables: Vec<(Feature, UnifierCell)>,
}

pub(super) struct Template {
    pub source: TemplateSource,
    pub relations: Vec<TemplateRelation>,
    pub individual_constraint_count: usize,
    pub inherited_values: InheritedValues,
}

impl TemplateRelation {
    fn read(layout: &SemanticLayout, unifier: &mut Unifier, cell: UnifierCell) -> Self {
        let roles = unifier.get_node(cell).informative_arcs().map(|(role, _)| role).collect_vec();
        let find_skolem = |role| {
            let skolem = unifier.find_value(cell, &[role, layout.skolem])?;
            Some((role, unifier.find_representative(skolem)))
        };
        let variables = roles.into_iter().filter_map(find_skolem).collect();
        let node = unifier.get_node(cell);
        Self {
            type_id: node.type_id(),
            predicate: node.get(layout.predicate).map_or(TypeId::TOP, Node::type_id),
            constant: layout.constant.and_then(|role| node.get(role)).map(Node::type_id),
            variables,
        }
    }

    /// Yields each variable node with the skolem that `relation` gives to it.
    fn bind_variables(
        &self,
        input: &GenerationInput,
        relation: &InputRelation,
    ) -> impl Iterator<Item = (UnifierCell, Skolem)> {
        self.variables.iter().filter_map(|&(role, cell)| match relation.find_role(role)? {
            RoleValue::Variable(variable) => Some((cell, input.get_skolem(variable))),
            RoleValue::Constant(_) => None,
        })
    }
}

impl Template {
    fn new(resources: &GenerationGrammar, unifier: &mut Unifier, source: TemplateSource) -> Self {
        let (layout, relations, inherited_values) = (&resources.layout, vec![], Default::default());
        let mut template =
            Self { source, relations, individual_constraint_count: 0, inherited_values };
        let root = template.load_parts(resources, unifier)[0];
        template.inherited_values = read_inherited_values(resources, unifier.get_node(root));
        let Some(paths) = template.get_paths(resources) else { return template };
        for cell in layout.list_elements(unifier, root, &paths.relations) {
            template.relations.push(TemplateRelation::read(layout, unifier, cell));
        }
        if let Some(path) = &paths.individual_constraints {
            template.individual_constraint_count = layout.list_elements(unifier, root, path).len();
        }
        template
    }

    pub fn get_generic(&self) -> Option<&GenericUse> {
        match &self.source {
            TemplateSource::Entry { generic, .. } => generic.as_ref(),
            TemplateSource::Rule(_) => None,
        }
    }

    /// Returns false if the last element of the partial `alignment` gives a variable a second skolem,
    /// or has a constant that an entry does not spell.
    pub fn may_align(
        &self,
        layout: &SemanticLayout,
        input: &GenerationInput,
        alignment: &Alignment,
    ) -> bool {
        if alignment.len() > self.relations.len() {
            return true;
        }
        let predications =
            alignment.iter().flatten().map(|&index| &input.relations[usize::from(index)]);
        let pairs: SmallVec<_, 4> = self.relations.iter().zip(predications).collect();
        let Some((&(last, predication), earlier)) = pairs.split_last() else { return true };
        let hierarchy = input.grammar.hierarchy();
        let is_spelled = |&(role, value): &(_, RoleValue)| match value {
            RoleValue::Constant(constant)
                if hierarchy.is_string(constant) && Some(role) == layout.constant =>
            {
                matches!(self.source, TemplateSource::Rule(_))
                    || last.constant.is_some_and(|own| hierarchy.is_string(own))
            }
            _ => true,
        };
        predication.roles.iter().all(is_spelled)
            && last.bind_variables(input, predication).all(|(cell, skolem)| {
                let mut others =
                    earlier.iter().flat_map(|pair| pair.0.bind_variables(input, pair.1));
                others.all(|other| other.0 != cell || other.1 == skolem)
            })
    }

    pub fn from_rule(resources: &GenerationGrammar, unifier: &mut Unifier, rule: RuleId) -> Self {
        Self::new(resources, unifier, TemplateSource::Rule(rule))
    }

    pub fn from_entry(
        resources: &GenerationGrammar,
        unifier: &mut Unifier,
        id: EntryId,
    ) -> Option<Self> {
        unifier.clear();
        let root = resources.grammar.entry(id).load(unifier)?;
        let structure = unifier.freeze_in_place(root, &[], &Restrictor::NONE)?.to_structure();
        Some(Self::new(resources, unifier, TemplateSource::Entry { id, structure, generic: None }))
    }

    /// Returns the template of this generic entry for predication `index`, if it can take the
    /// constant of that predication or is for the tag in its predicate.
    pub fn specialize_generic(
        &self,
        resources: &GenerationGrammar,
        unifier: &mut Unifier,
        strings: &mut StringTable,
        input: &GenerationInput,
        index: usize,
    ) -> Option<Self> {
        let (layout, hierarchy) = (&resources.layout, resources.grammar.hierarchy());
        let TemplateSource::Entry { id, ref structure, .. } = self.source else { return None };
        let predication = &input.mrs.predications[index];
        let mut predicates = self.relations.iter().map(|relation| relation.predicate);
        let (position, feature, value, stem) = match split_unknown_word(&predication.predicate) {
            Some((form, tag)) => {
                let entry_tag = read_first_tag(resources, structure)?;
                strings.text(entry_tag).eq_ignore_ascii_case(tag).then_some(())?;
                let value = strings.intern(&predication.predicate);
                let position = predicates.position(|open| hierarchy.subsumes(open, value))?;
                (position, layout.predicate, value, form)
            }
            None => {
                let constant = predication.constant()?;
                let types = &input.extensions[index].types;
                let position = predicates.position(|predicate| types.contains(&predicate))?;
                (position, layout.constant?, strings.intern(constant), constant)
            }
        };
        let root = self.load_parts(resources, unifier)[0];
        let relation = layout.list_elements(unifier, root, &layout.word.relations)[position];
        let cell = unifier.find_value(relation, &[feature])?;
        unifier.constrain_type(cell, value).then_some(())?;
        let structure = unifier.freeze_in_place(root, &[], &Restrictor::NONE)?.to_structure();
        let is_unknown_word = feature == layout.predicate;
        let generic = Some(GenericUse {
            stem: strings.intern(stem),
            is_unknown_word,
            anchor: (position, index),
        });
        Some(Self::new(resources, unifier, TemplateSource::Entry { id, structure, generic }))
    }

    fn get_paths<'a>(&self, resources: &'a GenerationGrammar) -> Option<&'a ContributionPaths> {
        match self.source {
            TemplateSource::Rule(_) => resources.layout.rule.as_ref(),
            TemplateSource::Entry { .. } => Some(&resources.layout.word),
        }
    }

    /// Clears `unifier`, and loads the entry, or the mother and the daughters of the rule.
    pub fn load_parts(
        &self,
        resources: &GenerationGrammar,
        unifier: &mut Unifier,
    ) -> SmallVec<UnifierCell, 4> {
        unifier.clear();
        match &self.source {
            TemplateSource::Rule(rule) => resources.grammar.load_rule(*rule, unifier),
            TemplateSource::Entry { structure, .. } => [unifier.load(structure)].into(),
        }
    }
}

/// Returns the form and the tag in the predicate of an unknown word.
pub(super) fn split_unknown_word(predicate: &str) -> Option<(&str, &str)> {
    let name = predicate.strip_suffix("_rel").unwrap_or(predicate);
    name.strip_prefix('_')?.strip_suffix(UNKNOWN_WORD_SUFFIX)?.rsplit_once('/')
}

fn read_first_tag(resources: &GenerationGrammar, entry: &FeatureStructure) -> Option<TypeId> {
    let (grammar, first) = (&resources.grammar, vec![resources.layout.first]);
    let tokens = grammar.resolve_path(&grammar.config().lexicon_tokens_path)?;
    let tags = grammar.resolve_path(&grammar.config().token_postags_path)?;
    let path = [tokens, first.clone(), tags, first].concat();
    grammar.get_root_node(entry).follow_path(&path).map(Node::type_id)
}

/// Unifies the input into templates.
#[derive(Clone, Copy)]
pub(super) struct Instantiator<'a> {
    pub resources: &'a GenerationGrammar,
    pub input: &'a GenerationInput<'a>,
    /// The type that the roots require of individual constraints.
    pub individual_constraints_type: TypeId,
    /// Whether the variables get the input's values at the property paths.
    pub binds_properties: bool,
}

impl Instantiator<'_> {
    /// Returns the predications that the relation at `position` of `template` may cover.
    pub fn find_predications(self, template: &Template, position: usize) -> Coverage {
        if let Some(generic) = template.get_generic()
            && generic.anchor.0 == position
        {
            return 1 << generic.anchor.1;
        }
        let (hierarchy, predicate) =
            (self.resources.grammar.hierarchy(), template.relations[position].predicate);
        let indices = self.input.extensions.iter().positions(|extension| {
            extension.types.iter().any(|&type_id| hierarchy.subsumes(predicate, type_id))
        });
        indices.fold(0, |coverage, index| coverage | 1 << index)
    }

    /// Loads `template`, and binds its first relations and constraints as `alignment` says.
    /// Returns the entry, or the mother and the daughters of the rule.
    fn bind_relations(
        self,
        unifier: &mut Unifier,
        template: &Template,
        alignment: &[Option<u8>],
    ) -> Option<SmallVec<UnifierCell, 4>> {
        let layout = &self.resources.layout;
        let parts = template.load_parts(self.resources, unifier);
        let Some(paths) = template.get_paths(self.resources) else { return Some(parts) };
        let mut cells = layout.list_elements(unifier, parts[0], &paths.relations);
        if let Some(path) = &paths.individual_constraints
            && template.individual_constraint_count > 0
        {
            cells.extend(layout.list_elements(unifier, parts[0], path));
            let (list, _) = layout.find_list(unifier, parts[0], path)?;
            unifier.constrain_type(list, self.individual_constraints_type).then_some(())?;
        }
        for (cell, index) in cells.into_iter().zip(alignment) {
            let Some(index) = index.map(usize::from) else { continue };
            let relation = &self.input.relations[index];
            if let Some(extension) = self.input.extensions.get(index) {
                self.bind_predicate(unifier, cell, &extension.types)?;
            }
            self.input.bind_relation(unifier, cell, relation, self.binds_properties)?;
        }
        Some(parts)
    }

    /// Like [`Self::bind_relations`], and unifies an entry with the `constraint` of its trigger rule.
    pub fn instantiate(
        self,
        unifier: &mut Unifier,
        template: &Template,
        alignment: &[Option<u8>],
        constraint: Option<&FeatureStructure>,
    ) -> Option<SmallVec<UnifierCell, 4>> {
        let parts = self.bind_relations(unifier, template, alignment)?;
        let constraint = constraint.map(|constraint| unifier.load(constraint));
        constraint.is_none_or(|constraint| unifier.unify(parts[0], constraint)).then_some(parts)
    }

    /// Returns the variables in the aligned relations of the instance `root`, each skolem node once.
    pub fn list_variables(
        self,
        unifier: &mut Unifier,
        template: &Template,
        alignment: &[Option<u8>],
        root: UnifierCell,
    ) -> Vec<VariableCells> {
        let layout = &self.resources.layout;
        let Some(paths) = template.get_paths(self.resources) else { return Vec::new() };
        let mut variables = Vec::<VariableCells>::new();
        let cells = layout.list_elements(unifier, root, &paths.relations);
        for (cell, &index) in cells.into_iter().zip(alignment.iter().flatten()) {
            for &(role, value) in &self.input.relations[usize::from(index)].roles {
                if let RoleValue::Variable(_) = value
                    && let Some(variable) = unifier.find_stored_value(cell, [role])
                    && let Some(skolem) = unifier.find_stored_value(variable, [layout.skolem])
                    && let skolem = unifier.find_representative(skolem)
                    && variables.iter().all(|other| other.skolem != skolem)
                {
                    variables.push(VariableCells { skolem, variable });
                }
            }
        }
        variables
    }

    /// Specialises the predicate of `cell` as far as all `types` that it subsumes allow.
    fn bind_predicate(
        self,
        unifier: &mut Unifier,
        cell: UnifierCell,
        types: &[TypeId],
    ) -> Option<()> {
        let hierarchy = self.resources.grammar.hierarchy();
        let predicate = unifier.descend_path(cell, &[self.resources.layout.predicate])?;
        let current = unifier.get_type(predicate);
        let compatible = types.iter().filter_map(|&type_id| hierarchy.glb(current, type_id));
        let bound = compatible
            .reduce(|left, right| if hierarchy.subsumes(left, right) { left } else { current });
        unifier.constrain_type(predicate, bound.unwrap_or(current)).then_some(())
    }
}
