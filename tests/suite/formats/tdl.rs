use std::path::Path;

use headward::error::{Error, Source};
use headward::files::{UTF_8, decode_as_written, read_text};
use headward::formats::tdl::{
    Conjunction, Definition, Environment, ListEnd, Loader, MAX_NESTING, Term, normalize_path,
};
use itertools::Itertools;
use proptest::prelude::*;

use crate::common::{create_seeded_config, get_reference_path};

fn with_files<T>(files: &[(&str, &str)], run: impl FnOnce(Loader<'_>) -> T) -> T {
    let read = |path: &Path| match files.iter().find(|(name, _)| normalize_path(path) == **name) {
        Some((name, text)) => decode_as_written(name, text.as_bytes(), UTF_8),
        None => Err(Error::io(path, std::io::ErrorKind::NotFound.into())),
    };
    run(Loader::new(&read))
}

fn list_error_messages(loader: &Loader<'_>) -> Vec<String> {
    loader.errors.iter().chain(&loader.missing_includes).map(Error::to_string).collect()
}

fn load_files(files: &[(&str, &str)]) -> (Vec<Definition>, Vec<String>) {
    with_files(files, |mut loader| {
        loader.include(Path::new(files[0].0), Environment::Type);
        (loader.definitions.clone(), list_error_messages(&loader))
    })
}

fn parse_definitions(text: &str) -> Vec<Definition> {
    let (definitions, errors) = load_files(&[("a.tdl", text)]);
    assert_eq!(errors, [""; 0]);
    definitions
}

fn format_conjunction(terms: &Conjunction) -> String {
    let format_all = |items: &[Conjunction]| items.iter().map(format_conjunction).join(",");
    let format_term = |term: &Term| match term {
        Term::Type(name) => name.text.clone(),
        Term::String(text, _) => format!("«{text}»"),
        Term::Regex(text, _) => text.clone(),
        Term::Coreference(name) => format!("#{}", name.text),
        Term::Matrix(rows) => {
            let mut rows = rows.iter().map(|(path, value)| {
                format!(
                    "{} {}",
                    path.iter().map(|name| &name.text).join("."),
                    format_conjunction(value)
                )
            });
            format!("[{}]", rows.join(","))
        }
        Term::List(items, ListEnd::Closed, _) => format!("<{}>", format_all(items)),
        Term::List(items, ListEnd::Open, _) => format!("<{}…>", format_all(items)),
        Term::List(items, ListEnd::Dotted(rest), _) => {
            format!("<{}.{}>", format_all(items), format_conjunction(rest))
        }
        Term::DiffList(items, _) => format!("<!{}!>", format_all(items)),
    };
    terms.iter().map(format_term).join("&")
}

#[test]
fn every_kind_of_term_is_read() {
    let read = parse_definitions(
        r#"Żółw := *Top* & [ a.b #X & "Q\"r", C <>, D <...>, E < x, ... >, F < x, y . #x >,
           #| outer #| inner |# |# G <! !>, H <!x!>, I ^a\$[;"]$, J 'sym, K [ ], +L "" ]. ; note
           old :< żółw."#,
    );
    assert_eq!((&*read[0].name.text, &*read[0].spelling), ("żółw", "Żółw"));
    assert_eq!(
        format_conjunction(&read[0].body),
        r#"*top*&[A.B #x&«Q"r»,C <>,D <…>,E <x…>,F <x,y.#x>,G <!!>,H <!x!>,I ^a\$[;"]$,J «SYM»,K [],+L «»]"#
    );
    assert_eq!(format_conjunction(&read[1].body), "żółw");
}

#[test]
fn docstrings_are_read_in_each_legal_position() {
    let read =
        parse_definitions(r#"a := """1""" b & """a "2" b""" [ C d ] """3""". a :+ """4"""."#);
    assert_eq!(read[0].docstring.as_deref(), Some("1\na \"2\" b\n3"));
    assert_eq!(format_conjunction(&read[0].body), "b&[C d]");
    assert!(read[1].is_addendum && read[1].body.is_empty());
}

#[test]
fn affixes_and_letter_sets_are_read() {
    let text =
        "%(letter-set (!p a\\)\"; ))\n%(wild-card (?v ei))\nr :=\n%suffix (* s)\n(!p !p\\)) t.";
    with_files(&[], |mut loader| {
        loader.add_source(Source::new("a", text), Environment::Instance(None));
        let sets = loader.letter_sets.iter().map(|set| format!("{}={}", set.variable, set.letters));
        assert_eq!(sets.collect_vec(), ["!p=a)\";", "?v=ei"]);
        let patterns = &loader.definitions[0].affix.as_ref().unwrap().patterns;
        assert_eq!(*patterns, [("*".into(), "s".into()), ("!p".into(), "!p\\)".into())]);
    });
}

#[test]
fn includes_keep_their_environment() {
    let (read, errors) = load_files(&[
        (
            "top.tdl",
            ":begin :instance :status Rule.\n:include \"my dir/b\".\n:end :instance. t := u.",
        ),
        ("my dir/b.tdl", ":include \"../c.v2\"."),
        ("c.v2", "r := t."),
    ]);
    assert_eq!(errors, [""; 0]);
    assert_eq!(read[0].environment, Environment::Instance(Some("rule".into())));
    assert_eq!((read[0].span.file, &read[1].environment), (2, &Environment::Type));
}

#[test]
fn files_that_include_each_other_are_reported() {
    let (_, errors) = load_files(&[("a.tdl", ":include \"b\"."), ("b.tdl", "\n:include \"./a\".")]);
    assert_eq!(errors, ["b.tdl:2: a.tdl includes itself"]);
}

#[test]
fn every_syntax_error_has_its_line_number() {
    let text = "a := b\nc := [ D ].\nfine := b.\ne := [ F “g” ].\n:include \"gone\".\n:end :type.\nh := \"i.";
    let (read, errors) = load_files(&[("a.tdl", text)]);
    assert_eq!(read.len(), 1);
    let lines = errors.iter().map(|error| error.split(':').nth(1).unwrap()).join(" ");
    assert_eq!(lines, "1 2 4 6 7 5");
    assert!(errors[0].contains("`.`") && errors[2].contains("curly"), "{errors:?}");
}

#[test]
fn bom_crlf_and_no_break_spaces_are_accepted() {
    let expected = parse_definitions("é := b & [ C d ].\n");
    let actual = parse_definitions("\u{FEFF}e\u{301}\u{A0}:= b &\r\n\r\n[\u{A0}C\u{A0}d ].");
    assert_eq!(
        (&actual[0].name.text, format_conjunction(&actual[0].body)),
        (&expected[0].name.text, format_conjunction(&expected[0].body))
    );
}

#[test]
fn accents_are_composed_in_all_but_predicates() {
    let read = parse_definitions(
        "a := %suffix (* ~) ~ & [ ~ #~ & \"~\" & ^~$, K.PRED \"~\" ]."
            .replace('~', "e\u{301}")
            .as_str(),
    );
    assert_eq!(format_conjunction(&read[0].body), "é&[É #é&«é»&^é$,K.PRED «e\u{301}»]");
    assert_eq!(read[0].affix.as_ref().unwrap().patterns[0].1, "é");
}

#[test]
fn nesting_is_limited() {
    let nested = |depth: usize| format!("a := {}b{}.", "[ F ".repeat(depth), "]".repeat(depth));
    assert_eq!(parse_definitions(&nested(MAX_NESTING)).len(), 1);
    assert!(load_files(&[("a.tdl", &nested(100_000))]).1[0].contains("nest more than"));
}

#[test]
fn configurations_hold_settings_includes_and_types() {
    let top = "Top := \"my file\" ../x.rpp. ; note\nqc := \"\"\"why\"\"\" qc.tdl.\npath := A\n +B\n.\nnone := .\n\
               :include \"more\".\n:begin :type.\nt := u.\n:end :type.\nopen := x\nlast := 1.";
    with_files(&[("config.tdl", top), ("more.tdl", "extra := \"a\".")], |mut loader| {
        let settings = loader.read_config(Path::new("config.tdl"));
        let mut formatted =
            settings.iter().map(|setting| format!("{}={}", setting.key, setting.values.join("|")));
        assert_eq!(
            formatted.join(" "),
            "top=my file|../x.rpp qc=qc.tdl path=A|+B none= extra=a open=x last=1"
        );
        assert_eq!(loader.definitions.len(), 1);
        assert_eq!(
            list_error_messages(&loader),
            ["config.tdl:11: this setting does not end in `.`"]
        );
    });
}

proptest! {
    #![proptest_config(create_seeded_config(300))]
    #[test]
    fn any_text_is_read_or_refused(text in r##"([ a\n"#|%()\\.,&<>!\[\]^$';é“]|:=|:begin|:end|:type|%suffix){0,40}"##) {
        with_files(&[("a.tdl", &text)], |mut loader| {
            loader.include(Path::new("a"), Environment::Type);
            loader.read_config(Path::new("a"));
            assert!(list_error_messages(&loader).iter().all(|message| message.starts_with("a.tdl:")));
        });
    }
}

#[test]
#[cfg_attr(not(reference_data), ignore)]
fn reference_grammars_are_read() {
    let matrix = std::fs::read_dir(get_reference_path("matrix")).unwrap().flatten();
    let matrix =
        matrix.map(|entry| entry.path().join("grammar/ace/config.tdl")).sorted().step_by(10);
    let large = ["erg-2007/config.tdl", "erg/ace/config.tdl", "indra/ace/config.tdl"];
    for config in matrix.filter(|path| path.exists()).chain(large.map(get_reference_path)) {
        let read = |path: &Path| read_text(path, UTF_8);
        let mut loader = Loader::new(&read);
        let settings = loader.read_config(&config);
        let top = settings.iter().find(|setting| setting.key == "grammar-top").unwrap();
        loader.include(&config.with_file_name(&top.values[0]), Environment::Type);
        assert_eq!(list_error_messages(&loader), [""; 0]);
        assert!(loader.definitions.len() > 500);
    }
}

#[test]
fn an_unclosed_string_is_reported_where_it_opens() {
    let entry =
        |name: &str| format!("{name} := word & [ STEM < \"{name}\" >,\n  PRED \"_{name}\" ].\n");
    let text = ["a", "b", "c", "d"].map(entry).concat();
    for (old, new, line) in [("\"b\"", "\"b", 3), ("\"_b\"", "\"_b", 4), ("\"_d\"", "\"_d", 8)] {
        let errors = load_files(&[("a.tdl", &text.replace(old, new))]).1;
        assert_eq!(errors.len(), 1, "{errors:?}");
        assert!(
            errors[0].ends_with(&format!(":{line}: this string is never closed")),
            "{errors:?}"
        );
    }
}
