//! Converts between the spellings that treebanks use for the same word.

use std::borrow::Cow;

const BRACKET_NAMES: [(&str, &str); 6] = [
    ("(", "-LRB-"),
    (")", "-RRB-"),
    ("[", "-LSB-"),
    ("]", "-RSB-"),
    ("{", "-LCB-"),
    ("}", "-RCB-"),
];

const SPELLING_VARIANTS: [(&str, &str); 9] = [
    ("“", "\""),
    ("”", "\""),
    ("``", "\""),
    ("''", "\""),
    ("‘", "'"),
    ("’", "'"),
    ("`", "'"),
    ("\\/", "/"),
    ("\\*", "*"),
];

/// Returns `word` without Penn escapes, typographic quotes and whitespace, for comparison.
pub fn normalize_spelling(word: &str) -> Cow<'_, str> {
    let names = BRACKET_NAMES.iter().map(|&(bracket, name)| (name, bracket));
    replace_whitespace(replace_all(word, names.chain(SPELLING_VARIANTS)))
}

/// Returns `tokens` with brackets and quotes spelt as in the Penn Treebank. Other tokens, and those
/// that are already spelt so, are unchanged.
pub fn to_penn_spellings(tokens: &[impl AsRef<str>]) -> Vec<String> {
    let mut spellings = Vec::with_capacity(tokens.len());
    let mut is_in_quotation = false;
    for (index, token) in tokens.iter().enumerate() {
        let spelling = match token.as_ref() {
            "\"" if is_in_quotation || closes_earlier_quotation(tokens, index) => "''".into(),
            "\"" | "“" => "``".into(),
            "”" => "''".into(),
            "‘" => "`".into(),
            other => replace_all(other, BRACKET_NAMES.into_iter().chain([("’", "'")])),
        };
        is_in_quotation = spelling == "``" || is_in_quotation && spelling != "''";
        spellings.push(spelling.into_owned());
    }
    spellings
}

/// Whether the straight quote at `index`, which follows no opening quote, ends a quotation that
/// began in an earlier sentence.
fn closes_earlier_quotation(tokens: &[impl AsRef<str>], index: usize) -> bool {
    let is_word = |token: &str| token.contains(char::is_alphanumeric);
    let mut following = tokens[index + 1..].iter().map(AsRef::as_ref);
    let Some(previous) = tokens[..index].last().map(AsRef::as_ref) else { return false };
    let is_unpaired = tokens.iter().filter(|token| token.as_ref() == "\"").count() % 2 == 1;
    let precedes_capital =
        following.clone().take(1).any(|next| next.starts_with(char::is_uppercase));
    let is_first = tokens[..index].iter().all(|token| token.as_ref() != "\"");
    let follows_stop = matches!(previous, "," | "." | "?" | "!");
    !following.any(is_word) || is_first && is_unpaired && follows_stop && !precedes_capital
}

/// Whether `left` and `right` have the same words under [`normalize_spelling`].
pub fn are_words_equivalent(left: &[impl AsRef<str>], right: &[impl AsRef<str>]) -> bool {
    left.len() == right.len()
        && left.iter().zip(right).all(|(left_word, right_word)| {
            normalize_spelling(left_word.as_ref()) == normalize_spelling(right_word.as_ref())
        })
}

/// Escapes parentheses and whitespace in `text`, so that it is one symbol of a bracketing.
pub fn escape_symbol(text: &str) -> Cow<'_, str> {
    replace_whitespace(replace_all(text, BRACKET_NAMES[..2].iter().copied()))
}

pub(super) fn replace_whitespace(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains(char::is_whitespace) {
        text.replace(char::is_whitespace, "_").into()
    } else {
        text
    }
}

fn replace_all<'a>(
    text: &'a str,
    pairs: impl Iterator<Item = (&'static str, &'static str)>,
) -> Cow<'a, str> {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return text.into();
    }
    pairs.fold(
        text.into(),
        |text, (from, to)| {
            if text.contains(from) { text.replace(from, to).into() } else { text }
        },
    )
}
