//! Turns each form of input into tagged tokens.

use std::ops::Range;

use itertools::Itertools;

use super::input::SentenceInput;
use super::pos_tagger::PosTagger;
use super::repp::Repp;
use super::token::{InputToken, SurfaceToken, renumber_vertices};
use super::yy::parse_yy_tokens;
use crate::engine::grammar::Grammar;
use crate::error::{Error, Result};
use crate::formats::corpus::normalize_spelling;

/// The tokens of a sentence before token mapping.
pub struct TokenizedSentence {
    pub(super) tokens: Vec<InputToken>,
    pub(super) surface_tokens: Vec<SurfaceToken>,
}

impl TokenizedSentence {
    pub fn tokens(&self) -> &[InputToken] {
        &self.tokens
    }

    /// The length of the sentence in tokens. Alternatives in a token lattice count once.
    pub fn token_count(&self) -> usize {
        self.surface_tokens.len()
    }
}

pub struct SentenceTokenizer {
    grammar: Grammar,
    /// `None` if the grammar has no preprocessor. Text is then split at whitespace.
    repp: Option<Repp>,
    tagger: Option<PosTagger>,
}

impl SentenceTokenizer {
    pub fn new(grammar: &Grammar) -> Result<Self> {
        Ok(Self {
            grammar: grammar.clone(),
            repp: Repp::load(grammar)?,
            tagger: PosTagger::new(grammar),
        })
    }

    pub fn repp(&self) -> Option<&Repp> {
        self.repp.as_ref()
    }

    pub fn tokenize(&self, input: SentenceInput<'_>) -> Result<TokenizedSentence> {
        let mut tokens = self.read_input_tokens(input)?;
        if let Some((tagger, table)) = self.tagger.as_ref().zip(self.grammar.tagger_table())
            && !input.is_yy()
        {
            tagger.tag_tokens(&table, &mut tokens);
        }
        Ok(TokenizedSentence { surface_tokens: renumber_vertices(&mut tokens), tokens })
    }

    fn read_input_tokens(&self, input: SentenceInput<'_>) -> Result<Vec<InputToken>> {
        if let Some(limit) = input.get_exceeded_length_limit() {
            return Err(Error::new(format!("this sentence is longer than {limit} characters")));
        }
        let config = self.grammar.config();
        // In ACE the REPP rules handle tabs and no-break spaces. The rules of other grammars
        // expect plain spaces.
        let line = match (input, &self.repp) {
            (SentenceInput::Text(text), Some(_)) if config.is_written_for_ace() => {
                text.replace(['\n', '\r'], " ")
            }
            _ => input.as_str().replace(char::is_whitespace, " "),
        };
        match (input, &self.repp) {
            (SentenceInput::Yy(_), _) => parse_yy_tokens(&line),
            (SentenceInput::YyWithoutRules(_), _) => {
                let mut tokens = parse_yy_tokens(&line)?;
                tokens.iter_mut().for_each(|token| token.rules = None);
                Ok(tokens)
            }
            (SentenceInput::Text(_), Some(repp)) => Ok(link_tokens(repp.tokenize(&line)?)),
            (SentenceInput::Tokenized(_), Some(repp)) if config.token_mapping.value => {
                let mut tokens = link_tokens(split_at_spaces(&line));
                copy_repp_forms(&repp.tokenize(&line)?, &mut tokens);
                Ok(tokens)
            }
            _ => Ok(link_tokens(split_at_spaces(&line))),
        }
    }
}

/// Gives each of `tokens` the form of the only one of `repp_tokens` inside it, or else its
/// normalized spelling. Token mapping expects the spellings of REPP, such as curly quotes.
fn copy_repp_forms(repp_tokens: &[SurfaceToken], tokens: &mut [InputToken]) {
    for token in tokens {
        // The span of a rewritten token may be narrower than the text that it replaces.
        let Range { start, end } = token.characters;
        let inner_tokens = repp_tokens
            .iter()
            .filter(|other| (start..end).contains(&other.from) && other.to <= end);
        token.form = match inner_tokens.exactly_one() {
            Ok(repp_token) => repp_token.text.clone(),
            Err(_) => normalize_spelling(&token.form).into(),
        };
    }
}

/// Returns `tokens` as a linear lattice, in which token `i` spans the vertices `i..i + 1`.
fn link_tokens(tokens: Vec<SurfaceToken>) -> Vec<InputToken> {
    let to_input_token = |(SurfaceToken { text, from, to }, id): (SurfaceToken, u32)| InputToken {
        id,
        form: text.clone(),
        text,
        vertices: id..id + 1,
        characters: from..to,
        ..InputToken::default()
    };
    tokens.into_iter().zip(0..).map(to_input_token).collect()
}

fn split_at_spaces(sentence: &str) -> Vec<SurfaceToken> {
    let mut offset = 0;
    let tokens = sentence.split(' ').map(|text| {
        let from = offset;
        offset += text.chars().count() as u32 + 1;
        SurfaceToken { text: text.to_owned(), from, to: offset - 1 }
    });
    tokens.filter(|token| !token.text.is_empty()).collect()
}
