//! The word lattice of a sentence, which is the input of the chart parser.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::token::{InputToken, SurfaceToken};
use crate::engine::grammar::{EntryId, RuleId};
use crate::engine::tfs::FeatureStructure;
use crate::engine::types::TypeId;

/// The words of a sentence, between the vertices `0..=end_vertex`.
#[derive(Clone, Debug, Default)]
pub struct Lattice {
    /// Token `i` lies between the vertices `i` and `i + 1`.
    pub tokens: Vec<SurfaceToken>,
    /// If `tokens` were given Penn spellings, their texts before that. Otherwise empty.
    pub original_texts: Vec<String>,
    /// The words are distinct, so each gives different readings.
    pub words: Vec<LatticeWord>,
    pub end_vertex: u32,
    /// The tokens before token mapping, with their tags.
    pub input_tokens: Arc<[InputToken]>,
    /// The tokens that were looked up: the output of token mapping, or else `input_tokens`.
    pub mapped_tokens: Arc<[InputToken]>,
}

/// Orthographic rules, innermost first.
pub type RuleChain = SmallVec<RuleId, 2>;

/// A lexical entry over the vertices `start..end`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LatticeWord {
    pub entry: EntryId,
    pub start: u32,
    pub end: u32,
    /// The rules that must apply to the entry. Other lexical rules may apply between them.
    pub orthographic_rules: RuleChain,
    /// Under token mapping, the structure with the word's tokens, which is unified into the entry.
    pub token_constraint: Option<FeatureStructure>,
    /// Under token mapping, the indices of its tokens in [`Lattice::mapped_tokens`].
    pub token_indices: SmallVec<u32, 2>,
    /// For a generic entry, the string that replaces its stem. It does not affect parsing:
    /// `LexicalAnalyzer::apply_generic_stem` writes it into the final sign.
    pub stem: Option<TypeId>,
}

impl LatticeWord {
    pub fn new(entry: EntryId, vertices: Range<u32>, orthographic_rules: RuleChain) -> Self {
        let Range { start, end } = vertices;
        let token_indices = SmallVec::new();
        Self {
            entry,
            start,
            end,
            orthographic_rules,
            token_constraint: None,
            token_indices,
            stem: None,
        }
    }
}

impl Lattice {
    fn get_tokens(&self, vertices: Range<u32>) -> &[SurfaceToken] {
        self.tokens.get(vertices.start as usize..vertices.end as usize).unwrap_or_default()
    }

    /// Returns the character range in the input of the tokens in `vertices`.
    pub fn get_character_range(&self, vertices: Range<u32>) -> Range<u32> {
        let tokens = self.get_tokens(vertices).iter();
        let start = tokens.clone().map(|token| token.from).min().unwrap_or(0);
        start..tokens.map(|token| token.to).max().unwrap_or(0)
    }

    /// Returns the index of the first of `input_tokens` that has the character at `offset`.
    pub fn find_input_token(&self, offset: u32) -> Option<usize> {
        self.input_tokens.iter().position(|token| token.characters.contains(&offset))
    }

    /// Returns the mapped tokens of the word at `word_index`. There are none without token mapping.
    pub fn get_word_tokens(&self, word_index: u32) -> impl Iterator<Item = &InputToken> {
        let indices = self.words.get(word_index as usize).map(|word| &word.token_indices);
        indices.into_iter().flatten().filter_map(|&index| self.mapped_tokens.get(index as usize))
    }

    /// Returns the id in derivations of the first of `mapped_tokens`. The others follow it.
    /// The ids of `input_tokens` start at 1.
    pub fn get_first_mapped_id(&self) -> usize {
        if Arc::ptr_eq(&self.input_tokens, &self.mapped_tokens) {
            1
        } else {
            self.input_tokens.len() + 1
        }
    }

    /// Returns the form of the word at `word_index` as it was looked up. Token mapping may have
    /// changed its case.
    pub fn get_form(&self, word_index: u32) -> String {
        match self.words.get(word_index as usize) {
            Some(word) if word.token_indices.is_empty() => {
                self.join_normalized_texts(word.start..word.end)
            }
            _ => itertools::join(self.get_word_tokens(word_index).map(|token| &token.form), " "),
        }
    }

    /// Returns the text of each token as the tokenizer gave it, for output.
    pub fn list_original_texts(&self) -> Vec<String> {
        match self.original_texts[..] {
            [] => self.tokens.iter().map(|token| token.text.clone()).collect(),
            _ => self.original_texts.clone(),
        }
    }

    /// Returns the original texts of the tokens in `vertices`, joined by spaces.
    pub fn join_original_texts(&self, vertices: Range<u32>) -> String {
        let original_texts =
            self.original_texts.get(vertices.start as usize..vertices.end as usize);
        original_texts.map_or_else(|| self.join_normalized_texts(vertices), |texts| texts.join(" "))
    }

    /// Returns the texts that a model receives for the tokens in `vertices`, joined by spaces.
    pub fn join_normalized_texts(&self, vertices: Range<u32>) -> String {
        itertools::join(self.get_tokens(vertices).iter().map(|token| &token.text), " ")
    }
}
