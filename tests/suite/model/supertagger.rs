//! Tests of the supertagger and of beam widening.

use std::sync::LazyLock;

use headward::engine::grammar::Grammar;
use headward::error::Source;
use headward::formats::corpus::{Corpus, GoldInput, GoldSentence};
use headward::formats::tsdb;
use headward::model::supertagger::Supertagger;
use headward::pipeline::{Limits, Options, Parser, Status};
use headward::training::{self, TrainingResult};
use itertools::Itertools;
use proptest::prelude::*;

use crate::common::{compile_grammar, create_headward_command, create_seeded_config};
use crate::senses::BANK;

/// A noun and then a verb make a clause, and so do a verb and then a particle. *fish* is both.
const TOY: &str = r#"
:begin :type.
string := *top*.
list := *top*.
null := list.
cons := list & [ FIRST *top*, REST list ].
sign := *top* & [ STEM list ].
noun := sign.
verb := sign.
particle := sign.
clause := sign & [ ARGS list ].
:end :type.
:begin :instance :status rule.
statement := clause & [ ARGS < noun, verb > ].
command := clause & [ ARGS < verb, particle > ].
:end :instance.
:begin :instance.
root := clause.
:end :instance.
:begin :instance :status lex-entry.
fish_n := noun & [ STEM < "fish" > ].
fish_v := verb & [ STEM < "fish" > ].
swim_v := verb & [ STEM < "swim" > ].
on_p := particle & [ STEM < "on" > ].
back_v := verb & [ STEM < "back" > ].
back_p := particle & [ STEM < "back" > ].
:end :instance.
"#;

const TOY_CONFIG: &str = "grammar-top := \"toy.tdl\". orth-path := STEM. parsing-roots := root.
list-type := list. cons-type := cons. null-type := null. deleted-daughters := ARGS.";

fn compile_toy_grammar(settings: &str, files: &[(&str, &str)]) -> Grammar {
    let directory = tempfile::tempdir().unwrap();
    let config = format!("{TOY_CONFIG} {settings}");
    for (name, text) in [("toy.tdl", TOY), ("config.tdl", &config)].iter().chain(files) {
        std::fs::write(directory.path().join(name), text).unwrap();
    }
    compile_grammar(&directory.path().join("config.tdl"))
}

fn train_model(
    grammar: &Grammar,
    gold: &[GoldSentence],
    options: &training::TrainingOptions,
) -> headward::Result<TrainingResult> {
    training::train(grammar, gold, options, &|_, _, _| Ok(()))
}

/// Returns a parser whose training data has *fish* and *back* only in statements.
fn train_toy_parser() -> Parser {
    let create_gold = |verb: &str| {
        let udf = format!(
            "(0 statement 0 0 2 (0 fish_n 0 0 1 (\"fish\")) (0 {verb}_v 0 1 2 (\"{verb}\")))"
        );
        let (input, derivation) = (format!("fish {verb}"), udf.parse().unwrap());
        let treebanked = tsdb::GoldItem {
            id: 0,
            input: input.clone(),
            derivation,
            mrs: None,
            alternatives: vec![],
        };
        GoldSentence {
            gold_reading: Some(treebanked),
            ..GoldSentence::new(input.clone(), GoldInput::Text(input))
        }
    };
    let gold = ["swim", "back"].into_iter().cycle().take(200).map(create_gold).collect_vec();
    let grammar = compile_toy_grammar("", &[]);
    let model = train_model(&grammar, &gold, &training::TrainingOptions::default()).unwrap().model;
    Parser::with_model(&grammar, Some(model)).unwrap()
}

fn create_beam_options(word_beam: f32) -> Options {
    Options { readings: 5, limits: Limits { word_beam, ..Limits::default() }, ..Options::default() }
}

#[test]
fn the_beam_prunes_improbable_entries_unless_all_readings_are_requested() {
    let parser = train_toy_parser();
    let readings = |options: &Options| parser.parse_with("fish back", options).readings().len();
    assert_eq!((readings(&create_beam_options(0.5)), readings(&create_beam_options(0.0))), (1, 2));
    assert_eq!(readings(&Options { readings: Options::ALL, ..create_beam_options(0.5) }), 2);
    let counted =
        parser.parse_with("fish back", &Options { count: true, ..create_beam_options(0.5) });
    assert_eq!(counted.count, Some(2u8.into()));
}

