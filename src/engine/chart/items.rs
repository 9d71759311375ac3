//! Lexical items: the words of a sentence with their lexical rules applied.

use crate::engine::forest::{EdgeLabel, SignId};
use crate::engine::grammar::{EntryId, RuleId};
use crate::engine::lexical::RuleChain;

/// A word to which all of its orthographic rules have applied.
#[derive(Clone, Copy, Debug)]
pub struct LexicalItem {
    /// The index of its word in the lattice.
    pub word: u32,
    pub entry: EntryId,
    pub start: u32,
    pub end: u32,
    pub sign: SignId,
    /// An index in `LexicalItems::edges`.
    pub(super) edge: u32,
}

/// A word, or a lexical rule over an earlier edge.
#[derive(Clone, Copy, Debug)]
pub(super) struct LexicalEdge {
    pub label: EdgeLabel,
    pub daughter: Option<u32>,
    pub sign: SignId,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, Default)]
pub struct LexicalItems {
    /// Callers may remove any of these before parsing.
    pub complete: Vec<LexicalItem>,
    /// The last vertex of the sentence.
    pub end: u32,
    pub(super) edges: Vec<LexicalEdge>,
    /// For each word of the lattice, its sign if it has one.
    pub(super) word_signs: Vec<Option<SignId>>,
}

impl LexicalItems {
    /// Returns whether the lattice's word at `index` has a sign.
    pub fn has_word(&self, index: u32) -> bool {
        self.word_signs[index as usize].is_some()
    }

    /// Yields the lexical rules of `item`, outermost first.
    pub fn iterate_rules(&self, item: &LexicalItem) -> impl Iterator<Item = RuleId> {
        let get_daughter = |&index: &u32| self.edges[index as usize].daughter;
        let indices = std::iter::successors(Some(item.edge), get_daughter);
        indices.filter_map(|index| match self.edges[index as usize].label {
            EdgeLabel::Rule(rule) => Some(rule),
            _ => None,
        })
    }

    /// Returns the lexical rules of `item`, innermost first.
    pub fn list_rules(&self, item: &LexicalItem) -> RuleChain {
        let mut rules: RuleChain = self.iterate_rules(item).collect();
        rules.reverse();
        rules
    }

    /// Returns the indices of the tokens that no item covers.
    pub fn find_uncovered_tokens(&self) -> Vec<u32> {
        let mut is_covered = vec![false; self.end as usize];
        for item in &self.complete {
            is_covered[item.start as usize..item.end as usize].fill(true);
        }
        (0..self.end).filter(|&index| !is_covered[index as usize]).collect()
    }
}
