//! Reads and writes CoNLL-U dependency trees.

use std::fmt::{self, Display};
use std::ops::Range;

use itertools::Itertools;

use crate::error::{Result, Source};

/// The MISC attribute of a token that the next one follows directly.
pub const NO_SPACE_AFTER: &str = "SpaceAfter=No";

/// A syntactic word. An empty field is written `_`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ConlluWord {
    pub form: String,
    pub lemma: String,
    pub upos: String,
    pub xpos: String,
    /// The FEATS column, such as `Case=Nom|Number=Sing`.
    pub features: String,
    /// The id of the head, counted from 1, or 0 for the root.
    pub head: usize,
    pub relation: String,
    /// The DEPS column: the id of each head in the enhanced graph, with its relation. Arcs from
    /// empty nodes are not read.
    pub enhanced: Vec<(usize, String)>,
    /// The MISC column, such as `SpaceAfter=No`.
    pub misc: String,
}

/// A token that consists of several syntactic words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MultiwordToken {
    /// Indices into [`ConlluSentence::words`].
    pub words: Range<usize>,
    pub form: String,
    pub misc: String,
}

/// Returns `label` without its language-specific subtype.
pub fn strip_subtype(label: &str) -> &str {
    label.split(':').next().unwrap_or_default()
}

impl ConlluWord {
    /// Whether `other` has the same head and universal relation.
    pub fn has_same_arc(&self, other: &Self) -> bool {
        self.head == other.head && self.universal_relation() == other.universal_relation()
    }

    /// The relation without its subtype: `nmod` for `nmod:tmod`.
    pub fn universal_relation(&self) -> &str {
        strip_subtype(&self.relation)
    }

    /// The index of the head, or `None` for the root.
    pub fn head_index(&self) -> Option<usize> {
        self.head.checked_sub(1)
    }
}

/// A dependency tree. It displays as a CoNLL-U block, including the final blank line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ConlluSentence {
    /// Comments, without their `#`.
    pub comments: Vec<String>,
    pub words: Vec<ConlluWord>,
    /// From left to right.
    pub multiword_tokens: Vec<MultiwordToken>,
}

impl ConlluSentence {
    /// False for a sentence that is only tokenised, with `_` for every head.
    pub fn has_heads(&self) -> bool {
        self.words.iter().any(|word| word.head > 0 || !word.relation.is_empty())
    }

    /// Returns the index of a word on a cycle of heads. Every head must be within the sentence.
    fn find_word_in_cycle(&self) -> Option<usize> {
        let mut first_reached_from = vec![None; self.words.len()];
        (0..self.words.len()).find_map(|start| {
            let mut index = start;
            while first_reached_from[index].is_none() {
                first_reached_from[index] = Some(start);
                index = self.words[index].head.checked_sub(1)?;
            }
            (first_reached_from[index] == Some(start)).then_some(index)
        })
    }

    pub fn forms(&self) -> Vec<String> {
        self.words.iter().map(|word| word.form.clone()).collect()
    }

    /// Iterates over the surface tokens: the range of each one's words, its form and its MISC.
    pub fn tokens(&self) -> impl Iterator<Item = (Range<usize>, &str, &str)> {
        let (mut multiword_tokens, mut index) = (self.multiword_tokens.iter().peekable(), 0);
        std::iter::from_fn(move || {
            let (start, word) = (index, self.words.get(index)?);
            let (end, form, misc) =
                match multiword_tokens.next_if(|token| token.words.start <= start) {
                    Some(token) => (token.words.end, &token.form, &token.misc),
                    None => (start + 1, &word.form, &word.misc),
                };
            index = end.clamp(start + 1, self.words.len());
            Some((start..index, form.as_str(), misc.as_str()))
        })
    }

    /// Returns the tokens, with a space between them wherever MISC does not exclude one.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for (words, form, misc) in self.tokens() {
            text += form;
            if words.end < self.words.len() && !misc.split('|').contains(&NO_SPACE_AFTER) {
                text.push(' ');
            }
        }
        text
    }
}

