//! ACE's configuration files: `key := values.`, includes, `:config` blocks and blocks of TDL.

use std::path::Path;

use super::ast::{Environment, Span};
use super::lexer::{LexError, TdlLexer, TdlToken, unescape};
use super::loader::Loader;
use crate::files::compose;

#[derive(Clone, Debug, PartialEq)]
pub struct ConfigStatement {
    /// The key in lower case.
    pub key: String,
    /// The values without quotes, in their original case.
    pub values: Vec<String>,
    pub span: Span,
}

const MISSING_DOT: &str = "this setting does not end in `.`";

/// What follows the last value of a statement.
enum Terminator {
    Dot,
    NextStatement,
    EndOfFile,
}

impl Loader<'_> {
    /// Returns the statements of the configuration at `path`, in order. Its TDL blocks are added to
    /// `definitions`.
    pub fn read_config(&mut self, path: &Path) -> Vec<ConfigStatement> {
        let mut settings = Vec::new();
        self.visit_file(path, None, |loader, file| loader.read_settings(file, &mut settings));
        settings
    }

    fn read_settings(&mut self, file: u32, settings: &mut Vec<ConfigStatement>) {
        let text = self.sources[file as usize].text.clone();
        let mut lexer = TdlLexer::new(&text);
        while let Some(token) = lexer.next().filter(|_| !self.has_too_many_errors()) {
            let start = lexer.span().start as u32;
            let span = |lexer: &TdlLexer<'_>| Span { file, start, end: lexer.span().end as u32 };
            let next = lexer.clone().next();
            let result = match (token, next) {
                (Ok(TdlToken::Begin), Some(Ok(TdlToken::Config))) => {
                    lexer.next();
                    read_terminated_values(&mut lexer).map(|processors| {
                        if !processors.is_empty()
                            && !processors.iter().any(|name| is_supported_processor(name))
                        {
                            skip_block(&mut lexer);
                        }
                    })
                }
                (Ok(TdlToken::End), Some(Ok(TdlToken::Config))) => {
                    lexer.next();
                    read_terminated_values(&mut lexer).map(drop)
                }
                (Ok(TdlToken::Begin), _) => {
                    skip_block(&mut lexer);
                    self.read_statements(file, span(&lexer).byte_range(), Environment::Type);
                    Ok(())
                }
                (
                    Ok(TdlToken::Name(key)),
                    Some(Ok(operator @ (TdlToken::Define | TdlToken::Add))),
                ) => {
                    lexer.next();
                    read_values(&mut lexer).map(|(mut values, terminator)| {
                        let (key, span) = (key.to_lowercase(), span(&lexer));
                        let previous = settings.iter().rfind(|setting| setting.key == key);
                        if let Some(previous) = previous.filter(|_| operator == TdlToken::Add) {
                            values.splice(..0, previous.values.iter().cloned());
                        }
                        match terminator {
                            Terminator::Dot => {}
                            Terminator::NextStatement => self.report_warning(span, MISSING_DOT),
                            Terminator::EndOfFile => {
                                return self.report_warning(
                                    span,
                                    format!("{MISSING_DOT}, so it is ignored"),
                                );
                            }
                        }
                        settings.push(ConfigStatement { key, values, span });
                    })
                }
                (Ok(TdlToken::Include | TdlToken::Name("include")), _) => {
                    read_terminated_values(&mut lexer).map(|names| {
                        for name in names {
                            self.visit_file(
                                Path::new(&name),
                                Some(span(&lexer)),
                                |loader, file| {
                                    loader.read_settings(file, settings);
                                },
                            );
                        }
                    })
                }
                (Err(error), _) => Err(error),
                (Ok(_), _) => {
                    lexer.bump(lexer.remainder().find('\n').unwrap_or(lexer.remainder().len()));
                    Err(LexError("expected a setting, such as `key := value.`"))
                }
            };
            if let Err(LexError(cause)) = result {
                self.report_error(span(&lexer), cause);
            }
        }
    }
}

/// Whether the block `:begin :config NAME.` applies to this parser.
fn is_supported_processor(name: &str) -> bool {
    ["ace", "headward"].iter().any(|processor| name.eq_ignore_ascii_case(processor))
}

/// Moves past the `:end` statement that closes the `:begin` just read.
fn skip_block(lexer: &mut TdlLexer<'_>) {
    let mut depth = 1usize;
    for token in lexer {
        match token {
            Ok(TdlToken::Begin) => depth += 1,
            Ok(TdlToken::End) => depth = depth.saturating_sub(1),
            Ok(TdlToken::Dot) if depth == 0 => return,
            _ => {}
        }
    }
}

fn read_terminated_values(lexer: &mut TdlLexer<'_>) -> Result<Vec<String>, LexError> {
    match read_values(lexer)? {
        (values, Terminator::Dot) => Ok(values),
        _ => Err(LexError("this statement does not end in `.`")),
    }
}

/// Reads values up to the final dot. An unquoted value, such as a file name, may contain dots and
/// slashes.
fn read_values(lexer: &mut TdlLexer<'_>) -> Result<(Vec<String>, Terminator), LexError> {
    let mut values = Vec::new();
    loop {
        let mut lookahead = lexer.clone();
        let token = lookahead.next();
        let is_key = matches!(lookahead.clone().next(), Some(Ok(TdlToken::Define | TdlToken::Add)));
        match token {
            Some(Ok(TdlToken::String(text))) if lookahead.slice().starts_with('"') => {
                values.push(unescape(&compose(text)));
                *lexer = lookahead;
            }
            Some(Ok(TdlToken::Docstring(_))) => *lexer = lookahead,
            Some(Err(error)) if lookahead.slice().starts_with(['"', '“', '#']) => {
                *lexer = lookahead;
                return Err(error);
            }
            None => return Ok((values, Terminator::EndOfFile)),
            Some(Ok(TdlToken::Begin | TdlToken::End | TdlToken::Include)) => break,
            Some(_) if is_key => break,
            Some(_) => {
                let start = lookahead.span().start;
                let rest = &lexer.source()[start..];
                let is_delimiter = |next: char| next.is_whitespace() || matches!(next, ';' | '"');
                let word = &rest[..rest.find(is_delimiter).unwrap_or(rest.len())];
                lexer.bump(start + word.len() - lexer.span().end);
                let value = word.strip_suffix('.').unwrap_or(word);
                values.extend((!value.is_empty()).then(|| compose(value).into_owned()));
                if value != word {
                    return Ok((values, Terminator::Dot));
                }
            }
        }
    }
    Ok((values, Terminator::NextStatement))
}
