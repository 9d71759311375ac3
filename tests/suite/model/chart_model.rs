use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use headward::formats::corpus::GoldSentence;
use headward::formats::tsdb::{self, Udf};
use headward::ml::neural::Dropout;
use headward::model::chart_model::{
    ChartExample, ChartInput, ChartNetwork, ChartVocabulary, NetworkShape,
};
use headward::training::{self, TrainingOptions, TrainingResult};
use headward::{Error, Limits, Options, Parser, Status, UnusableCause};
use itertools::Itertools;

use super::toy_grammar::{
    ToyGrammar, create_toy_treebank, create_treebanked_sentence, format_gold_derivation,
    request_all_readings,
};
use crate::common::{Project, compile_grammar, load_owls_parser, make_ambiguous_sentence};

static TREEBANK: LazyLock<Vec<GoldSentence>> =
    LazyLock::new(|| create_toy_treebank().into_iter().step_by(5).collect());
static TOY: LazyLock<ToyGrammar> = LazyLock::new(ToyGrammar::new);
static TRAINED: LazyLock<TrainingResult> = LazyLock::new(|| {
    let options = TrainingOptions { jobs: NonZeroUsize::MIN, ..TrainingOptions::default() };
    training::train(&TOY.grammar, &TREEBANK, &options, &|_, _, _| Ok(())).unwrap()
});

fn create_gold(input: &str, derivation: &str) -> GoldSentence {
    create_treebanked_sentence(input.to_owned(), derivation.parse().unwrap())
}

#[test]
fn the_gradient_agrees_with_finite_differences() {
    let parser = load_owls_parser("config.tdl");
    let analyses = ["barn owls near oil saw Zoë", "Zoë saw owls near oil", "Zoë"]
        .map(|text| parser.parse_with(text, &request_all_readings()));
    let shape = NetworkShape { has_arcs: true, encoder_size: 5 };
    let inputs = analyses.each_ref().map(|analysis| {
        let input = ChartInput::new(parser.grammar(), parser.lexical(), &analysis.lattice);
        let vectors = (0..input.tokens.len() * shape.encoder_size).map(|index| (index * 37) as i8);
        ChartInput { vectors: vectors.collect(), ..input }
    });
    let (vocabulary, mut keys) = (ChartVocabulary::new(parser.grammar(), vec![], vec![]), vec![]);
    for input in &inputs {
        vocabulary.encode_with(input, &mut |key| {
            keys.push(key);
            None
        });
    }
    let vocabulary = vocabulary.with_keys(keys.into_iter().unique().collect());
    let create_example = |(input, analysis): (_, &headward::Analysis)| {
        let trees = analysis.readings().map(|reading| &**reading.derivation());
        ChartExample::new(&vocabulary, Some(parser.ranker().schemata()), input, trees)
    };
    let examples = inputs.iter().zip(&analyses).map(create_example).collect_vec();
    let network = ChartNetwork::new(&vocabulary, shape);
    let evaluate = |parameters: &[f32]| {
        network.compute_gradient(parameters, &examples, Dropout { rate: 0.25, seed: 7 })
    };
    let parameters = network.layout.initialize_parameters();
    let sparse = evaluate(&parameters);
    let mut gradient = sparse.dense;
    gradient.resize(parameters.len(), 0.0);
    for (row, values) in sparse.embeddings {
        gradient[network.embeddings.get_row_range(row as usize)].copy_from_slice(&values);
    }
    let dense_count = network.embeddings.range().start;
    let ranges = (0..30).map(|index| index * dense_count / 30..(index + 1) * dense_count / 30);
    for range in ranges.chain([network.embeddings.range()]) {
        let norm = gradient[range.clone()].iter().map(|value| value * value).sum::<f32>().sqrt();
        let step = 2e-3 / norm.sqrt();
        let [above, below] = [step, -step].map(|step| {
            let mut moved = parameters.clone();
            range.clone().for_each(|index| moved[index] += step * gradient[index] / norm);
            evaluate(&moved).loss
        });
        let ratio = (above - below) / f64::from(2.0 * step * norm);
        assert!((ratio - 1.0).abs() < 0.05, "{range:?}: {ratio}");
    }
}