/// Returns each sentence of `source` with its first line number. Empty nodes belong to the
/// enhanced graph and are skipped.
pub fn read_sentences(source: &Source) -> Result<Vec<(usize, ConlluSentence)>> {
    let mut sentences = Vec::new();
    let mut sentence = ConlluSentence::default();
    let mut rows: Vec<&str> = Vec::new();
    let mut first_line = 1;
    let mut headless_row = None;
    for (line_number, line) in (1..).zip(source.text.lines().chain([""])) {
        if line.trim().is_empty() {
            let word_count = sentence.words.len();
            if let Some(index) = sentence.words.iter().position(|word| word.head > word_count) {
                let message = format!("the head exceeds the sentence's {word_count} words");
                return Err(source.error_in(rows[index], message));
            }
            if let Some(row) = headless_row.take().filter(|_| sentence.has_heads()) {
                return Err(source.error_in(row, "the head must be 0 or another word's number"));
            }
            if let Some(index) = sentence.find_word_in_cycle() {
                return Err(source.error_in(rows[index], "this word is on a cycle of heads"));
            }
            if word_count > 0 {
                sentences.push((first_line, std::mem::take(&mut sentence)));
            }
            sentence.multiword_tokens.clear();
            rows.clear();
            first_line = line_number + 1;
        } else if let Some(comment) = line.trim_start().strip_prefix('#') {
            sentence.comments.push(comment.trim().to_owned());
        } else if let Some((word, has_head)) = read_row(source, line, &mut sentence)? {
            headless_row = headless_row.or((!has_head).then_some(line));
            sentence.words.push(word);
            rows.push(line);
        }
    }
    Ok(sentences)
}

/// Returns the word on `line` and whether it has a head, or `None` for an empty node and for a
/// multi-word token, which it adds to `sentence`.
fn read_row(
    source: &Source,
    line: &str,
    sentence: &mut ConlluSentence,
) -> Result<Option<(ConlluWord, bool)>> {
    let expected_id = sentence.words.len() + 1;
    let row = line.trim();
    let fields: Vec<&str> = if row.contains('\t') {
        row.split('\t').map(str::trim).collect()
    } else {
        row.split_whitespace().collect()
    };
    let [id, form, lemma, upos, xpos, features, head, relation, enhanced, misc] = fields[..] else {
        let message = format!("expected the 10 columns of CoNLL-U, found {}", fields.len());
        return Err(source.error_in(line, message));
    };
    let field = |text: &str| if text == "_" { String::new() } else { text.to_owned() };
    if let Some((first, last)) = id.split_once('-')
        && first.parse() == Ok(expected_id)
        && let Ok(last) = last.parse()
    {
        let (words, form) = (expected_id - 1..last, form.to_owned());
        sentence.multiword_tokens.push(MultiwordToken { words, form, misc: field(misc) });
    }
    let is_number = |text: &str| text.parse::<usize>().is_ok();
    if id.split_once(['-', '.']).is_some_and(|(first, last)| is_number(first) && is_number(last)) {
        return Ok(None);
    }
    if id.parse() != Ok(expected_id) {
        let error =
            source.error_in(id, format!("expected word number {expected_id}, found `{id}`"));
        return Err(
            error.with_help("one blank line ends each sentence, and a sentence contains none")
        );
    }
    let has_head = head != "_";
    let number = if has_head { head.parse().ok() } else { Some(0) };
    let head = number.filter(|&head| head != expected_id).ok_or_else(|| {
        source.error_in(head, format!("the head must be 0 or another word's number, not `{head}`"))
    })?;
    let read_arc = |arc: &str| {
        let (head, relation) = arc.split_once(':')?;
        Some((head.parse().ok()?, relation.to_owned()))
    };
    let word = ConlluWord {
        form: form.to_owned(),
        lemma: field(lemma),
        upos: field(upos),
        xpos: field(xpos),
        features: field(features),
        head,
        relation: field(relation),
        enhanced: enhanced.split('|').filter_map(read_arc).collect(),
        misc: field(misc),
    };
    Ok(Some((word, has_head)))
}

impl Display for ConlluSentence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = |text: &str| match text {
            "" => "_".to_owned(),
            _ => text.replace(['\t', '\n', '\r'], " "),
        };
        for comment in &self.comments {
            writeln!(out, "# {}", field(comment))?;
        }
        for (words, form, misc) in self.tokens() {
            if words.len() > 1 {
                let (first, last, empty_fields) = (words.start + 1, words.end, "\t_".repeat(7));
                writeln!(out, "{first}-{last}\t{}{empty_fields}\t{}", field(form), field(misc))?;
            }
            for (id, word) in (words.start + 1..).zip(&self.words[words]) {
                let ConlluWord { form, lemma, upos, xpos, features, relation, misc, .. } = word;
                let arcs =
                    word.enhanced.iter().map(|(head, relation)| format!("{head}:{relation}"));
                let (head, enhanced) = (&word.head.to_string(), &Vec::from_iter(arcs).join("|"));
                let fields = [form, lemma, upos, xpos, features, head, relation, enhanced, misc];
                writeln!(out, "{id}\t{}", fields.map(|text| field(text)).join("\t"))?;
            }
        }
        writeln!(out)
    }
}
