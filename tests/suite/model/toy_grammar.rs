//! A grammar in which any two phrases make a phrase, by either of two rules.

use std::path::PathBuf;

use headward::engine::grammar::Grammar;
use headward::files::UTF_8;
use headward::formats::corpus::{GoldInput, GoldSentence};
use headward::formats::tsdb::{GoldItem, Udf};
use headward::model::file::Model;
use headward::pipeline::{Options, Parser};
use headward::training::{self, TrainingResult};
use tempfile::TempDir;

const TYPES: &str = "
:begin :type.
string := *top*.
list := *top*.
null := list.
cons := list & [ FIRST *top*, REST list ].
roles := *top* & [ ARG1 *top*, ARG2 *top* ].
sign := *top* & [ STEM list ].
word := sign.
big := word.
small := word.
phrase := sign & [ ARGS list, HEAD-DTR sign ].
:end :type.
:begin :instance :status rule.
left := phrase & [ HEAD-DTR #h, ARGS < #h & sign, sign > ].
right := phrase & [ HEAD-DTR #h, ARGS < sign, #h & sign > ].
:end :instance.
:begin :instance.
root := sign.
:end :instance.
";

const CONFIG: &str = "grammar-top := \"toy.tdl\". orth-path := STEM. parsing-roots := root.
list-type := list. cons-type := cons. null-type := null. deleted-daughters := ARGS HEAD-DTR.
parsing-packing-restrictor := STEM.";

pub struct ToyGrammar {
    directory: TempDir,
    pub grammar: Grammar,
}

impl ToyGrammar {
    pub fn new() -> Self {
        Self::with_words("a b c d")
    }

    /// The first word is `big`, and the others are `small`.
    pub fn with_words(words: &str) -> Self {
        let format_entry = |(index, word)| {
            let lexical_type = if index == 0 { "big" } else { "small" };
            format!("{word}_1 := {lexical_type} & [ STEM < \"{word}\" > ].\n")
        };
        let entries: String = words.split(' ').enumerate().map(format_entry).collect();
        let tdl = format!("{TYPES}:begin :instance :status lex-entry.\n{entries}:end :instance.\n");
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join("toy.tdl"), tdl).unwrap();
        std::fs::write(directory.path().join("config.tdl"), CONFIG).unwrap();
        let origin = headward::engine::grammar::GrammarOrigin::from_config_path(
            &directory.path().join("config.tdl"),
            UTF_8,
        );
        Self { grammar: Grammar::compile(&origin.unwrap()).grammar.unwrap(), directory }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.directory.path().join(name);
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn load_model(&self, name: &str, content: impl AsRef<[u8]>) -> headward::Result<Model> {
        Model::load(&self.write(name, content), &self.grammar, UTF_8)
    }

    pub fn create_parser(&self, model: Model) -> Parser {
        Parser::with_model(&self.grammar, Some(model)).unwrap()
    }

    /// Trains the linear models on [`create_toy_treebank`].
    pub fn train(&self, options: &training::TrainingOptions) -> TrainingResult {
        let gold = create_toy_treebank();
        training::train_linear_models(&self.grammar, &gold, options, &|_, _, _| Ok(())).unwrap()
    }
}

/// Returns all sentences of three and four words, each bracketed by [`format_gold_derivation`].
pub fn create_toy_treebank() -> Vec<GoldSentence> {
    let sentences = (3..=4).flat_map(|length| {
        itertools::Itertools::multi_cartesian_product(std::iter::repeat_n(
            ["a", "b", "c", "d"],
            length,
        ))
    });
    let create_gold = |words: Vec<&str>| {
        let derivation = format_gold_derivation(&words, 0).parse().unwrap();
        create_treebanked_sentence(words.join(" "), derivation)
    };
    sentences.map(create_gold).collect()
}

/// Returns a right-branching derivation, in which a phrase that begins with `a` is headed on the left.
pub fn format_gold_derivation(words: &[&str], start: usize) -> String {
    let word = format!("(0 {0}_1 0 {start} {1} (\"{0}\"))", words[0], start + 1);
    if words.len() == 1 {
        return word;
    }
    let rule = if words[0] == "a" { "left" } else { "right" };
    format!(
        "(0 {rule} 0 {start} {} {word} {})",
        start + words.len(),
        format_gold_derivation(&words[1..], start + 1)
    )
}

pub fn request_all_readings() -> Options {
    Options { readings: Options::ALL, ..Options::default() }
}

/// Returns a gold sentence with the text `input` and a treebanked `derivation`.
pub fn create_treebanked_sentence(input: String, derivation: Udf) -> GoldSentence {
    let item =
        GoldItem { id: 0, input: input.clone(), derivation, mrs: None, alternatives: Vec::new() };
    GoldSentence {
        gold_reading: Some(item),
        ..GoldSentence::new(input.clone(), GoldInput::Text(input))
    }
}
