//! The state that the compiler's phases share while they build feature structures.

use std::sync::Arc;

use super::definitions::DefinitionGroups;
use crate::engine::grammar::description::{FIRST, REST};
use crate::engine::grammar::diagnostics::MAX_ERRORS;
use crate::engine::tfs::{TypeSignature, Unifier, UnifierCell};
use crate::error::{Error, Source};

/// Builds feature structures from descriptions, and adds them to the signature under construction.
pub(super) struct StructureBuilder<'a> {
    pub unifier: Unifier,
    pub types: &'a DefinitionGroups<'a>,
    pub sources: &'a [Source],
    pub errors: &'a mut Vec<Error>,
}

impl StructureBuilder<'_> {
    pub fn signature_mut(&mut self) -> &mut TypeSignature {
        Arc::get_mut(&mut self.unifier.signature)
            .expect("the signature is not shared until compilation ends")
    }

    pub fn report(&mut self, error: Error) {
        if !error.is_warning() || self.errors.len() < MAX_ERRORS {
            self.errors.push(error);
        }
    }
}

/// Returns the known members of `list`, up to `max_count`.
pub(super) fn collect_list_members(
    unifier: &mut Unifier,
    list: UnifierCell,
    max_count: usize,
) -> Vec<UnifierCell> {
    let mut members = Vec::new();
    let (Some(first), Some(rest)) =
        (unifier.signature.find_feature(FIRST), unifier.signature.find_feature(REST))
    else {
        return members;
    };
    let mut cell = Some(list);
    while let Some(member) = cell
        .filter(|_| members.len() < max_count)
        .and_then(|cell| unifier.find_value(cell, &[first]))
    {
        members.push(member);
        cell = cell.and_then(|cell| unifier.find_value(cell, &[rest]));
    }
    members
}
