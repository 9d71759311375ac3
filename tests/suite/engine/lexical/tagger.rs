use headward::engine::lexical::SentenceInput;
use itertools::Itertools;

use super::fixture::Fixture;

const CONFIG: &str = r#"
english-pos-tagger := enabled. post-model-path := "tags.hmm".
token-mapping := enabled. token-form-path := +FORM. token-postags-path := +TAGS.
token-posprobs-path := +PRBS. lexicon-tokens-path := TOKENS.
"#;
const TAGS: [&str; 7] = [".", "DT", "NN", "VB", "NNP", "NNS", "RB"];
const WORDS: &str = r#"words 2
0 "the" 9 1
> 1 DT 0.0
1 "hoot" 9 2
> 2 NN -0.7
> 3 VB -0.7
"#;

/// Returns a model with uniform transitions, except that `VB` is improbable after `DT`, and `NN`
/// after `DT NN`.
fn make_model() -> String {
    let count = TAGS.len();
    let mut text = format!("tags {count}\n");
    text.extend(TAGS.iter().enumerate().map(|(index, tag)| format!("{index} {tag} 9 -2.0\n")));
    text += &format!("\n{WORDS}\nhmm states {}\n", count * count);
    for (second, third) in (0..count).cartesian_product(0..count) {
        text += &format!("state {third} {second} {count}\n");
        for first in 0..count {
            let is_improbable = matches!((first, second, third), (_, 1, 3) | (1, 2, 2));
            text += &format!("> {first} {}\n", if is_improbable { -9 } else { -2 });
        }
    }
    text
}

fn make_fixture(model: &str) -> headward::Result<Fixture> {
    let generic = r#"name := word & [ TOKENS < [ +TAGS < "NNP" >, +PRBS < "1.0" > ] > ]."#;
    Fixture::new(CONFIG, &[("generic-lex-entry", generic)], &[("tags.hmm", model)])
}

fn get_tags(fixture: &mut Fixture, input: SentenceInput) -> String {
    let lattice = fixture.build_lattice(input).unwrap();
    lattice.input_tokens.iter().flat_map(|token| &token.tags).map(|(tag, _)| tag).join(" ")
}

#[test]
fn tags_depend_on_two_predecessors_and_on_the_shape_of_unknown_words() {
    let mut fixture = make_fixture(&make_model()).unwrap();
    for (sentence, expected) in [
        ("the hoot hoot", "DT NN VB"),
        ("(the) hoot!", "DT NN"),
        ("the owls", "DT NNS"),
        ("Owls Owls", "NNS NNP"),
        ("the oddly ly", "DT RB NN"),
        ("", ""),
    ] {
        assert_eq!(get_tags(&mut fixture, SentenceInput::Text(sentence)), expected, "{sentence}");
    }
}

#[test]
fn short_words_do_not_collide() {
    let words = (0..3).map(|_| 'a'..='z').multi_cartesian_product().map(String::from_iter);
    let words =
        words.enumerate().map(|(index, word)| (index, word, index % TAGS.len())).collect_vec();
    let records =
        words.iter().map(|(index, word, tag)| format!("{index} \"{word}\" 1 1\n> {tag} T 0\n"));
    let section = format!("words {}\n{}", words.len(), records.format(""));
    let grammar = make_fixture(&make_model().replace(WORDS, &section)).unwrap().grammar;
    let table = grammar.tagger_table().unwrap();
    for (_, word, tag) in words {
        assert_eq!(table.get_emission_scores(&word), Some(vec![(tag, 2.0)]), "{word}");
    }
}

#[test]
fn tags_select_generic_entries_except_in_yy_input() {
    let mut fixture = make_fixture(&make_model()).unwrap();
    assert_eq!(fixture.format_words("the Owl"), "1-2 name");
    assert_eq!(get_tags(&mut fixture, SentenceInput::Yy(r#"(1, 0, 1, 1, "Owl", 0, "null")"#)), "");
}

#[test]
fn a_malformed_model_is_reported_by_line() {
    for (model, expected) in [
        (make_model().replace("> 3 VB", "> 7 VB"), "tags.hmm:15: expected the index of a tag"),
        (make_model().replace("DT 0.0", "DT nan"), "tags.hmm:12: expected a log probability"),
        (make_model().replace("states 49", "states 50"), "is truncated"),
        ("tags 9999".to_owned(), "tags.hmm:1: expected a tag count"),
    ] {
        let error = make_fixture(&model).err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_model_that_was_not_downloaded_is_a_warning() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n";
    for (config, expected) in [
        (r#"english-pos-tagger := yes. post-model-path := "model"."#, "Git LFS"),
        (r#"english-pos-tagger := yes. post-model-path := "absent"."#, "not tagged"),
        (r#"maxent-model := "model"."#, "Git LFS"),
    ] {
        let grammar = Fixture::new(config, &[], &[("model", pointer)]).unwrap().grammar;
        assert!(grammar.warnings().join("\n").contains(expected), "{:?}", grammar.warnings());
        assert!(headward::pipeline::Parser::new(&grammar).unwrap().ranker().model().is_none());
    }
}