#[test]
fn the_beam_finds_the_tree_that_the_full_chart_ranks_first() {
    assert_eq!(TRAINED.report.used_count, TREEBANK.len());
    let parser = TOY.create_parser(TRAINED.model.clone());
    for sentence in ["b a c", "a d a c", "c b a d"] {
        let words = sentence.split(' ').collect_vec();
        let expected: Udf = format_gold_derivation(&words, 0).parse().unwrap();
        let [pruned, full] = [false, true]
            .map(|count| parser.parse_with(sentence, &Options { count, ..Options::default() }));
        for analysis in [&pruned, &full] {
            let actual = analysis.best().unwrap().udf();
            assert_eq!(actual.top.format_outline(), expected.top.format_outline());
        }
        assert!(pruned.edges <= full.edges);
    }
}

#[test]
fn all_readings_are_returned_with_probabilities_that_sum_to_one() {
    let parser = TOY.create_parser(TRAINED.model.clone());
    let all = parser.parse_with("a b c d b", &request_all_readings());
    let probabilities = all.readings().filter_map(|reading| reading.probability()).collect_vec();
    // There are 14 bracketings, and two rules for each of four phrases.
    assert_eq!(all.readings().map(|reading| reading.key()).unique().count(), 14 * 16);
    assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-6);
    assert!(probabilities.is_sorted_by(|left, right| left >= right));
}

#[test]
fn a_combined_model_is_normalised_and_explains_its_score() {
    let options = TrainingOptions { network: Some(true), ..TrainingOptions::default() };
    let trained =
        training::train_linear_models(&TOY.grammar, &TREEBANK, &options, &|_, _, _| Ok(()));
    let mut worker = TOY.create_parser(trained.unwrap().model).create_worker();
    let all = worker.parse("c a b d", &request_all_readings());
    let total: f64 = all.readings().filter_map(|reading| reading.probability()).sum();
    assert!((total - 1.0).abs() < 1e-6 && all.readings().len() == 5 * 8);
    let expected: Udf = format_gold_derivation(&["c", "a", "b", "d"], 0).parse().unwrap();
    assert_eq!(all.best().unwrap().udf().top.format_outline(), expected.top.format_outline());
    let [left, right] = [20, 39].map(|rank| {
        let reading = all.reading(rank).unwrap();
        let features = worker.explain_score(reading).into_iter();
        features.map(|feature| feature.count * feature.weight).sum::<f64>()
            - reading.probability().unwrap().ln()
    });
    assert!((left - right).abs() < 1e-3, "{left} against {right}");
}

#[test]
fn a_student_learns_from_the_confident_readings_of_its_teacher() {
    let unlabelled =
        create_toy_treebank().iter().map(|gold| gold.input.text()).step_by(4).collect_vec();
    let options = TrainingOptions {
        teacher: Some(TOY.write("teacher.model", TRAINED.model.bytes().unwrap())),
        unlabelled: unlabelled.iter().cloned().chain(["a zebra".to_owned()]).collect(),
        network: Some(false),
        ..TrainingOptions::default()
    };
    let student =
        training::train(&TOY.grammar, &TREEBANK[..1], &options, &|_, _, _| Ok(())).unwrap();
    assert!((unlabelled.len() / 2..=unlabelled.len() + 1).contains(&student.report.used_count));
    let expected: Udf = format_gold_derivation(&["d", "c", "a", "b"], 0).parse().unwrap();
    let analysis = TOY.create_parser(student.model).parse("d c a b");
    assert_eq!(analysis.best().unwrap().udf().top.format_outline(), expected.top.format_outline());
}

