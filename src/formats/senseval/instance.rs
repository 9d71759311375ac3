//! Ambiguous words in context, with their senses.

use unicode_normalization::char::is_combining_mark;

/// A word or punctuation mark, with the annotations that a corpus or the parser gives it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SenseToken {
    pub text: String,
    pub lemma: Option<String>,
    pub tag: Option<String>,
    /// The token's argument relation to the target.
    pub role: Option<String>,
    pub separator: TokenSeparator,
}

/// The text between a token and the previous one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum TokenSeparator {
    #[default]
    Space,
    Hyphen,
    Empty,
}

impl TokenSeparator {
    pub fn as_char(self) -> Option<char> {
        match self {
            Self::Space => Some(' '),
            Self::Hyphen => Some('-'),
            Self::Empty => None,
        }
    }
}

impl SenseToken {
    /// Normalises the quotation marks of `text`, and replaces its white space with underscores,
    /// because spaces separate the conditions of a stored rule.
    pub fn new(text: &str) -> Self {
        let normalize = |character: char| match character {
            '‘' | '’' | '`' => '\'',
            '“' | '”' | '„' => '"',
            _ if character.is_whitespace() => '_',
            _ => character,
        };
        Self { text: text.chars().map(normalize).collect(), ..Self::default() }
    }
}

/// Splits `text` into words and single punctuation marks. Hyphens and white space are separators.
pub fn tokenize_context(text: &str) -> Vec<SenseToken> {
    let is_word_character = |character: char| {
        character.is_alphanumeric() || character == '_' || is_combining_mark(character)
    };
    let mut tokens = Vec::new();
    let (mut rest, mut separator) = (text, TokenSeparator::Space);
    while let Some(first) = rest.chars().next() {
        let word_end = rest.find(|character| !is_word_character(character)).unwrap_or(rest.len());
        let (token, after) = rest.split_at(word_end.max(first.len_utf8()));
        separator = match first {
            '-' if separator == TokenSeparator::Empty || rest.len() == text.len() => {
                TokenSeparator::Hyphen
            }
            _ if first == '-' || first.is_whitespace() => TokenSeparator::Space,
            _ => {
                tokens.push(SenseToken { separator, ..SenseToken::new(token) });
                TokenSeparator::Empty
            }
        };
        rest = after;
    }
    tokens
}

/// One occurrence of an ambiguous word.
#[derive(Clone, Debug, PartialEq)]
pub struct SenseInstance {
    pub id: String,
    pub tokens: Vec<SenseToken>,
    /// The index of the ambiguous word in `tokens`.
    pub target: usize,
    /// The gold senses, any of which is correct. Empty for an unlabelled instance.
    pub senses: Vec<String>,
}

impl SenseInstance {
    /// Builds an unlabelled instance from the `segments` before, inside and after the target marks.
    /// Returns `None` if no token is marked.
    ///
    /// If several are marked, the target is the one that shares the longest prefix with
    /// `task_name`.
    pub(super) fn from_segments(
        id: &str,
        task_name: &str,
        segments: [Vec<SenseToken>; 3],
    ) -> Option<Self> {
        let [mut tokens, marked, after] = segments;
        let marked_index = (0..marked.len())
            .rev()
            .max_by_key(|&index| count_common_prefix(&marked[index].text, task_name))?;
        let target = tokens.len() + marked_index;
        tokens.extend(marked.into_iter().chain(after));
        Some(Self { id: id.to_owned(), tokens, target, senses: Vec::new() })
    }
}

/// Returns the length in characters of the common prefix of two words, ignoring case.
pub(super) fn count_common_prefix(left: &str, right: &str) -> usize {
    left.chars()
        .zip(right.chars())
        .take_while(|(left, right)| left.to_lowercase().eq(right.to_lowercase()))
        .count()
}

/// The instances of one ambiguous word.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SenseTask {
    pub name: String,
    pub train: Vec<SenseInstance>,
    /// Additional training instances, which cross-validation never holds out.
    pub dictionary_examples: Vec<SenseInstance>,
    pub test: Vec<SenseInstance>,
}
