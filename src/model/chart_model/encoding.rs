//! Turns a sentence into embedding rows: those of each token, and those of each class that a token
//! may have. The strings that identify templates here are part of the model format.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::input::{ChartInput, ChartToken, ChartWord};
use super::vocabulary::{ChartVocabulary, compute_word_key};
use crate::engine::lexical::RuleChain;
use crate::ml::Symbol;
use crate::ml::orthography::{proper_prefix, suffix, word_shape};

pub(super) const MAX_CLASS_ROWS: usize = 4;

/// The rows whose sum is the weight vector of a class.
pub(super) type ClassRows = SmallVec<u32, MAX_CLASS_ROWS>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum SupertagClass {
    /// The word starts at this token, and undergoes these lexical rules.
    Chain(RuleChain),
    /// The same with any chain that training did not see.
    UnseenChain,
    /// The word starts at an earlier token.
    Continuation,
}

pub(super) struct SupertagCandidate {
    /// The first of the lattice's words that are equal to this one.
    pub word: usize,
    pub class: SupertagClass,
}

#[derive(Default)]
pub(super) struct EncodedToken {
    pub rows: Vec<u32>,
    /// The row of the tag from the grammar's tagger, which training may hide.
    pub tag_row: Option<u32>,
    pub candidates: Vec<SupertagCandidate>,
    /// One element per candidate.
    pub candidate_rows: Vec<ClassRows>,
}

pub struct EncodedSentence {
    /// The sentence's tokens, between two boundary markers.
    pub(super) tokens: Vec<EncodedToken>,
    /// For each word, the index of the first equal word.
    pub(super) representatives: Vec<usize>,
    /// The classes of an unknown token: no tag, and then each tag of the vocabulary.
    pub(super) tag_rows: Vec<ClassRows>,
    /// See [`ChartInput::vectors`].
    pub(super) vectors: Vec<i8>,
}

impl EncodedSentence {
    /// The number of tokens, without the boundary markers.
    pub fn token_count(&self) -> usize {
        self.tokens.len() - 2
    }
}

fn make_key(template: &str, value: Symbol) -> Symbol {
    Symbol::from_text(template).combine(value)
}

fn make_text_key(template: &str, text: &str) -> Symbol {
    make_key(template, Symbol::from_text(text))
}

impl ChartVocabulary {
    pub fn encode_sentence(&self, input: &ChartInput) -> EncodedSentence {
        self.encode_with(input, &mut |key| self.find_row(key))
    }

    /// Encodes `input` with the rows that `find_row` gives to keys.
    pub fn encode_with(
        &self,
        input: &ChartInput,
        find_row: &mut dyn FnMut(Symbol) -> Option<u32>,
    ) -> EncodedSentence {
        let [start, end] = ["start", "end"].map(|name| EncodedToken {
            rows: Vec::from_iter(find_row(make_text_key("boundary", name))),
            ..EncodedToken::default()
        });
        let mut tokens = vec![start];
        tokens.extend(input.tokens.iter().map(|token| encode_token(token, find_row)));
        tokens.push(end);
        let mut first_indices = FxHashMap::default();
        let mut representatives = Vec::with_capacity(input.words.len());
        for (index, word) in input.words.iter().enumerate() {
            representatives.push(*first_indices.entry(word).or_insert(index));
            if representatives[index] == index {
                let covered = &mut tokens[word.span.start as usize + 1..=word.span.end as usize];
                self.encode_word(index, word, covered, find_row);
            }
        }
        for token in &mut tokens {
            token.rows.sort_unstable();
            token.rows.dedup();
        }
        let tags = [""].into_iter().chain(self.names.tags.iter().map(String::as_str));
        let encode_tag = |tag| ClassRows::from_iter(find_row(make_text_key("tag class", tag)));
        let tag_rows = tags.map(encode_tag).collect();
        EncodedSentence { tokens, representatives, tag_rows, vectors: input.vectors.clone() }
    }

    /// Adds the candidates of `word` to `tokens`, which it covers, and its type to their features.
    fn encode_word(
        &self,
        index: usize,
        word: &ChartWord,
        tokens: &mut [EncodedToken],
        find_row: &mut dyn FnMut(Symbol) -> Option<u32>,
    ) {
        let entry = self.grammar.entry(word.entry);
        let name = Symbol::from_text(entry.name());
        let lexical_type = Symbol::from_text(self.grammar.hierarchy().name(entry.lexical_type()));
        let spelling = self.hash_rules(&word.orthographic_rules);
        let (chains, token_count) = (self.get_chains(lexical_type, spelling), tokens.len());
        // In training, a guessed type or a tagged generic entry would reveal the gold.
        let is_guess = word.required_tag.is_some()
            || entry.is_generic() && self.grammar.find_open_entry(entry.lexical_type()).is_some();
        for (position, token) in tokens.iter_mut().enumerate() {
            // A word without chains is seldom real.
            if !is_guess && !chains.is_empty() {
                let template = match (position, token_count) {
                    (0, 1) => "listed",
                    (0, _) => "listed first",
                    _ => "listed later",
                };
                token.rows.extend(find_row(make_key(template, lexical_type.combine(spelling))));
            }
            let mut add_candidate = |class, keys: &[Symbol]| {
                token.candidates.push(SupertagCandidate { word: index, class });
                token.candidate_rows.push(keys.iter().filter_map(|&key| find_row(key)).collect());
            };
            if position > 0 {
                let keys = [Symbol::NONE, lexical_type, name];
                add_candidate(SupertagClass::Continuation, &keys.map(|key| make_key("later", key)));
                continue;
            }
            let (type_key, entry_key) = (make_key("type", lexical_type), make_key("entry", name));
            for chain in chains {
                let rules = self.hash_rules(chain);
                let supertag_key = make_key("supertag", lexical_type.combine(rules));
                let keys = [type_key, entry_key, make_key("chain", rules), supertag_key];
                add_candidate(SupertagClass::Chain(chain.clone()), &keys);
            }
            let unseen_key = make_key("unseen", Symbol::from_number(chains.len().min(1)));
            let keys = [type_key, entry_key, make_key("spelling", spelling), unseen_key];
            add_candidate(SupertagClass::UnseenChain, &keys);
        }
    }
}

fn encode_token(
    token: &ChartToken,
    find_row: &mut dyn FnMut(Symbol) -> Option<u32>,
) -> EncodedToken {
    let word = token.text.to_lowercase();
    let keys = [
        compute_word_key(&word),
        make_text_key("shape", &String::from_iter(word_shape(&token.text))),
        make_text_key("suffix 1", suffix(&word, 1)),
        make_text_key("suffix 2", suffix(&word, 2)),
        make_text_key("suffix 3", suffix(&word, 3)),
        make_text_key("prefix 3", proper_prefix(&word, 3).unwrap_or_default()),
    ];
    EncodedToken {
        rows: keys.into_iter().filter_map(&mut *find_row).collect(),
        tag_row: token.tag.as_ref().and_then(|tag| find_row(make_text_key("tag", tag))),
        ..EncodedToken::default()
    }
}
