//! Extracts the MRS of a sign.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::argument_structure::ArgumentStructure;
use super::list_path::ListPath;
use super::mrs_layout::{CONSTANT_ROLE, MrsLayout};
use super::sign::{Sign, SignPart};
use crate::engine::tfs::{Feature, Node, NodeId};
use crate::engine::types::TypeId;
use crate::formats::mrs::{Mrs, MrsConstraint, Predication, Value, Variable, VariableId};

/// An MRS with the alignment of its predications to tokens.
#[derive(Default)]
pub(super) struct ExtractedMrs {
    pub mrs: Mrs,
    /// For each predication, the index of the first token of the word that introduced it.
    token_indices: Vec<Option<usize>>,
}

impl ExtractedMrs {
    pub fn to_arguments(&self) -> ArgumentStructure {
        ArgumentStructure::from_mrs(&self.mrs, |index| self.token_indices[index])
    }
}

/// Returns the MRS of `sign`. Variables have properties only if `includes_properties` is set:
/// they take most of the time, and argument structures do not need them.
pub(super) fn extract_mrs(
    layout: &MrsLayout,
    sign: &Sign,
    includes_properties: bool,
) -> ExtractedMrs {
    let mut extractor = MrsExtractor {
        layout,
        sign,
        includes_properties,
        variable_ids: FxHashMap::default(),
        output: ExtractedMrs::default(),
    };
    extractor.read_sign();
    extractor.output
}

struct MrsExtractor<'a> {
    layout: &'a MrsLayout,
    sign: &'a Sign<'a>,
    includes_properties: bool,
    variable_ids: FxHashMap<NodeId, VariableId>,
    output: ExtractedMrs,
}

impl<'a> MrsExtractor<'a> {
    fn read_sign(&mut self) {
        let layout = self.layout;
        // Parts are in preorder, so a relation maps to the lowest part that introduces it.
        let mut origins = FxHashMap::default();
        for part in self.sign.parts() {
            let is_word = part.derivation.daughters.is_empty();
            let list = if is_word { &layout.word_relations } else { &layout.rule_relations };
            origins.extend(list.iterate_elements(part.node).map(|relation| (relation.id(), part)));
        }
        for content in self.sign.roots().filter_map(|root| root.follow_path(&layout.content_path)) {
            if self.output.mrs.top.is_none()
                && let Some(hook) = content.follow_path(&layout.hook_path)
            {
                self.read_hook(hook);
            }
            for relation in layout.relations.iterate_elements(content) {
                let origin = origins.get(&relation.id()).copied();
                let origin = origin.or_else(|| self.find_lowest_containing_part(relation));
                self.read_predication(relation, origin);
            }
            let features = layout.handle_constraint_features;
            let constraints = self.read_constraints(content, &layout.handle_constraints, features);
            self.output.mrs.handle_constraints.extend(constraints);
            if let Some(list) = &layout.individual_constraints {
                let features = layout.individual_constraint_features;
                let constraints = self.read_constraints(content, list, features);
                self.output.mrs.individual_constraints.get_or_insert_default().extend(constraints);
            }
        }
    }

    /// Returns the lowest part whose MRS contains `relation`. This is the slow fallback for
    /// grammars that do not declare or do not keep the relations that a rule adds.
    fn find_lowest_containing_part(&self, relation: Node) -> Option<&'a SignPart<'a>> {
        self.sign.parts().iter().rfind(|part| {
            let content = part.node.follow_path(&self.layout.content_path).into_iter();
            content
                .flat_map(|content| self.layout.relations.iterate_elements(content))
                .any(|element| element.id() == relation.id())
        })
    }

    fn read_hook(&mut self, hook: Node) {
        let [top_feature, index_feature] = self.layout.hook_features;
        self.output.mrs.top = match &self.layout.top_constraint {
            None => self.read_variable_at(hook, top_feature),
            Some(relation) => {
                let left = self.add_handle();
                if matches!(relation.as_str(), "qeq" | "leq")
                    && let Some(right) = self.read_variable_at(hook, top_feature)
                {
                    let relation = relation.clone();
                    self.output.mrs.handle_constraints.push(MrsConstraint {
                        left,
                        relation,
                        right,
                    });
                }
                Some(left)
            }
        };
        self.output.mrs.index = self.read_variable_at(hook, index_feature);
    }

    /// Adds the predication for `relation`. `origin` is the word or rule that introduced it.
    fn read_predication(&mut self, relation: Node, origin: Option<&SignPart>) {
        let layout = self.layout;
        let predicate_type = relation.get(layout.predicate).map_or(TypeId::TOP, Node::type_id);
        let label = self.read_variable_at(relation, Some(layout.label));
        let label = label.unwrap_or_else(|| self.add_handle());
        let arguments = (layout.roles.iter())
            .filter_map(|(name, role)| Some((name, self.read_value(name, relation.get(*role)?)?)))
            .map(|(name, value)| (name.clone(), value))
            .collect();
        let strings = self.sign.strings;
        let name = strings.text(predicate_type);
        let (predicate, is_quoted) = if layout.normalizes_predicates {
            (to_interface_predicate(name).to_owned(), false)
        } else {
            (name.to_owned(), strings.is_string(predicate_type))
        };
        let span = self.read_declared_span(relation).or(origin.map(|part| part.characters.clone()));
        let predication = Predication { predicate, is_quoted, span, label, arguments };
        self.output.mrs.predications.push(predication);
        self.output.token_indices.push(origin.and_then(|part| part.token));
    }

