//! The text format of the trigram models that ACE's part-of-speech tagger reads.
//!
//! It has three sections: tags, words and transitions. Probabilities are natural logarithms, and
//! an event that is not listed has probability zero.

use std::str::{FromStr, SplitAsciiWhitespace};

use crate::error::{Error, Result, Source};

/// The transition table is cubic in the number of tags.
pub const MAX_TAG_COUNT: usize = 200;

#[derive(Debug, Default)]
pub struct Hmm<'a> {
    /// Each tag with log P(tag). The first also represents the start of a sentence.
    pub tags: Vec<(&'a str, f64)>,
    /// Each word with log P(tag | word) by tag index. No list is empty.
    pub words: Vec<(&'a str, Vec<(usize, f64)>)>,
    /// Three consecutive tag indices, with the log probability of the last after the other two.
    pub transitions: Vec<([usize; 3], f64)>,
}

/// Reads a model. Every tag index in the result is in range, and every number is finite.
pub fn read_hmm(source: &Source) -> Result<Hmm<'_>> {
    let mut reader = HmmReader { source, fields: source.text.split_ascii_whitespace(), field: "" };
    let mut hmm = Hmm::default();
    reader.expect_keyword("tags")?;
    let tag_count = reader.read_count()?;
    if !(1..=MAX_TAG_COUNT).contains(&tag_count) {
        return Err(reader.make_error(&format!("a tag count from 1 to {MAX_TAG_COUNT}")));
    }
    for index in 0..tag_count {
        reader.expect_keyword(&index.to_string())?;
        let name = reader.read_field("a tag")?;
        reader.read_count()?;
        hmm.tags.push((name, reader.read_log_probability()?));
    }
    reader.expect_keyword("words")?;
    for _ in 0..reader.read_count()? {
        hmm.words.push(reader.read_word(tag_count)?);
    }
    reader.expect_keyword("hmm")?;
    reader.expect_keyword("states")?;
    for _ in 0..reader.read_count()? {
        reader.expect_keyword("state")?;
        let (third, second) = (reader.read_tag(tag_count)?, reader.read_tag(tag_count)?);
        for _ in 0..reader.read_count()? {
            reader.expect_keyword(">")?;
            let first = reader.read_tag(tag_count)?;
            hmm.transitions.push(([first, second, third], reader.read_log_probability()?));
        }
    }
    match reader.fields.next() {
        Some(field) => Err(source.error_in(field, "expected the end of the tagger's model")),
        None => Ok(hmm),
    }
}

struct HmmReader<'a> {
    source: &'a Source,
    fields: SplitAsciiWhitespace<'a>,
    /// The field that was read last.
    field: &'a str,
}

impl<'a> HmmReader<'a> {
    fn make_error(&self, expected: &str) -> Error {
        let message =
            format!("expected {expected} in the tagger's model, not `{:.30}`", self.field);
        self.source.error_in(self.field, message)
    }

    fn read_field(&mut self, expected: &str) -> Result<&'a str> {
        self.field = self.fields.next().ok_or_else(|| {
            let end = self.source.text.trim_end().len();
            self.source
                .error(end..end, format!("the tagger's model is truncated before {expected}"))
        })?;
        Ok(self.field)
    }

    fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        if self.read_field("its end")? == keyword {
            Ok(())
        } else {
            Err(self.make_error(&format!("`{keyword}`")))
        }
    }

    fn read_number<T: FromStr>(
        &mut self,
        expected: &str,
        is_valid: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let number = self.read_field(expected)?.parse().ok().filter(is_valid);
        number.ok_or_else(|| self.make_error(expected))
    }

    fn read_count(&mut self) -> Result<usize> {
        self.read_number("a count", |_| true)
    }

    fn read_tag(&mut self, tag_count: usize) -> Result<usize> {
        self.read_number("the index of a tag", |&index| index < tag_count)
    }

    fn read_log_probability(&mut self) -> Result<f64> {
        self.read_number("a log probability", |value: &f64| value.is_finite())
    }

    fn read_word(&mut self, tag_count: usize) -> Result<(&'a str, Vec<(usize, f64)>)> {
        self.read_count()?;
        let quoted = self.read_field("a quoted word")?;
        let word = quoted.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let word = word.ok_or_else(|| self.make_error("a quoted word"))?;
        self.read_count()?;
        let mut tags = Vec::new();
        let is_valid = |count: &usize| (1..=tag_count).contains(count);
        for _ in 0..self.read_number("the number of the word's tags", is_valid)? {
            self.expect_keyword(">")?;
            let index = self.read_tag(tag_count)?;
            self.read_field("a tag")?;
            tags.push((index, self.read_log_probability()?));
        }
        Ok((word, tags))
    }
}
