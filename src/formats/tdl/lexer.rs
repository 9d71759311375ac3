//! The TDL lexer.
//!
//! Callbacks read the tokens of unbounded length, because in unoptimised builds the automata that
//! `logos` generates recurse once per character.

use logos::{FilterResult, Logos};

use super::ast::{Affix, LetterSet};
use crate::files::compose;

pub type TdlLexer<'a> = logos::Lexer<'a, TdlToken<'a>>;

/// A lexical error, with its message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LexError(pub &'static str);

impl Default for LexError {
    fn default() -> Self {
        Self("this character is not allowed here")
    }
}

#[derive(Logos, Clone, Debug, PartialEq)]
#[logos(error = LexError)]
#[logos(skip r"[ \t\n]+")]
#[logos(skip r"[\s\u{FEFF}--[ \t\n]]")]
pub enum TdlToken<'a> {
    #[regex(r##"[^\s\u{FEFF}!"#$%&'(),./:;<=>\[\]^|“]"##, read_name)]
    #[token("“", read_curly_quote)]
    Name(&'a str),
    #[token("#", read_prefixed_name)]
    Tag(&'a str),
    /// The text between the quotes, including escapes.
    #[token("\"", |lexer| take_until(lexer, "\"").ok_or(LexError("this string is never closed")))]
    #[token("'", read_prefixed_name)]
    String(&'a str),
    #[token("\"\"\"", |lexer| take_until(lexer, "\"\"\"").ok_or(LexError("this docstring is never closed")))]
    Docstring(&'a str),
    #[token("^", read_regex)]
    Regex(&'a str),
    #[token("%prefix", |lexer| read_affix(lexer, true), ignore(case))]
    #[token("%suffix", |lexer| read_affix(lexer, false), ignore(case))]
    Affix(Box<Affix>),
    #[regex(r"%[ \t]*\(", read_letter_set)]
    LetterSet(Box<LetterSet>),
    #[token(":=")]
    #[token(":<")]
    Define,
    #[token(":+")]
    Add,
    #[token(":begin", ignore(case))]
    Begin,
    #[token(":end", ignore(case))]
    End,
    #[token(":type", ignore(case))]
    Type,
    #[token(":instance", ignore(case))]
    Instance,
    #[token(":config", ignore(case))]
    Config,
    #[token(":status", ignore(case))]
    Status,
    #[token(":include", ignore(case))]
    Include,
    #[token(".")]
    Dot,
    #[token("...")]
    Ellipsis,
    #[token(",")]
    Comma,
    #[token("&")]
    And,
    #[token("[")]
    OpenMatrix,
    #[token("]")]
    CloseMatrix,
    #[token("<")]
    OpenList,
    #[token(">")]
    CloseList,
    #[token("<!")]
    OpenDiffList,
    #[token("!>")]
    CloseDiffList,
    /// Skipped, so never produced.
    #[token(";", skip_line_comment)]
    #[token("#|", skip_block_comment)]
    Comment,
}

/// Returns `text` without the backslashes that escape its characters.
pub fn unescape(text: &str) -> String {
    if !text.contains('\\') {
        return text.to_owned();
    }
    let mut characters = text.chars();
    std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next(),
        other => Some(other),
    })
    .collect()
}

/// Returns the offset of the first unescaped character whose suffix of `text` satisfies `is_end`.
fn find_unescaped(text: &str, is_end: impl Fn(&str) -> bool) -> Option<usize> {
    let mut characters = text.char_indices();
    while let Some((offset, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if is_end(&text[offset..]) {
            return Some(offset);
        }
    }
    None
}

/// Whether `rest` starts with a delimiter that ends a name.
fn ends_name(rest: &str) -> bool {
    let is_delimiter = |character: char| "\"#&(),.:;<>[]^".contains(character);
    rest.starts_with(|character: char| character.is_whitespace() || is_delimiter(character))
        || rest.starts_with("!>")
        || rest.starts_with("|#")
}

fn read_name<'a>(lexer: &mut TdlLexer<'a>) -> &'a str {
    let rest = lexer.remainder();
    let mut offsets = rest.char_indices().map(|(offset, _)| offset);
    lexer.bump(offsets.find(|&offset| ends_name(&rest[offset..])).unwrap_or(rest.len()));
    lexer.slice()
}

/// Extends the token just read to a name if it starts a line with one word and then `:=` or `:+`.
/// As in ACE, that word may hold any character: lexicons name entries after `a.m.` and `&`.
pub fn read_defined_name<'a>(lexer: &mut TdlLexer<'a>) -> Option<&'a str> {
    let (before, rest) = lexer.source().split_at(lexer.span().start);
    let before = before.trim_end_matches([' ', '\t']);
    if !(before.is_empty() || before.ends_with('\n')) {
        return None;
    }
    let is_operator =
        |text: &str| [":=", ":+", ":<"].iter().any(|operator| text.starts_with(operator));
    let (length, _) = rest.char_indices().find(|&(offset, character)| {
        character.is_whitespace() || character == ';' || is_operator(&rest[offset..])
    })?;
    let extension = length.checked_sub(lexer.slice().len())?;
    is_operator(rest[length..].trim_start_matches([' ', '\t'])).then(|| {
        lexer.bump(extension);
        lexer.slice()
    })
}

