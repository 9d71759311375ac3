//! The operations to which declarations apply: grammar rules and four pseudo-rules.

use crate::engine::grammar::{Grammar, RuleId};
use crate::engine::tfs::Node;
use crate::engine::types::TypeId;

/// A grammar rule, or a pseudo-rule that conversion inserts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConversionStep(usize);

impl ConversionStep {
    /// Applies above the whole sentence.
    pub const ROOT: Self = Self(0);
    /// Joins the fragments of a partial analysis, from left to right.
    pub const GLUE: Self = Self(1);
    /// Joins the tokens of a multi-word entry, from left to right.
    pub const TOKENS: Self = Self(2);
    /// Gives a completed phrase its own bracket.
    pub const CLOSE: Self = Self(3);
    /// The name, step and arity of each pseudo-rule.
    const PSEUDO_RULES: [(&str, Self, usize); 4] = [
        ("root", Self::ROOT, 1),
        ("glue", Self::GLUE, 2),
        ("tokens", Self::TOKENS, 2),
        ("close", Self::CLOSE, 1),
    ];

    pub fn from_rule(rule: RuleId) -> Self {
        Self(Self::PSEUDO_RULES.len() + rule.index())
    }

    pub fn index(self) -> usize {
        self.0
    }

    /// Returns the steps that `name` denotes, with their arities: one rule, all rules of a type, or
    /// all rules for `*`.
    pub fn resolve_name(grammar: &Grammar, name: &str) -> Vec<(Self, usize)> {
        if let Some(&(_, step, arity)) =
            Self::PSEUDO_RULES.iter().find(|(pseudo_name, ..)| *pseudo_name == name)
        {
            return vec![(step, arity)];
        }
        let to_step = |id| (Self::from_rule(id), grammar.rule(id).arity());
        if let Some((id, _)) =
            grammar.rules().find(|(_, rule)| rule.name().eq_ignore_ascii_case(name))
        {
            return vec![to_step(id)];
        }
        let hierarchy = grammar.hierarchy();
        let supertype = if name == "*" { Some(TypeId::TOP) } else { hierarchy.find_type(name) };
        let Some(supertype) = supertype else { return Vec::new() };
        grammar
            .rules()
            .map(|(id, _)| id)
            .filter(|&id| hierarchy.subsumes(supertype, get_rule_node(grammar, id).type_id()))
            .map(to_step)
            .collect()
    }
}

/// Returns the root of the feature structure of a rule.
pub fn get_rule_node(grammar: &Grammar, id: RuleId) -> Node<'_> {
    grammar.get_root_node(grammar.get_structure(&grammar.rule(id).instance))
}
