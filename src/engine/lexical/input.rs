//! The input formats of a sentence.

/// The maximum length of a sentence in characters. YY input may be ten times as long.
pub const MAX_SENTENCE_CHARACTERS: usize = 20_000;

/// A sentence in one of the formats that the parser accepts.
#[derive(Clone, Copy, Debug)]
pub enum SentenceInput<'a> {
    /// Raw text, which the grammar's tokenizer splits.
    Text(&'a str),
    /// Penn-style tokens, separated by spaces.
    Tokenized(&'a str),
    /// A lattice of tokens in the YY format.
    Yy(&'a str),
    /// YY input whose forms are inflected. The rules that it names are ignored.
    YyWithoutRules(&'a str),
}

impl<'a> SentenceInput<'a> {
    pub(super) fn as_str(self) -> &'a str {
        let (Self::Text(text)
        | Self::Tokenized(text)
        | Self::Yy(text)
        | Self::YyWithoutRules(text)) = self;
        text
    }

    pub fn is_yy(self) -> bool {
        matches!(self, Self::Yy(_) | Self::YyWithoutRules(_))
    }

    /// Returns the maximum length in characters if the input exceeds it, and otherwise `None`.
    pub fn get_exceeded_length_limit(self) -> Option<usize> {
        let limit =
            if self.is_yy() { 10 * MAX_SENTENCE_CHARACTERS } else { MAX_SENTENCE_CHARACTERS };
        self.as_str().chars().nth(limit).map(|_| limit)
    }
}
