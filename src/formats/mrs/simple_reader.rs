//! Reads SimpleMRS.

use std::ops::Range;

use logos::Logos;

use super::quoting::split_quoted;
use super::structure::{
    CONSTANT_ROLE, INTRINSIC_ROLE, Mrs, MrsConstraint, Predication, Value, VariableId,
};
use super::syntax::{SyntaxError, VariableName, VariableTable};

type SyntaxResult<T> = std::result::Result<T, SyntaxError>;

#[derive(Clone, Copy, Debug, PartialEq, Logos)]
#[logos(skip r"\s+")]
enum SimpleMrsToken {
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("<")]
    OpenAngle,
    #[token(">")]
    CloseAngle,
    #[token(":")]
    Colon,
    #[regex(r#""([^"\\]|\\(.|\n))*""#)]
    String,
    #[regex(r#"[^\s"<>\[\]:]+"#)]
    Symbol,
}

/// The tokens of an unquoted predicate, which may contain any character but whitespace.
#[derive(Clone, Copy, Debug, PartialEq, Logos)]
enum PredicateToken {
    /// A link to the input: `<0:3>`, `<0#1>`, `<@2>` or `<1 2>`.
    #[regex(r"<[-0-9:#@ ]*>")]
    Link,
    #[regex(r"[^\s<]+|<")]
    Text,
}

/// Reads the MRS at byte `offset` of `text`. Returns it with the offset of its end.
pub(super) fn read_mrs(text: &str, offset: usize) -> SyntaxResult<(Mrs, usize)> {
    let mut reader = SimpleMrsReader { text, offset, variables: VariableTable::default() };
    let mrs = reader.read_body()?;
    Ok((Mrs { variables: reader.variables.into_variables(), ..mrs }, reader.offset))
}

struct SimpleMrsReader<'a> {
    text: &'a str,
    offset: usize,
    variables: VariableTable,
}

impl<'a> SimpleMrsReader<'a> {
    /// Returns the MRS without its variables.
    fn read_body(&mut self) -> SyntaxResult<Mrs> {
        const EXPECTED: &str = "TOP, INDEX, RELS, HCONS, ICONS or `]`";
        let mut mrs = Mrs::default();
        self.expect_token(SimpleMrsToken::OpenBracket, "`[`")?;
        self.read_link_and_surface();
        while self.accept_token(SimpleMrsToken::CloseBracket).is_none() {
            let start = self.offset;
            let is_repeated = match self.read_feature(EXPECTED)?.as_str() {
                "LTOP" | "TOP" => mrs.top.replace(self.read_variable()?).is_some(),
                "INDEX" => mrs.index.replace(self.read_variable()?).is_some(),
                "RELS" => self.read_list(&mut mrs.predications, Self::read_predication)?,
                "HCONS" => self.read_list(&mut mrs.handle_constraints, Self::read_constraint)?,
                "ICONS" => {
                    let constraints = mrs.individual_constraints.get_or_insert_default();
                    self.read_list(constraints, Self::read_constraint)?
                }
                _ => return Err(SyntaxError::expected(EXPECTED, self.text, start)),
            };
            if is_repeated {
                return Err(SyntaxError::expected("each feature once", self.text, start));
            }
        }
        Ok(mrs)
    }

    /// Appends a list to `elements`. Returns whether `elements` had members before.
    fn read_list<T>(
        &mut self,
        elements: &mut Vec<T>,
        read_element: fn(&mut Self) -> SyntaxResult<T>,
    ) -> SyntaxResult<bool> {
        let had_members = !elements.is_empty();
        self.expect_token(SimpleMrsToken::OpenAngle, "`<`")?;
        while self.accept_token(SimpleMrsToken::CloseAngle).is_none() {
            elements.push(read_element(self)?);
        }
        Ok(had_members)
    }

    fn read_predication(&mut self) -> SyntaxResult<Predication> {
        self.expect_token(SimpleMrsToken::OpenBracket, "`[` or `>`")?;
        let (predicate, is_quoted) = match self.accept_string() {
            Some(predicate) => (predicate, true),
            None => (self.read_unquoted_predicate()?.to_owned(), false),
        };
        let span = self.read_link_and_surface();
        let label_offset = self.offset;
        if self.read_feature("LBL")? != "LBL" {
            return Err(SyntaxError::expected("LBL", self.text, label_offset));
        }
        let label = self.read_variable()?;
        let mut arguments = Vec::new();
        while self.accept_token(SimpleMrsToken::CloseBracket).is_none() {
            let role = self.read_feature("a role or `]`")?;
            let value = self.read_argument(&role)?;
            arguments.push((role, value));
        }
        Ok(Predication { predicate, is_quoted, span, label, arguments })
    }