#[test]
fn the_beam_widens_until_there_is_a_reading() {
    let parser = train_toy_parser();
    assert_eq!(parser.parse_with("fish on", &create_beam_options(1.0)).status, Status::Ok);
    let failed = parser.parse_with("on fish", &create_beam_options(1.0));
    assert_eq!((failed.status, failed.count), (Status::NoParse, Some(0u8.into())));
    assert_eq!(parser.parse("fish glide").status, Status::UnknownWord);
}

#[test]
fn acquisition_rule_errors_have_locations() {
    let load_rules = |text| {
        let settings = "open-lexical-types := noun. acquisition := \"words.txt\".";
        Supertagger::new(&compile_toy_grammar(settings, &[("words.txt", text)]), &[])
    };
    let declared = load_rules("tree: N => noun\ntree: V => verb | particle? | vreb\n").unwrap();
    let warnings = declared.warnings().iter().map(ToString::to_string).collect_vec();
    assert_eq!(warnings.len(), 2);
    assert!(warnings[0].contains("words.txt:2") && warnings[0].contains("open-lexical-types"));
    assert!(warnings[1].contains("no type vreb"));
    assert!(load_rules("\ntrees: N => noun\n").err().unwrap().to_string().contains("words.txt:2"));
}

/// Returns trees with nonce words, and with one phrase that the grammar cannot derive.
fn create_treebank() -> Vec<GoldSentence> {
    let nouns = ["wug", "dax", "fep", "zib", "blick", "tulver"];
    let clause = |[subject, object]: [&str; 2]| {
        format!(
            "(S (NP-SBJ (DT The) (NN {subject})) (VP (VBD glorped) (NP (DT a) (NN {object}))) (. .))
             (S (NP-SBJ (DT A) (NN {object})) (VP (VBD snarked) (SBAR (IN that) (S
               (NP-SBJ (DT the) (NN {subject})) (VP (VBD slept))))) (. .))\n"
        )
    };
    let mut trees: String = nouns.into_iter().array_combinations().map(clause).collect();
    trees += &"(S (NP-SBJ (PRP It)) (VP (VBD slept) (LST (DT the) (MD can))) (. .))\n".repeat(2);
    let mut corpus = Corpus::default();
    corpus.add_source(&Source::new("made-up.mrg", trees)).unwrap();
    corpus.sentences
}

static ENGLISH: LazyLock<(Parser, training::TrainingReport)> = LazyLock::new(|| {
    let grammar = Grammar::bundled().unwrap();
    let TrainingResult { model, report } =
        train_model(&grammar, &create_treebank(), &Default::default()).unwrap();
    (Parser::with_model(&grammar, Some(model)).unwrap(), report)
});

#[test]
fn types_are_acquired_from_trees_and_guessed_for_unknown_words() {
    let brackets =
        |sentence| ENGLISH.0.parse(sentence).best().unwrap().brackets().unwrap().to_string();
    let acquired = brackets("The wugs snark that a dax glorps.");
    assert!(acquired.contains("(VBP snark) (SBAR"), "{acquired}");
    let guessed = brackets("The toma kleeped a fendle.");
    assert!(guessed.contains("(NN toma)) (VP (VBD kleeped) (NP"), "{guessed}");
}

#[test]
fn the_model_licenses_no_ungrammatical_sentence_under_strict() {
    let strict = Options { strict: true, ..Options::default() };
    let status = |sentence| ENGLISH.0.parse_with(sentence, &strict).status;
    assert_eq!(status("The wug glorps a dax."), Status::Ok);
    assert_eq!(status("The glorp wugs a dax."), Status::Ok);
    assert_eq!(status("The wugs glorps a dax."), Status::NoParse);
    assert_eq!(status("The blickets kleeps a dax."), Status::NoParse);
}

