//! Tests of `tsdb`.

use std::io::Write;
use std::path::Path;

use headward::files::UTF_8;
use headward::formats::tsdb::{
    Annotation, Decision, Parse, ProfileItem, ResultRecord, Udf, is_profile, read_gold, read_items,
    read_outline, write_items,
};
use proptest::prelude::*;

use crate::common::{create_seeded_config, get_reference_path};

const DERIVATION: &str = r#"(root (3 subj-head 0.500000 0 2 (1 kim 0.000000 0 1 ("Kim" 7 "token [ +FORM \"kim\" ]")) (2 naps 0.000000 1 2 ("naps"))))"#;

fn create_treebanked_item(id: i64, input: &str) -> ProfileItem {
    let outcome = |mrs: &str| ResultRecord {
        surface: String::new(),
        derivation: DERIVATION.into(),
        tree: String::new(),
        arguments: r#"{"name":"a \" @"}"#.into(),
        mrs: format!("[ LTOP: h0 RELS: < [ {mrs}<0:1> LBL: h0 ] > HCONS: < > ]"),
    };
    let decision = Decision {
        is_accepted: false,
        is_inferred: true,
        kind: 7,
        key: "a@b".into(),
        value: input.into(),
        span: 0..2,
    };
    let parse = Parse {
        readings: Some(2),
        results: vec![outcome("first"), outcome("second")],
        annotation: Some(Annotation {
            preferred: vec![1],
            decisions: vec![decision],
            version: 1,
            ..Annotation::default()
        }),
        ..Parse::default()
    };
    let input = input.into();
    ProfileItem {
        id,
        input,
        is_grammatical: Some(true),
        extra_columns: Vec::new(),
        parse: Some(parse),
    }
}

fn create_profile(items: &[ProfileItem]) -> tempfile::TempDir {
    let directory = tempfile::Builder::new().prefix("a profile ").tempdir().unwrap();
    write_items(directory.path(), "toy", items).unwrap();
    directory
}

fn edit_table(directory: &Path, table: &str, change: impl Fn(String) -> Vec<u8>) {
    let path = directory.join(table);
    std::fs::write(&path, change(std::fs::read_to_string(&path).unwrap())).unwrap();
}

proptest! {
    #![proptest_config(create_seeded_config(12))]

    #[test]
    fn any_field_survives_a_round_trip(input in r#"[@\\sn\n"( é]{0,12}"#) {
        let item = create_treebanked_item(5, &input);
        let read = read_items(create_profile(std::slice::from_ref(&item)).path(), UTF_8).unwrap();
        prop_assert_eq!(ProfileItem { extra_columns: Vec::new(), ..read[0].clone() }, item);
    }
}

#[test]
fn encodings_and_line_endings_do_not_change_a_table() {
    let items = [create_treebanked_item(1, "Zoë naps"), create_treebanked_item(2, "Kim naps")];
    let expected = read_items(create_profile(&items).path(), UTF_8).unwrap();
    let changes: [fn(String) -> Vec<u8>; 7] = [
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace('\n', "\n\n").into(),
        |text| text.trim_end().into(),
        |text| text.replace('ë', "e\u{308}").into(),
    ];
    for change in changes {
        let directory = create_profile(&items);
        for table in ["relations", "item", "parse", "result", "preference", "decision"] {
            edit_table(directory.path(), table, change);
        }
        assert_eq!(read_items(directory.path(), UTF_8).unwrap(), expected);
    }
}

#[test]
fn carriage_return_inside_a_field_is_data() {
    let directory = create_profile(&[
        create_treebanked_item(1, "Kim naps"),
        create_treebanked_item(2, "Sandy naps"),
    ]);
    edit_table(directory.path(), "item", |rows| rows.replace("Kim naps", "Kim\rnaps").into());
    let inputs = read_items(directory.path(), UTF_8).unwrap().into_iter().map(|item| item.input);
    assert_eq!(inputs.collect::<Vec<_>>(), ["Kim\rnaps", "Sandy naps"]);
}

#[test]
fn a_gzipped_table_is_read_and_then_replaced() {
    let directory =
        create_profile(&[ProfileItem { parse: None, ..create_treebanked_item(1, "old") }]);
    let (plain, gzipped) = (directory.path().join("item"), directory.path().join("item.gz"));
    let mut encoder =
        flate2::write::GzEncoder::new(std::fs::File::create(&gzipped).unwrap(), Default::default());
    encoder.write_all(&std::fs::read(&plain).unwrap()).unwrap();
    encoder.finish().unwrap();
    std::fs::remove_file(plain).unwrap();
    assert_eq!(read_items(directory.path(), UTF_8).unwrap()[0].input, "old");
    write_items(directory.path(), "toy", &[create_treebanked_item(1, "new")]).unwrap();
    assert!(!gzipped.exists());
    assert_eq!(read_items(directory.path(), UTF_8).unwrap()[0].input, "new");
}

#[test]
fn odd_dates_and_other_columns_are_kept() {
    let mut item = create_treebanked_item(1, "Kim naps");
    item.extra_columns = vec![("i-date".into(), "31-feb-98 (25:61)".into())];
    let read = read_items(create_profile(&[item.clone()]).path(), UTF_8).unwrap();
    assert!(read[0].extra_columns.contains(&item.extra_columns[0]));
    assert_eq!(read_items(create_profile(&read).path(), UTF_8).unwrap(), read);
}

