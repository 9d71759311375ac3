//! Argument structures: graphs of directly linked predicates, in one format for every grammar.

use std::sync::Arc;

use serde::Serialize;
use smallvec::SmallVec;

use crate::formats::mrs::{Mrs, Predication};

/// A graph of predicates. An argument may be shared, and the graph may be cyclic.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ArgumentStructure {
    pub predicates: Vec<Predicate>,
    /// The index of the main predicate.
    pub top: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Predicate {
    pub name: String,
    /// The part of speech, if the grammar gives one.
    pub tag: Option<String>,
    /// The index of the first token of the word that introduced the predicate, or `None` if a
    /// phrasal rule introduced it.
    pub token: Option<usize>,
    /// Whether the predicate only conjoins its arguments. In relations, each conjunct replaces it.
    pub is_coordination: bool,
    /// The filled roles, each with an index into [`ArgumentStructure::predicates`].
    pub arguments: Vec<(Arc<str>, usize)>,
}

/// A role of the token `predicate` that the token `argument` fills. Token indices start at 0.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Relation {
    pub predicate: usize,
    pub role: Arc<str>,
    pub argument: usize,
}

impl ArgumentStructure {
    /// Derives an argument structure from `mrs`. `get_token_index` maps the index of a predication
    /// to the index of its token.
    pub fn from_mrs(mrs: &Mrs, get_token_index: impl Fn(usize) -> Option<usize>) -> Self {
        let to_predicate = |(index, predication): (usize, &Predication)| Predicate {
            name: match predication.constant() {
                Some(constant) => format!("{}:{constant}", predication.normalized_predicate()),
                None => predication.normalized_predicate(),
            },
            tag: None,
            token: get_token_index(index),
            is_coordination: false,
            arguments: Vec::new(),
        };
        let mut predicates: Vec<_> =
            mrs.predications.iter().enumerate().map(to_predicate).collect();
        for dependency in mrs.list_dependencies() {
            let argument = (dependency.role.into(), dependency.dependent);
            predicates[dependency.head].arguments.push(argument);
        }
        Self { predicates, top: mrs.find_top_predication() }
    }

    /// Returns the relations between the predicates of different tokens, sorted by token index.
    pub fn relations(&self) -> Vec<Relation> {
        let mut relations = Vec::new();
        for head in self.predicates.iter().filter(|head| !head.is_coordination) {
            let Some(predicate) = head.token else { continue };
            for (role, filler) in &head.arguments {
                let tokens =
                    self.conjuncts(*filler).filter_map(|index| self.predicates[index].token);
                let make_relation = |argument| Relation { predicate, role: role.clone(), argument };
                relations.extend(tokens.filter(|&token| token != predicate).map(make_relation));
            }
        }
        relations.sort_unstable();
        relations.dedup();
        relations
    }

    /// Yields `predicate_index` itself or, for a coordination, the indices of its conjuncts.
    /// Nested coordinations are flattened.
    pub fn conjuncts(&self, predicate_index: usize) -> impl Iterator<Item = usize> {
        let mut queue: SmallVec<usize, 4> = [predicate_index].into();
        let mut cursor = 0;
        while let Some(predicate) = queue.get(cursor).map(|&index| &self.predicates[index]) {
            if predicate.is_coordination {
                for (_, conjunct) in &predicate.arguments {
                    if !queue.contains(conjunct) {
                        queue.push(*conjunct);
                    }
                }
            }
            cursor += 1;
        }
        queue.into_iter().filter(|&index| !self.predicates[index].is_coordination)
    }
}