    /// Returns the character range in `CFROM` and `CTO` of `relation`, if both are numbers.
    fn read_declared_span(&self, relation: Node) -> Option<Range<usize>> {
        let [start, end] = (self.layout.span_features)
            .map(|feature| self.sign.strings.text(relation.get(feature?)?.type_id()).parse().ok());
        Some(start?..end?)
    }

    /// Returns `node` as a variable if it can be one, and otherwise as a constant. Returns `None`
    /// for an unspecified string.
    fn read_value(&mut self, role: &str, node: Node) -> Option<Value> {
        let (type_id, hierarchy) = (node.type_id(), self.sign.grammar.hierarchy());
        if role != CONSTANT_ROLE
            && !hierarchy.is_string(type_id)
            && hierarchy.glb(type_id, self.layout.variable_type).is_some()
        {
            return Some(Value::Variable(self.read_variable(node)));
        }
        if hierarchy.subsumes(type_id, hierarchy.string_type()) {
            return None;
        }
        let text = self.sign.strings.text(type_id).to_owned();
        Some(if hierarchy.is_string(type_id) { Value::Constant(text) } else { Value::Symbol(text) })
    }

    fn read_constraints(
        &mut self,
        content: Node,
        list: &ListPath,
        [left_feature, right_feature]: [Option<Feature>; 2],
    ) -> Vec<MrsConstraint> {
        let read_constraint = |node: Node| {
            Some(MrsConstraint {
                left: self.read_variable_at(node, left_feature)?,
                relation: self.sign.strings.text(node.type_id()).to_owned(),
                right: self.read_variable_at(node, right_feature)?,
            })
        };
        list.iterate_elements(content).filter_map(read_constraint).collect()
    }

    fn read_variable_at(&mut self, node: Node, feature: Option<Feature>) -> Option<VariableId> {
        Some(self.read_variable(node.get(feature?)?))
    }

    fn read_variable(&mut self, node: Node) -> VariableId {
        if let Some(&id) = self.variable_ids.get(&node.id()) {
            return id;
        }
        let (strings, hierarchy) = (self.sign.strings, self.sign.grammar.hierarchy());
        let type_id = node.type_id();
        let vpm = &self.layout.vpm;
        let sort = vpm.map_sort(hierarchy, (type_id, strings.text(type_id)));
        let properties = match (self.includes_properties, vpm.is_declared) {
            (false, _) => Vec::new(),
            (true, true) => vpm.map_properties(hierarchy, type_id, |path| {
                let value = node.follow_path(path)?.type_id();
                let is_atomic = !self.layout.complex_types.contains(value.index());
                is_atomic.then(|| (value, strings.text(value)))
            }),
            (true, false) => self.read_unmapped_properties(node),
        };
        let id = self.add_variable(sort, properties);
        self.variable_ids.insert(node.id(), id);
        id
    }

    /// Returns every atomic value below `variable` with its path, for a grammar without a VPM.
    fn read_unmapped_properties(&self, variable: Node) -> Vec<(String, String)> {
        let (signature, strings) = (self.sign.grammar.signature(), self.sign.strings);
        let hierarchy = signature.hierarchy();
        let mut properties = Vec::new();
        let mut stack = vec![(String::new(), variable)];
        while let Some((path, node)) = stack.pop() {
            let previous_length = stack.len();
            for (feature, value) in node.arcs() {
                if !self.layout.deleted_roles.contains(&feature) {
                    stack.push((format!("{path}.{}", signature.feature_name(feature)), value));
                }
            }
            let is_leaf = stack.len() == previous_length;
            if is_leaf
                && !hierarchy.subsumes(node.type_id(), hierarchy.string_type())
                && let Some(name) = path.strip_prefix('.')
            {
                properties.push((name.to_owned(), strings.text(node.type_id()).to_owned()));
            }
        }
        properties.sort_unstable();
        properties
    }

    fn add_handle(&mut self) -> VariableId {
        self.add_variable(&self.layout.handle_sort, Vec::new())
    }

    fn add_variable(&mut self, sort: &str, properties: Vec<(String, String)>) -> VariableId {
        let variables = &mut self.output.mrs.variables;
        let id = variables.len();
        variables.push(Variable { sort: sort.to_owned(), number: id as u32, properties });
        id
    }
}

/// Returns `predicate` as ACE writes it under a semantic interface. Its case is preserved.
fn to_interface_predicate(predicate: &str) -> &str {
    match predicate {
        "predsort" => "semi-predicate",
        _ => predicate.strip_suffix("_rel").unwrap_or(predicate),
    }
}
