//! YY input: a lattice of tokens from another tool.
//!
//! A token is `(id, start, end, [<from:to>,] path+, form [surface], position, rule+ [, {tag p}+])`.

use itertools::Itertools;
use logos::Logos;

use super::token::InputToken;
use crate::error::{Error, Result};
use crate::formats::mrs::Quoted;
use crate::formats::tdl::{take_until, unescape};

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r" +")]
enum YyLexeme<'a> {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token(",")]
    Comma,
    #[token("\"", |lexer| take_until(lexer, "\""))]
    Text(&'a str),
    #[token("<", |lexer| take_until(lexer, ">"))]
    Link(&'a str),
    #[regex(r"[-+0-9.eE]+")]
    Number(&'a str),
}

/// Parses the tokens in `line`, whose only whitespace is the space character.
pub fn parse_yy_tokens(line: &str) -> Result<Vec<InputToken>> {
    let mut lexer = YyLexeme::lexer(line);
    let mut tokens = Vec::new();
    while let Some(first) = lexer.next() {
        let start = lexer.span().start;
        let lexemes: Result<Vec<_>, ()> =
            lexer.by_ref().take_while_inclusive(|lexeme| *lexeme != Ok(YyLexeme::Close)).collect();
        let token = match (first, lexemes.as_deref()) {
            (Ok(YyLexeme::Open), Ok([lexemes @ .., YyLexeme::Close])) => parse_token(lexemes),
            _ => None,
        };
        tokens.push(token.ok_or_else(|| {
            let column = 1 + line[..start].chars().count();
            Error::new(format!("the YY token at column {column} is malformed")).with_help(
                r#"write (id, start, end, <from:to>, 1, "form", 0, "null", "tag" 1.0), with start before end"#,
            )
        })?);
    }
    Ok(tokens)
}

/// Returns `tokens` in the YY format, with consecutive ids from `first_id`.
pub fn format_yy_tokens(tokens: &[InputToken], first_id: usize) -> String {
    let format_token = |(token, id): (&InputToken, usize)| {
        let InputToken { form, vertices, characters, tags, .. } = token;
        let tags: String = tags
            .iter()
            .map(|(tag, probability)| format!(" {} {probability}", Quoted(tag)))
            .collect();
        format!(
            "({id}, {}, {}, <{}:{}>, 1, {}, 0, \"null\"{}{tags})",
            vertices.start,
            vertices.end,
            characters.start,
            characters.end,
            Quoted(form),
            if tags.is_empty() { "" } else { "," },
        )
    };
    tokens.iter().zip(first_id..).map(format_token).join(" ")
}

/// Parses the `lexemes` between the parentheses of one token. Returns `None` if they are malformed.
fn parse_token(lexemes: &[YyLexeme<'_>]) -> Option<InputToken> {
    let mut fields = lexemes.split(|lexeme| *lexeme == YyLexeme::Comma).peekable();
    let mut parse_number = || match fields.next()? {
        [YyLexeme::Number(number)] => number.parse::<u32>().ok(),
        _ => None,
    };
    let (id, start, end) = (parse_number()?, parse_number()?, parse_number()?);
    let (from, to) = match fields.next_if(|field| matches!(field, [YyLexeme::Link(_)])) {
        Some([YyLexeme::Link(link)]) => {
            let (from, to) = link.split_once(':')?;
            // Some tools write -1 for an unknown offset.
            let parse_offset =
                |text: &str| u32::try_from(text.trim().parse::<i64>().ok()?.max(0)).ok();
            (parse_offset(from)?, parse_offset(to)?)
        }
        _ => (start, end),
    };
    let (_paths, forms, _position, rules) = fields.next_tuple()?;
    let (forms, rules) = (parse_strings(forms)?, parse_strings(rules)?);
    let tags = fields.next().unwrap_or_default().iter().batching(|lexemes| {
        match (lexemes.next()?, lexemes.next()) {
            (YyLexeme::Text(tag), Some(YyLexeme::Number(probability))) => Some(
                format_probability(probability).map(|probability| (unescape(tag), probability)),
            ),
            // A token with several rules may repeat them as tags that share one probability.
            (YyLexeme::Text(tag), Some(YyLexeme::Text(_))) => {
                let probability = lexemes.find_map(|lexeme| {
                    if let YyLexeme::Number(text) = lexeme { Some(text) } else { None }
                });
                Some(probability.and_then(|probability| {
                    Some((unescape(tag), format_probability(probability)?))
                }))
            }
            _ => Some(None),
        }
    });
    let token = InputToken {
        id,
        form: forms.first()?.clone(),
        text: forms.last()?.clone(),
        vertices: start..end,
        characters: from..to,
        tags: tags.collect::<Option<_>>()?,
        rules: (rules != ["null"]).then_some(rules),
        ..InputToken::default()
    };
    (start < end && fields.next().is_none()).then_some(token)
}

/// Token mapping rules match probabilities as strings, which in ACE have six decimals.
fn format_probability(number: &str) -> Option<String> {
    Some(format!("{:.6}", number.parse::<f64>().ok()?))
}

fn parse_strings(field: &[YyLexeme<'_>]) -> Option<Vec<String>> {
    let parse_string = |lexeme: &YyLexeme<'_>| {
        if let YyLexeme::Text(text) = lexeme { Some(unescape(text)) } else { None }
    };
    field.iter().map(parse_string).collect()
}
