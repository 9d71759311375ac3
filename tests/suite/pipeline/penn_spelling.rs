//! Brackets and quotes give one analysis however they are spelt.

use headward::{Form, Options, Parser, Status};

use crate::common::load_owls_parser;

#[test]
fn typed_and_penn_spellings_give_the_same_analysis() {
    let parser = Parser::bundled().unwrap();
    let options = Options { form: Form::Tokenized, ..Options::default() };
    let describe_best = |sentence: &str| {
        let analysis = parser.parse_with(sentence, &options);
        assert_eq!(analysis.tokens.join(" "), sentence);
        let best = analysis.best().unwrap();
        let words = best.dependencies().unwrap().words.into_iter();
        let arcs = Vec::from_iter(words.map(|word| (word.xpos, word.head, word.relation)));
        (best.probability(), best.arguments().unwrap().relations(), arcs)
    };
    for (typed, penn) in [
        ("Kim left ( yesterday ) .", "Kim left -LRB- yesterday -RRB- ."),
        ("Kim [ a nurse ] is n’t here .", "Kim -LSB- a nurse -RSB- is n't here ."),
        ("“ Kim ’s dog left , ” I said .", "`` Kim 's dog left , '' I said ."),
        ("I said , \" Go home . \"", "I said , `` Go home . ''"),
    ] {
        assert_eq!(describe_best(typed), describe_best(penn), "{typed}");
    }
}

#[test]
fn a_bracket_in_running_text_is_no_argument() {
    let parser = Parser::bundled().unwrap();
    for sentence in ["Kim left (yesterday).", "Kim left [yesterday].", "Kim left “yesterday”."]
    {
        let analysis = parser.parse(sentence);
        let relations = analysis.best().unwrap().arguments().unwrap().relations();
        let indices = relations.iter().flat_map(|relation| [relation.predicate, relation.argument]);
        assert!(indices.into_iter().all(|index| [0, 1, 3].contains(&index)), "{sentence}");
    }
}

#[test]
fn conllu_keeps_the_spelling_of_the_input() {
    let analysis = Parser::bundled().unwrap().parse("\"Kim’s (old) dog\" is “here”.");
    let forms = analysis.best().unwrap().dependencies().unwrap().forms();
    assert_eq!(forms.join(" "), "\" Kim ’s ( old ) dog \" is “ here ” .");
}

#[test]
fn look_up_keeps_a_backslash() {
    let parser = load_owls_parser("config.tdl");
    for sentence in [r"ow\ls hoot", r"owls hoot\"] {
        assert_eq!(parser.parse(sentence).status, Status::UnknownWord, "{sentence}");
    }
}
