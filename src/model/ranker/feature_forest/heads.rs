//! Phrases with their lexical heads.

use crate::engine::forest::{EdgeLabel, Forest, Hyperedge};
use crate::ml::Symbol;
use crate::model::heads::HeadState;
use crate::model::schemata::{Schemata, SignCategory};
use crate::model::token_features::{SentenceFeatures, TokenFeatures};

/// A node of a forest that is split by [`HeadState`].
pub struct HeadedPhrase {
    pub start: usize,
    pub end: usize,
    pub category: SignCategory,
    pub heads: HeadState,
}

impl HeadedPhrase {
    pub fn span_symbol(&self) -> Symbol {
        Symbol::from_number(self.start << 16 | self.end)
    }

    pub fn head_symbol(&self) -> Symbol {
        Symbol::from_number(self.heads.head_index as usize)
    }

    pub fn get_head_token<'a>(&self, tokens: &'a SentenceFeatures) -> &'a TokenFeatures {
        tokens.get(self.heads.head_index as usize)
    }

    pub fn length_bucket(&self) -> Symbol {
        Symbol::from_length(self.end - self.start)
    }
}

/// Returns the readings of `forest` with the most head-dependent pairs whose token indices satisfy
/// `are_related`, or `None` if `forest` is empty.
pub fn maximize_related_heads(
    schemata: &Schemata,
    forest: &Forest,
    are_related: impl Fn(u32, u32) -> bool,
) -> Option<Forest> {
    let split = schemata.split_by_heads(forest);
    let count_related = |hyperedge: &Hyperedge| {
        let EdgeLabel::Rule(rule) = hyperedge.label else { return 0.0 };
        let head_indices =
            hyperedge.daughters.iter().map(|daughter| split.states[daughter.index()].head_index);
        let head = head_indices.clone().nth(schemata.rule(rule).head_daughter);
        head_indices
            .filter(|&dependent| head.is_some_and(|head| are_related(head, dependent)))
            .count() as f64
    };
    let edge_scores: Vec<_> = split.forest.hyperedges().iter().map(count_related).collect();
    Some(split.forest.select_best_trees(&edge_scores)?.0)
}
