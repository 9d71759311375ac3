use std::ffi::OsStr;

use headward::evaluation::{Counts, statistics};
use headward::formats::tsdb;
use serde_json::Value;

use crate::common::{create_headward_command, get_reference_path};

const HUMS: &str = "(TOP (S (NP (NNP Kim)) (VP (VBZ hums) (NP (NNS tunes))) (. .)))";

struct EvalOutput {
    succeeded: bool,
    stdout: String,
    stderr: String,
}

fn run_eval(gold: impl AsRef<OsStr>, options: &[&str]) -> EvalOutput {
    let output = create_headward_command().arg("eval").arg(gold).args(options).output().unwrap();
    let decode = |bytes| String::from_utf8(bytes).unwrap();
    EvalOutput {
        succeeded: output.status.success(),
        stdout: decode(output.stdout),
        stderr: decode(output.stderr),
    }
}

fn run_eval_json(gold: &str, options: &[&str]) -> Value {
    let run = run_eval(gold, &[options, &["--json"]].concat());
    serde_json::from_str(&run.stdout).expect(&run.stderr)
}

struct TestDirectory(tempfile::TempDir);

impl TestDirectory {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Returns the file's path.
    fn write(&self, name: &str, text: &str) -> String {
        let path = self.0.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    }
}

/// Runs `eval --json` on files with this content.
fn score_predictions(gold: &str, predicted: &str) -> (Value, EvalOutput) {
    let directory = TestDirectory::new();
    let predicted = directory.write("predicted", predicted);
    let run = run_eval(directory.write("gold", gold), &["--json", "--predicted", &predicted]);
    (serde_json::from_str(&run.stdout).unwrap_or_default(), run)
}

#[test]
#[cfg_attr(not(reference_data), ignore)]
fn evalb_reports_are_reproduced_byte_for_byte() {
    for paths in [
        ["evalb/sample.gld", "evalb/sample.tst", "evalb/sample.prm", "evalb/sample.evalb"],
        [
            "atis-ptb/dev.trees",
            "atis-ptb/dev.berkeley.trees",
            "atis-ptb/atis.prm",
            "atis-ptb/dev.berkeley.evalb",
        ],
    ] {
        let [gold, predicted, prm, report] = paths.map(get_reference_path);
        let [predicted, prm] = [&predicted, &prm].map(|path| path.to_str().unwrap());
        let run = run_eval(&gold, &["--evalb", "--predicted", predicted, "--prm", prm]);
        assert_eq!(run.stdout, std::fs::read_to_string(report).unwrap());
    }
}

#[test]
fn labels_spans_and_crossing_are_counted() {
    let predicted = "(ROOT (S (X (NNP Kim) (VBZ hums)) (ADVP (NN tunes) (NN .))))";
    let (report, _) = score_predictions(HUMS, predicted);
    assert_eq!(report["recall"], 25.0);
    assert_eq!(report["measures"]["unlabelled_brackets"]["matched"], 2);
    assert_eq!(report["measures"]["tags"]["matched"], 2);
    assert_eq!(report["average_crossing"], 1.0);
}

#[test]
fn a_sentence_without_a_parse_counts_against_recall() {
    for failure in ["", "(())", "()", "(TOP )"] {
        let (report, _) =
            score_predictions(&format!("{HUMS}\n{HUMS}\n"), &format!("{failure}\n{HUMS}\n"));
        assert_eq!([&report["precision"], &report["recall"]], [100.0, 50.0], "{failure}");
        assert_eq!([&report["no_parse"], &report["evalb"]["skipped"]], [1, 1]);
    }
}

#[test]
fn mismatched_words_are_reported_and_counted() {
    let (report, run) = score_predictions(HUMS, &HUMS.replace("Kim", "Lee"));
    assert_eq!((&report["words_differ"], &report["f1"]), (&1.into(), &0.0.into()));
    assert!(run.stderr.contains("gold:1") && run.stderr.contains("Lee hums"), "{}", run.stderr);
}

#[test]
fn a_file_of_another_length_is_rejected() {
    let (_, run) = score_predictions(HUMS, &format!("{HUMS}\n{HUMS}"));
    assert!(!run.succeeded && run.stderr.contains("2 analyses"), "{}", run.stderr);
}

