//! Splits the token stream into statements and parses each separately, so that one syntax error
//! does not hide the next.

use std::ops::Range;

use itertools::Itertools;
use lalrpop_util::ParseError;

use super::actions::TdlStatement;
use super::ast::Span;
use super::lexer::{LexError, TdlLexer, TdlToken, read_defined_name};
use super::syntax::TdlStatementParser;
use crate::error::{Error, Result, Source};

/// The maximum bracket depth, which bounds the recursion of any code that traverses a term.
pub const MAX_NESTING: usize = 100;

type Lexeme<'a> = (Result<TdlToken<'a>, LexError>, Range<usize>);

/// An iterator over the statements in a byte range of a source.
pub struct StatementReader<'a> {
    source: &'a Source,
    file: u32,
    lexer: TdlLexer<'a>,
    /// Tokens that are read but not parsed yet.
    pending: Vec<Lexeme<'a>>,
}

impl<'a> StatementReader<'a> {
    pub fn new(source: &'a Source, file: u32, bytes: Range<usize>) -> Self {
        let mut lexer = TdlLexer::new(&source.text[..bytes.end]);
        lexer.bump(bytes.start);
        Self { source, file, lexer, pending: Vec::new() }
    }

    /// Reads until the next statement starts, and returns the number of tokens before it.
    fn read_ahead(&mut self) -> usize {
        while let Some(mut token) = self.lexer.next() {
            let count = self.pending.len();
            if matches!(self.pending.last(), None | Some((Ok(TdlToken::Dot), _)))
                && let Some(name) = read_defined_name(&mut self.lexer)
            {
                token = Ok(TdlToken::Name(name));
            }
            let start = match token {
                Ok(
                    TdlToken::Begin | TdlToken::End | TdlToken::Include | TdlToken::LetterSet(_),
                ) => count,
                Ok(TdlToken::Define | TdlToken::Add) => match self.pending.last() {
                    Some((Ok(TdlToken::Name(_)), _)) => count - 1,
                    _ => 0,
                },
                _ => 0,
            };
            self.pending.push((token, self.lexer.span()));
            if start > 0 {
                return start;
            }
        }
        self.pending.len()
    }

    /// Returns the offset of a quote among the first `count` pending tokens that probably lacks its
    /// partner. Such a string runs to the opening quote of the next one, so a name follows it
    /// directly or it contains a definition.
    fn find_unclosed_string(&self, count: usize) -> Option<usize> {
        let text = &self.source.text;
        let is_unclosed = |(token, bytes): &&Lexeme| {
            let Ok(TdlToken::String(content)) = token else { return false };
            let continues_word = |next: char| next.is_alphanumeric() || next == '_';
            text[bytes.clone()].starts_with('"')
                && (text[bytes.end..].starts_with(continues_word)
                    || content.lines().skip(1).any(starts_definition))
        };
        self.pending[..count].iter().find(is_unclosed).map(|(_, bytes)| bytes.start)
    }

    /// Reports the string that opens at `offset`, and resumes at the next definition, because the
    /// tokens after it have strings and their surroundings interchanged.
    fn skip_unclosed_string(
        &mut self,
        offset: usize,
        statement: Span,
    ) -> (Result<TdlStatement>, Span) {
        let text = self.lexer.source();
        let mut line_starts =
            text[offset..].match_indices('\n').map(|(index, _)| offset + index + 1);
        let end =
            line_starts.find(|&start| starts_definition(&text[start..])).unwrap_or(text.len());
        *self = Self::new(self.source, self.file, end..text.len());
        let error = self.source.error(offset..offset + 1, "this string is never closed");
        (Err(error), Span { end: end as u32, ..statement })
    }

    fn check_tokens(&self, count: usize) -> Result<()> {
        let mut depth = 0usize;
        for (token, bytes) in &self.pending[..count] {
            match token {
                Err(LexError(cause)) => return Err(self.source.error(bytes.clone(), cause)),
                Ok(TdlToken::OpenMatrix | TdlToken::OpenList | TdlToken::OpenDiffList) => {
                    depth += 1
                }
                Ok(TdlToken::CloseMatrix | TdlToken::CloseList | TdlToken::CloseDiffList) => {
                    depth = depth.saturating_sub(1);
                }
                Ok(_) => {}
            }
            if depth > MAX_NESTING {
                let cause = format!("brackets nest more than {MAX_NESTING} deep");
                return Err(self.source.error(bytes.clone(), cause));
            }
        }
        Ok(())
    }

    fn convert_parse_error(
        &self,
        error: ParseError<u32, TdlToken<'_>, &str>,
        statement: Span,
        last: Range<usize>,
    ) -> Error {
        let (bytes, expected, is_unfinished) = match error {
            ParseError::UnrecognizedToken { token: (start, _, end), expected } => {
                (start as usize..end as usize, expected, false)
            }
            ParseError::ExtraToken { token: (start, _, end) } => {
                (start as usize..end as usize, Vec::new(), false)
            }
            ParseError::UnrecognizedEof { expected, .. } => (last, expected, true),
            ParseError::InvalidToken { .. } | ParseError::User { .. } => (last, Vec::new(), false),
        };
        let excerpt = self.source.text[bytes.clone()].lines().next().unwrap_or_default();
        let excerpt: String = excerpt.chars().take(40).collect();
        let expected =
            expected.iter().map(|token| describe_terminal(token.trim_matches('"'))).join(" or ");
        let message = if is_unfinished {
            format!("expected {expected} after `{excerpt}`")
        } else if expected.is_empty() {
            format!("`{excerpt}` follows the end of a definition but does not start a statement")
        } else {
            format!("expected {expected}, but found `{excerpt}`")
        };
        let help = self.describe_unmatched_bracket(statement).unwrap_or_else(|| {
            match is_unfinished {
                true => "a definition ends in `.`",
                false => "`&` joins types, and `,` separates feature-value pairs",
            }
            .into()
        });
        self.source.error(bytes, message).with_help(help)
    }

