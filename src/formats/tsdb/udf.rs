//! Derivations in the Unified Derivation Format.

use core::fmt::NumBuffer;
use std::borrow::Cow;
use std::fmt::{self, Display, Formatter, Write};
use std::ops::Range;
use std::str::FromStr;

use crate::formats::mrs::{Quoted, split_quoted};
use crate::{Error, Result};

/// It exceeds the depth of any real derivation, and is low enough for recursive traversal.
const MAX_DEPTH: usize = 500;

/// A derivation by the names of its rules and entries. It displays as, and is parsed from, UDF.
#[derive(Clone, Debug, PartialEq)]
pub struct Udf {
    /// The root condition that licensed it.
    pub root: Option<String>,
    pub top: UdfNode,
}

/// A rule over its daughters, or a lexical entry over its terminals.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UdfNode {
    pub id: i64,
    pub entity: String,
    /// Written after an `@`, as in the extended format.
    pub entity_type: Option<String>,
    pub score: f64,
    /// Chart vertices.
    pub span: Range<usize>,
    pub daughters: Vec<UdfNode>,
    pub terminals: Vec<Terminal>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Terminal {
    pub form: String,
    /// Each token's id and feature structure.
    pub tokens: Vec<(i64, String)>,
}

impl UdfNode {
    /// Formats the tree as `(name start end daughters...)`, without ids, scores, letter case and
    /// tokens. Two derivations of a sentence are the same reading if their outlines are equal.
    pub fn format_outline(&self) -> String {
        let daughters: String = self
            .daughters
            .iter()
            .map(|daughter| format!(" {}", daughter.format_outline()))
            .collect();
        format!("({} {} {}{daughters})", self.entity.to_lowercase(), self.span.start, self.span.end)
    }

    fn write(&self, text: &mut String) {
        let Self { id, ref entity, score, .. } = *self;
        let (entity_type, span) = (self.entity_type.as_deref(), self.span.clone());
        UdfNodeHeader { id, entity, entity_type, score, span }.write(text);
        for daughter in &self.daughters {
            text.push(' ');
            daughter.write(text);
        }
        for terminal in &self.terminals {
            text.push(' ');
            terminal.write(text);
        }
        text.push(')');
    }

    /// Iterates over this node and its descendants in preorder.
    pub fn nodes(&self) -> impl Iterator<Item = &UdfNode> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.daughters.iter().rev());
            Some(node)
        })
    }
}

impl Display for Udf {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match &self.root {
            Some(root) => write!(out, "({root} {})", self.top),
            None => self.top.fmt(out),
        }
    }
}

impl Display for UdfNode {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        out.write_str(&text)
    }
}

/// The fields of a node that precede its daughters.
pub struct UdfNodeHeader<'a> {
    pub id: i64,
    pub entity: &'a str,
    pub entity_type: Option<&'a str>,
    pub score: f64,
    pub span: Range<usize>,
}

impl UdfNodeHeader<'_> {
    /// Appends the opening bracket and the fields to `text`. It avoids `write!`, which would take
    /// longer than parsing for the millions of nodes that a sentence's readings may have.
    pub fn write(&self, text: &mut String) {
        const MILLION: u64 = 1_000_000;
        text.push('(');
        text.push_str(self.id.format_into(&mut NumBuffer::new()));
        text.push(' ');
        text.push_str(self.entity);
        if let Some(entity_type) = self.entity_type {
            text.extend(["@", entity_type]);
        }
        let (millionths, digits) = ((self.score.abs() * 1e6 + 0.5) as u64, &mut NumBuffer::new());
        text.push_str(if self.score < 0.0 { " -" } else { " " });
        text.push_str((millionths / MILLION).format_into(digits));
        text.push('.');
        text.push_str(&(MILLION + millionths % MILLION).format_into(digits)[1..]);
        for vertex in [self.span.start, self.span.end] {
            text.push(' ');
            text.push_str((vertex as u64).format_into(digits));
        }
    }
}

impl Terminal {
    /// Returns the character range that `+FROM` and `+TO` give in the structures of its tokens.
    pub fn find_character_range(&self) -> Option<Range<usize>> {
        let read_offset = |(_, structure): &(i64, String), feature: &str| {
            // A coreference tag may precede the string.
            structure.split_once(feature)?.1.split('"').nth(1)?.parse().ok()
        };
        Some(
            read_offset(self.tokens.first()?, "+FROM ")?..read_offset(self.tokens.last()?, "+TO ")?,
        )
    }