    fn read_argument(&mut self, role: &str) -> SyntaxResult<Value> {
        if let Some(constant) = self.accept_string() {
            return Ok(Value::Constant(constant));
        }
        let start = self.offset;
        let symbol = self.expect_token(SimpleMrsToken::Symbol, "a variable or a constant")?;
        let is_variable = role != CONSTANT_ROLE && VariableName::parse(symbol).is_some();
        if is_variable || role == INTRINSIC_ROLE {
            self.offset = start;
            return self.read_variable().map(Value::Variable);
        }
        Ok(Value::Symbol(symbol.to_owned()))
    }

    /// Reads up to the last link before the next whitespace.
    fn read_unquoted_predicate(&mut self) -> SyntaxResult<&'a str> {
        let remainder = self.skip_whitespace();
        let (mut length, mut link_start) = (0, None);
        let mut lexer = PredicateToken::lexer(remainder);
        while let Some(Ok(token)) = lexer.next() {
            length = lexer.span().end;
            if token == PredicateToken::Link {
                link_start = Some(lexer.span().start);
            }
        }
        let predicate = &remainder[..link_start.unwrap_or(length)];
        if predicate.is_empty() || predicate.starts_with('"') {
            return Err(SyntaxError::expected("a predicate", self.text, self.offset));
        }
        self.offset += predicate.len();
        Ok(predicate.trim_start_matches('\''))
    }

    /// Skips an optional link and an optional surface string. Returns the link's character range.
    fn read_link_and_surface(&mut self) -> Option<Range<usize>> {
        let mut lexer = PredicateToken::lexer(self.skip_whitespace());
        let link = if lexer.next() == Some(Ok(PredicateToken::Link)) { lexer.slice() } else { "" };
        self.offset += link.len();
        self.accept_token(SimpleMrsToken::String);
        let (start, end) = link.trim_matches(['<', '>']).split_once(':')?;
        Some(start.trim().parse().ok()?..end.trim().parse().ok()?)
    }

    fn read_constraint(&mut self) -> SyntaxResult<MrsConstraint> {
        Ok(MrsConstraint {
            left: self.read_variable()?,
            relation: self.read_name("a relation")?,
            right: self.read_variable()?,
        })
    }

    fn read_variable(&mut self) -> SyntaxResult<VariableId> {
        let start = self.offset;
        let name = self.accept_token(SimpleMrsToken::Symbol).and_then(VariableName::parse);
        let name = name.ok_or_else(|| SyntaxError::expected("a variable", self.text, start))?;
        let id = self.variables.intern(name);
        if self.accept_token(SimpleMrsToken::OpenBracket).is_some() {
            // The sort is optional, so the first symbol may be a property.
            let sort_offset = self.offset;
            self.accept_token(SimpleMrsToken::Symbol);
            if self.accept_token(SimpleMrsToken::Colon).is_some() {
                self.offset = sort_offset;
            }
            while self.accept_token(SimpleMrsToken::CloseBracket).is_none() {
                let property = self.read_feature("a property or `]`")?;
                let value = self.read_name("a property value")?;
                self.variables.set_property(id, property, value);
            }
        }
        Ok(id)
    }

    /// Reads a symbol and a colon. Returns the symbol in upper case.
    fn read_feature(&mut self, expected: &str) -> SyntaxResult<String> {
        let feature = self.expect_token(SimpleMrsToken::Symbol, expected)?.to_uppercase();
        self.expect_token(SimpleMrsToken::Colon, "`:`")?;
        Ok(feature)
    }

    /// Reads a string or a symbol.
    fn read_name(&mut self, expected: &str) -> SyntaxResult<String> {
        match self.accept_string() {
            Some(name) => Ok(name),
            None => self.expect_token(SimpleMrsToken::Symbol, expected).map(str::to_owned),
        }
    }

    fn accept_string(&mut self) -> Option<String> {
        Some(split_quoted(self.accept_token(SimpleMrsToken::String)?)?.0)
    }

    /// Consumes the next token if it is a `token`, and returns its text.
    fn accept_token(&mut self, token: SimpleMrsToken) -> Option<&'a str> {
        let mut lexer = SimpleMrsToken::lexer(&self.text[self.offset..]);
        if lexer.next() != Some(Ok(token)) {
            return None;
        }
        self.offset += lexer.span().end;
        Some(lexer.slice())
    }

    fn expect_token(&mut self, token: SimpleMrsToken, expected: &str) -> SyntaxResult<&'a str> {
        self.accept_token(token)
            .ok_or_else(|| SyntaxError::expected(expected, self.text, self.offset))
    }

    /// Returns the unread text.
    fn skip_whitespace(&mut self) -> &'a str {
        let remainder = self.text[self.offset..].trim_start();
        self.offset = self.text.len() - remainder.len();
        remainder
    }
}