    /// Returns help text that locates an unmatched bracket in `statement`, if there is one.
    fn describe_unmatched_bracket(&self, statement: Span) -> Option<String> {
        let mut lexer = TdlLexer::new(&self.source.text[..statement.end as usize]);
        lexer.bump(statement.start as usize);
        let format_help = |bytes: Range<usize>, problem: &str| {
            let line = self.source.get_line_number(bytes.start);
            format!("a `{}` on line {line} {problem}", &self.source.text[bytes])
        };
        let mut open_brackets = Vec::new();
        for (token, bytes) in lexer.spanned() {
            match token.ok()? {
                TdlToken::OpenMatrix => open_brackets.push((TdlToken::CloseMatrix, bytes)),
                TdlToken::OpenList => open_brackets.push((TdlToken::CloseList, bytes)),
                TdlToken::OpenDiffList => open_brackets.push((TdlToken::CloseDiffList, bytes)),
                token @ (TdlToken::CloseMatrix | TdlToken::CloseList | TdlToken::CloseDiffList) => {
                    match open_brackets.pop() {
                        Some((closer, _)) if closer == token => {}
                        Some((_, opener)) => {
                            return Some(format_help(
                                opener,
                                "is closed by a bracket of another kind",
                            ));
                        }
                        None => return Some(format_help(bytes, "has no opening bracket")),
                    }
                }
                _ => {}
            }
        }
        open_brackets.pop().map(|(_, opener)| format_help(opener, "is never closed"))
    }
}

/// Returns whether `text` starts with a name and a definition operator, or with a directive.
fn starts_definition(text: &str) -> bool {
    let rest =
        text.trim_start_matches(|character: char| !character.is_whitespace() && character != ':');
    let is_operator = |operator: &&str| rest.trim_start_matches([' ', '\t']).starts_with(operator);
    !text.starts_with(';')
        && [":=", ":+", ":<", ":begin", ":end", ":include"].iter().any(is_operator)
}

type SpannedToken<'a> = (u32, TdlToken<'a>, u32);

/// Rewrites two forms that ACE accepts: a plain string at the top level of a definition, which is
/// a docstring, and a superfluous comma in a matrix.
fn normalize_tokens(mut tokens: Vec<SpannedToken<'_>>) -> Vec<SpannedToken<'_>> {
    let mut closers = Vec::new();
    let mut index = 0;
    while index < tokens.len() {
        let previous = index.checked_sub(1).map(|previous| &tokens[previous].1);
        let next = tokens.get(index + 1).map(|(_, token, _)| token);
        match (previous, &tokens[index].1, next) {
            (_, TdlToken::OpenMatrix, _) => closers.push(TdlToken::CloseMatrix),
            (_, TdlToken::OpenList | TdlToken::OpenDiffList, _) => {
                closers.push(TdlToken::CloseList)
            }
            (_, TdlToken::CloseMatrix | TdlToken::CloseList | TdlToken::CloseDiffList, _) => {
                closers.pop();
            }
            (Some(TdlToken::OpenMatrix | TdlToken::Comma), TdlToken::Comma, _)
            | (_, TdlToken::Comma, Some(TdlToken::CloseMatrix))
                if closers.last() == Some(&TdlToken::CloseMatrix) =>
            {
                tokens.remove(index);
                continue;
            }
            (Some(TdlToken::And), &TdlToken::String(text), next) if closers.is_empty() => {
                let is_conjunct = matches!(next, Some(TdlToken::And | TdlToken::Dot));
                tokens[index].1 = TdlToken::Docstring(text);
                if is_conjunct {
                    tokens.remove(index - 1);
                    continue;
                }
            }
            (_, &TdlToken::String(text), Some(TdlToken::And)) if closers.is_empty() => {
                tokens[index].1 = TdlToken::Docstring(text);
                tokens.remove(index + 1);
            }
            _ => {}
        }
        index += 1;
    }
    tokens
}

fn describe_terminal(terminal: &str) -> String {
    match terminal {
        "affix" => "an affix".to_owned(),
        _ if terminal.starts_with(char::is_alphabetic) => format!("a {terminal}"),
        _ => format!("`{terminal}`"),
    }
}

impl Iterator for StatementReader<'_> {
    type Item = (Result<TdlStatement>, Span);

    fn next(&mut self) -> Option<Self::Item> {
        let count = self.read_ahead();
        let last = self.pending[..count].last()?.1.clone();
        let span =
            Span { file: self.file, start: self.pending[0].1.start as u32, end: last.end as u32 };
        let checked = self.check_tokens(count);
        let unclosed_offset = self.find_unclosed_string(count);
        let tokens = self
            .pending
            .drain(..count)
            .filter_map(|(token, bytes)| Some((bytes.start as u32, token.ok()?, bytes.end as u32)))
            .collect();
        let parsed = checked.and_then(|()| {
            let tokens = normalize_tokens(tokens);
            let parsed = TdlStatementParser::new().parse(self.file, &self.source.text, tokens);
            parsed.map_err(|error| self.convert_parse_error(error, span, last))
        });
        Some(match unclosed_offset {
            Some(offset) if parsed.is_err() => self.skip_unclosed_string(offset, span),
            _ => (parsed, span),
        })
    }
}
