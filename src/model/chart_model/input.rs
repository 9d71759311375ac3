//! What the chart model reads of a lattice.

use std::ops::Range;

use crate::engine::grammar::{EntryId, Grammar, RuleId};
use crate::engine::lexical::{Lattice, LatticeWord, LexicalAnalyzer, SurfaceToken};

/// A lattice without its feature structures. Tokens and words have the lattice's indices.
#[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct ChartInput {
    pub tokens: Vec<ChartToken>,
    pub words: Vec<ChartWord>,
    /// The encoder's vectors of the tokens, concatenated. It is empty without an encoder.
    pub vectors: Vec<i8>,
}

#[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct ChartToken {
    pub text: String,
    /// The part of speech from the grammar's own tagger.
    pub tag: Option<String>,
    /// Whether no entry of the lexicon spans exactly this token.
    pub is_unknown: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct ChartWord {
    pub entry: EntryId,
    pub span: Range<u32>,
    pub orthographic_rules: Vec<RuleId>,
    /// The part of speech that selects the entry, if it is generic.
    pub required_tag: Option<String>,
}

impl ChartInput {
    pub fn new(grammar: &Grammar, lexical: &LexicalAnalyzer, lattice: &Lattice) -> Self {
        let mut is_unknown = vec![true; lattice.tokens.len()];
        for word in lattice.words.iter().filter(|word| word.end == word.start + 1) {
            is_unknown[word.start as usize] &= grammar.entry(word.entry).is_generic();
        }
        let has_tagger = grammar.tagger_table().is_some();
        let create_token = |(token, is_unknown): (&SurfaceToken, bool)| {
            let input_token = lattice.find_input_token(token.from).filter(|_| has_tagger);
            let tag = input_token.and_then(|index| lattice.input_tokens[index].tags.first());
            ChartToken { text: token.text.clone(), tag: tag.map(|tag| tag.0.clone()), is_unknown }
        };
        let create_word = |word: &LatticeWord| ChartWord {
            entry: word.entry,
            span: word.start..word.end,
            orthographic_rules: word.orthographic_rules.to_vec(),
            required_tag: lexical.get_required_tag(word.entry).map(str::to_owned),
        };
        Self {
            tokens: lattice.tokens.iter().zip(is_unknown).map(create_token).collect(),
            words: lattice.words.iter().map(create_word).collect(),
            vectors: Vec::new(),
        }
    }

    pub fn list_token_texts(&self) -> Vec<&str> {
        self.tokens.iter().map(|token| token.text.as_str()).collect()
    }
}