#[test]
fn attachment_scores_ignore_subtypes() {
    let sentence = |arcs: [(usize, &str); 4]| -> String {
        let rows = (1..).zip(arcs);
        rows.map(|(id, (head, label))| format!("{id}\tw\t_\tX\t_\t_\t{head}\t{label}\t_\t_\n"))
            .collect()
    };
    let gold = sentence([(2, "nsubj:pass"), (0, "root"), (2, "obj"), (2, "obl")]);
    let (report, _) =
        score_predictions(&gold, &sentence([(2, "nsubj"), (0, "root"), (2, "obl"), (3, "obl")]));
    assert_eq!([&report["uas"], &report["las"]], [75.0, 50.0]);
}

#[test]
fn quotes_and_brackets_are_the_same_word_however_they_are_written() {
    let tree = |words: [&str; 3]| format!("(S (X {}))", words.join(") (X "));
    let (report, run) = score_predictions(&tree(["``", "-LCB-", "'s"]), &tree(["“", "{", "’s"]));
    assert_eq!(report["f1"], 100.0, "{}", run.stderr);
}

#[test]
fn a_parameter_file_configures_scoring() {
    let directory = TestDirectory::new();
    let gold = directory.write("gold", HUMS);
    let predicted = directory.write("predicted", &HUMS.replace("(VP", "(XP"));
    let f1 = |parameters: &str| {
        let parameters = directory.write("my.prm", parameters);
        run_eval_json(&gold, &["--predicted", &predicted, "--prm", &parameters])["evalb"]["f1"]
            .clone()
    };
    assert_eq!(f1("\u{feff}# TOP counts\r\n\r\nLABELED 1"), 80.0);
    assert_eq!(f1("DELETE_LABEL TOP"), 75.0);
    assert_eq!(f1("LABELED 0"), 100.0);
    assert_eq!(f1("EQ_LABEL YP VP\nEQ_LABEL VP XP"), 100.0);
    assert_eq!(f1("EQ_LABEL VP YP\nEQ_LABEL YP XP"), 80.0);
    let empty = directory.write("my.prm", "# nothing\n");
    let run = run_eval(&gold, &["--predicted", &predicted, "--prm", &empty]);
    assert!(!run.succeeded && run.stderr.contains("no EVALB parameter"), "{}", run.stderr);
    let malformed = directory.write("my.prm", "LABELED 1\nCUTOFF_LEN forty");
    let run = run_eval(&gold, &["--predicted", &predicted, "--prm", &malformed]);
    assert!(!run.succeeded && run.stderr.contains("my.prm:2"), "{}", run.stderr);
}

#[test]
fn evalb_counts_an_unlabelled_root_under_a_parameter_file() {
    let directory = TestDirectory::new();
    let gold = directory.write("gold", &HUMS.replace("TOP", "").repeat(2));
    let predicted = directory.write("predicted", &format!("{HUMS}\n\n"));
    let parameters = directory.write("my.prm", "DELETE_LABEL TOP");
    let scores = run_eval_json(&gold, &["--predicted", &predicted, "--prm", &parameters]);
    assert_eq!([&scores["evalb"]["recall"], &scores["evalb"]["precision"]], [80.0, 100.0]);
    assert_eq!(run_eval_json(&gold, &["--predicted", &predicted])["evalb"]["recall"], 100.0);
}

#[test]
fn a_baseline_gets_its_score_and_a_p_value() {
    let directory = TestDirectory::new();
    let gold = directory.write("gold", &HUMS.repeat(12));
    let worse = directory.write("worse", &HUMS.replace("(VP", "(XP").repeat(12));
    let report = run_eval_json(&gold, &["--predicted", &gold, "--against-predicted", &worse]);
    let [labelled, unlabelled] = ["labelled_brackets", "unlabelled_brackets"]
        .map(|name| &report["measures"][name]["against"]);
    assert_eq!([&labelled["score"], &unlabelled["p_value"]], [75.0, 1.0]);
    assert!(labelled["p_value"].as_f64().unwrap() < 0.01);
}

#[test]
fn the_html_report_lists_differences_and_escapes_markup() {
    let directory = TestDirectory::new();
    let tree = HUMS.replace("tunes", "<i>&");
    let gold = directory.write("a&b.mrg", &tree);
    let predicted = directory.write("predicted", &tree.replace("(VP", "(<b>"));
    let page = directory.write("page.html", "");
    assert!(run_eval(&gold, &["--predicted", &predicted, "--html", &page]).succeeded);
    let page = std::fs::read_to_string(page).unwrap();
    assert_eq!(page.matches("<svg").count(), 2);
    assert!(page.contains("<td>VP</td><td>hums &lt;i&gt;&amp;</td>"), "{page}");
    assert!(["<i>", "<b>", "a&b"].iter().all(|markup| !page.contains(markup)));
    assert!(!run_eval(&gold, &["--predicted", &predicted, "--html", &predicted]).succeeded);
}

