use headward::engine::lexical::{MAX_SENTENCE_CHARACTERS, SentenceInput};

use super::fixture::Fixture;

const LEXICON: &str = r#"
fly := word & [ STEM < "fly" >, KIND noun ].
hop := word & [ STEM < "hop" >, KIND verb ].
go := word & [ STEM < "go" >, KIND verb ].
put := word & [ STEM < "put" >, KIND verb ].
öl := word & [ STEM < "Öl" >, KIND noun ].
fruit_fly := word & [ STEM < "Fruit", "fly" >, KIND noun ].
bracket := word & [ STEM < "(" > ].
oclock := word & [ STEM < "o'clock" > ].
"#;

const RULES: &str = r#"
%(letter-set (!c bpt))
%(wild-card (?v aeiou))
plural := %suffix (* S) (y ies) inflect & [ KIND noun ].
past := %suffix (* ed) (!c !c!ced) inflect & [ KIND verb ].
vowel := %suffix (?v x) inflect.
query := %suffix (* \?) mark.
open := %prefix (* [) mark.
"#;

const GENERICS: &str = r#"
unknown := word & [ STEM < ^[[:lower:]]+$ >, KIND noun ].
name := word & [ STEM < ^\p{Lu}.*$ >, KIND verb ].
inert := word & [ STEM < "inert" > ].
"#;

fn create_fixture(config: &str, generics: &str) -> Fixture {
    let table = "\u{FEFF}\"\r\n; note\r\nwent PAST go\r\n\r\nput past put\r\nodd NO_RULE go\r\n\"";
    let instances = [("lex-entry", LEXICON), ("lex-rule", RULES), ("generic-lex-entry", generics)];
    let config = format!("irregular-forms := \"my forms.tab\". {config}");
    Fixture::new(&config, &instances, &[("my forms.tab", table)]).unwrap()
}

#[test]
fn affixes_are_stripped_case_insensitively() {
    let mut fixture = create_fixture("", "");
    assert_eq!(fixture.format_words("FLIES öLs"), "0-1 fly+plural, 1-2 öl+plural");
    assert_eq!(fixture.format_words("hopped hopted gx"), "0-1 hop+past, 2-3 go+vowel");
    assert_eq!(fixture.format_words("[hop?"), "0-1 hop+open+query, 0-1 hop+query+open");
}

#[test]
fn rules_that_cannot_follow_each_other_are_not_chained() {
    assert_eq!(create_fixture("", "").format_words("flyss fly?s"), "");
}

#[test]
fn irregular_forms_block_regular_ones_and_take_affixes() {
    let mut fixture = create_fixture("", "");
    assert_eq!(fixture.format_words("went? goed put"), "0-1 go+past+query, 2-3 put, 2-3 put+past");
    assert_eq!(
        create_fixture("irregular-forms-only := no.", "").format_words("goed"),
        "0-1 go+past"
    );
    let warnings = fixture.analyzer.collect_diagnostics();
    assert!(warnings[0].to_string().contains("my forms.tab:6: `NO_RULE`"), "{warnings:?}");
}

#[test]
fn chains_are_no_longer_than_the_configuration_allows() {
    assert_eq!(
        create_fixture("ortho-max-rules := 3.", "").format_words("go?? go???"),
        "0-1 go+query+query"
    );
}

#[test]
fn a_multiword_entry_takes_prefixes_first_and_suffixes_last() {
    let mut fixture = create_fixture("", "");
    assert_eq!(fixture.format_words("[fruit flies"), "0-2 fruit_fly+plural+open, 1-2 fly+plural");
    assert_eq!(fixture.format_words("fruits fly fruit [fly"), "1-2 fly, 3-4 fly+open");
}

#[test]
fn no_break_spaces_curly_quotes_and_penn_brackets_are_normalized() {
    let mut fixture = create_fixture("", "");
    let input = SentenceInput::Tokenized(" -LRB-\u{A0}o’clock\t go");
    assert_eq!(fixture.format_lattice(input), "0-1 bracket, 1-2 oclock, 2-3 go");
    let lattice = fixture.build_lattice(input).unwrap();
    assert_eq!(
        (lattice.join_original_texts(0..2), lattice.get_character_range(1..3)),
        ("-LRB- o’clock".into(), 7..18)
    );
}

#[test]
fn generic_entries_cover_unknown_words() {
    let mut fixture = create_fixture("generics-for-known-words := name.", GENERICS);
    assert_eq!(fixture.format_words("blés"), "0-1 unknown=blé+plural, 0-1 unknown=blés");
    assert_eq!(fixture.format_words("flies Go 12"), "0-1 fly+plural, 1-2 go, 1-2 name=go");
    // The lexicon has the stem, but not as a word that takes the affix.
    assert!(fixture.format_words("hops").contains("unknown=hops"));
}

#[test]
fn a_generic_entry_can_skip_the_first_word() {
    let mut fixture = create_fixture("generics-for-known-words-after-first := name.", GENERICS);
    assert_eq!(fixture.format_words("( Go Go"), "0-1 bracket, 1-2 go, 2-3 go, 2-3 name=go");
    assert_eq!(fixture.format_words("Zork"), "0-1 name=zork");
}

#[test]
fn a_generic_word_is_completed_with_its_stem() {
    let mut fixture = create_fixture("", GENERICS);
    let word = fixture.build_lattice(SentenceInput::Text("Zork")).unwrap().words.remove(0);
    let mut unifier = fixture.grammar.create_unifier();
    let root = fixture.grammar.entry(word.entry).load(&mut unifier).unwrap();
    assert!(fixture.analyzer.apply_generic_stem(&mut unifier, root, &word));
    let stem =
        unifier.find_value(root, &fixture.grammar.parse_path("STEM FIRST").unwrap()).unwrap();
    assert_eq!(fixture.strings.text(unifier.get_type(stem)), "zork");
}

#[test]
fn yy_input_is_a_lattice_and_may_specify_morphology() {
    let mut fixture = create_fixture("", "");
    let line = r#"(1, 10, 20, <0:4>, 1, "go" "gone", 0, "past", "V" 0.9 "N" 1e-1)
        (2, 20, 30, <5:10>, 1, "flies", 0, "null") (3, 10, 30, 1, "hop", 0, "null") (4, 10, 30, 1, "hop", 0, "null")"#;
    assert_eq!(
        fixture.format_lattice(SentenceInput::Yy(line)),
        "0-1 go+past, 0-2 hop, 1-2 fly+plural"
    );
    assert_eq!(
        fixture.build_lattice(SentenceInput::Yy(line)).unwrap().join_original_texts(0..2),
        "gone flies"
    );
    for malformed in [r#"(1, 1, 1, 1, "go", 0, "null")"#, r#"(1, 0, 1, 1, "go, 0)"#, "go"] {
        assert!(
            fixture
                .build_lattice(SentenceInput::Yy(malformed))
                .unwrap_err()
                .to_string()
                .contains("column 1")
        );
    }
}

#[test]
fn limits_reject_only_the_current_sentence() {
    let mut fixture = create_fixture("ortho-max-rules := 21.", "");
    assert!(
        fixture
            .build_lattice(SentenceInput::Text(&"a".repeat(MAX_SENTENCE_CHARACTERS + 1)))
            .is_err()
    );
    let ambiguous = format!("{}go{}", "[".repeat(10), "?".repeat(10));
    assert!(
        fixture
            .build_lattice(SentenceInput::Text(&ambiguous))
            .unwrap_err()
            .to_string()
            .contains("analyses")
    );
    assert_eq!(
        (fixture.format_words("go"), fixture.format_words(" ")),
        ("0-1 go".into(), String::new())
    );
}

#[test]
fn orthographic_rule_errors_have_line_numbers() {
    let get_error_message = |rule| {
        let result = Fixture::new("", &[("lex-rule", rule)], &[]);
        result.err().unwrap().to_string()
    };
    assert!(
        get_error_message("r := %suffix (!z !zs) mark.")
            .contains("top.tdl:2: no letter-set is named !z")
    );
}
