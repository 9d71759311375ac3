use headward::engine::lexical::{Provenance, SentenceInput, format_yy_tokens};
use headward::engine::tfs::Restrictor;
use itertools::Itertools;

use super::fixture::Fixture;

const CONFIG: &str = "
token-mapping := enabled. token-type := token. token-form-path := +FORM. token-id-path := +ID.
token-from-path := +FROM. token-to-path := +TO. token-postags-path := +TAGS. token-posprobs-path := +PRBS.
lexicon-tokens-path := TOKENS. lexicon-last-token-path := FINAL.
";

const LEXICON: &str = r#"
a := word & [ STEM < "a" >, KIND noun ].
b := word & [ STEM < "b" >, KIND noun ].
ab := word & [ STEM < "ab" >, KIND noun ].
a_b := word & [ STEM < "a", "b" >, FINAL.+NEW - ].
"#;

const GENERIC: &str = r#"tagged := word & [ KIND verb, TOKENS < [ +TAGS < "V", ... > ] > ]."#;

fn create_fixture(rules: &str, filters: &str) -> headward::Result<Fixture> {
    let instances = [
        ("token-mapping-rule", rules),
        ("lex-entry", LEXICON),
        ("generic-lex-entry", GENERIC),
        ("lexical-filtering-rule", filters),
    ];
    Fixture::new(CONFIG, &instances, &[])
}

/// Returns the token forms of `text` after applying `rules`.
fn map_tokens(rules: &str, text: &str) -> String {
    let lattice =
        create_fixture(rules, "").unwrap().build_lattice(SentenceInput::Text(text)).unwrap();
    lattice.tokens.iter().map(|token| &token.text).join(" ")
}

