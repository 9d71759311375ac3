//! Sentence splitting, tokenisation of web text, and character offsets.

use std::sync::LazyLock;

use headward::engine::grammar::Grammar;
use headward::{Corpus, Options, Parser, Source, TrainingOptions, UTF_8};
use itertools::Itertools;
use proptest::prelude::*;

use crate::common::{create_headward_command, create_seeded_config, load_owls_parser};

static ENGLISH: LazyLock<Parser> =
    LazyLock::new(|| Parser::with_model(&Grammar::bundled().unwrap(), None).unwrap());

fn split_text(parser: &Parser, text: &str) -> Vec<String> {
    parser.split_sentences(text).into_iter().map(|sentence| sentence.text).collect()
}

fn slice_characters(text: &str, span: std::ops::Range<usize>) -> String {
    text.chars().take(span.end).skip(span.start).collect()
}

#[test]
fn declared_abbreviations_end_no_sentence() {
    let sentences = [
        "Dr. Lee met J. Smith\nof Acme Inc. on Jan. 5.",
        "\"Was it in the U.S.?\"",
        "It was in the U.S.",
        "They left (early).",
        "2. A heading",
    ];
    assert_eq!(split_text(&ENGLISH, &sentences.join(" ")), sentences);
}

#[test]
fn a_blank_line_ends_a_paragraph_under_any_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let text = "A title\n \nOwls\nhoot. Owls see.\n".replace('\n', ending);
        let sentences = ENGLISH.split_sentences(&text);
        let starts = sentences.iter().map(|sentence| sentence.position.unwrap().starts_paragraph);
        assert_eq!(starts.collect_vec(), [true, true, false]);
        assert_eq!(sentences[1].text, format!("Owls{ending}hoot."));
    }
}

#[test]
fn a_grammar_without_declarations_splits_at_terminators() {
    let sentences = split_text(&load_owls_parser("config.tdl"), "Owls hoot! 梟が鳴く。夜だ。");
    assert_eq!(sentences, ["Owls hoot!", "梟が鳴く。", "夜だ。"]);
}

#[test]
fn boundaries_are_learned_from_paragraphs() {
    let format_sentence = |forms: [&str; 2]| {
        let [subject, verb] = forms;
        format!(
            "1\t{subject}\t_\t_\t_\t_\t2\tnsubj\t_\t_\n2\t{verb}\t_\t_\t_\t_\t0\troot\t_\t_\n\n"
        )
    };
    let paragraph = [["we", "sleep"], ["they", "left"]].map(format_sentence).concat();
    let mut corpus = Corpus::default();
    corpus.add_source(&Source::new("gold", format!("# newpar\n{paragraph}").repeat(20))).unwrap();
    let trained = ENGLISH.train(&corpus, &TrainingOptions::default()).unwrap().to_parser().unwrap();
    assert_eq!(split_text(&ENGLISH, "we sleep they left").len(), 1);
    assert_eq!(split_text(&trained, "we sleep they left"), ["we sleep", "they left"]);
}

#[test]
fn offsets_refer_to_the_text_before_normalisation() {
    let text = "Zoe\u{308} left.\r\n\r\nRene\u{301}e\r\ndidn’t say \"cafe\u{301}\".";
    let analysis = ENGLISH.parse_line(&ENGLISH.split_sentences(text)[1], &Options::default());
    assert_eq!(slice_characters(text, analysis.span()), analysis.input);
    let tokens = analysis.token_spans().into_iter().map(|span| slice_characters(text, span));
    assert_eq!(tokens.format(" ").to_string(), "Rene\u{301}e did n’t say \" cafe\u{301} \" .");
}

#[test]
fn a_malformed_byte_fails_only_its_sentence() {
    let bytes = &b"Owls hoot.\nOwls \xff hoot. Owls see."[..];
    let errors = ENGLISH.split_stream("input", bytes, UTF_8).map(|sentence| {
        sentence.unwrap().decoding_error.is_some_and(|error| error.to_string().contains("input:2"))
    });
    assert_eq!(errors.collect_vec(), [false, true, false]);
}

#[test]
fn web_text_is_tokenised_as_in_the_web_treebank() {
    for (text, expected) in [
        (
            "Mail a.b-c@d-e.org or see http://x.org/a-b?c=1.",
            "Mail a.b-c@d-e.org or see http://x.org/a-b?c=1 .",
        ),
        ("I dont know!!! :-)", "I do nt know !!! :-)"),
        ("a well-known non-profit and/or e-mail", "a well - known non-profit and / or e-mail"),
        ("Call 555-0134 on 3/4/2020 at 9-11am", "Call 555-0134 on 3/4/2020 at 9-11 am"),
    ] {
        assert_eq!(ENGLISH.parse(text).tokens.join(" "), expected);
    }
}

#[test]
fn json_has_offsets_lemmas_and_distances() {
    let mut command = create_headward_command();
    command.args(["parse", "--split-sentences", "-f", "jsonl", "Hello.\n\nWhat was\nshe eating?"]);
    let stdout = String::from_utf8(command.output().unwrap().stdout).unwrap();
    let record: serde_json::Value = serde_json::from_str(stdout.lines().nth(1).unwrap()).unwrap();
    assert_eq!(record["span"], serde_json::json!([8, 28]));
    let result = &record["results"][0];
    let describe_relation = |relation: &serde_json::Value| {
        format!("{} {}", relation["argument_span"], relation["long_distance"])
    };
    let relations = result["relations"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|relation| relation["predicate"] == 3);
    assert_eq!(relations.map(describe_relation).collect_vec(), ["[17,20] false", "[8,12] true"]);
    let predicates = result["arguments"]["predicates"].as_array().unwrap();
    assert!(
        predicates.iter().any(|predicate| predicate["lemma"] == "eat" && predicate["tag"] == "VBG")
    );
}

proptest! {
    #![proptest_config(create_seeded_config(200))]

    #[test]
    fn sentences_cover_the_text_however_it_arrives(text in "[Aa.!\"é。語 \r\n]{0,40}") {
        let mut splitter = ENGLISH.create_sentence_splitter();
        text.chars().for_each(|character| splitter.push_text(&character.to_string()));
        splitter.end_paragraph();
        let sentences = splitter.collect_vec();
        let texts = sentences.iter().map(|sentence| sentence.text.clone()).collect_vec();
        prop_assert_eq!(&texts, &split_text(&ENGLISH, &text));
        prop_assert_eq!(texts.concat().split_whitespace().join(""), text.split_whitespace().join(""));
        for sentence in sentences {
            let start = sentence.position.unwrap().offset;
            let span = start..start + sentence.text.chars().count();
            prop_assert_eq!(slice_characters(&text, span), sentence.text);
        }
    }
}
