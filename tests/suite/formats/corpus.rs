use std::io::Write;

use headward::error::Source;
use headward::files::UTF_8;
use headward::formats::corpus::prm::EvalbParameters;
use headward::formats::corpus::{
    Corpus, GoldInput, Tree, are_words_equivalent, conllu, penn, relations, to_penn_spellings,
};
use proptest::prelude::*;

use crate::common::{create_seeded_config, get_reference_path};

const TREE: &str = "(TOP (S (NP (NNP Zoë)) (VP (VBZ hums)) (. .)))";
const CONLLU: &str = "# text = Don't hum
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\t_\t_\t3\taux\t_\t_
2\tn't\tnot\tPART\t_\t_\t3\tadvmod\t_\t_
2.1\tyou\t_\t_\t_\t_\t_\t_\t3:nsubj\t_
3\thum\thum\tVERB\t_\t_\t0\troot\t_\t_
";

fn read_corpus(text: &str) -> headward::Result<Corpus> {
    let mut corpus = Corpus::default();
    corpus.add_source(&Source::new("gold", text))?;
    Ok(corpus)
}

fn read_trees(text: &str) -> Vec<Tree> {
    read_corpus(text).unwrap().sentences.into_iter().filter_map(|gold| gold.tree).collect()
}

fn get_error_message(text: &str) -> String {
    read_corpus(text).unwrap_err().to_string()
}

#[test]
fn layout_and_headers_do_not_matter() {
    let expected_trees = read_trees(&format!("{TREE}\n{TREE}\n"));
    assert_eq!(expected_trees[0].to_string(), TREE);
    for text in [
        format!("{TREE} {TREE}"),
        format!("Corpus\tversion 2\n{0}\n{0}", TREE.replace(' ', "\t")),
        format!("\n\n{0}\n\n{0}", TREE.replace(" (", "\n\t(")),
        format!("{0}\n{0}", TREE.replace(' ', "\u{a0}")),
        format!("*x* Copyright (C) *x*\nSection one\n{TREE}\n# two\n( END_OF_TEXT_UNIT )\n{TREE}"),
        format!("( (CODE <start>))\n{TREE}\n{}", TREE.replace("(VP", "(X (CODE <turn>)) (VP")),
    ] {
        assert_eq!(read_trees(&text), expected_trees, "{text}");
        assert!(read_corpus(&text).unwrap().warnings.is_empty());
    }
}

#[test]
fn roots_function_tags_and_traces_do_not_change_the_brackets() {
    let parameters = EvalbParameters::default();
    for text in [
        TREE,
        "(ROOT (S (NP (NNP Zoë)) (VP (VBZ hums)) (. .)))",
        "( (S (NP (NNP Zoë)) (VP (VBZ hums))) (. .))",
        "((S (NP-SBJ-1 (NNP Zoë)) (VP=2 (VBZ hums) (NP (-NONE- *T*-1))) (. .)))",
    ] {
        let tree = &read_trees(text)[0];
        let brackets =
            parameters.list_canonical_brackets(tree, &parameters.mark_scored_words(tree));
        assert_eq!(brackets, [("NP", 0..1), ("VP", 1..2), ("S", 0..2)], "{text}");
    }
}

#[test]
fn labels_split_into_category_function_tags_and_index() {
    let node = Tree::phrase("NP-SBJ-TMP-12=3", Vec::new());
    assert_eq!((node.category(), node.index()), ("NP", Some(12)));
    assert_eq!(node.function_tags().collect::<Vec<_>>(), ["SBJ", "TMP"]);
    assert_eq!(Tree::leaf("-LRB-", "(").category(), "-LRB-");
}

#[test]
fn a_stray_bracket_is_reported_with_its_line() {
    let read = read_corpus(&format!("{TREE}\n{TREE})\n{TREE}")).unwrap();
    assert_eq!(read.sentences.len(), 3);
    assert_eq!(read.warnings[0].to_string(), "gold:2: stray closing bracket, ignored");
    let unbalanced = format!("{TREE}\n(S (NP (NN a))) (VP (VB b)))");
    assert_eq!(get_error_message(&unbalanced), "gold:2: this tree has a closing bracket too many");
    let unclosed = format!("{TREE}\n(TOP (NN a)\n{TREE}");
    assert_eq!(get_error_message(&unclosed), "gold:2: this tree lacks a closing bracket");
    assert!(get_error_message("(S (NN a b))").starts_with("gold:1: expected (TAG word)"));
    assert!(get_error_message(&"(A ".repeat(100_000)).contains("nests deeper"));
}

