//! The idiom filter: a reading may use an idiom's predicates only in a configuration that one of
//! the grammar's `idiom-rules` describes.

use rustc_hash::FxHashMap;

use super::mrs_layout::MrsLayout;
use crate::engine::grammar::Grammar;
use crate::engine::tfs::{Feature, Node, NodeId};
use crate::engine::types::{Hierarchy, StringTable, TypeId};
use crate::error::{Result, Source};
use crate::formats::mrs::normalize_predicate;

pub(super) struct Idiom {
    pub relations: Vec<RelationPattern>,
    /// The high and low handle of each constraint that must hold.
    pub handle_constraints: Vec<[NodeId; 2]>,
}

pub(super) struct RelationPattern {
    /// The text of this pattern is normalized.
    predicate: Option<ValuePattern>,
    /// The label and the roles.
    arguments: Vec<(Feature, ValuePattern)>,
    /// Whether the rule licenses the relation. Otherwise the relation is only context.
    pub is_licensed: bool,
}

struct ValuePattern {
    id: NodeId,
    type_id: TypeId,
    /// `None` unless the value is a string.
    text: Option<String>,
}

/// The predicate of a relation in a sign.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PredicateName {
    type_id: TypeId,
    normalized_name: String,
}

impl PredicateName {
    pub fn new(layout: &MrsLayout, strings: &StringTable, relation: Node) -> Self {
        let type_id = relation.get(layout.predicate).map_or(TypeId::TOP, Node::type_id);
        Self { type_id, normalized_name: normalize_predicate(strings.text(type_id)) }
    }

    /// Whether the predicate may occur only in an idiom.
    pub fn requires_idiom(&self) -> bool {
        self.normalized_name.ends_with("_i") || self.normalized_name.ends_with("-i")
    }
}

impl RelationPattern {
    pub fn matches_predicate(&self, name: &PredicateName, hierarchy: &Hierarchy) -> bool {
        self.predicate.as_ref().is_none_or(|pattern| match &pattern.text {
            Some(text) => *text == name.normalized_name,
            // A reading's predicate may be more general than the rule's.
            None => hierarchy.glb(pattern.type_id, name.type_id).is_some(),
        })
    }
}

impl Idiom {
    pub fn read_rules(grammar: &Grammar, layout: &MrsLayout, source: Source) -> Result<Vec<Self>> {
        let mut strings = grammar.create_string_table();
        let rules = grammar.read_instances(source, &mut strings)?;
        let rules = rules.iter().map(|(_, rule)| grammar.get_root_node(rule));
        Ok(rules.map(|rule| Self::new(grammar, layout, rule, &strings)).collect())
    }

    fn new(grammar: &Grammar, layout: &MrsLayout, rule: Node, strings: &StringTable) -> Self {
        let to_pattern = |node: Node| ValuePattern {
            id: node.id(),
            type_id: grammar.hierarchy().to_proper_type(node.type_id()),
            text: strings
                .is_string(node.type_id())
                .then(|| strings.text(node.type_id()).to_owned()),
        };
        let mut idiom = Self { relations: Vec::new(), handle_constraints: Vec::new() };
        for (feature_name, is_licensed) in [("INPUT", true), ("CONTEXT", false)] {
            let Some(content) =
                grammar.find_feature(feature_name).and_then(|feature| rule.get(feature))
            else {
                continue;
            };
            for relation in layout.relations.iterate_elements(content) {
                let predicate = relation.get(layout.predicate).map(to_pattern);
                let arguments = layout.iterate_arguments(relation);
                idiom.relations.push(RelationPattern {
                    predicate: predicate.map(|pattern| ValuePattern {
                        text: pattern.text.as_deref().map(normalize_predicate),
                        ..pattern
                    }),
                    arguments: arguments.map(|(role, value)| (role, to_pattern(value))).collect(),
                    is_licensed,
                });
            }
            let constraints = layout.handle_constraints.iterate_elements(content);
            idiom
                .handle_constraints
                .extend(constraints.filter_map(|node| layout.get_handles(node)));
        }
        idiom
    }
}

/// The relations and handle constraints of a reading, or the subset that an idiom could match.
pub(super) struct IdiomCandidates<'a> {
    pub hierarchy: &'a Hierarchy,
    pub strings: &'a StringTable,
    pub relations: Vec<(PredicateName, Node<'a>)>,
    pub handle_constraints: Vec<[NodeId; 2]>,
}

/// Maps the nodes of an idiom rule to the nodes of a sign.
type NodeBindings = FxHashMap<NodeId, NodeId>;

impl IdiomCandidates<'_> {
    /// Returns whether `idioms` license every relation that requires an idiom.
    pub fn are_licensed<'i>(&self, idioms: impl IntoIterator<Item = &'i Idiom>) -> bool {
        let mut is_unlicensed: Vec<_> =
            self.relations.iter().map(|(name, _)| name.requires_idiom()).collect();
        for idiom in idioms {
            if !is_unlicensed.contains(&true) {
                break;
            }
            self.extend_match(idiom, &mut Vec::new(), &NodeBindings::default(), &mut is_unlicensed);
        }
        !is_unlicensed.contains(&true)
    }

    /// Enumerates the matches of `idiom` whose first patterns match the relations at `matched`.
    /// Clears `is_unlicensed` for each relation that a complete match licenses.
    fn extend_match(
        &self,
        idiom: &Idiom,
        matched: &mut Vec<usize>,
        bindings: &NodeBindings,
        is_unlicensed: &mut [bool],
    ) {
        let Some(pattern) = idiom.relations.get(matched.len()) else {
            if idiom
                .handle_constraints
                .iter()
                .all(|expected_handles| self.has_constraint(expected_handles, bindings))
            {
                for (pattern, &index) in idiom.relations.iter().zip(&*matched) {
                    is_unlicensed[index] &= !pattern.is_licensed;
                }
            }
            return;
        };
        for (index, (name, relation)) in self.relations.iter().enumerate() {
            if pattern.matches_predicate(name, self.hierarchy)
                && !matched.contains(&index)
                && let Some(bindings) = self.bind_arguments(pattern, *relation, bindings)
            {
                matched.push(index);
                self.extend_match(idiom, matched, &bindings, is_unlicensed);
                matched.pop();
            }
        }
    }

    fn bind_arguments(
        &self,
        pattern: &RelationPattern,
        relation: Node,
        bindings: &NodeBindings,
    ) -> Option<NodeBindings> {
        let mut bindings = bindings.clone();
        for (feature, expected) in &pattern.arguments {
            let value = relation.get(*feature)?;
            let is_match = if self.strings.is_string(value.type_id()) {
                expected.text.as_ref().is_none_or(|text| text == self.strings.text(value.type_id()))
            } else {
                self.hierarchy.glb(expected.type_id, value.type_id()).is_some()
                    && *bindings.entry(expected.id).or_insert(value.id()) == value.id()
            };
            if !is_match {
                return None;
            }
        }
        Some(bindings)
    }

    fn has_constraint(&self, expected_handles: &[NodeId; 2], bindings: &NodeBindings) -> bool {
        self.handle_constraints.iter().any(|handles| {
            let mut pairs = expected_handles.iter().zip(handles);
            pairs.all(|(expected, handle)| {
                bindings.get(expected).is_none_or(|bound| bound == handle)
            })
        })
    }
}
