//! The irregular forms of a compiled grammar.

use super::rule::RuleId;

#[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct IrregularForm {
    /// Case-folded, like `form`.
    pub stem: String,
    pub form: String,
    pub(super) rule_index: u32,
}

impl IrregularForm {
    pub fn rule(&self) -> RuleId {
        RuleId(self.rule_index)
    }
}

#[derive(Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct IrregularTable {
    /// Sorted by stem, and otherwise in the order of the tables.
    pub forms: Vec<IrregularForm>,
    /// One message for each name in the tables that is not a lexical rule.
    pub unknown_rule_messages: Vec<String>,
}
