//! Predicts a lemma as an edit script: a change of case, a suffix to remove and one to append.
//!
//! The number before `=>` is the stored template id.

use super::forms::SentenceForms;
use crate::formats::corpus::conllu::ConlluWord;
use crate::ml::{FeatureSink, add_features, hash_text};
use crate::model::conversion::model::{Chooser, TEMPLATES};

/// A form in lower case, as it was typed, and with only an initial capital.
pub struct CaseVariants([String; 3]);

impl CaseVariants {
    pub fn new(form: &str) -> Self {
        let lowercase = form.to_lowercase();
        let mut rest = lowercase.chars();
        let capitalized =
            rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).collect();
        Self([lowercase, form.into(), capitalized])
    }

    /// Returns the shortest script that gives `lemma`: the index of a variant, the suffix to remove,
    /// a tab and the suffix to append.
    pub fn derive_script(&self, lemma: &str) -> String {
        let measure_prefix = |variant: &String| -> usize {
            let pairs = variant.chars().zip(lemma.chars());
            pairs.take_while(|(left, right)| left == right).map(|(left, _)| left.len_utf8()).sum()
        };
        let lengths = self.0.iter().map(measure_prefix).enumerate();
        let (index, length) = lengths.rev().max_by_key(|&(_, length)| length).unwrap_or_default();
        format!("{index}{}\t{}", &self.0[index][length..], &lemma[length..])
    }

    /// Returns the result of `script`, if that is the script that the result would be given.
    fn apply_script(&self, script: &str) -> Option<String> {
        let variant = self.0.get(usize::from(script.bytes().next()?.checked_sub(b'0')?))?;
        let (removed, appended) = script[1..].split_once('\t')?;
        let lemma = [variant.strip_suffix(removed)?, appended].concat();
        (!lemma.is_empty() && self.derive_script(&lemma) == script).then_some(lemma)
    }
}

pub fn format_lemma_task(style: u8, word: &ConlluWord) -> String {
    format!("lemmas {style} {}", word.upos)
}

/// Returns the lemma of `word`, which is at `index`, among those that `is_allowed`. While `chooser`
/// is recording, the lemma that `word` already has is the gold.
pub fn select_lemma(
    chooser: &mut Chooser,
    forms: &SentenceForms,
    (index, word): (usize, &ConlluWord),
    declared: Option<String>,
    is_allowed: impl Fn(&str) -> bool,
) -> Option<String> {
    let (task, variants) = (format_lemma_task(chooser.style, word), CaseVariants::new(&word.form));
    let (mut candidates, mut lemmas) = (Vec::new(), Vec::new());
    for (id, script) in chooser.list_classes(&task) {
        if let Some(lemma) = variants.apply_script(script).filter(|lemma| is_allowed(lemma)) {
            candidates.push((id, script));
            lemmas.push(lemma);
        }
    }
    let gold = chooser.is_recording().then(|| variants.derive_script(&word.lemma));
    let declared = declared.filter(|lemma| is_allowed(lemma));
    // The grammar knows an irregular form that the treebank lacks.
    let is_known = |lemma: &String| {
        lemmas.contains(lemma)
            || lemma.to_lowercase() == variants.0[0]
            || !word.form.contains(char::is_alphabetic)
    };
    if gold.is_none() && declared.as_ref().is_some_and(|lemma| !is_known(lemma)) {
        return declared;
    }
    let selected = chooser.select_class(&task, &candidates, gold.as_deref(), || {
        let (current, tag) = (forms.get_word(index, 0), hash_text(&word.xpos));
        let mut features = Vec::with_capacity(12);
        add_features!(features, TEMPLATES;
            0 => [tag],
            1 => [current.word],
            2 => [current.form, tag],
            3 => [current.shape, u64::from(index == 0), forms.capitalization],
            4 => [current.suffixes[1], tag],
            5 => [current.suffixes[2], tag],
            6 => [current.suffixes[3], tag],
            7 => [current.suffixes[4], tag],
            8 => [hash_text(&word.features)],
            9 => [current.word, hash_text(&word.relation)],
            10 => [current.shape, forms.get_word(index, -1).shape, forms.get_word(index, 1).shape],
            12 => [current.listed_tags, tag],
        );
        if let Some(lemma) = &declared {
            add_features!(features, TEMPLATES; 11 => [hash_text(&variants.derive_script(lemma))]);
        }
        features
    });
    let form = || Some(word.form.clone()).filter(|form| is_allowed(form));
    selected.map(|index| lemmas.swap_remove(index)).or(declared).or_else(form)
}
