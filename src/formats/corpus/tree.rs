//! A Penn-style constituent tree.

use std::fmt::{self, Display};

use super::words::escape_symbol;

/// The tag of traces and other empty elements.
pub const EMPTY_TAG: &str = "-NONE-";

/// A phrase with children, or a tag with a word. It displays as brackets on one line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tree {
    /// The label as written, with its function tags and indices. A root's may be empty.
    pub label: String,
    pub children: Vec<Tree>,
    pub word: Option<String>,
}

impl Tree {
    pub fn phrase(label: impl Into<String>, children: Vec<Tree>) -> Self {
        Self { label: label.into(), children, word: None }
    }

    pub fn leaf(tag: impl Into<String>, word: impl Into<String>) -> Self {
        Self { label: tag.into(), children: Vec::new(), word: Some(word.into()) }
    }

    /// The label without function tags and indices: `NP` for `NP-SBJ-1`.
    pub fn category(&self) -> &str {
        if self.label.starts_with('-') {
            return &self.label;
        }
        self.label.split(['-', '=']).next().unwrap_or_default()
    }

    /// `SBJ` and `1` for `NP-SBJ-1=2`.
    fn suffixes(&self) -> impl Iterator<Item = &str> {
        let parts = self.label[self.category().len()..].split('-').skip(1);
        parts.filter_map(|part| part.split('=').next())
    }

    /// `SBJ` for `NP-SBJ-1`.
    pub fn function_tags(&self) -> impl Iterator<Item = &str> {
        self.suffixes().filter(|suffix| suffix.parse::<u32>().is_err())
    }

    /// The index that traces refer to: 1 for `NP-SBJ-1`.
    pub fn index(&self) -> Option<u32> {
        self.suffixes().find_map(|suffix| suffix.parse().ok())
    }

    /// Whether this node is a root wrapper around a sentence, such as `TOP`.
    pub fn is_wrapper(&self) -> bool {
        self.word.is_none() && matches!(self.label.as_str(), "" | "TOP" | "ROOT" | "S1")
    }

    /// Iterates over the nodes in preorder.
    pub fn nodes(&self) -> impl Iterator<Item = &Tree> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children.iter().rev());
            Some(node)
        })
    }

    /// Iterates over the tag and word of each leaf, except empty elements.
    pub fn tagged_words(&self) -> impl Iterator<Item = (&str, &str)> {
        let leaves = self.nodes().filter_map(|node| Some((&*node.label, node.word.as_deref()?)));
        leaves.filter(|&(tag, _)| tag != EMPTY_TAG)
    }

    pub fn words(&self) -> Vec<String> {
        self.tagged_words().map(|(_, word)| word.to_owned()).collect()
    }

    /// Returns the tree without the leaves that have one of `tags`, and without the phrases that
    /// become empty.
    pub fn without_tags(&self, tags: &[&str]) -> Option<Tree> {
        if self.word.is_some() {
            return (!tags.contains(&&*self.label)).then(|| self.clone());
        }
        let children: Vec<_> =
            self.children.iter().filter_map(|child| child.without_tags(tags)).collect();
        (!children.is_empty()).then(|| Tree::phrase(&self.label, children))
    }

    /// Returns each phrase with its range of word indices, in postorder. Empty elements are not
    /// counted as words, so a range may be empty.
    pub fn spans(&self) -> Vec<(&Tree, std::ops::Range<usize>)> {
        fn collect_spans<'a>(
            node: &'a Tree,
            start: usize,
            spans: &mut Vec<(&'a Tree, std::ops::Range<usize>)>,
        ) -> usize {
            if node.word.is_some() {
                return start + usize::from(node.label != EMPTY_TAG);
            }
            let end = node
                .children
                .iter()
                .fold(start, |offset, child| collect_spans(child, offset, spans));
            spans.push((node, start..end));
            end
        }
        let mut spans = Vec::new();
        collect_spans(self, 0, &mut spans);
        spans
    }
}

impl Display for Tree {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "({}", escape_symbol(&self.label))?;
        if let Some(word) = &self.word {
            write!(out, " {}", escape_symbol(word))?;
        }
        for child in &self.children {
            write!(out, " {child}")?;
        }
        // NLTK reads `\)` as a parenthesis within a word.
        let last_text = self.word.as_ref().unwrap_or(&self.label);
        let needs_space = self.children.is_empty() && last_text.ends_with('\\');
        out.write_str(if needs_space { " )" } else { ")" })
    }
}
