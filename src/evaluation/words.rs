//! The measures that compare a predicted CoNLL-U word with its gold word.

use itertools::Itertools;

use super::measure::Measure;
use crate::formats::corpus::conllu::ConlluWord;

/// The features that UD's scorer compares.
const UNIVERSAL_FEATURES: [&str; 21] = [
    "PronType", "NumType", "Poss", "Reflex", "Foreign", "Abbr", "Gender", "Animacy", "Number",
    "Case", "Definite", "Degree", "VerbForm", "Mood", "Tense", "Aspect", "Voice", "Evident",
    "Polarity", "Person", "Polite",
];

/// Takes a gold word, a predicted word and whether their heads correspond.
type WordComparison = fn(&ConlluWord, &ConlluWord, bool) -> bool;

fn list_universal_features(word: &ConlluWord) -> Vec<&str> {
    let is_universal = |feature: &&str| {
        feature.split_once('=').is_some_and(|(name, _)| UNIVERSAL_FEATURES.contains(&name))
    };
    word.features.split('|').filter(is_universal).sorted().collect()
}

/// Returns the measures of the `gold` words. Subtypes of relations do not count, and a gold word
/// without a lemma accepts any. Gold that has neither lemmas nor features is scored on neither.
pub fn list_word_measures<'a>(
    mut gold: impl Iterator<Item = &'a ConlluWord>,
) -> Vec<(Measure, WordComparison)> {
    let mut measures: Vec<(Measure, WordComparison)> = vec![
        (Measure::Las, |gold, word, has_gold_head| {
            has_gold_head && gold.universal_relation() == word.universal_relation()
        }),
        (Measure::Uas, |_, _, has_gold_head| has_gold_head),
        (Measure::UniversalTags, |gold, word, _| gold.upos == word.upos),
    ];
    if gold.any(|word| !word.lemma.is_empty() || !word.features.is_empty()) {
        measures.push((Measure::Features, |gold, word, _| {
            list_universal_features(gold) == list_universal_features(word)
        }));
        measures.push((Measure::Lemmas, |gold, word, _| {
            gold.lemma.is_empty() || gold.lemma == word.lemma
        }));
    }
    measures
}
