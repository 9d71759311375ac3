use std::io::Write;
use std::path::Path;

use headward::files::{Encoding, UTF_8};
use headward::formats::senseval::{SenseCorpus, SenseInstance, SenseTask};
use itertools::Itertools;

use super::{BANK, read_task, read_tasks};
use crate::common::get_reference_path;

const XML: &str = r#"<?xml version="1.0"?>
<corpus><lexelt item="bank.n">
<instance id="1"><answer instance="1" senseid="money"/>
<context>AT&T's <head>bank</head> lent &lt;café&gt;</context></instance>
<instance id="2"><context><wf pos="NN">river</wf> <head><wf pos="NNS">banks</wf></head></context></instance>
</lexelt></corpus>
"#;

const SENSEVAL_1: [(&str, &str); 4] = [
    (
        "DICT/bank.dic",
        "<entry>bank<sen uid=1 tag=money><gr>nc</><ex>a café by the bank</></sen>
         <sen uid=2 tag=tilt><gr>vi</></sen></entry>\n",
    ),
    (
        "TRAIN/bank.cor",
        "800001\nThe <tag \"1-p\">bank</> lent &dash. once.\n\n800002\nPlanes <tag \"2?\">bank</>.\n",
    ),
    ("TEST/bank-n.eval", "700001\nA <tag>bank</> failed.\n"),
    ("GOLD/bank-n", "700001:money or tilt\n"),
];

/// Formats the senses and the tokens, with the target in brackets.
fn format_instance(instance: &SenseInstance) -> String {
    let mut words = instance.tokens.iter().map(|token| token.text.clone()).collect_vec();
    words[instance.target] = format!("[{}]", words[instance.target]);
    format!("{}: {}", instance.senses.join("|"), words.join(" "))
}

fn format_tasks(tasks: &[SenseTask]) -> Vec<String> {
    let instances = tasks
        .iter()
        .flat_map(|task| task.train.iter().chain(&task.dictionary_examples).chain(&task.test));
    instances.map(format_instance).collect()
}

/// Writes `files` to a directory whose name has a space, and returns its formatted instances.
fn save_and_read(
    files: impl IntoIterator<Item = (String, Vec<u8>)>,
    encoding: &'static Encoding,
) -> headward::Result<Vec<String>> {
    let directory = tempfile::Builder::new().prefix("my data").tempdir().unwrap();
    for (name, bytes) in files {
        let path = directory.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    Ok(format_tasks(&SenseCorpus::read(&[directory.path().into()], encoding)?.into_tasks()?.0))
}

fn compress_gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_format_reads_the_same_however_it_was_saved() {
    type Encoder = fn(&str) -> Vec<u8>;
    let encoders: [(&str, Encoder); 8] = [
        ("", |text| format!("\u{feff}{text}").into()),
        ("", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("", |text| text.replace('\n', "\r\n").into()),
        ("", |text| text.trim_end().into()),
        ("", |text| format!("\n{}", text.replace('\n', "\n\n")).into()),
        ("", |text| text.replace('é', "e\u{301}").into()),
        ("", |text| text.replace(" lent", "\u{a0}lent").replace('\'', "’").into()),
        (".gz", compress_gzip),
    ];
    let latin = encoding_rs::WINDOWS_1252;
    for files in [&[("bank.tsv", BANK)][..], &[("bank.xml", XML)], &SENSEVAL_1] {
        let encode_files = |extension: &str, encode: Encoder| {
            files
                .iter()
                .map(|(name, text)| (format!("{name}{extension}"), encode(text)))
                .collect_vec()
        };
        let expected = save_and_read(encode_files("", |text| text.into()), UTF_8).unwrap();
        assert!(expected.len() >= 2);
        for (extension, encode) in encoders {
            assert_eq!(save_and_read(encode_files(extension, encode), UTF_8).unwrap(), expected);
        }
        let in_latin = encode_files("", |text| encoding_rs::WINDOWS_1252.encode(text).0.into());
        assert!(
            save_and_read(in_latin.clone(), UTF_8).unwrap_err().to_string().contains("--encoding")
        );
        assert_eq!(save_and_read(in_latin, latin).unwrap(), expected);
    }
}

#[test]
fn senseval_1_maps_labels_and_separates_parts_of_speech() {
    let files = SENSEVAL_1.map(|(name, text)| (name.to_owned(), text.into()));
    let expected = [
        "money: The [bank] lent — once .",
        "money: a café by the [bank]",
        "money|tilt: A [bank] failed .",
    ];
    assert_eq!(save_and_read(files, UTF_8).unwrap(), expected);
}

#[test]
fn senseval_2_has_tags_entities_and_keys() {
    let tasks =
        read_tasks(&[("bank.xml", XML), ("bank.key", "bank 2 shore edge !! sure\n")]).unwrap();
    let expected = ["money: AT & T ' s [bank] lent < café >", "shore|edge: river [banks]"];
    assert_eq!(
        (tasks[0].name.as_str(), format_tasks(&tasks)),
        ("bank.n", expected.map(String::from).to_vec())
    );
    assert_eq!(tasks[0].train[1].tokens[1].tag.as_deref(), Some("NNS"));
}

#[test]
fn tables_may_come_from_a_spreadsheet() {
    for (name, text) in [
        ("a.tsv", "# mine\nsense\tsentence\nmoney\tYes, \"the\" [[bank]]\t\n"),
        ("a.csv", "Sense,Sentence\n,\nmoney,\"Yes, \"\"the\"\" [[bank]]\"\n"),
        ("a.csv", "\"money\";\"Yes, \"\"the\"\" <head>bank</head>\";;\n"),
    ] {
        assert_eq!(
            format_tasks(&[read_task(name, text)]),
            ["money: Yes , \" the \" [bank]"],
            "{text}"
        );
    }
}

#[test]
fn errors_have_file_line_and_cause() {
    let unmarked = XML.replace("<head>bank</head>", "bank");
    for (name, text, line, expected_message) in [
        ("a.tsv", "x\ta [[b]]\nx\tno mark\n", 2, "no word is marked"),
        ("a.tsv", "x\t[[a]] [[b]]\n", 1, "more than one"),
        ("a.tsv", "x\ta [[b\n", 1, "`]]` is missing"),
        ("a.tsv", "7\tx\ta [[b]]\n", 1, "two columns"),
        ("a.tsv", "a [[b]]\tx\n", 1, "two columns"),
        ("a.csv", "7,x,a [[b]]\n", 1, "two columns"),
        ("a.xml", &unmarked, 4, "<head>"),
        ("a.xml", &XML[..XML.find("lent").unwrap()], 4, "ends inside"),
        ("a.key", "bank 9 money\n", 1, "no instance `9`"),
    ] {
        let message = read_tasks(&[(name, text)]).unwrap_err().to_string();
        assert!(
            message.contains(&format!("{name}:{line}")) && message.contains(expected_message),
            "{message}"
        );
    }
}

#[test]
#[cfg_attr(not(reference_data), ignore)]
fn the_distributed_senseval_2_files_are_read_whole() {
    let corpus = SenseCorpus::read(&[get_reference_path("senseval2-format")], UTF_8).unwrap();
    let (tasks, warnings) = corpus.into_labelled_tasks().unwrap();
    assert_eq!(tasks.iter().map(|task| task.train.len()).collect_vec(), [2368, 4378]);
    assert!(warnings.is_empty(), "{warnings:?}");
}
