//! Traces the two types of a clash to the lines of TDL that require them.

use itertools::Itertools;
use serde::Serialize;

use super::definitions::{DefinitionIndex, SourceLine};
use super::robust_unifier::{ResolvedClash, RobustUnifier, format_type_name};
use crate::engine::grammar::{ProvenanceRoot, TypeProvenance};
use crate::engine::types::StringTable;

const MAX_CONSTRAINT_SOURCES: usize = 3;

/// One of two types that have no common subtype.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClashOperand {
    pub name: String,
    #[serde(rename = "demands")]
    pub sources: Vec<ConstraintSource>,
}

/// A line of TDL that requires a type.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ConstraintSource {
    /// The name of the definition that contains `line`.
    pub definition: String,
    /// The entry, rule or root condition that inherits from `definition`.
    #[serde(rename = "by")]
    pub participant: String,
    pub line: SourceLine,
}

/// Returns both types of a clash, each with the constraints in `participants` that require it.
pub(super) fn trace_clash_operands<'a>(
    robust: &'a RobustUnifier,
    definitions: &'a DefinitionIndex,
    strings: &StringTable,
    participants: &[ProvenanceRoot<'a>],
    &ResolvedClash { types: [left, right], cell, .. }: &ResolvedClash,
) -> [ClashOperand; 2] {
    let of_type = |name: &str| definitions.find_type(name).collect();
    let blame = TypeProvenance::new(&robust.unifier, &of_type, participants, cell);
    [(left, right), (right, left)].map(|(type_id, other_type)| {
        let sources =
            blame.find_clash_mentions(type_id, other_type).into_iter().filter_map(|mention| {
                let line = definitions.get_line(mention.span)?;
                Some(ConstraintSource {
                    definition: mention.definition_name.into(),
                    participant: mention.root_name.into(),
                    line,
                })
            });
        ClashOperand {
            name: format_type_name(&robust.grammar, strings, type_id),
            sources: sources
                .unique_by(|source| source.line.to_string())
                .take(MAX_CONSTRAINT_SOURCES)
                .collect(),
        }
    })
}