    pub fn write(&self, text: &mut String) {
        // Writing to a string cannot fail.
        _ = write!(text, "({}", Quoted(&self.form));
        for (id, structure) in &self.tokens {
            _ = write!(text, " {id} {}", Quoted(structure));
        }
        text.push(')');
    }
}

impl FromStr for Udf {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut reader = UdfReader(text);
        reader.expect_character('(')?;
        let after_bracket = reader.0;
        let first = reader.read_atom("a rule or a root")?;
        let udf = if reader.accept_character('(') {
            let top = reader.read_node(1)?;
            reader.expect_character(')')?;
            Udf { root: Some(first.into()), top }
        } else {
            reader.0 = after_bracket;
            Udf { root: None, top: reader.read_node(1)? }
        };
        if reader.0.trim().is_empty() { Ok(udf) } else { Err(reader.create_error("its end")) }
    }
}

/// Splits a node's `name` into its entity and its type, without the mark of a head daughter.
pub(super) fn split_entity(name: &str) -> (&str, Option<&str>) {
    let name = name.trim_start_matches('^');
    match name.bytes().rposition(|byte| byte == b'@') {
        Some(offset @ 1..) if offset + 1 < name.len() => {
            (&name[..offset], Some(&name[offset + 1..]))
        }
        _ => (name, None),
    }
}

/// A recursive-descent parser over the unread text.
struct UdfReader<'a>(&'a str);

impl<'a> UdfReader<'a> {
    /// Reads a node whose opening bracket has been consumed.
    fn read_node(&mut self, depth: usize) -> Result<UdfNode> {
        if depth > MAX_DEPTH {
            return Err(Error::new(format!("the derivation's depth exceeds {MAX_DEPTH}")));
        }
        let id = self.read_number("an id")?;
        let name = self.read_atom("a name")?;
        let (entity, entity_type) = split_entity(&name);
        let mut node = UdfNode {
            id,
            entity: entity.to_owned(),
            entity_type: entity_type.map(str::to_owned),
            score: self.read_number("a score")?,
            span: self.read_vertex()?..self.read_vertex()?,
            ..UdfNode::default()
        };
        while self.accept_character('(') {
            if self.0.trim_start().starts_with('"') {
                node.terminals.push(self.read_terminal()?);
            } else {
                node.daughters.push(self.read_node(depth + 1)?);
            }
        }
        self.expect_character(')')?;
        Ok(node)
    }

    fn read_terminal(&mut self) -> Result<Terminal> {
        let mut terminal = Terminal { form: self.read_atom("a form")?.into(), tokens: Vec::new() };
        while !self.accept_character(')') {
            // A number without a structure is a vertex, which the entry's node has already given.
            let id = self.read_number("a token id")?;
            if self.0.trim_start().starts_with('"') {
                terminal.tokens.push((id, self.read_atom("a token")?.into()));
            }
        }
        Ok(terminal)
    }

    /// The format allows -1 for a vertex that is not known.
    fn read_vertex(&mut self) -> Result<usize> {
        Ok(self.read_number::<i32>("a vertex")?.try_into().unwrap_or(0))
    }

    fn read_number<T: FromStr>(&mut self, expected: &str) -> Result<T> {
        let before = UdfReader(self.0);
        self.read_atom(expected)?.parse().map_err(|_| before.create_error(expected))
    }

    fn read_atom(&mut self, expected: &str) -> Result<Cow<'a, str>> {
        let rest = self.0.trim_start();
        let end = rest.find(|character: char| {
            character.is_whitespace() || matches!(character, '(' | ')' | '"')
        });
        let split = match rest.split_at(end.unwrap_or(rest.len())) {
            ("", _) => split_quoted(rest).map(|(text, rest)| (text.into(), rest)),
            (atom, rest) => Some((atom.into(), rest)),
        };
        let atom;
        (atom, self.0) = split.ok_or_else(|| self.create_error(expected))?;
        Ok(atom)
    }

    fn accept_character(&mut self, delimiter: char) -> bool {
        self.0.trim_start().strip_prefix(delimiter).map(|rest| self.0 = rest).is_some()
    }

    fn expect_character(&mut self, delimiter: char) -> Result<()> {
        if self.accept_character(delimiter) {
            Ok(())
        } else {
            Err(self.create_error(&format!("`{delimiter}`")))
        }
    }

    fn create_error(&self, expected: &str) -> Error {
        match self.0.trim_start() {
            "" => Error::new(format!("the derivation ends where {expected} should be")),
            remainder => {
                Error::new(format!("the derivation should have {expected} at `{remainder:.30}`"))
            }
        }
    }
}
