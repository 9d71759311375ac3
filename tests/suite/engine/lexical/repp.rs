use std::path::{Path, PathBuf};

use headward::engine::lexical::Repp;
use headward::files::{UTF_8, decode};
use headward::{Error, Result};
use itertools::Itertools;
use proptest::prelude::*;

use crate::common::create_seeded_config;

/// The first file is the top module. `→` stands for a tab.
fn read_repp(files: &[(&str, &str)], modules: &[&str]) -> Result<Repp> {
    let read = |path: &Path| match files.iter().find(|(name, _)| path == Path::new(name)) {
        Some((name, text)) => decode(name, text.replace('→', "\t").as_bytes(), UTF_8),
        None => Err(Error::io(path, std::io::ErrorKind::NotFound.into())),
    };
    Repp::read(Path::new(files[0].0), &modules.iter().map(PathBuf::from).collect_vec(), &read)
}

fn format_tokens(repp: &Repp, sentence: &str) -> String {
    let tokens = repp.tokenize(sentence).unwrap();
    tokens.iter().map(|token| format!("{}<{}:{}>", token.text, token.from, token.to)).join(" ")
}

fn tokenize_with_rules(rules: &str, sentence: &str) -> String {
    format_tokens(&read_repp(&[("a.rpp", &format!(": +\n{rules}"))], &[]).unwrap(), sentence)
}

#[test]
fn offsets_count_characters_of_the_original() {
    assert_eq!(
        tokenize_with_rules("!</?b>→\n!&amp;→&", "<b>été</b> &amp; x"),
        "été<3:6> &<11:12> x<17:18>"
    );
    assert_eq!(tokenize_with_rules("!(\\w+)-(\\w+)→\\2 \\1", "ab-cd"), "cd<3:5> ab<0:2>");
    assert_eq!(
        tokenize_with_rules("! b/c → because of ", "a b/c d"),
        "a<0:1> because<1:1> of<2:3> d<6:7>"
    );
    assert_eq!(tokenize_with_rules("!(a)--(b)→\\1 – \\2", "a--b"), "a<0:1> –<1:2> b<3:4>");
    assert_eq!(tokenize_with_rules("!<<(a)→\\1 «", "<<a"), "a<2:3> «<1:2>");
    assert_eq!(tokenize_with_rules("!^(.+)$→<s> \\1 </s>", "ab"), "<s><0:0> ab<0:2> </s><2:2>");
}

#[test]
fn a_group_repeats_until_a_fixed_point() {
    let rules = ">1\n#1\n!([^ ])([.\")])( |$)→\\1 \\2\\3\n#";
    assert_eq!(tokenize_with_rules(rules, "so.)\""), "so<0:2> .<2:3> )<3:4> \"<4:5>");
}

#[test]
fn masked_spans_are_neither_changed_nor_split() {
    let rules = "=[\\w-]+@[\\w.-]+\\w\n!^(.+)$→ \\1 \n!([.-])→ \\1 \n!b→";
    assert_eq!(
        tokenize_with_rules(rules, "a-b@c.d. x-by"),
        "a-b@c.d<0:7> .<7:8> x<9:10> -<10:11> y<12:13>"
    );
}

#[test]
fn only_listed_modules_are_called_and_includes_always_count() {
    let files = [
        ("r/top.rpp", "@version\n: \n>on\n>off\n<more.rpp"),
        ("r/more.rpp", "!c→C"),
        ("on.rpp", "!a→A"),
        ("off.rpp", "!b→B"),
    ];
    assert_eq!(format_tokens(&read_repp(&files, &["on.rpp"]).unwrap(), "abc"), "AbC<0:3>");
}

#[test]
fn regular_expressions_follow_perl_syntax() {
    assert_eq!(tokenize_with_rules("![][{&&]→_", "a[]{&"), "a____<0:5>");
    assert_eq!(tokenize_with_rules("!{{x}}|[\\<]|y{2}→_", "{{x}}<yy"), "___<0:7>");
    assert_eq!(
        tokenize_with_rules("!(?<=[[:upper:]])(.)\\1→\\1", "Éaa Ebb ecc"),
        "Éa<0:2> Eb<4:6> ecc<8:11>"
    );
    assert_eq!(tokenize_with_rules("!(?i)AB|[+--]→_", "ab,"), "__<0:3>");
}