#[test]
fn parentheses_in_words_are_escaped() {
    let tree = Tree::phrase("X", vec![Tree::leaf("(", "("), Tree::leaf("NN", "a b:-)")]);
    assert_eq!(tree.to_string(), "(X (-LRB- -LRB-) (NN a_b:--RRB-))");
    assert!(are_words_equivalent(&["-LRB-", "``", "’s"], &["(", "“", "'s"]));
    assert!(!are_words_equivalent(&["-LRB-"], &[")"]));
}

#[test]
fn backslash_escapes_are_read_and_a_final_backslash_is_not_one() {
    for (text, expected) in [
        (r"(S (X \() (NN a) (X \)))", &["(", "a", ")"][..]),
        (r"(S (X :-\)) (NN a))", &[":-)", "a"]),
        (r"(S (NP (X \)) (NN a))", &["\\", "a"]),
        (r"(S (X \ ) (NN a\/b))", &["\\", r"a\/b"]),
    ] {
        let words =
            read_trees(&format!("{text}\n{text}")).iter().map(Tree::words).collect::<Vec<_>>();
        assert_eq!(words, [expected, expected], "{text}");
    }
    assert_eq!(Tree::leaf("NN", "\\").to_string(), r"(NN \ )");
}

#[test]
fn typed_brackets_and_quotes_have_penn_spellings() {
    for (typed, expected) in [
        (
            "“ ‘ A ’ ” ( b ) [ c ] { d } n’t",
            "`` ` A ' '' -LRB- b -RRB- -LSB- c -RSB- -LCB- d -RCB- n't",
        ),
        (r#"" A , " I said , " b ."#, "`` A , '' I said , `` b ."),
        (r#"A , " we said , " b . ""#, "A , '' we said , `` b . ''"),
        (r#"a " b " c"#, "a `` b '' c"),
    ] {
        for tokens in [typed, expected].map(|text| Vec::from_iter(text.split(' '))) {
            assert_eq!(to_penn_spellings(&tokens).join(" "), expected);
        }
    }
}

#[test]
fn extra_columns_of_a_relation_table_are_ignored_with_a_warning() {
    let get_fields = |corpus: &Corpus| {
        let [gold] = &corpus.sentences[..] else { panic!("{corpus:?}") };
        (gold.input.clone(), gold.relations.clone(), gold.tree.clone())
    };
    for row in [
        "Can I go\tgo ARG1 I".to_owned(),
        format!("Zoë hums.\thums ARG1 Zoë\t{TREE}"),
        format!("Zoë hums.\t{TREE}"),
    ] {
        for text in [
            format!("17\t{row}"),
            format!("{row}\tsee PTB guidelines, page 3"),
            format!("Item ID\tSentence\tAnalysis\n17\tchecked twice\t{row}\n18\t*Go I can"),
        ] {
            let extended = read_corpus(&text).unwrap();
            assert_eq!(get_fields(&extended), get_fields(&read_corpus(&row).unwrap()), "{text}");
            assert!(extended.warnings[0].to_string().contains("extra columns"), "{text}");
        }
    }
    assert!(get_error_message("A b.\tb ARG1 A\tb ARG2 A").contains("one column of relations"));
    assert!(get_error_message("7\tA b.\tb ARG1 C").contains("no word `C`"));
}

#[test]
fn conllu_gives_syntactic_words_and_survives_a_round_trip() {
    let gold = read_corpus(CONLLU).unwrap().sentences.remove(0);
    assert_eq!(gold.input.text(), "Do n't hum");
    let sentence = gold.dependencies.unwrap();
    let reread = conllu::read_sentences(&Source::new("again", sentence.to_string())).unwrap();
    assert_eq!(reread, [(1, sentence)]);
}

#[test]
fn conllu_errors_have_line_numbers() {
    assert!(
        get_error_message(&CONLLU.replace("\t3\taux", "\t9\taux"))
            .starts_with("gold:3: the head exceeds")
    );
    assert!(
        get_error_message(&CONLLU.replace("\t0\troot", "\t_\troot"))
            .starts_with("gold:6: the head must")
    );
    assert_eq!(
        get_error_message("1\tHi\t_\t_\t_\t_\t_\t_\t_\t_"),
        "gold:1: this sentence has no heads"
    );
    assert!(
        get_error_message(&CONLLU.replace("\taux\t_", ""))
            .starts_with("gold:3: expected the 10 columns")
    );
    assert!(
        get_error_message(&CONLLU.replace("\t0\troot", "\t1\tdep"))
            .starts_with("gold:3: this word is on a cycle")
    );
    assert!(get_error_message(&CONLLU.repeat(2)).starts_with("gold:9: expected word number 4"));
}

#[test]
fn relation_tables_name_words_by_occurrence() {
    let text = "# a table\nKim saw Kim.\tsaw ARG1 kim; saw ARG2* Kim#2\n*Kim see.\n";
    let read = read_corpus(text).unwrap();
    assert_eq!(read.ungrammatical[0].input, GoldInput::Text("Kim see.".into()));
    let tokens = ["Kim", "saw", "Kim"].map(String::from);
    let second = read.sentences[0].relations[1].resolve_tokens(&tokens).unwrap();
    assert_eq!((second.predicate, second.argument, second.is_long_distance), (1, 2, true));
    let absent = format!("Zoë hums.\thums ARG1 Kim\t{TREE}");
    assert_eq!(get_error_message(&absent), "gold:1: the sentence has no word `Kim`");
    assert_eq!(
        get_error_message("Kim hums.\thums ARG1 Kim#2"),
        "gold:1: the sentence has no word `Kim#2`"
    );
    assert!(
        get_error_message("A b.\tb ARG1 A\n**A** b.\tb ARG1 A").starts_with("gold:2: a star marks")
    );
}

#[test]
fn a_relation_table_may_come_from_a_spreadsheet() {
    let row = |text: &str| {
        let read = read_corpus(text).unwrap();
        assert!(read.warnings.is_empty());
        let [gold] = &read.sentences[..] else { panic!("{text}") };
        (gold.input.clone(), gold.relations.clone())
    };
    let expected_trees = row("(Yes,) I said \"no\".\tsaid ARG1 I; said ARG2 no");
    for text in [
        "sentence\trelations\n\t\n\"(Yes,) I said \"\"no\"\".\"\t\"said ARG1 I; said ARG2 no\"\t",
        "(Yes,) I said \"no\".\t\tsaid\u{a0}ARG1 I;said ARG2 no;",
    ] {
        assert_eq!(row(text), expected_trees);
    }
    let columns = ["Zoë hums.", "hums ARG1 Zoë", TREE];
    assert_eq!(row(&[2, 1, 0].map(|index| columns[index]).join("\t")), row(&columns.join("\t")));
}

#[test]
fn a_directory_may_mix_formats_encodings_and_compression() {
    let directory = tempfile::Builder::new().prefix("my gold").tempdir().unwrap();
    let write =
        |name: &str, bytes: &[u8]| std::fs::write(directory.path().join(name), bytes).unwrap();
    let utf16 = format!("\u{feff}{}\r\n", TREE.replace('ë', "e\u{308}"));
    write("a.mrg", &utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(CONLLU.replace('\n', "\r\n").as_bytes()).unwrap();
    write("b.conllu.gz", &encoder.finish().unwrap());
    write("LICENSE.txt", b"(c) whoever");
    let read = Corpus::read(&[directory.path().into()], UTF_8).unwrap();
    let texts: Vec<_> = read.sentences.iter().map(|gold| gold.input.text()).collect();
    assert_eq!(texts, ["Zoë hums .", "Do n't hum"]);

    write("c.mrg", b"(NN caf\xe9)");
    let error_message = Corpus::read(&[directory.path().into()], UTF_8).unwrap_err().to_string();
    assert!(
        error_message.contains("c.mrg:1") && error_message.contains("--encoding"),
        "{error_message}"
    );
}

#[test]
#[cfg_attr(not(reference_data), ignore)]
fn the_reference_treebanks_are_read() {
    let read = |path| Corpus::read(&[get_reference_path(path)], UTF_8).unwrap();
    assert_eq!(read("atis-ptb/train.trees").sentences.len(), 469);
    assert_eq!(read("atis-ud").sentences.len(), 4239 + 563);
    assert!(read("wsj-sample/train").warnings.is_empty());
    assert!(read("masc").warnings.iter().any(|warning| warning.to_string().contains("stray")));
}

fn generate_tree() -> impl Strategy<Value = Tree> {
    let leaf = ("[A-Z]{1,3}", "[a-zé.]{1,4}").prop_map(|(tag, word)| Tree::leaf(tag, word));
    leaf.prop_recursive(4, 20, 3, |inner| {
        ("[A-S]{1,2}", prop::collection::vec(inner, 1..4))
            .prop_map(|(label, children)| Tree::phrase(label, children))
    })
}

proptest! {
    #![proptest_config(create_seeded_config(300))]

    #[test]
    fn trees_round_trip(tree in generate_tree()) {
        let source = Source::new("tree", tree.to_string());
        prop_assert_eq!(penn::read_single_tree(&source, &source.text).unwrap(), tree);
    }

    #[test]
    fn errors_in_any_text_name_the_file(text in "[()12a_é#* \t\n\u{a0}-]{0,40}") {
        let source = Source::new("gold", text.as_str());
        let errors = [read_corpus(&text).err(), conllu::read_sentences(&source).err(), relations::read_rows(&source).err()];
        prop_assert!(errors.iter().flatten().all(|error| error.to_string().starts_with("gold:")));
    }
}