#[test]
fn a_probable_idiom_without_its_object_does_not_hide_the_other_readings() {
    let parser = load_owls_parser("config.tdl");
    let is_idiomatic =
        |reading: &headward::Reading| reading.udf().to_string().contains("burn_idiom");
    let analysis = parser.parse_with("owls burn oil", &request_all_readings());
    let idiom = analysis.readings().find(is_idiomatic).unwrap().udf();
    let gold = vec![create_treebanked_sentence(analysis.input.clone(), idiom); 10];
    let trained =
        training::train(parser.grammar(), &gold, &TrainingOptions::default(), &|_, _, _| Ok(()));
    let parser = Parser::with_model(parser.grammar(), Some(trained.unwrap().model)).unwrap();
    assert!(is_idiomatic(&parser.parse("owls burn oil").best().unwrap()));
    let analysis = parser.parse(&format!("owls burn owls{}", " near owls".repeat(20)));
    assert_eq!(analysis.status, Status::Ok);
    assert!(!is_idiomatic(&analysis.best().unwrap()));
}

#[test]
fn a_saved_model_opens_with_its_edited_grammar() {
    let find_best = |parser: Parser| {
        let analysis = parser.parse("b a c");
        analysis.best().map(|best| (best.udf().top.format_outline(), best.probability()))
    };
    let edited = ToyGrammar::with_words("a new d c b");
    let model = edited.load_model("m", TRAINED.model.bytes().unwrap()).unwrap();
    let parser = edited.create_parser(model);
    assert_eq!(parser.parse("new a new").status, Status::Ok);
    assert_eq!(find_best(parser), find_best(TOY.create_parser(TRAINED.model.clone())));
}