#[test]
fn long_distance_relations_are_scored_separately() {
    let directory = TestDirectory::new();
    let gold = directory.write("gold.tsv", "Who did she see?\tsee ARG1 she; see ARG2* did\n");
    let measures = &run_eval_json(&gold, &["--quick"])["measures"];
    let counts = |name: &str| ["matched", "gold", "predicted"].map(|count| &measures[name][count]);
    assert_eq!(counts("labelled_relations"), [1, 2, 2]);
    assert_eq!(counts("long_distance_relations"), [0, 1, 1]);
}

#[test]
fn each_sentence_falls_in_one_class_of_the_breakdown() {
    let directory = TestDirectory::new();
    let tree = |object: &str| format!("(TOP (S (NP (PRP We)) (VP (VBD saw) {object}) (. .)))");
    let objects = [
        "(NP (DT the) (NN dog))",
        "(NP (NP (DT the) (NN dog)))",
        "(ZZ (DT the) (NN dog))",
        "(NP (DT the) (NN dog)) (PP (IN in) (NP (DT the) (NN park)))",
        "(NP (NP (DT the) (NN dog)) (PP (IN in) (NP (DT the) (NN park))))",
    ];
    let report = run_eval_json(&directory.write("gold", &objects.map(tree).concat()), &[]);
    let classes = ["correct", "convention_only", "no_right_reading", "ranked_wrongly"];
    assert_eq!(classes.map(|class| &report["breakdown"][class]), [2, 1, 1, 1]);
    assert_eq!(report["measures"]["exact_match"]["oracle"], 80.0);
}

#[test]
fn a_token_with_a_space_stays_one_token() {
    let directory = TestDirectory::new();
    let gold = "1\tNew York\t_\tPROPN\t_\t_\t0\troot\t_\t_\n";
    let report = run_eval_json(&directory.write("gold", gold), &["--quick"]);
    assert_eq!((&report["words_differ"], &report["las"]), (&0.into(), &100.0.into()));
}

const OWLS: &str = "tests/grammars/owls/config.tdl";

/// Creates a profile from pairs of a sentence and the rank of its gold reading. Returns its path.
fn create_treebank(directory: &TestDirectory, sentences: &[(&str, usize)]) -> String {
    let directory = directory.0.path().join("profile");
    let mut parse = create_headward_command();
    parse.args(["parse", "-g", OWLS, "--all", "--profile"]).arg(&directory);
    assert!(
        parse.args(sentences.iter().map(|sentence| sentence.0)).output().unwrap().status.success()
    );
    let mut items = tsdb::read_items(&directory, headward::files::UTF_8).unwrap();
    for (item, &(_, gold_rank)) in items.iter_mut().zip(sentences) {
        let verdict = tsdb::Annotation { preferred: vec![gold_rank], ..Default::default() };
        item.parse.as_mut().unwrap().annotation = Some(verdict);
    }
    tsdb::write_items(&directory, "owls", &items).unwrap();
    directory.to_str().unwrap().to_owned()
}

#[test]
fn a_profile_is_scored_by_derivations_and_elementary_dependencies() {
    let directory = TestDirectory::new();
    let profile = create_treebank(&directory, &[("owls hoot", 0), ("Zoë saw owls near oil", 1)]);
    let measures = &run_eval_json(&profile, &["-g", OWLS])["measures"];
    let (exact, triples) = (&measures["exact_derivation"], &measures["elementary_dependencies"]);
    assert_eq!([&exact["score"], &exact["oracle"], &triples["oracle"]], [50.0, 100.0, 100.0]);
    // What *near* modifies is wrong, and with it the span of one quantifier, which has two triples.
    assert_eq!(triples["matched"], triples["gold"].as_u64().unwrap() - 3);
}

