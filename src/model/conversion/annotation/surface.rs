//! Records how the words of a sentence were written: their spacing, offsets and multi-word tokens.

use std::ops::Range;

use itertools::Itertools;

use super::scheme::AnnotationScheme;
use crate::formats::corpus::conllu::{ConlluSentence, MultiwordToken, NO_SPACE_AFTER};
use crate::formats::corpus::normalize_spelling;

/// A syntactic word as the user typed it.
pub struct SurfaceWord {
    /// Not empty, and without white space.
    pub form: String,
    /// Whether the next word follows without white space.
    pub is_joined: bool,
    /// The character offsets to write in MISC, if any.
    pub characters: Option<Range<usize>>,
}

/// Fills in the MISC column and the multi-word tokens of `sentence`, whose words are `surface`.
pub fn add_surface_tokens(
    scheme: &AnnotationScheme,
    sentence: &mut ConlluSentence,
    surface: &[SurfaceWord],
) {
    let words = &mut sentence.words;
    // The parts of a wrongly split word have spaces between them and follow each other.
    let mut is_interrupted = false;
    for index in 1..words.len() {
        is_interrupted =
            scheme.is_word_part(&words[index]) && (is_interrupted || surface[index - 1].is_joined);
        if let Some(label) = scheme.default_label.first().filter(|_| is_interrupted) {
            words[index].relation.clone_from(label);
        }
    }
    let mut start = 0;
    for end in 1..=words.len() {
        let is_clitic_next = surface[end - 1].is_joined
            && words.get(end).is_some_and(|next| {
                scheme.clitics.contains(&normalize_spelling(&next.form).to_lowercase())
                    && words[end - 1..=end]
                        .iter()
                        .all(|word| Some(&*word.upos) != scheme.get_punctuation_tag())
            });
        if is_clitic_next {
            continue;
        }
        let (first, last) = (&surface[start], &surface[end - 1]);
        let range = (first.characters.as_ref().zip(last.characters.as_ref()))
            .map(|(first, last)| format!("TokenRange={}:{}", first.start, last.end));
        let misc =
            last.is_joined.then(|| NO_SPACE_AFTER.to_owned()).into_iter().chain(range).join("|");
        if end - start > 1 {
            let form = surface[start..end].iter().map(|word| &*word.form).collect();
            sentence.multiword_tokens.push(MultiwordToken { words: start..end, form, misc });
        } else {
            words[start].misc = misc;
        }
        start = end;
    }
}
