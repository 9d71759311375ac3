//! Converts brackets and quotes to their Penn spellings, so that a model has one token for each.

use super::token::{InputToken, SurfaceToken};
use crate::engine::grammar::{Grammar, fold_case};
use crate::formats::corpus::{normalize_spelling, to_penn_spellings};

/// Converts `surface_tokens` and the corresponding `input_tokens`. Returns the original text of
/// each of `surface_tokens`, or an empty vector if none has a different Penn spelling.
///
/// This applies only if `grammar` declares a conversion, because its models are then trained on
/// treebank tokens. A grammar with token mapping normalizes its tokens itself.
pub fn apply_penn_spellings(
    grammar: &Grammar,
    input_tokens: &mut [InputToken],
    surface_tokens: &mut [SurfaceToken],
) -> Vec<String> {
    if grammar.config().conversion.value.0.is_empty() || grammar.config().token_mapping.value {
        return Vec::new();
    }
    let original_texts: Vec<_> = surface_tokens.iter().map(|token| token.text.clone()).collect();
    let spellings = to_penn_spellings(&original_texts);
    if spellings == original_texts {
        return Vec::new();
    }
    let is_listed = |form: &str| !grammar.find_entries_by_last_word(&fold_case(form)).is_empty();
    for (token, spelling) in surface_tokens.iter_mut().zip(spellings) {
        // A token is unchanged if the lexicon lists only its original spelling.
        if !is_listed(&token.text)
            || is_listed(&spelling)
            || is_listed(&normalize_spelling(&spelling))
        {
            token.text = spelling;
        }
    }
    for token in input_tokens {
        let index = token.vertices.start as usize;
        if original_texts.get(index) == Some(&token.form) {
            token.form.clone_from(&surface_tokens[index].text);
        }
    }
    original_texts
}