#[test]
fn stale_gold_spans_are_reported() {
    let directory = TestDirectory::new();
    let profile = create_treebank(&directory, &[("owls hoot", 0), ("Zoë saw oil", 0)]);
    assert_eq!(run_eval(&profile, &["-g", OWLS]).stderr, "");
    let results = std::fs::read_to_string(format!("{profile}/result")).unwrap();
    directory.write("profile/result", &results.replace("<4:7>", "<3:6>"));
    let stderr = run_eval(&profile, &["-g", OWLS]).stderr;
    assert!(stderr.contains("item 2: the character spans") && stderr.contains("1 of 2"));
}

#[test]
fn a_grammar_without_mrs_gets_no_elementary_dependency_score() {
    let directory = TestDirectory::new();
    let profile = create_treebank(&directory, &[("owls hoot", 0)]);
    let run = run_eval(&profile, &["-g", "docs/tutorial/config.tdl"]);
    assert!(run.stdout.contains("exact derivation") && !run.stdout.contains("elementary"));
    assert!(run.stderr.contains("builds no MRS"), "{}", run.stderr);
}

#[test]
fn cross_validation_scores_each_sentence_by_a_model_that_did_not_see_it() {
    let directory = TestDirectory::new();
    let cross_validate = |gold_rank: [usize; 2]| {
        // Each half is one document, which prefers its own reading.
        let sentences =
            gold_rank.map(|gold_rank| [("Zoë saw owls near oil", gold_rank); 4]).concat();
        let report = run_eval_json(
            &create_treebank(&TestDirectory::new(), &sentences),
            &["-g", OWLS, "--folds", "2"],
        );
        report["measures"]["exact_derivation"]["score"].clone()
    };
    assert_eq!([cross_validate([1, 1]), cross_validate([0, 1])], [100.0, 0.0]);
    assert!(!run_eval(directory.write("gold", HUMS), &["--folds", "2"]).succeeded);
}

#[test]
fn the_bootstrap_interval_is_near_the_binomial_one() {
    let sentences: Vec<_> = (0..400).map(|index| Counts::from_boolean(index % 2 == 0)).collect();
    let [low, high] = statistics::compute_interval(&sentences);
    assert!((low - 45.1).abs() < 0.7 && (high - 54.9).abs() < 0.7, "{low} {high}");
}

#[test]
fn the_paired_test_is_near_the_sign_test() {
    let [correct, incorrect] = [true, false].map(Counts::from_boolean);
    assert_eq!(statistics::compute_p_value(&[(correct, correct), (incorrect, incorrect)]), 1.0);
    let four_wins = statistics::compute_p_value(&[(correct, incorrect); 4]);
    assert!((four_wins - 0.125).abs() < 0.02, "{four_wins}");
}

#[test]
fn calibration_error_weighs_bins_by_their_size() {
    let predictions = [(0.5, true), (0.5, false), (1.0, true), (1.0, false)];
    assert_eq!(statistics::compute_calibration_error(&predictions), 25.0);
}

#[test]
fn other_tokens_and_sentences_are_aligned_by_their_characters() {
    let format_rows = |rows: &str| -> String {
        let format_row = |row: &str| match row.split(' ').collect::<Vec<_>>()[..] {
            [id, form, head, label] => format!("{id}\t{form}\t_\t_\t_\t_\t{head}\t{label}\t_\t_\n"),
            _ => "\n".into(),
        };
        rows.split(';').map(format_row).collect()
    };
    let directory = TestDirectory::new();
    let gold = "1 Hi 0 root;;1-2 dont _ _;1 do 3 aux;2 nt 3 advmod;3 e-mail 0 root;4 me 3 obj";
    let gold = directory.write("gold.conllu", &format_rows(gold));
    let rows = "1 Hi 0 root;2 do 5 aux;3 nt 5 advmod;4 e- 5 dep;5 mail 1 conj;6 me 5 obj";
    let predicted = directory.write("predicted.conllu", &format_rows(rows));
    let summary = run_eval_json(&gold, &["--predicted", &predicted]);
    for (measure, expected) in
        [("sentences", [0, 2, 1]), ("tokens", [2, 4, 6]), ("words", [4, 5, 6]), ("las", [1, 5, 6])]
    {
        let counts = ["matched", "gold", "predicted"].map(|key| &summary["measures"][measure][key]);
        assert_eq!(counts.map(|count| count.as_u64().unwrap()), expected, "{measure}");
    }
    let other_text = directory.write("other.conllu", &format_rows(&rows.replace("me", "us")));
    assert!(run_eval(&gold, &["--predicted", &other_text]).stderr.contains("gold.conllu:3"));
}
