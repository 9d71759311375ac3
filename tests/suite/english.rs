//! Tests of the bundled English grammar, against `treebank/` and sentences that no model has seen.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use headward::formats::corpus::{Corpus, GoldSentence};
use headward::{Analysis, Form, Options, Parser, Reading, Status};

/// A grammatical sentence must have its relations in one of this many best readings.
const MAX_READING_COUNT: usize = 300;

static ENGLISH: LazyLock<Parser> = LazyLock::new(|| Parser::bundled().unwrap());

fn read_corpus(path: &str) -> Corpus {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    Corpus::read(&[path], headward::files::UTF_8).unwrap()
}

fn create_strict_options() -> Options {
    Options { strict: true, ..Options::default() }
}

/// Counting turns off the beams, so that the readings depend on the grammar and not the model.
fn disable_pruning(options: Options) -> Options {
    Options { readings: MAX_READING_COUNT, count: true, ..options }
}

fn parse_gold(gold: &GoldSentence, options: &Options) -> Analysis {
    let form = if gold.tree.is_some() { Form::Tokenized } else { Form::Text };
    ENGLISH.parse_with(&gold.input.text(), &Options { form, ..options.clone() })
}

fn has_relations(reading: Reading, gold: &GoldSentence) -> bool {
    let actual = reading.arguments().unwrap_or_default().relations();
    gold.relations.iter().all(|expected| {
        let expected =
            expected.resolve_tokens(&reading.analysis().tokens).expect("the words of a relation");
        let expected = (expected.predicate, &*expected.role, expected.argument);
        actual
            .iter()
            .any(|relation| (relation.predicate, &*relation.role, relation.argument) == expected)
    })
}

/// Returns the sentences for which no reading has all the gold relations.
fn list_missed_sentences(sentences: &[GoldSentence], options: &Options) -> Vec<String> {
    let is_missed = |gold: &&GoldSentence| {
        let analysis = parse_gold(gold, options);
        analysis.status != Status::Ok
            || !analysis.readings().any(|reading| has_relations(reading, gold))
    };
    sentences.iter().filter(is_missed).map(|gold| gold.input.text()).collect()
}

/// Returns the relations of the best strict reading, with words in lower case.
fn get_best_relations(sentence: &str) -> BTreeSet<String> {
    let analysis = ENGLISH.parse_with(sentence, &create_strict_options());
    let get_word = |token: usize| analysis.tokens[token].to_lowercase();
    let actual = analysis.best().expect(sentence).arguments().unwrap_or_default().relations();
    let format_relation = |relation: &headward::Relation| {
        format!(
            "{} {} {}",
            get_word(relation.predicate),
            relation.role,
            get_word(relation.argument)
        )
    };
    actual.iter().map(format_relation).collect()
}

