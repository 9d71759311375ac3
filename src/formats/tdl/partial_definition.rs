//! Extracts the name, supertypes and features of a definition that has a syntax error.

use super::ast::{Definition, Environment, Name, Span, Term};
use super::lexer::{TdlLexer, TdlToken};
use crate::files::compose;

/// The information that can be extracted from a definition with a syntax error.
pub(super) struct PartialDefinition {
    /// Its body has only the supertypes.
    pub definition: Definition,
    /// The features at any depth, because the brackets may be unbalanced.
    pub features: Vec<Name>,
}

impl PartialDefinition {
    /// Returns `None` unless the `text` at `span` starts with a name and a definition operator.
    pub fn recover(text: &str, span: Span, environment: Environment) -> Option<Self> {
        let mut lexer = TdlLexer::new(&text[..span.end as usize]);
        lexer.bump(span.start as usize);
        let mut tokens = lexer.spanned().filter_map(|(token, bytes)| {
            Some((token.ok()?, Span { start: bytes.start as u32, end: bytes.end as u32, ..span }))
        });
        let (
            (TdlToken::Name(spelling), name_span),
            (operator @ (TdlToken::Define | TdlToken::Add), _),
        ) = (tokens.next()?, tokens.next()?)
        else {
            return None;
        };
        let make_lowercase_name =
            |text: &str, span| Name { text: compose(text).to_lowercase(), span };
        let (mut body, mut features, mut open) = (Vec::new(), Vec::new(), Vec::new());
        let mut previous = TdlToken::And;
        for (token, span) in tokens {
            match (&token, &previous, open.last()) {
                (TdlToken::Name(name), TdlToken::And | TdlToken::Name(_), None)
                    if features.is_empty() =>
                {
                    body.push(Term::Type(make_lowercase_name(name, span)));
                }
                (TdlToken::Name(name), ..) if is_feature(name, &previous, open.last()) => {
                    features.push(Name { text: compose(name).to_uppercase(), span });
                }
                (TdlToken::OpenMatrix | TdlToken::OpenList | TdlToken::OpenDiffList, ..) => {
                    open.push(token.clone());
                }
                (TdlToken::CloseMatrix | TdlToken::CloseList | TdlToken::CloseDiffList, ..) => {
                    _ = open.pop()
                }
                (TdlToken::Docstring(_) | TdlToken::Affix(_), ..) => continue,
                _ => {}
            }
            previous = token;
        }
        let definition = Definition {
            name: make_lowercase_name(spelling, name_span),
            spelling: compose(spelling).into_owned(),
            environment,
            is_addendum: operator == TdlToken::Add,
            affix: None,
            body,
            docstring: None,
            span,
        };
        Some(Self { definition, features })
    }
}

/// Whether `name` is a feature. If a comma or bracket is missing, the only evidence is the
/// convention that features are in upper case.
fn is_feature(name: &str, previous: &TdlToken, open: Option<&TdlToken>) -> bool {
    let is_in_feature_position =
        matches!(previous, TdlToken::OpenMatrix | TdlToken::Comma | TdlToken::Dot);
    is_in_feature_position && open == Some(&TdlToken::OpenMatrix)
        || name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
}
