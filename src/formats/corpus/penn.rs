//! Reads Penn Treebank bracketings. [`Tree`] writes them.

use std::ops::Range;

use super::tree::Tree;
use crate::error::{Error, Result, Source};

/// The maximum nesting depth. The deepest tree of the Penn Treebank has fewer than 40 levels.
pub const MAX_DEPTH: usize = 500;

/// The tags that OntoNotes and MASC give to markup that is not part of the text: its tags, and the
/// ends of a transcript's units.
pub const MARKUP_TAGS: &[&str] = &["CODE", "SU"];

/// A tree with its first line number and its byte range in the source.
#[derive(Clone, Debug)]
pub struct LocatedTree {
    pub tree: Tree,
    pub line: usize,
    pub byte_range: Range<usize>,
}

/// Reads every tree of `source`, in any line layout. A failed parse such as `(())` is a tree
/// without words. Skipped text, other than headers and comments, is reported in `warnings`.
pub fn read_trees(source: &Source, warnings: &mut Vec<Error>) -> Result<Vec<LocatedTree>> {
    read_range(source, 0..source.text.len(), warnings)
}

/// Reads exactly one tree from `part`, which must be a slice of the text of `source`.
pub fn read_single_tree(source: &Source, part: &str) -> Result<Tree> {
    let start = part.as_ptr().addr() - source.text.as_ptr().addr();
    let mut warnings = Vec::new();
    let mut trees = read_range(source, start..start + part.len(), &mut warnings)?;
    match (trees.pop(), trees.is_empty() && warnings.is_empty()) {
        (Some(located), true) => Ok(located.tree),
        _ => Err(source.error_in(part, "expected one tree with balanced brackets")),
    }
}

/// Line numbers are relative to the start of `byte_range`.
fn read_range(
    source: &Source,
    byte_range: Range<usize>,
    warnings: &mut Vec<Error>,
) -> Result<Vec<LocatedTree>> {
    let has_escapes = has_backslash_escapes(&source.text[byte_range.clone()]);
    let mut reader = PennReader {
        source,
        text: &source.text[..byte_range.end],
        offset: byte_range.start,
        has_escapes,
    };
    let mut trees: Vec<LocatedTree> = Vec::new();
    let (mut line, mut counted_offset) = (1, byte_range.start);
    while let Some(next) = reader.peek() {
        let start = reader.offset;
        line += source.text[counted_offset..start].matches('\n').count();
        counted_offset = start;
        let mut warn = |message| {
            warnings.push(Error::new(format!("{}:{line}: {message}", source.name)).into_warning());
        };
        match next {
            '(' => {
                let tree = reader.read_tree()?;
                // `( END_OF_TEXT_UNIT )` and the like separate the trees of older treebanks.
                if tree.label.is_empty() || tree.word.is_some() || !tree.children.is_empty() {
                    trees.push(LocatedTree { tree, line, byte_range: start..reader.offset });
                }
            }
            ')' => {
                reader.offset += 1;
                reader.validate_stray_bracket(start, &trees)?;
                warn("stray closing bracket, ignored");
            }
            _ => {
                if !is_comment(reader.skip_line()?) && !trees.is_empty() {
                    warn("text outside any tree, ignored");
                }
            }
        }
    }
    Ok(trees)
}

/// Whether `text` writes parentheses in words as NLTK's `\(` and `\)`. In other files `\)` ends a
/// word with a backslash, so the interpretation that balances more brackets is chosen.
fn has_backslash_escapes(text: &str) -> bool {
    let lines = text.lines().filter(|line| !is_comment(line));
    let count = |pattern: &str| lines.clone().map(|line| line.matches(pattern).count()).sum();
    if !text.contains("\\(") && !text.contains("\\)") {
        return false;
    }
    let [opening, closing, escaped_opening, escaped_closing]: [usize; 4] =
        ["(", ")", "\\(", "\\)"].map(count);
    escaped_opening > 0 || opening.abs_diff(closing - escaped_closing) < opening.abs_diff(closing)
}

fn is_comment(line: &str) -> bool {
    line.starts_with(['#', '*', ';', '%']) || line.starts_with("//")
}

struct PennReader<'a> {
    source: &'a Source,
    text: &'a str,
    offset: usize,
    has_escapes: bool,
}