#[test]
fn every_treebank_sentence_has_its_reading() {
    let sentences = read_corpus("treebank").sentences;
    let missed = list_missed_sentences(&sentences, &disable_pruning(Options::default()));
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn unseen_sentences_have_their_reading_and_95_percent_rank_it_first() {
    let sentences = read_corpus("tests/english/unseen.tsv").sentences;
    let underived = list_missed_sentences(&sentences, &disable_pruning(create_strict_options()));
    assert!(underived.is_empty(), "{underived:#?}");
    let misranked = list_missed_sentences(&sentences, &create_strict_options());
    assert!(misranked.len() * 20 <= sentences.len(), "{misranked:#?}");
}

#[test]
fn unseen_constructions_have_their_reading_and_94_percent_rank_it_first() {
    let sentences = read_corpus("tests/english/constructions.tsv").sentences;
    let underived = list_missed_sentences(&sentences, &disable_pruning(Options::default()));
    assert!(underived.is_empty(), "{underived:#?}");
    let misranked = list_missed_sentences(&sentences, &Options::default());
    assert!(misranked.len() * 100 <= sentences.len() * 6, "{misranked:#?}");
}

#[test]
fn ungrammatical_sentences_have_no_strict_reading() {
    for path in ["treebank", "tests/english/unseen.tsv"] {
        let ungrammatical = read_corpus(path).ungrammatical;
        assert!(!ungrammatical.is_empty());
        let accepted = ungrammatical
            .iter()
            .filter(|gold| parse_gold(gold, &create_strict_options()).best().is_some());
        let accepted: Vec<_> = accepted.map(|gold| gold.input.text()).collect();
        assert!(accepted.is_empty(), "{accepted:#?}");
    }
}

#[test]
fn control_and_extraction_share_their_arguments() {
    let expected = ["drink ARG1 you", "drink ARG2 what", "want ARG1 you", "want ARG2 drink"];
    assert_eq!(get_best_relations("What do you want to drink?"), expected.map(String::from).into());
}

#[test]
fn a_passive_has_the_relations_of_its_active() {
    assert_eq!(
        get_best_relations("A bee stung the boy."),
        get_best_relations("The boy was stung by a bee.")
    );
}

#[test]
fn capitals_punctuation_and_contractions_change_no_relation() {
    let expected_relations = get_best_relations("We have sold the house that you liked.");
    for typed in [
        "we have sold the house that you liked",
        "We've sold the house that you liked!",
        "we’ve sold the house that you liked .",
        "WE HAVE SOLD THE HOUSE THAT YOU LIKED",
    ] {
        assert_eq!(get_best_relations(typed), expected_relations, "{typed}");
    }
}

#[test]
fn straight_quotation_marks_open_or_close() {
    let analysis = ENGLISH.parse("\"She said 'no',\" he wrote.");
    assert_eq!(analysis.tokens.join(" "), "`` She said ` no ' , '' he wrote .");
}

#[test]
fn a_gerund_after_without_has_the_subject_of_its_clause() {
    assert!(get_best_relations("She left without paying.").contains("paying ARG1 she"));
    assert!(!get_best_relations("She left without him knowing.").contains("knowing ARG1 she"));
}

#[test]
fn errors_are_repaired_and_the_repair_is_named() {
    for (sentence, repair) in [
        ("They is happy.", "subject_repair"),
        ("Does they know her?", "inverted_subject_repair"),
        ("We must to leave it.", "verb_form_repair"),
        ("Do she know them?", "inverted_subject_repair"),
        ("She must to see them.", "verb_form_repair"),
    ] {
        let analysis = ENGLISH.parse(sentence);
        assert_eq!(analysis.best().expect(sentence).repairs(), [repair], "{sentence}");
    }
}

#[test]
fn marginal_constructions_are_neither_strict_nor_repaired() {
    for sentence in ["The rich pay less.", "She sat reading.", "Give the wall a coat."] {
        assert!(ENGLISH.parse_with(sentence, &create_strict_options()).best().is_none());
        let analysis = ENGLISH.parse(sentence);
        assert_eq!(analysis.status, Status::Ok, "{sentence}");
        assert!(analysis.best().unwrap().repairs().is_empty(), "{sentence}");
    }
}

#[test]
fn a_raised_object_has_a_role_only_in_its_predicate() {
    let expected = ["expect ARG1 we", "expect ARG2 win", "win ARG1 her"];
    assert_eq!(get_best_relations("We expect her to win."), expected.map(String::from).into());
}

#[test]
fn web_text_has_a_complete_reading() {
    for sentence in [
        "Great food, will come again!!!",
        "See http://example.com/menu :)",
        "Mayor to resign",
        "2. We liked the staff.",
        "Kim Lee Acme Inc. kim@example.com",
        "i dont think u should go",
    ] {
        let analysis = ENGLISH.parse(sentence);
        assert_eq!(analysis.status, Status::Ok, "{sentence}");
        assert!(analysis.best().unwrap().repairs().is_empty(), "{sentence}");
    }
}

#[test]
fn improbable_acquired_entries_of_listed_words_add_no_readings() {
    let options = Options { count: true, ..Options::default() };
    let count = ENGLISH.parse_with("I saw a man with a telescope.", &options).count.unwrap();
    assert!(count < 30_u32.into(), "{count}");
}
