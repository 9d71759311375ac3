//! The English declarations for CoNLL-U and traces, and the classifiers of words.

use std::sync::LazyLock;

use headward::model::conversion::RelationExtractor;
use headward::{ConlluSentence, ConlluWord, Corpus, Options, Parser, Source, TrainingOptions};
use itertools::Itertools;
use proptest::prelude::*;

use crate::common::create_seeded_config;

static ENGLISH: LazyLock<Parser> = LazyLock::new(|| Parser::bundled().unwrap());

fn convert_text(text: &str) -> ConlluSentence {
    ENGLISH.parse(text).dependencies().unwrap()
}

fn format_column(sentence: &ConlluSentence, format_word: impl Fn(&ConlluWord) -> String) -> String {
    sentence.words.iter().map(format_word).join(" ")
}

/// Returns the enhanced arcs of the word `form`, each as `head:label`.
fn format_enhanced_arcs(text: &str, form: &str) -> String {
    let words = convert_text(text).words;
    let arcs = words.iter().find(|word| word.form == form).unwrap().enhanced.iter();
    arcs.map(|(head, label)| format!("{}:{label}", words[head - 1].form)).join(" ")
}

#[test]
fn the_tokens_spell_the_input() {
    let text = "She didn’t see Kim's \"old\" dog (in China).";
    let sentence = convert_text(text);
    assert_eq!(sentence.text(), text);
    let tokens = sentence.multiword_tokens.iter().map(|token| (token.words.clone(), &*token.form));
    assert_eq!(tokens.collect_vec(), [(1..3, "didn’t"), (4..6, "Kim's")]);
    let mut corpus = Corpus::default();
    corpus.add_source(&Source::new("written", sentence.to_string())).unwrap();
    assert_eq!(corpus.sentences[0].dependencies, Some(sentence));
}

#[test]
fn characters_that_the_validator_rejects_are_replaced() {
    assert_eq!(convert_text("Kim\u{1} left\u{fffd}").text(), "Kim□ left□");
}

#[test]
fn lemmas_undo_inflection_and_keep_the_case_of_names() {
    let lemmas =
        format_column(&convert_text("The children were in China."), |word| word.lemma.clone());
    assert_eq!(lemmas, "the child be in China .");
}

#[test]
fn punctuation_depends_on_the_phrase_that_it_separates() {
    let sentence = convert_text("If it rains, we will buy apples, pears and plums.");
    let marks = sentence.words.iter().filter(|word| word.relation == "punct");
    let heads = marks.map(|word| &sentence.words[word.head - 1].form);
    assert_eq!(heads.collect_vec(), ["rains", "pears", "buy"]);
}

#[test]
fn the_enhanced_graph_has_control_relatives_and_coordination() {
    for (text, form, expected) in [
        ("She wants to leave.", "She", "wants:nsubj leave:nsubj:xsubj"),
        ("I like the book that she wrote.", "book", "like:obj wrote:obj"),
        ("I like the book which she wrote.", "which", "book:ref"),
        ("I like the book she wrote.", "book", "like:obj wrote:obj"),
        ("She opened the door and left.", "She", "opened:nsubj left:nsubj"),
        ("We saw cats and dogs.", "dogs", "saw:obj cats:conj:and"),
        ("She slept in the garden.", "garden", "slept:obl:in"),
    ] {
        assert_eq!(format_enhanced_arcs(text, form), expected, "{text}");
    }
}

#[test]
fn tags_features_and_edit_scripts_are_learned() {
    let format_sentence = |(noun, verb): (&str, &str)| {
        format!(
            "1\t{noun}s\t{noun}\tNOUN\tN\tNumber=Plur\t2\tnsubj\t_\t_\n\
             2\t{verb}ed\t{verb}\tVERB\tV\tTense=Past\t0\troot\t_\t_\n\n"
        )
    };
    let pairs =
        ["dog", "cat", "bird", "girl"].into_iter().cartesian_product(["walk", "jump", "talk"]);
    let mut corpus = Corpus::default();
    corpus.add_source(&Source::new("gold", pairs.map(format_sentence).join(""))).unwrap();
    let trained = ENGLISH.train(&corpus, &TrainingOptions::default()).unwrap().to_parser().unwrap();
    let sentence = trained.parse("wugs blicked").dependencies().unwrap();
    let columns =
        format_column(&sentence, |word| format!("{}/{}/{}", word.lemma, word.xpos, word.features));
    assert_eq!(columns, "wug/N/Number=Plur blick/V/Tense=Past");
}

