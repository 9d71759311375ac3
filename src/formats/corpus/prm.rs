//! EVALB parameter files, which define the brackets and words that are scored.

use std::ops::Range;
use std::sync::LazyLock;

use super::tree::Tree;
use super::words::normalize_spelling;
use crate::error::{Error, Result, Source};

/// The default is `default.prm`, and also deletes brackets without a label.
#[derive(Clone, Debug)]
pub struct EvalbParameters {
    /// The length of the longest sentence in the second summary.
    pub cutoff: usize,
    pub is_labelled: bool,
    deleted_labels: Vec<String>,
    deleted_for_length: Vec<String>,
    quote_tags: Vec<String>,
    equal_labels: EqualPairs,
    equal_words: EqualPairs,
}

/// A symmetric relation. As in EVALB, it is not transitive.
#[derive(Clone, Debug, Default)]
struct EqualPairs(Vec<[String; 2]>);

impl EqualPairs {
    fn are_equal(&self, left: &str, right: &str) -> bool {
        left == right || self.0.iter().any(|pair| *pair == [left, right] || *pair == [right, left])
    }
}

/// A label and a range of scored words.
pub type Bracket<'a> = (&'a str, Range<usize>);

impl Default for EvalbParameters {
    fn default() -> Self {
        static DEFAULT: LazyLock<EvalbParameters> = LazyLock::new(|| {
            let source = Source::new("default.prm", include_str!("default.prm"));
            let mut parameters = EvalbParameters::read(&source).expect("default.prm is valid");
            // No line of a parameter file can name the empty label.
            parameters.deleted_labels.push(String::new());
            parameters
        });
        DEFAULT.clone()
    }
}

impl EvalbParameters {
    /// Returns an error if `source` sets no parameter, since punctuation would then be scored.
    pub fn read(source: &Source) -> Result<Self> {
        let mut parameters = Self {
            cutoff: 40,
            is_labelled: true,
            deleted_labels: Vec::new(),
            deleted_for_length: Vec::new(),
            quote_tags: Vec::new(),
            equal_labels: EqualPairs::default(),
            equal_words: EqualPairs::default(),
        };
        let lines = source.text.lines().map(str::trim);
        let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
        if lines.peek().is_none() {
            return Err(Error::new(format!("{}: this file sets no EVALB parameter", source.name))
                .with_help(
                    "omit --prm for the default, or write `LABELED 1` to score everything",
                ));
        }
        lines.try_for_each(|line| parameters.apply_line(source, line))?;
        Ok(parameters)
    }

    fn apply_line(&mut self, source: &Source, line: &str) -> Result<()> {
        let parse_number = |text: &str| {
            text.parse::<usize>()
                .map_err(|_| source.error_in(text, format!("expected a number, found `{text}`")))
        };
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["DEBUG" | "MAX_ERROR", value] => drop(parse_number(value)?),
            ["CUTOFF_LEN", value] => self.cutoff = parse_number(value)?,
            ["LABELED", value] => self.is_labelled = parse_number(value)? != 0,
            ["DELETE_LABEL", label] => self.deleted_labels.push(label.into()),
            ["DELETE_LABEL_FOR_LENGTH", tag] => self.deleted_for_length.push(tag.into()),
            ["QUOTE_LABEL", tag] => self.quote_tags.push(tag.into()),
            ["EQ_LABEL", left, right] => self.equal_labels.0.push([left.into(), right.into()]),
            ["EQ_WORD", left, right] => self.equal_words.0.push([left.into(), right.into()]),
            _ => return Err(source.error_in(line, format!("`{line}` is not an EVALB parameter"))),
        }
        Ok(())
    }

    /// Whether a `DELETE_LABEL` line names `label` itself. This test applies to tags.
    pub fn deletes_label(&self, label: &str) -> bool {
        self.deleted_labels.iter().any(|deleted| deleted == label)
    }

    /// Whether `label` is equal to a deleted label. This test applies to brackets.
    pub fn deletes_bracket(&self, label: &str) -> bool {
        self.deleted_labels.iter().any(|deleted| self.are_labels_equal(deleted, label))
    }

    pub fn is_quote_tag(&self, tag: &str) -> bool {
        self.quote_tags.iter().any(|quote_tag| quote_tag == tag)
    }

    pub fn are_labels_equal(&self, left: &str, right: &str) -> bool {
        self.equal_labels.are_equal(left, right)
    }

    /// The first label of the `EQ_LABEL` pair that ends in `label`, or `label`. It identifies equal
    /// labels only if no two pairs overlap, as in the default.
    pub fn canonicalize_label<'a>(&'a self, label: &'a str) -> &'a str {
        let pair = self.equal_labels.0.iter().find(|[_, second]| second == label);
        pair.map_or(label, |[first, _]| first)
    }

    /// Whether two words are identical, or an `EQ_WORD` pair.
    pub fn are_words_equal(&self, left: &str, right: &str) -> bool {
        self.equal_words.are_equal(left, right)
    }

    /// Like [`Self::are_words_equal`], for any spelling of brackets and quotes.
    pub fn are_words_equivalent(&self, left: &str, right: &str) -> bool {
        self.are_words_equal(left, right) || normalize_spelling(left) == normalize_spelling(right)
    }

    /// Returns the sentence length that is compared with [`Self::cutoff`].
    pub fn compute_length(&self, tree: &Tree) -> usize {
        let leaves = tree.nodes().filter(|node| node.word.is_some());
        leaves.filter(|leaf| !self.deleted_for_length.contains(&leaf.label)).count()
    }

    /// Whether each word of the tree is scored.
    pub fn mark_scored_words(&self, tree: &Tree) -> Vec<bool> {
        tree.tagged_words().map(|(tag, _)| !self.deletes_label(tag)).collect()
    }

    /// [`Self::list_brackets`] with [`Self::canonical`] labels.
    pub fn list_canonical_brackets<'a>(
        &'a self,
        tree: &'a Tree,
        scored: &[bool],
    ) -> Vec<Bracket<'a>> {
        let brackets = self.list_brackets(tree, scored).into_iter();
        brackets.map(|(label, words)| (self.canonicalize_label(label), words)).collect()
    }

    /// Returns the scored brackets of `tree` in postorder. `scored` has a flag for each word.
    pub fn list_brackets<'a>(&self, tree: &'a Tree, scored: &[bool]) -> Vec<Bracket<'a>> {
        let offsets = compute_scored_offsets(scored);
        (tree.spans().into_iter())
            .map(|(node, words)| (node.category(), offsets[words.start]..offsets[words.end]))
            .filter(|(label, words)| !words.is_empty() && !label.is_empty())
            .filter(|(label, _)| !self.deletes_bracket(label))
            .collect()
    }
}

/// Returns the number of scored words before each index from 0 to `scored.len()`.
pub fn compute_scored_offsets(scored: &[bool]) -> Vec<usize> {
    let counts = scored.iter().scan(0, |count, &is_scored| {
        *count += usize::from(is_scored);
        Some(*count)
    });
    std::iter::once(0).chain(counts).collect()
}

/// Whether `left` and `right` overlap and neither contains the other.
pub fn spans_cross(left: &Range<usize>, right: &Range<usize>) -> bool {
    (left.start < right.start && right.start < left.end && left.end < right.end)
        || (right.start < left.start && left.start < right.end && right.end < left.end)
}
