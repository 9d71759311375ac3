//! Applies the classifiers of words to a sentence, and records their training examples.

use super::features::{
    extract_tree_features, find_external_tag, format_feature_task, insert_feature,
};
use super::forms::SentenceForms;
use super::lemmas::{CaseVariants, format_lemma_task, select_lemma};
use super::tags::{
    STYLE_TASK, extract_context_features, format_style, format_tag_class, format_tag_task,
    select_style,
};
use crate::files;
use crate::formats::corpus::conllu::{ConlluSentence, ConlluWord};
use crate::ml::hash_text;
use crate::model::conversion::annotation::{AnnotationScheme, list_dependents};
use crate::model::conversion::lexicon::ConversionLexicon;
use crate::model::conversion::model::{Chooser, TaskInventory};

/// Adds the styles of `sentences` to `tasks`, and the tags, features and edit scripts of each style.
pub fn collect_word_tasks<'a>(
    tasks: &mut TaskInventory,
    sentences: impl Iterator<Item = &'a ConlluSentence>,
) {
    let sentences: Vec<_> =
        sentences.map(|sentence| (format_style(&sentence.words), &sentence.words)).collect();
    tasks.add_tasks(sentences.iter().map(|(style, _)| (STYLE_TASK.into(), style.clone())));
    let styles: Vec<_> =
        tasks.iterate_classes(STYLE_TASK).map(|(id, name)| (id, name.to_owned())).collect();
    for (style, name) in styles {
        let words = || {
            let sentences = sentences.iter().filter(|(style, _)| *style == name);
            sentences.flat_map(|(_, words)| words.iter()).filter(|word| !word.upos.is_empty())
        };
        tasks.add_tasks(words().map(|word| (format_tag_task(style), format_tag_class(word))));
        tasks.add_tasks(
            words().map(|word| (format_feature_task(style, word), word.features.clone())),
        );
        tasks.add_tasks(words().filter(|word| !word.lemma.is_empty()).map(|word| {
            (
                format_lemma_task(style, word),
                CaseVariants::new(&word.form).derive_script(&word.lemma),
            )
        }));
    }
}

/// Records the examples of the gold `words` that need no reading.
pub fn record_gold_words(
    lexicon: &ConversionLexicon,
    scheme: &AnnotationScheme,
    chooser: &mut Chooser,
    words: &[ConlluWord],
) {
    let forms = SentenceForms::new(lexicon, words.iter().map(|word| &*word.form));
    select_style(chooser, &forms, Some(words));
    let (tag_task, dependents) = (format_tag_task(chooser.style), list_dependents(words));
    let (tag_classes, mut history) = (chooser.list_classes(&tag_task), [0; 2]);
    for (index, word) in words.iter().enumerate() {
        let class = format_tag_class(word);
        chooser.select_class(&tag_task, &tag_classes, Some(&class), || {
            extract_context_features(&forms, index, history)
        });
        history = [hash_text(&class), history[0]];
        let task = format_feature_task(chooser.style, word);
        chooser.select_class(&task, &chooser.list_classes(&task), Some(&word.features), || {
            extract_tree_features(scheme, &forms, words, &dependents, index)
        });
        select_lemma(chooser, &forms, (index, word), None, |_| true);
    }
}

/// Records the examples of the `gold` words that use a reading: its `stems` and its features.
pub fn record_reading<'a>(
    scheme: &AnnotationScheme,
    chooser: &mut Chooser,
    forms: &SentenceForms,
    gold: &[ConlluWord],
    stems: impl Iterator<Item = Option<&'a str>>,
    extract_reading_features: impl Fn(usize) -> Vec<u64>,
) {
    let task = format_tag_task(chooser.style);
    let classes = chooser.list_classes(&task);
    for ((index, word), stem) in gold.iter().enumerate().zip(stems) {
        let class = format_tag_class(word);
        chooser.select_class(&task, &classes, Some(&class), || extract_reading_features(index));
        select_lemma(chooser, forms, (index, word), scheme.find_declared_lemma(word, stem), |_| {
            true
        });
    }
}

/// Fills in the features and lemmas of `words`, and replaces the tags that their arcs exclude.
pub fn add_features_and_lemmas(
    scheme: &AnnotationScheme,
    chooser: &mut Chooser,
    forms: &SentenceForms,
    stems: &[Option<&str>],
    words: &mut [ConlluWord],
) {
    let dependents = list_dependents(words);
    for index in 0..words.len() {
        if let [_, tag, ..] = &scheme.word_part[..]
            && scheme.is_word_part(&words[index])
        {
            words[index].upos.clone_from(tag);
            continue;
        }
        let mut features = select_features(scheme, chooser, forms, words, &dependents, index);
        if features.is_none()
            && let Some(tag) = find_replacement_tag(scheme, words, index, &dependents[index])
        {
            words[index].upos = tag.into();
            features = select_features(scheme, chooser, forms, words, &dependents, index);
        }
        let has_parts = dependents[index].iter().any(|&other| scheme.is_word_part(&words[other]));
        let word = &mut words[index];
        word.features = match (features.unwrap_or_default(), scheme.word_part.get(2)) {
            (features, Some(feature)) if has_parts => insert_feature(features, feature),
            (features, _) => features.into(),
        };
        let declared = scheme.find_declared_lemma(word, stems[index]);
        let is_allowed = |lemma: &str| scheme.allows_lemma(word, lemma);
        let lemma = select_lemma(chooser, forms, (index, word), declared, is_allowed);
        word.lemma = files::compose(&lemma.unwrap_or_default()).into();
    }
}

/// Returns the features of the word at `index`, or `None` if all that its tag allows conflict with
/// its arcs. The external tag of a fixed expression replaces the word's own in that test.
fn select_features<'m>(
    scheme: &AnnotationScheme,
    chooser: &mut Chooser<'m>,
    forms: &SentenceForms,
    words: &[ConlluWord],
    dependents: &[Vec<usize>],
    index: usize,
) -> Option<&'m str> {
    let allows_tag = |tag| scheme.allows_tag(words, index, &dependents[index], tag);
    let is_tag_allowed = allows_tag(&words[index].upos);
    let heads_expression = (dependents[index].iter())
        .any(|&other| scheme.head_tags.find_values(&words[other].relation).is_some());
    let task = format_feature_task(chooser.style, &words[index]);
    let mut candidates = chooser.list_classes(&task);
    candidates.retain(|(_, features)| match find_external_tag(features) {
        Some(tag) => (is_tag_allowed || heads_expression) && allows_tag(tag),
        None => is_tag_allowed,
    });
    let selected = chooser.select_class(&task, &candidates, None, || {
        extract_tree_features(scheme, forms, words, dependents, index)
    });
    selected.map(|index| candidates[index].1).or(is_tag_allowed.then_some(""))
}

/// Returns the first declared tag that suits all arcs of the word at `index`.
fn find_replacement_tag<'s>(
    scheme: &'s AnnotationScheme,
    words: &[ConlluWord],
    index: usize,
    dependents: &[usize],
) -> Option<&'s str> {
    let head_tags =
        dependents.iter().filter_map(|&other| scheme.head_tags.find_values(&words[other].relation));
    let lists = scheme.tags.find_values(&words[index].relation).into_iter().chain(head_tags);
    let mut tags = lists.flatten().map(String::as_str);
    tags.find(|tag| scheme.allows_tag(words, index, dependents, tag))
}
