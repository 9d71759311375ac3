//! Describes a clash between an empty list and a non-empty one.

use crate::engine::grammar::Grammar;
use crate::engine::tfs::Feature;
use crate::engine::types::TypeId;
use crate::tools::render::get_null_type;

/// The value that the daughters supply where the lists clash.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ListState {
    Empty,
    NonEmpty,
    /// Both values come from other constraints.
    Unspecified,
    DiffersBetweenDaughters,
}

impl ListState {
    pub fn from_type(grammar: &Grammar, type_id: TypeId) -> Self {
        let has_feature = |feature| grammar.signature().is_appropriate(feature, type_id);
        if get_null_type(grammar).is_some_and(|null| grammar.hierarchy().subsumes(null, type_id)) {
            Self::Empty
        } else if grammar.find_feature("FIRST").is_some_and(has_feature) {
            Self::NonEmpty
        } else {
            Self::Unspecified
        }
    }
}

/// `path` leads from a daughter to the clash. Returns `None` if it names no list.
pub(super) fn describe_list_clash(
    grammar: &Grammar,
    path: &[Feature],
    state: ListState,
) -> Option<String> {
    let names: Vec<_> = path.iter().map(|&feature| grammar.feature_name(feature)).collect();
    let length = names.iter().rev().take_while(|name| **name == "REST").count();
    // A difference list is named by the feature above `LIST`.
    let list = names.iter().rev().skip(length).find(|name| **name != "LIST")?;
    let requirement = match length {
        0 => "be empty".to_owned(),
        _ => format!("have the length {length}"),
    };
    Some(match (state, length) {
        (ListState::NonEmpty, 0) => format!("{list} must be empty, but still has a member"),
        (ListState::NonEmpty, _) => format!("{list} must {requirement}, but is longer"),
        (ListState::Empty, 0) => format!("{list} must have a member, but is empty"),
        (ListState::Empty, _) => format!("{list} has the length {length}, but must be longer"),
        (ListState::Unspecified, _) => {
            format!("{list} must {requirement} for one constraint, but not for the other")
        }
        (ListState::DiffersBetweenDaughters, _) => {
            format!("{list} must {requirement} for one daughter, but not for the other")
        }
    })
}