#[test]
fn only_the_latest_version_of_a_judgement_is_gold() {
    let directory = create_profile(&[
        create_treebanked_item(1, "a"),
        create_treebanked_item(2, "b"),
        create_treebanked_item(3, "c"),
    ]);
    edit_table(directory.path(), "tree", |rows| (rows + "1@2@1@-1@@@@\n2@2@0@-1@@@@\n").into());
    edit_table(directory.path(), "preference", |rows| (rows + "1@2@0\n").into());
    let treebank = read_gold(directory.path(), UTF_8).unwrap();
    let predicates = treebank
        .items
        .iter()
        .map(|gold| (gold.id, &*gold.mrs.as_ref().unwrap().predications[0].predicate));
    assert_eq!(predicates.collect::<Vec<_>>(), [(1, "first"), (3, "second")]);
    assert_eq!(treebank.unannotated_count, 1);
}

#[test]
fn errors_name_the_file_and_line() {
    for (table, old, new, message) in [
        ("item", "second", "sec@ond", "item:2: 16 fields"),
        ("parse", "2@0@2", "two@0@2", "parse:2: parse-id: not a whole number"),
        ("result", "(2 naps", "(naps", "result:2: derivation: the derivation should have an id"),
        ("result", "HCONS", "CONS", "result:2: mrs: MRS:1: column"),
        ("relations", "i-origin :string", "i-origin", "relations:3: expected a table"),
    ] {
        let directory = create_profile(&[
            create_treebanked_item(1, "first"),
            create_treebanked_item(2, "second"),
        ]);
        edit_table(directory.path(), table, |rows| rows.replace(old, new).into());
        let error = read_gold(directory.path(), UTF_8).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn interrupted_commit_is_read_completely() {
    let old = create_profile(&[create_treebanked_item(1, "old")]);
    let new = create_profile(&[ProfileItem { parse: None, ..create_treebanked_item(2, "new") }]);
    let expected = read_items(new.path(), UTF_8).unwrap();
    std::fs::rename(new.path().join("item"), old.path().join("item")).unwrap();
    std::fs::rename(new.path(), old.path().join(".committed")).unwrap();
    assert_eq!(read_items(old.path(), UTF_8).unwrap(), expected);
    write_items(old.path(), "toy", &[]).unwrap();
    assert_eq!(read_items(old.path(), UTF_8).unwrap(), []);
}

#[test]
fn directory_of_other_files_is_not_overwritten() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("result"), "mine").unwrap();
    assert!(write_items(directory.path(), "toy", &[]).is_err());
    assert!(!is_profile(directory.path()));
}

#[test]
fn derivations_are_read_in_all_their_forms() {
    let udf: Udf = DERIVATION.parse().unwrap();
    assert_eq!(udf.to_string(), DERIVATION);
    let extended =
        "(3 \"SUBJ-HEAD\" -1 0 2 (1 kim@name 0 0 1 (\"Kim\" 0 1))\n(2 ^naps 0 1 2 (\")\")))";
    assert_eq!(extended.parse::<Udf>().unwrap().top.format_outline(), udf.top.format_outline());
    assert_eq!(udf.top.format_outline(), "(subj-head 0 2 (kim 0 1) (naps 1 2))");
    for end in 0..DERIVATION.len() {
        assert!(DERIVATION[..end].parse::<Udf>().is_err());
    }
    assert!(
        "(1 a 0 0 1 "
            .repeat(100_000)
            .parse::<Udf>()
            .unwrap_err()
            .to_string()
            .contains("depth exceeds")
    );
}

#[test]
#[cfg_attr(not(reference_data), ignore)]
fn recorded_profiles_open() {
    let treebank = read_gold(&get_reference_path("redwoods/suites/mrs"), UTF_8).unwrap();
    assert_eq!((treebank.items.len(), treebank.unannotated_count), (107, 0));
    assert!(
        treebank.items.iter().all(|gold| gold
            .mrs
            .as_ref()
            .unwrap()
            .find_top_predication()
            .is_some())
    );
    let items = read_items(&get_reference_path("matrix/_profiles/Finnish"), UTF_8).unwrap();
    let readings = items.iter().map(|item| item.parse.as_ref().unwrap().results.len());
    assert_eq!((items.len(), readings.sum()), (36, 23));
}

#[test]
fn an_outline_has_the_names_and_leaves_of_a_derivation() {
    let text = DERIVATION.replace("(\"naps\")", r#"(")\"(")"#).replace("2 naps", "2 ^naps@verb");
    let nodes = read_outline(&text).unwrap();
    let actual =
        Vec::from_iter(nodes.iter().map(|node| (node.name, node.words.clone(), node.mother)));
    let expected = [
        ("", 0..2, None),
        ("subj-head", 0..2, Some((0, 0))),
        ("kim", 0..1, Some((1, 0))),
        ("naps", 1..2, Some((1, 1))),
    ];
    assert_eq!(actual, expected);
    assert!((1..text.len()).all(|length| read_outline(&text[..length]).is_none()));
}