#[test]
fn interrupted_training_on_other_threads_resumes_and_gives_the_same_model() {
    let directory = tempfile::tempdir().unwrap();
    let options = TrainingOptions {
        checkpoint_directory: Some(directory.path().into()),
        jobs: NonZeroUsize::new(3).unwrap(),
        ..TrainingOptions::default()
    };
    for step_name in ["step 1", "step 2", "step 3"] {
        let interrupt = |stage: &str, completed_count, step_count| {
            let is_due = stage.contains(step_name) && 2 * completed_count > step_count;
            if is_due { Err(Error::new("interrupted")) } else { Ok(()) }
        };
        assert!(training::train(&TOY.grammar, &TREEBANK, &options, &interrupt).is_err());
    }
    let lists_path = directory.path().join("headward-n-best");
    let lists = std::fs::read(&lists_path).unwrap();
    std::fs::write(&lists_path, &lists[..lists.len() - 5]).unwrap();
    let call_count = AtomicUsize::new(0);
    let count_call = |stage: &str, _, _| {
        if !stage.contains("step 4") {
            call_count.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    };
    let resumed = training::train(&TOY.grammar, &TREEBANK, &options, &count_call).unwrap();
    assert!(call_count.into_inner() < TREEBANK.len() * 2 / 3);
    assert!(resumed.model.bytes() == TRAINED.model.bytes());
}

#[test]
fn unusable_trees_are_reported_by_cause() {
    let word = |name: &str| format!("(0 {name} 0 0 0 (\"x\"))");
    let phrase =
        |rule: &str, daughters: &[String]| format!("(0 {rule} 0 0 0 {})", daughters.join(" "));
    let clause = |rule, subject| phrase(rule, &[subject, word("hoot")]);
    let owls = || phrase("bare_noun", &[word("owls")]);
    let gold = [
        ("owls hoot", clause("agreeing_subject", owls())),
        ("Zoë hoot", clause("agreeing_subject", word("zoe"))),
        ("Zoë hoot", clause("agreeing_subject", word("zoe"))),
        ("owls hoot", clause("old_subject", owls())),
        ("Kim hoot", clause("agreeing_subject", word("kim"))),
        ("oil hoot", clause("agreeing_subject", owls())),
        ("hoot", word("hoot")),
    ];
    let mut gold = gold.map(|(input, derivation)| create_gold(input, &derivation)).to_vec();
    gold.resize(13, gold[0].clone());
    let parser = load_owls_parser("config.tdl");
    let options = TrainingOptions::default();
    let report =
        training::train(parser.grammar(), &gold, &options, &|_, _, _| Ok(())).unwrap().report;
    let groups = report.unusable_trees.iter();
    assert_eq!(
        groups.map(|group| (group.cause, &*group.name, group.locations.len())).collect_vec(),
        [
            (UnusableCause::RuleFailure, "agreeing_subject", 2),
            (UnusableCause::UndefinedEntry, "kim", 1),
            (UnusableCause::UndefinedRule, "old_subject", 1),
            (UnusableCause::TokenMismatch, "owls", 1),
            (UnusableCause::NoRoot, "hoot", 1),
        ]
    );
    assert_eq!((report.sentence_count, report.used_count), (13, 7));
}

const TAGGED_GRAMMAR: &str = r#"
string := *top*. list := *top*. null := list. cons := list & [ FIRST *top*, REST list ].
kind := *top*. listed := kind. guessed := kind.
token := *top* & [ +FORM string, +FROM string, +TO string, +TAGS list ].
sign := *top* & [ STEM list, KIND kind, ARGS list, TOKENS list ].
word := sign & [ KIND listed ]. rare := word. noun := sign & [ KIND guessed ]. verb := noun.
filter := *top* & [ +INPUT list, +CONTEXT list, +OUTPUT list, +POSITION string ].
:begin :instance. root := sign. :end :instance.
:begin :instance :status rule. pair := sign & [ ARGS < sign, sign > ]. :end :instance.
:begin :instance :status lex-entry.
the := word & [ STEM < "the" > ]. to := word & [ STEM < "to" > ]. ruby := rare & [ STEM < "ruby" > ].
:end :instance.
:begin :instance :status generic-lex-entry.
any_noun := noun & [ TOKENS < [ +TAGS < "N", ... > ] > ].
any_verb := verb & [ TOKENS < [ +TAGS < "V", ... > ] > ].
:end :instance.
:begin :instance :status lexical-filtering-rule.
block := filter &
  [ +CONTEXT < [ KIND listed ] >, +INPUT < [ KIND guessed ] >, +OUTPUT < >, +POSITION "I1@C1" ].
:end :instance.
"#;

const TAGGED_CONFIG: &str = r#"
grammar-top := "top.tdl". orth-path := STEM. parsing-roots := root. deleted-daughters := ARGS.
list-type := list. cons-type := cons. null-type := null. token-mapping := enabled.
token-type := token. token-form-path := +FORM. token-from-path := +FROM. token-to-path := +TO.
token-postags-path := +TAGS. lexicon-tokens-path := TOKENS.
lattice-mapping-input-path := +INPUT. lattice-mapping-output-path := +OUTPUT.
lattice-mapping-context-path := +CONTEXT. lattice-mapping-position-path := +POSITION.
"#;

#[test]
fn a_grammar_without_a_tagger_gets_one_and_keeps_its_lexical_filters() {
    let project = Project::new();
    project.write("top.tdl", TAGGED_GRAMMAR);
    project.write("config.tdl", TAGGED_CONFIG);
    let grammar = compile_grammar(&project.path("config.tdl"));
    let create_sentence = |index: usize| {
        let (first, entry) = [("the", "any_noun"), ("to", "any_verb")][index % 2];
        let (word, start) = (format!("w{:03}", index * 37), first.len() + 1);
        let token = format!(r#"1 "token [ +FROM \"{start}\" +TO \"{}\" ]""#, start + word.len());
        let tree =
            format!(r#"(0 pair 0 0 2 (0 {first} 0 0 1 ("x")) (0 {entry} 0 1 2 ("x" {token})))"#);
        create_gold(&format!("{first} {word}"), &tree)
    };
    let gold = (0..60).map(create_sentence).collect_vec();
    let options = TrainingOptions::default();
    let trained = training::train(&grammar, &gold, &options, &|_, _, _| Ok(())).unwrap();
    assert_eq!(Parser::new(&grammar).unwrap().parse("the glorp").status, Status::UnknownWord);
    let parser = Parser::with_model(&grammar, Some(trained.model)).unwrap();
    let find_last_entry = |input, form| {
        let analysis = parser.parse_with(input, &Options { form, ..Options::default() });
        analysis.best().unwrap().udf().top.daughters.remove(1).entity
    };
    assert_eq!(find_last_entry("the glorp", headward::Form::Text), "any_noun");
    assert_eq!(find_last_entry("to glorp", headward::Form::Text), "any_verb");
    let tagged_verb =
        r#"(1, 0, 1, <0:3>, 1, "the", 0, "null") (2, 1, 2, <4:9>, 1, "glorp", 0, "null", "V" 1.0)"#;
    assert_eq!(find_last_entry(tagged_verb, headward::Form::YyWithoutRules), "any_verb");
    let tagged_ruby = tagged_verb.replace("glorp", "ruby").replace("\"V\"", "\"N\"");
    assert_eq!(find_last_entry(&tagged_ruby, headward::Form::YyWithoutRules), "ruby");
}

#[test]
fn a_list_file_selects_profiles_and_the_checkpoint_is_removed() {
    let (project, parser) = (Project::with_owls(), load_owls_parser("config.tdl"));
    std::fs::create_dir(project.path("gold")).unwrap();
    for (name, input) in [("first", "owls hoot"), ("second", "Zoë saw owls near oil")] {
        let derivation = parser.parse(input).best().unwrap().udf().to_string();
        let result =
            tsdb::ResultRecord { derivation, mrs: "[ malformed".into(), ..Default::default() };
        let annotation = Some(tsdb::Annotation { preferred: vec![0], ..Default::default() });
        let parse = Some(tsdb::Parse { results: vec![result], annotation, ..Default::default() });
        let item = tsdb::ProfileItem { id: 1, input: input.into(), parse, ..Default::default() };
        tsdb::write_items(&project.path("gold").join(name), "owls", &[item]).unwrap();
    }
    project.assert_output(&["train", "gold", "-o", "model"], 0, &["Used 2 of 2"]);
    assert!(!project.path("model.checkpoint").exists());
    let arguments = ["train", "gold", "-o", "model", "--list", "list"];
    project.write("list", "# newspaper\r\n\"second\"\r\n\r\n");
    project.assert_output(&arguments, 0, &["Used 1 of 1"]);
    project.assert_output(
        &["explain", "-m", "model", "Zoë saw owls near oil"],
        0,
        &["chart model"],
    );
    project.write("list", "second\nthird\n");
    project.assert_output(&arguments, 1, &["list:2: `third` is not in gold"]);
}

#[test]
fn fragments_are_returned_as_one_mrs_on_request() {
    let parser = load_owls_parser("config.tdl");
    let options = Options { fragments: true, ..Options::default() };
    assert_eq!(parser.parse("owls hoot near Zoë saw").status, Status::NoParse);
    let list_predicates = |analysis: &headward::Analysis| {
        assert_eq!(analysis.status, Status::Partial);
        analysis.best().unwrap().mrs().unwrap().to_string()
    };
    let mrs = list_predicates(&parser.parse_with("owls hoot near Zoë saw glorp", &options));
    assert!(["_hoot_v", "_near_p", "_see_v"].iter().all(|name| mrs.contains(name)), "{mrs}");
    let sentence = make_ambiguous_sentence(30);
    let limits = Limits { edges: parser.parse(&sentence).edges / 2, ..Limits::default() };
    let limited = parser.parse_with(&sentence, &Options { limits, ..options });
    assert_eq!(list_predicates(&limited).matches("_near_p").count(), 30);
    assert!(limited.problem().unwrap().contains("--max-edges"));
}