#[test]
fn traces_follow_penn_conventions() {
    let options = Options { traces: true, ..Options::default() };
    let extractor = RelationExtractor::new(ENGLISH.grammar()).unwrap().unwrap();
    for (text, expected) in [
        (
            "What do you want to drink?",
            "(S (NP-SBJ (-NONE- *-2)) (VP (TO to) (VP (VB drink) (NP (-NONE- *T*-1)))))",
        ),
        (
            "The car was sold by Kim.",
            "(VBN sold) (NP (-NONE- *-1)) (PP (IN by) (NP-LGS (NNP Kim)))",
        ),
        (
            "I like the book she wrote.",
            "(WHNP-1 (-NONE- 0)) (S (NP-SBJ (PRP she)) (VP (VBD wrote) (NP (-NONE- *T*-1))))",
        ),
        ("Beans, I like.", "(NP-TPC-1 (NNS Beans))"),
        ("She is happy.", "(ADJP-PRD (JJ happy))"),
    ] {
        let analysis = ENGLISH.parse_with(text, &options);
        let (reading, tree) = analysis.best().map(|best| (best, best.brackets().unwrap())).unwrap();
        assert!(tree.to_string().contains(expected), "{tree}");
        let relations = reading.located_relations().unwrap();
        for extracted in extractor.extract_relations(&tree).unwrap().relations {
            let located = relations.iter().find(|located| {
                let relation = &located.relation;
                (relation.predicate, &*relation.role, relation.argument)
                    == (extracted.predicate, &*extracted.role, extracted.argument)
            });
            assert_eq!(
                located.and_then(|located| located.is_long_distance),
                Some(extracted.is_long_distance),
                "{tree}"
            );
        }
    }
}

/// Asserts the structural constraints of UD's validator that conversion could violate.
fn assert_valid_tree(sentence: &ConlluSentence) {
    let words = &sentence.words;
    assert_eq!(words.iter().filter(|word| word.head == 0).count(), 1, "{sentence}");
    for (index, word) in words.iter().enumerate() {
        assert_eq!(word.head == 0, word.relation == "root", "{sentence}");
        assert!(!word.enhanced.is_empty() && !word.upos.is_empty(), "{sentence}");
        let Some(head) = word.head_index() else { continue };
        assert_eq!(word.upos == "PUNCT", word.relation == "punct", "{sentence}");
        assert!(
            head < index || !["conj", "flat", "fixed", "appos"].contains(&&*word.relation),
            "{sentence}"
        );
        assert!(words[head].relation != "punct", "{sentence}");
        let span = head.min(index)..=head.max(index);
        let stays_inside =
            |inner: usize| words[inner].head_index().is_some_and(|head| span.contains(&head));
        assert!(
            word.relation != "punct" || (span.start() + 1..*span.end()).all(stays_inside),
            "{sentence}"
        );
    }
}

proptest! {
    #![proptest_config(create_seeded_config(150))]

    #[test]
    fn any_reading_and_any_failure_gives_a_valid_tree(
        text in "((who|is|to|and|not|the|dog|saw|Kim|'s|it|in|[,.()\"-]) ){1,9}",
        strict: bool,
    ) {
        let analysis = ENGLISH.parse_with(&text, &Options { readings: 5, strict, ..Options::default() });
        assert_valid_tree(&analysis.dependencies().unwrap());
        analysis.readings().for_each(|reading| assert_valid_tree(&reading.dependencies().unwrap()));
    }
}