#[test]
fn tokens_are_joined_with_their_offsets() {
    let mut fixture = create_fixture(
        r#"join := map & [ +INPUT < [ +FORM ^(A)$, +FROM #from ], [ +FORM ^-(.)$, +TO #to ] >, +POSITION "I1<I2, O1@I1, O1@I2",
             +OUTPUT < [ +FORM "${lc(I1:+FORM:1)}${I2:+FORM:1}", +FROM #from, +TO #to, +TAGS < > ] > ]."#,
        "",
    )
    .unwrap();
    assert_eq!(fixture.format_words("b A -b A b -b"), "0-1 b, 1-2 ab, 2-3 a, 2-4 a_b, 3-4 b");
    assert_eq!(
        fixture.build_lattice(SentenceInput::Text("b A -b")).unwrap().get_character_range(1..2),
        2..6
    );
}

#[test]
fn derivations_have_the_mapped_tokens() {
    let rule = r#"lower := map & [ +INPUT < [ +FORM ^(A)$, +FROM #from, +TO #to ] >, +POSITION "O1@I1",
        +OUTPUT < [ +FORM "${lc(I1:+FORM:1)}", +FROM #from, +TO #to, +TAGS < "\"" >, +NEW + ] > ]."#;
    let parser = headward::Parser::new(&create_fixture(rule, "").unwrap().grammar).unwrap();
    let analysis = parser.parse("A b");
    assert_eq!(analysis.tokens, ["A", "b"]);
    let udf = analysis.best().unwrap().udf();
    let terminal = &udf.top.terminals[0];
    assert_eq!(terminal.form, "a b");
    let [(id, structure), _] = &terminal.tokens[..] else { panic!("expected two tokens in {udf}") };
    assert_eq!(
        structure,
        r#"token [ +FORM "a" +FROM "0" +TO "1" +ID diff-list [ LIST list LAST list ] +TAGS cons [ FIRST "\"" REST null ] +PRBS list +NEW + ]"#
    );
    let lattice = &analysis.lattice;
    let yy_text = format_yy_tokens(&lattice.mapped_tokens, lattice.get_first_mapped_id());
    assert!(yy_text.contains(&format!(r#"({id}, 0, 1, <0:1>, 1, "a", 0, "null")"#)), "{yy_text}");
    assert_eq!(udf.to_string().parse::<headward::formats::tsdb::Udf>().unwrap(), udf);
}

#[test]
fn a_word_with_only_a_catch_all_entry_is_unknown_if_there_is_no_parse() {
    let generics = format!("{GENERIC} any := word & [ KIND verb ].");
    let instances = [("lex-entry", LEXICON), ("generic-lex-entry", &*generics)];
    let grammar = Fixture::new(CONFIG, &instances, &[]).unwrap().grammar;
    let parser = headward::Parser::new(&grammar).unwrap();
    assert_eq!(parser.parse("x").problem(), None);
    assert_eq!(parser.parse("b a").problem().unwrap(), "no parse");
    assert_eq!(parser.parse("b x a").problem().unwrap(), "unknown words: x");
    let tagged = r#"(1, 0, 1, 1, "b", 0, "null") (2, 1, 2, 1, "x", 0, "null", "V" 1)"#;
    let options = headward::Options { form: headward::Form::Yy, ..Default::default() };
    assert_eq!(parser.parse_with(tagged, &options).problem().unwrap(), "no parse");
}

#[test]
fn a_split_beside_its_context_makes_a_lattice() {
    let mut fixture = create_fixture(
        r#"split := map & [ +CONTEXT < [ +FORM ^(.)(.)$ ] >, +POSITION "O1<O2, C1@O1, C1@O2",
             +OUTPUT < [ +FORM "${C1:+FORM:1}", +TAGS < > ], [ +FORM "${C1:+FORM:2}", +TAGS < >, +NEW + ] > ]."#,
        "",
    )
    .unwrap();
    assert_eq!(fixture.format_words("ab b"), "0-1 a, 0-2 ab, 1-2 b, 2-3 b");
}

#[test]
fn positions_restrict_matches() {
    let rule = |context, position| {
        format!(
            r#"r := map & [ +INPUT < [ +FORM "x" ] >, +CONTEXT < {context} >, +OUTPUT < [ +FORM "y" ] >,
                            +POSITION "{position}, O1@I1" ]."#
        )
    };
    assert_eq!(map_tokens(&rule("", "^<I1"), "x x x"), "y x x");
    assert_eq!(map_tokens(&rule("", "I1<$"), "x x x"), "x x y");
    assert_eq!(map_tokens(&rule(r#"[ +FORM "c" ]"#, "I1>C1"), "x c x x"), "x c y x");
    assert_eq!(map_tokens(&rule(r#"[ +FORM "c" ]"#, "C1<<I1"), "x c x x"), "x c y y");
    assert_eq!(map_tokens(&rule(r#"[ +FORM "y" ]"#, "I1<C1"), "x x y x"), "y y y x");
}

#[test]
fn a_rule_stops_when_it_changes_nothing_or_jumps() {
    let rule = |name, from, to, extra_features| {
        format!(
            r#"{name} := map & [ +INPUT < [ +FORM {from} ] >, +OUTPUT < [ +FORM "{to}" ] >, +POSITION "O1@I1" {extra_features} ]."#
        )
    };
    assert_eq!(map_tokens(&rule("same", "^x|y$", "y", ""), "x xy"), "y xy");
    let rules = [
        rule("one", "^x$", "y", r#", +JUMP "three""#),
        rule("two", "^y$", "no", ""),
        rule("three", "^y$", "z", ""),
    ];
    assert_eq!(map_tokens(&rules.join("\n"), "x x"), "z x");
    let mut divergent = create_fixture(&rule("grow", "^(.*)$", "${I1:+FORM:1}x", ""), "").unwrap();
    assert!(
        divergent
            .build_lattice(SentenceInput::Text("x"))
            .unwrap_err()
            .to_string()
            .contains("does not terminate")
    );
}

#[test]
fn a_deleted_token_leaves_no_gap() {
    let rule = r#"drop := map & [ +INPUT < [ +FORM "x" ] > ]."#;
    assert_eq!(create_fixture(rule, "").unwrap().format_words("x b x a"), "0-1 b, 1-2 a");
}

#[test]
fn tags_choose_generic_entries_and_filters_remove_them() {
    let filter = r#"f := map & [ +CONTEXT < [ KIND noun ] >, +INPUT < [ KIND verb ] >, +POSITION "I1@C1" ]."#;
    let mut fixture = create_fixture("", filter).unwrap();
    let line = r#"(1, 0, 1, 1, "b", 0, "null", "V" 1) (2, 1, 2, 1, "x", 0, "null", "V" 1) (3, 2, 3, 1, "x", 0, "null", "N" 1)"#;
    assert_eq!(fixture.format_lattice(SentenceInput::Yy(line)), "0-1 b, 0-1 tagged, 1-2 tagged");
    let lattice = fixture.build_lattice(SentenceInput::Yy(line)).unwrap();
    let Fixture { grammar, analyzer, cache, strings } = &mut fixture;
    let signs = lattice.words.iter().map(|word| {
        let mut unifier = grammar.create_unifier();
        let root = grammar.entry(word.entry).load(&mut unifier).unwrap();
        (word, unifier.freeze(root, &Restrictor::NONE).unwrap())
    });
    let signs = signs.collect_vec();
    let mut items = signs.iter().collect_vec();
    analyzer
        .filter_items(cache, strings, &mut items, |(word, sign)| {
            let (vertices, token_indices) = ((word.start, word.end), word.token_indices.clone());
            (
                Provenance { entry: word.entry, vertices, token_indices, rules: <_>::default() },
                sign.borrow(),
            )
        })
        .unwrap();
    assert_eq!(
        items.iter().map(|(word, _)| grammar.entry(word.entry).name()).join(" "),
        "b tagged"
    );
}

#[test]
fn mapping_rule_errors_have_locations() {
    for (body, expected_message) in [
        (r#"+POSITION "I1@I2""#, "no item `I2`"),
        (r#"+OUTPUT < [ ] >"#, "every output a position"),
        (r#"+OUTPUT < [ +FORM "${I1:+FORM:2}" ] >, +POSITION "O1@I1""#, "names no group"),
        (r#"+JUMP "away""#, "`+JUMP` target `away`"),
    ] {
        let rule = format!("r := map & [ +INPUT < [ +FORM ^(.)$ ] >, {body} ].");
        let error = create_fixture(&rule, "").err().unwrap().to_string();
        assert!(error.contains("top.tdl:2: ") && error.contains(expected_message), "{error}");
    }
}

#[test]
fn vertices_that_no_path_reaches_are_numbered_as_in_ace() {
    let mut fixture = create_fixture("", "").unwrap();
    let lattice = fixture.build_lattice(SentenceInput::Text("b x y b")).unwrap();
    let compute_numbers =
        |inner| fixture.analyzer.compute_vertex_numbers(&lattice, [0..1, 1..3, 3..4, inner]);
    assert_eq!(compute_numbers(2..3), [0, 2, 1, 3, 4]);
    assert_eq!(compute_numbers(1..2), [0, 1, 3, 2, 4]);
}
