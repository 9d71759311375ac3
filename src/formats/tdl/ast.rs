//! The syntax tree of TDL, with source spans.

use std::ops::Range;

/// A byte range in a source file. `file` indexes the sources in the order that they were read.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn byte_range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// An identifier. TDL ignores case, so features are stored in upper case and other names in lower
/// case.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// Terms joined by `&`.
pub type Conjunction = Vec<Term>;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Type(Name),
    /// A string without its quotes and escapes, or an old `'symbol`.
    String(String, Span),
    /// A regular expression, with its `^` and `$`.
    Regex(String, Span),
    /// A tag without its `#`.
    Coreference(Name),
    /// `[ A.B value, C value ]`
    Matrix(Vec<(Vec<Name>, Conjunction)>),
    List(Vec<Conjunction>, ListEnd, Span),
    DiffList(Vec<Conjunction>, Span),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ListEnd {
    /// `< a >`
    Closed,
    /// `< a, ... >`
    Open,
    /// `< a . rest >`
    Dotted(Conjunction),
}

/// The innermost `:begin` around a definition.
#[derive(Clone, Debug, PartialEq)]
pub enum Environment {
    Type,
    /// Holds the `:status`, if there is one.
    Instance(Option<String>),
}

/// `%prefix` or `%suffix`, with its (stem, inflected) pairs as written, escapes included.
#[derive(Clone, Debug, PartialEq)]
pub struct Affix {
    pub is_prefix: bool,
    pub patterns: Vec<(String, String)>,
}

/// `%(letter-set (!c bcd))` or `%(wild-card (?v aeiou))`.
#[derive(Clone, Debug, PartialEq)]
pub struct LetterSet {
    /// The variable's name, including its `!` or `?`.
    pub variable: String,
    /// The letters, with escapes removed.
    pub letters: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub name: Name,
    /// The name in its original case.
    pub spelling: String,
    pub environment: Environment,
    /// Whether the operator is `:+`.
    pub is_addendum: bool,
    pub affix: Option<Affix>,
    pub body: Conjunction,
    pub docstring: Option<String>,
    pub span: Span,
}

impl Definition {
    /// Yields the first feature of each path at the top level of the body.
    pub fn features(&self) -> impl Iterator<Item = &Name> {
        let pairs = self.body.iter().flat_map(|term| match term {
            Term::Matrix(pairs) => &pairs[..],
            _ => &[],
        });
        pairs.filter_map(|(path, _)| path.first())
    }
}