impl<'a> PennReader<'a> {
    /// Skips whitespace, and returns the next character without consuming it.
    fn peek(&mut self) -> Option<char> {
        self.take_until(|character| !character.is_whitespace());
        self.text[self.offset..].chars().next()
    }

    fn take_until(&mut self, is_delimiter: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.text[self.offset..];
        let taken = &rest[..rest.find(is_delimiter).unwrap_or(rest.len())];
        self.offset += taken.len();
        taken
    }

    /// Reads a label or a word, up to an unescaped parenthesis or a separator.
    fn read_symbol(&mut self, is_separator: fn(&char) -> bool) -> String {
        let mut symbol = String::new();
        loop {
            let part = self.take_until(|next| is_separator(&next) || matches!(next, '(' | ')'));
            let next = self.text[self.offset..].chars().next();
            match (part.strip_suffix('\\'), next) {
                (Some(prefix), Some(parenthesis @ ('(' | ')'))) if self.has_escapes => {
                    symbol.push_str(prefix);
                    symbol.push(parenthesis);
                    self.offset += 1;
                }
                _ => return symbol + part.trim_end(),
            }
        }
    }

    fn starts_line(&self, offset: usize) -> bool {
        offset == 0 || self.text[..offset].ends_with('\n')
    }

    fn read_tree(&mut self) -> Result<Tree> {
        let (source, start) = (self.source, self.offset);
        let create_unclosed_error =
            || source.error(start..start + 1, "this tree lacks a closing bracket");
        let mut open_nodes = vec![self.open_node()];
        loop {
            let next = self.peek().ok_or_else(create_unclosed_error)?;
            let (offset, depth) = (self.offset, open_nodes.len());
            let node = &mut open_nodes[depth - 1];
            match next {
                ')' => {
                    self.offset += 1;
                    let closed = std::mem::take(node);
                    open_nodes.pop();
                    let Some(mother) = open_nodes.last_mut() else { return Ok(closed) };
                    if closed.word.is_none() && closed.children.is_empty() && !closed.is_wrapper() {
                        return Err(source.error_in(
                            &self.text[offset..offset + 1],
                            format!("({}) needs both a tag and a word", closed.label),
                        ));
                    }
                    mother.children.push(closed);
                }
                '(' if node.word.is_none() => {
                    let child = self.open_node();
                    if child.is_wrapper() && self.starts_line(offset) {
                        return Err(create_unclosed_error());
                    }
                    if depth >= MAX_DEPTH {
                        let message = format!("this tree nests deeper than {MAX_DEPTH} levels");
                        return Err(source.error(start..start + 1, message));
                    }
                    open_nodes.push(child);
                }
                _ if node.word.is_none() && node.children.is_empty() => {
                    // A word may contain a no-break space, as in a mixed fraction.
                    node.word = Some(self.read_symbol(char::is_ascii_whitespace));
                }
                _ => {
                    let message = "expected (TAG word) or (LABEL trees...); is a bracket missing?";
                    let help = "a parenthesis in a word is written -LRB- or -RRB-";
                    return Err(source.error(offset..offset + 1, message).with_help(help));
                }
            }
        }
    }

    fn open_node(&mut self) -> Tree {
        self.offset += 1;
        self.peek();
        Tree::phrase(self.read_symbol(|next| next.is_whitespace()), Vec::new())
    }

    /// Returns an error if the stray bracket at `offset` shows that an earlier one closed a tree
    /// prematurely.
    fn validate_stray_bracket(&self, offset: usize, trees: &[LocatedTree]) -> Result<()> {
        let is_fragment = |last: &LocatedTree| {
            !self.starts_line(last.byte_range.start) && !last.tree.is_wrapper()
        };
        if trees.len() > 1 && trees.last().is_some_and(is_fragment) {
            return Err(self
                .source
                .error(offset..offset + 1, "this tree has a closing bracket too many"));
        }
        Ok(())
    }

    fn skip_line(&mut self) -> Result<&'a str> {
        let line = self.take_until(|character| character == '\n');
        if line.contains("))") && !is_comment(line) {
            return Err(self.source.error_in(line, "text outside brackets; is a bracket missing?"));
        }
        Ok(line)
    }
}
