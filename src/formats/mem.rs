//! The `.mem` ranking models that \[incr tsdb()\] writes and PET and ACE read.

use std::borrow::Cow;

use logos::Logos;

use crate::error::{Error, Result, Source};
use crate::formats::tdl::unescape;

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip(r"\s+|;[^\n]*", allow_greedy = true))]
enum MemToken {
    #[token("[")]
    Open,
    #[token("]")]
    Close,
    #[regex(r"\([^()]*\)")]
    Parameters,
    #[regex(r"\{[^{}]*\}")]
    Counts,
    #[regex(r#""([^"\\]|\\.)*""#)]
    String,
    #[regex(r#"[^\s\[\](){}";]+"#)]
    Name,
}

/// A node of the tree fragment that a feature describes.
#[derive(Clone, Debug, PartialEq)]
pub enum MemNodeLabel<'a> {
    /// The ancestor of a tree's top node.
    Root,
    /// A rule or a lexical type.
    Name(&'a str),
    /// A surface form.
    Form(Cow<'a, str>),
}

/// A weighted local tree under a list of ancestors.
#[derive(Debug)]
pub struct MemFeature<'a> {
    /// Whether `local_tree` has only one of the rule's daughters (feature type 2).
    pub is_single_daughter: bool,
    /// The highest ancestor comes first.
    pub ancestors: &'a [MemNodeLabel<'a>],
    /// The mother, then its daughters.
    pub local_tree: &'a [MemNodeLabel<'a>],
    pub weight: f32,
}

/// Whether `source` begins with the header of a `.mem` file.
pub fn is_mem(source: &Source) -> bool {
    let mut lexer = MemToken::lexer(&source.text);
    lexer.next().is_some() && lexer.slice() == ":begin"
}

/// Calls `visit` with each feature of type 1 or 2. Features of other types are skipped.
pub fn read_features(source: &Source, mut visit: impl FnMut(MemFeature)) -> Result<()> {
    let mut reader = MemReader { source, lexer: MemToken::lexer(&source.text), labels: Vec::new() };
    // The header's options only repeat what the features themselves show.
    while reader.lexer.next().is_none_or(|_| reader.lexer.slice() != ":features") {
        if reader.lexer.remainder().is_empty() {
            return Err(reader.make_error("this model has no `:begin :features`"));
        }
    }
    reader.read_token()?;
    let mut is_after_counts = false;
    loop {
        match reader.read_token()? {
            (MemToken::Name, ":end") => return Ok(()),
            (MemToken::Parameters, _) => is_after_counts = false,
            (MemToken::Counts, _) => is_after_counts = true,
            // The range of the feature's values follows its counts.
            (MemToken::Open, _) if std::mem::take(&mut is_after_counts) => {
                while reader.read_token()?.0 != MemToken::Close {}
            }
            (MemToken::Open, _) => reader.read_feature()?.into_iter().for_each(&mut visit),
            _ => return Err(reader.make_error("expected a feature such as `[1 (0) a b c] 0.5`")),
        }
    }
}

struct MemReader<'a> {
    source: &'a Source,
    lexer: logos::Lexer<'a, MemToken>,
    /// The labels of the current feature.
    labels: Vec<MemNodeLabel<'a>>,
}

impl<'a> MemReader<'a> {
    fn make_error(&self, message: &str) -> Error {
        self.source.error(self.lexer.span(), message)
    }

    fn read_token(&mut self) -> Result<(MemToken, &'a str)> {
        match self.lexer.next() {
            Some(Ok(token)) => Ok((token, self.lexer.slice())),
            Some(Err(())) => Err(self.make_error("a bracket or a quotation mark is unmatched")),
            None => Err(self.make_error("this model is truncated: it has no `:end :features.`")),
        }
    }

    /// Reads from after a feature's `[` to its weight.
    fn read_feature(&mut self) -> Result<Option<MemFeature<'_>>> {
        let feature_type: usize = (self.read_token()?.1.parse())
            .map_err(|_| self.make_error("expected a feature's type number"))?;
        let mut ancestor_count = 0;
        self.labels.clear();
        loop {
            match self.read_token()? {
                (MemToken::Close, _) => break,
                (MemToken::Parameters, text) if feature_type <= 2 => {
                    ancestor_count = (text[1..text.len() - 1].trim().parse())
                        .map_err(|_| self.make_error("expected the number of grandparents"))?;
                }
                (MemToken::Parameters, _) => {}
                (MemToken::Name, "^") => self.labels.push(MemNodeLabel::Root),
                (MemToken::Name, name) => self.labels.push(MemNodeLabel::Name(name)),
                (MemToken::String, text) => self.labels.push(MemNodeLabel::Form(unquote(text))),
                _ => return Err(self.make_error("expected a name, a string or `]`")),
            }
        }
        // Lisp writes the exponents of double floats with `d`.
        let text = self.read_token()?.1;
        let weight = text.parse().or_else(|_| text.replace(['d', 'D'], "e").parse::<f32>());
        let weight = weight.ok().filter(|weight| weight.is_finite());
        let weight = weight.ok_or_else(|| self.make_error("expected the feature's weight"))?;
        if !matches!(feature_type, 1 | 2) {
            return Ok(None);
        }
        let (ancestors, local_tree) = (self.labels.split_at_checked(ancestor_count))
            .ok_or_else(|| self.make_error("this feature lacks some of its grandparents"))?;
        Ok(Some(MemFeature {
            is_single_daughter: feature_type == 2,
            ancestors,
            local_tree,
            weight,
        }))
    }
}

fn unquote(quoted: &str) -> Cow<'_, str> {
    let content = &quoted[1..quoted.len() - 1];
    if content.contains('\\') { unescape(content).into() } else { content.into() }
}