fn read_prefixed_name<'a>(lexer: &mut TdlLexer<'a>) -> Result<&'a str, LexError> {
    Some(&read_name(lexer)[1..])
        .filter(|name| !name.is_empty())
        .ok_or(LexError("a name must follow"))
}

/// Accepts a curly quote at the start of a defined name. Elsewhere it is an error, typically from a
/// word processor.
fn read_curly_quote<'a>(lexer: &mut TdlLexer<'a>) -> Result<&'a str, LexError> {
    let name = read_name(lexer);
    let is_defined = lexer.remainder().trim_start().starts_with(':');
    is_defined.then_some(name).ok_or(LexError("strings take straight quotes, not curly ones"))
}

/// Extends the current token through the first unescaped `end`, and returns the text before `end`.
pub fn take_until<'a, T: Logos<'a, Source = str>>(
    lexer: &mut logos::Lexer<'a, T>,
    end: &str,
) -> Option<&'a str> {
    let rest = lexer.remainder();
    let length = find_unescaped(rest, |rest| rest.starts_with(end))?;
    lexer.bump(length + end.len());
    Some(&rest[..length])
}

fn read_regex<'a>(lexer: &mut TdlLexer<'a>) -> Result<&'a str, LexError> {
    take_until(lexer, "$").ok_or(LexError("this regular expression does not end in `$`"))?;
    Ok(lexer.slice())
}

fn skip_line_comment(lexer: &mut TdlLexer<'_>) -> logos::Skip {
    let rest = lexer.remainder();
    lexer.bump(rest.find('\n').unwrap_or(rest.len()));
    logos::Skip
}

/// Block comments nest, as in ACE.
fn skip_block_comment(lexer: &mut TdlLexer<'_>) -> FilterResult<(), LexError> {
    let rest = lexer.remainder().as_bytes();
    let (mut depth, mut offset) = (1, 0);
    while depth > 0 {
        match rest.get(offset..offset + 2) {
            Some(b"#|") => (depth, offset) = (depth + 1, offset + 2),
            Some(b"|#") => (depth, offset) = (depth - 1, offset + 2),
            Some(_) => offset += 1,
            None => {
                lexer.bump(rest.len());
                return FilterResult::Error(LexError("this comment is never closed"));
            }
        }
    }
    lexer.bump(offset);
    FilterResult::Skip
}

/// Splits `(left right) rest`, where `right` ends at the bracket, on the same line.
fn split_pair(text: &str) -> Option<(&str, &str, &str)> {
    let text = text.trim_start().strip_prefix('(')?.trim_start();
    let (left, rest) =
        text.split_at(find_unescaped(text, |rest| rest.starts_with(char::is_whitespace))?);
    let rest = rest.trim_start();
    let (right, rest) = rest.split_at(find_unescaped(rest, |rest| rest.starts_with([')', '\n']))?);
    let end = find_unescaped(right, |rest| rest.trim_start().is_empty()).unwrap_or(right.len());
    (end > 0).then_some((left, &right[..end], rest.strip_prefix(')')?))
}

/// Ends the current token where `rest` begins, or at the end of the line if `rest` is `None`.
fn resume_at(lexer: &mut TdlLexer<'_>, rest: Option<&str>) {
    match rest {
        Some(rest) => lexer.bump(lexer.remainder().len() - rest.len()),
        None => _ = skip_line_comment(lexer),
    }
}

fn read_affix(lexer: &mut TdlLexer<'_>, is_prefix: bool) -> Result<Box<Affix>, LexError> {
    let mut patterns = Vec::new();
    let mut rest = lexer.remainder();
    while let Some((stem, inflected, after)) = split_pair(rest) {
        patterns.push((compose(stem).into_owned(), compose(inflected).into_owned()));
        rest = after;
    }
    let is_valid = !patterns.is_empty() && !rest.trim_start().starts_with('(');
    resume_at(lexer, is_valid.then_some(rest));
    is_valid
        .then(|| Box::new(Affix { is_prefix, patterns }))
        .ok_or(LexError("an affix takes pairs in brackets, such as (* s)"))
}

fn read_letter_set(lexer: &mut TdlLexer<'_>) -> Result<Box<LetterSet>, LexError> {
    let text = lexer.remainder().trim_start();
    let parsed =
        [("letter-set", '!'), ("wild-card", '?')].into_iter().find_map(|(kind, prefix)| {
            text.get(..kind.len()).filter(|word| word.eq_ignore_ascii_case(kind))?;
            let (variable, letters, rest) = split_pair(&text[kind.len()..])?;
            let (variable, letters) = (compose(variable), unescape(&compose(letters)));
            variable.strip_prefix(prefix).filter(|name| name.chars().count() == 1)?;
            let set = LetterSet { variable: variable.into_owned(), letters };
            Some((Box::new(set), rest.trim_start().strip_prefix(')')?))
        });
    resume_at(lexer, parsed.as_ref().map(|(_, rest)| *rest));
    parsed
        .map(|(set, _)| set)
        .ok_or(LexError("expected %(letter-set (!x letters)) or %(wild-card (?x letters))"))
}