#[test]
fn boost_escapes_and_classes_match_as_in_ace() {
    for (pattern, text, expected) in [
        (r"\<t|t\>", "tatt ott", "_at_ ot_"),
        (r"[[:<:]]t", "tt ot", "_t ot"),
        (r"\`x|x\'", "xoxox", "_oxo_"),
        (r"o\ho", "o\u{3000}o,oho,o\u{A0}o", "_,oho,o\u{A0}o"),
        (r"[\h\d]", "h7\t٧", "h__٧"),
        (r"\Q(+)\E+", "(+)) +", "_ +"),
        (r"\u\l|\y", "ÖlulY y", "_ulY _"),
        (r"[[:^alpha:][:unicode:]]", "é-ж", "é__"),
        (r"[[:punct:]]", "m²\u{A0}é", "m__é"),
        (r"[[.-.]x]|\cI|\0101", "-A\t.", "___."),
        (r"(o)\g1|(e)\g{-1}|i{ 2 }", "ooeeiio", "___o"),
    ] {
        let repp = read_repp(&[("a.rpp", &format!(":#\n!{pattern}→_"))], &[]).unwrap();
        assert_eq!(repp.tokenize(text).unwrap()[0].text, expected, "{pattern}");
    }
}

#[test]
fn start_anchor_matches_again_after_a_deletion() {
    assert_eq!(tokenize_with_rules("!^-→", "--x-"), "x-<2:4>");
    assert_eq!(tokenize_with_rules("!^-→+", "--x"), "+-x<0:3>");
    assert_eq!(tokenize_with_rules("!^-→", "--"), "");
}

#[test]
fn last_separator_counts_and_ends_at_a_tab() {
    let files = [("top.rpp", ":,\n>a→a note"), ("a.v2.rpp", ":[/]→a note\n!x→y")];
    assert_eq!(
        format_tokens(&read_repp(&files, &["a.v2.rpp"]).unwrap(), "x,x/z"),
        "y,y<0:3> z<4:5>"
    );
}

#[test]
fn lines_that_ace_ignores_are_warnings() {
    let repp = read_repp(&[("a.rpp", ": \nnote\n>7")], &[]).unwrap();
    let warnings = repp.warnings().iter().map(Error::to_string).collect_vec();
    assert!(warnings[0].starts_with("a.rpp:2: this line is ignored"), "{warnings:?}");
    assert!(warnings[1].starts_with("a.rpp:3: no group"), "{warnings:?}");
}

#[test]
fn bom_crlf_and_decomposed_accents_are_accepted() {
    let saved = read_repp(&[("a.rpp", "\u{FEFF}; note\r\n\r\n: \r\n!e\u{301}→→e")], &[]).unwrap();
    assert_eq!(format_tokens(&saved, "é b"), "e<0:1> b<2:3>");
}

#[test]
fn repp_errors_have_line_numbers() {
    for (line, expected_message) in [
        ("!a    b", "a tab must"),
        ("!(a→b", "malformed"),
        ("!a→\\1", "no group 1"),
        ("#1", "never closed"),
        ("#", "no group is open"),
        ("<a.rpp", "include each other"),
        ("<gone.rpp", "gone.rpp"),
    ] {
        let error =
            read_repp(&[("a.rpp", &format!("\n{line}\n: "))], &[]).err().unwrap().to_string();
        assert!(error.starts_with("a.rpp:2: ") && error.contains(expected_message), "{error}");
    }
}

#[test]
fn rules_without_a_fixed_point_are_stopped() {
    for rules in ["#1\n!a→aa\n#\n>1", "#1\n!$→a\n#\n>1", "#1\n>1\n#\n>1"] {
        assert!(
            read_repp(&[("a.rpp", &format!(": \n{rules}"))], &[]).unwrap().tokenize("a").is_err()
        );
    }
}

proptest! {
    #![proptest_config(create_seeded_config(300))]
    /// The literal prefilter, which avoids compiling an expression, must never lose a match.
    #[test]
    fn rewriting_agrees_with_plain_replacement(
        pattern in r"(a|b|é|\.|\[ab\]|\[\^a\]|\[0-9-\]|\(a\|b1\)|\(\?i\)|\(\?!a\)|[?*+|]){1,6}",
        text in "[abAé1-]{1,8}",
    ) {
        if let Ok(regex) = fancy_regex::Regex::new(&pattern) {
            let repp = read_repp(&[("a.rpp", &format!(": \n!{pattern}→_"))], &[]).unwrap();
            let expected: String = regex.try_replacen(&text, 0, |_: &fancy_regex::Captures<'_, str>| "_").unwrap().into();
            prop_assert_eq!(&repp.tokenize(&text).unwrap()[0].text, &expected);
        }
    }
}
