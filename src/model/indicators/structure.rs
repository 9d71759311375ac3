//! Argument structures with the labels that indicators can test.

use crate::engine::types::TypeId;
use crate::ml::Symbol;

/// A closed predicate: every role that it does not list is `absent`.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct LabelledPredicate {
    pub name: Symbol,
    /// The lower-case surface form.
    pub word: Symbol,
    /// The part of speech, or the name of the lexical type if the grammar has no tags.
    pub tag: Symbol,
    pub sense: Symbol,
    pub lexical_type: Option<TypeId>,
    /// `(role, predicate index)` pairs, sorted by role.
    pub arguments: Vec<(Symbol, usize)>,
}

impl LabelledPredicate {
    /// Returns the values of `TEXT_FEATURES`, in their order.
    pub(super) fn list_texts(&self) -> [Symbol; 4] {
        [self.word, self.name, self.sense, self.tag]
    }
}

/// An argument structure as one feature structure. Its root has an arc to `top` and to each
/// otherwise unreachable predicate, such as a modifier.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct LabelledStructure {
    pub predicates: Vec<LabelledPredicate>,
    pub top: Option<usize>,
}

impl LabelledStructure {
    /// Iterates over the roles of `predicate` and the predicates that fill them.
    pub(super) fn get_arguments<'a>(
        &'a self,
        predicate: &'a LabelledPredicate,
    ) -> impl Iterator<Item = (Symbol, &'a LabelledPredicate)> {
        predicate.arguments.iter().map(|&(role, index)| (role, &self.predicates[index]))
    }
}