#[test]
fn acquired_entries_are_exported_as_tdl_that_compiles() {
    let tdl = ENGLISH.0.supertagger().export_acquired_entries();
    let line = |stem| tdl.lines().find(|line| line.starts_with(stem)).unwrap();
    assert_eq!(line("glorp"), "glorp_v_np_le := v_np_le & [ STEM < \"glorp\" > ]. ; 15");
    assert!(line("snark").contains(":= v_clause_le &") && !tdl.contains("sleep"), "{tdl}");
    let types = "n_le := noun. v_np_le := verb. v_clause_le := verb.\n:end :type.";
    let extended = TOY.replace(":end :type.", types).replace("fish_n :=", &(tdl + "fish_n :="));
    let parser = Parser::new(&compile_toy_grammar("", &[("toy.tdl", &extended)])).unwrap();
    assert_eq!(parser.parse("wug glorp").status, Status::Ok);
}

#[test]
fn underivable_constructions_are_reported() {
    let first = &ENGLISH.1.underived[0];
    assert_eq!((first.construction.as_str(), first.count), ("LST -> DT MD", 2));
    assert_eq!(first.location, "made-up.mrg:46");
}

#[test]
fn indicators_can_test_the_sense_of_a_predicate() {
    let directory = tempfile::tempdir().unwrap();
    let path = |name| directory.path().join(name);
    std::fs::write(path("bank.tsv"), BANK).unwrap();
    let train_lists = |options: &[&str]| {
        let mut command = create_headward_command();
        command.args(["senses", "train"]).arg(path("bank.tsv")).arg("-o").arg(path("lists"));
        assert!(command.args(options).output().unwrap().status.success());
        Some(Source::new("lists", std::fs::read_to_string(path("lists")).unwrap()))
    };
    let mut corpus = Corpus::default();
    let tree = "(S (NP-SBJ (PRP We)) (VP (VBD saw) (NP (NP (NNS dogs))
        (PP (IN on) (NP (DT the) (NN river) (NN bank))))) (. .))\n";
    corpus.add_source(&Source::new("bank.mrg", tree.repeat(8))).unwrap();
    let indicators = "by_shore := [ NAME \"on\", ARG1.NAME \"dog\", ARG2.SENSE \"shore\" ].";
    let mut options = training::TrainingOptions {
        preset: Some(training::Preset::PaperPos),
        indicators: Some(Source::new("mine.tdl", indicators)),
        senses: train_lists(&[]),
        ..Default::default()
    };
    let grammar = Grammar::bundled().unwrap();
    let model = train_model(&grammar, &corpus.sentences, &options).unwrap().model;
    let mut worker = Parser::with_model(&grammar, Some(model)).unwrap().create_worker();
    let mut has_indicator = |sentence| {
        let analysis = worker.parse(sentence, &Options::default());
        let features = worker.explain_score(analysis.best().unwrap());
        features.iter().any(|feature| feature.name.contains("by_shore"))
    };
    assert!(has_indicator("We saw dogs on the river bank."));
    assert!(!has_indicator("We saw dogs on the town bank."));
    options.senses = train_lists(&["--parse", "--evidence", "tag"]);
    let error = train_model(&grammar, &corpus.sentences, &options).err().unwrap();
    assert!(error.to_string().contains("asks for tags"), "{error}");
}

proptest! {
    #![proptest_config(create_seeded_config(100))]

    #[test]
    fn a_corrupt_supertag_model_is_rejected_or_harmless(index: prop::sample::Index, byte: u8, is_truncated: bool) {
        let (grammar, mut bytes) = (ENGLISH.0.grammar(), ENGLISH.0.ranker().supertagger_bytes().to_vec());
        let index = index.index(bytes.len());
        if is_truncated { bytes.truncate(index.max(1)) } else { bytes[index] = byte }
        let sections = headward::model::file::ModelSections { supertagger: bytes, ..Default::default() };
        match Parser::with_model(grammar, Some(headward::model::file::Model::new(grammar, &sections).unwrap())) {
            Ok(parser) => prop_assert!(!is_truncated && parser.parse("It slept.").status == Status::Ok),
            Err(error) => prop_assert!(error.to_string().contains("supertagger")),
        }
    }
}
