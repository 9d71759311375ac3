//! Looks up the feature structure of a named entry, rule, instance or type.

use serde::{Deserialize, Serialize};

use crate::engine::forest::EdgeLabel;
use crate::engine::grammar::Grammar;
use crate::engine::tfs::{FeatureStructure, Restrictor};
use crate::formats::tdl::Span;

/// The namespace of a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DefinitionKind {
    Entry,
    Rule,
    /// A root, a label or a chart-mapping rule
    Instance,
    Type,
}

impl DefinitionKind {
    pub const ALL: [Self; 4] = [Self::Entry, Self::Rule, Self::Instance, Self::Type];

    /// Returns the kind and name of the entry or rule that `step` applies.
    pub fn identify_step(grammar: &Grammar, step: EdgeLabel) -> Option<(Self, &str)> {
        match step {
            EdgeLabel::Word { entry, .. } => Some((Self::Entry, grammar.entry(entry).name())),
            EdgeLabel::Rule(rule) => Some((Self::Rule, grammar.rule(rule).name())),
            EdgeLabel::Glue | EdgeLabel::Gap => None,
        }
    }

    pub fn list_names(self, grammar: &Grammar) -> Vec<&str> {
        match self {
            Self::Entry => grammar.entries().map(|entry| grammar.entry(entry).name()).collect(),
            Self::Rule => grammar.rules().map(|(_, rule)| rule.name()).collect(),
            Self::Instance => {
                grammar.instances().iter().map(|instance| instance.name.as_str()).collect()
            }
            Self::Type => grammar.hierarchy().names().iter().collect(),
        }
    }
}

/// Returns the expanded feature structure of `name`, and the location of its definition.
pub fn find_named_structure(
    grammar: &Grammar,
    kind: DefinitionKind,
    name: &str,
) -> Option<(FeatureStructure, Option<Span>)> {
    let instance = match kind {
        DefinitionKind::Entry => {
            let (entry, mut unifier) =
                (grammar.entry(grammar.find_entry(name)?), grammar.create_unifier());
            let cell = entry.load(&mut unifier)?;
            return Some((unifier.freeze(cell, &Restrictor::NONE)?, Some(entry.location())));
        }
        DefinitionKind::Type => {
            let type_id = grammar.hierarchy().find_type(name)?;
            return Some((
                grammar.signature().constraint(type_id).to_structure(),
                grammar.get_type_location(type_id),
            ));
        }
        DefinitionKind::Rule => &grammar.rule(grammar.find_rule(name)?).instance,
        DefinitionKind::Instance => grammar.find_instance(name)?,
    };
    Some((grammar.get_structure(instance).to_structure(), Some(instance.location)))
}
