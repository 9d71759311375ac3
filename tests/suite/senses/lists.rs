use headward::error::Source;
use headward::ml::decision_list::{
    DecisionExample, DecisionList, DecisionListConfig, Estimator, RuleList, label_words,
    read_lists, write_lists,
};
use headward::ml::{BetaPrior, RuleCounts};
use headward::senses::{experiment, pseudo};
use proptest::prelude::*;

use super::{BANK, read_task};
use crate::common::create_seeded_config;

fn train_bank_list(estimator: Estimator) -> DecisionList {
    DecisionList::train(
        &read_task("bank.tsv", BANK),
        &DecisionListConfig { estimator, ..DecisionListConfig::default() },
    )
}

/// Returns the sense, its probability and the evidence that decided.
fn classify_sentence(list: &DecisionList, sentence: &str) -> (String, f64, String) {
    let instance = read_task("input.txt", sentence).train.remove(0);
    let decision = list.decide(&instance.tokens, instance.target).unwrap();
    (decision.sense.into(), decision.probability, decision.evidence.into())
}

fn parse_lists(text: &str) -> headward::Result<Vec<DecisionList>> {
    read_lists(&Source::new("my.senses", text))
}

#[test]
fn the_method_of_moments_gives_the_papers_parameters() {
    // The mean is 0.7 and the variance 0.02, so a + b = 0.7 * 0.3 / 0.02 - 1.
    let BetaPrior { a, b } = BetaPrior::fit(&[0.5, 0.6, 0.7, 0.8, 0.9]);
    assert!((a - 6.65).abs() < 1e-9 && (b - 2.85).abs() < 1e-9, "{a} {b}");
    let rule_counts = [RuleCounts { correct: 9, total: 9 }, RuleCounts { correct: 8, total: 10 }];
    assert_eq!(BetaPrior::collect_sample(rule_counts), [0.75]);
}

#[test]
fn too_few_or_equal_values_give_the_uniform_prior() {
    for sample in [&[][..], &[0.6, 0.9], &[0.8; 20]] {
        assert_eq!(BetaPrior::fit(sample), BetaPrior::UNIFORM);
    }
}

#[test]
fn each_estimator_gives_its_expected_probability() {
    // The evidence was correct in 3 of 3 instances, and no type has enough rules for a prior.
    for (estimator, probability) in Estimator::ALL.into_iter().zip([1.0, 3.9 / 4.8, 0.8, 0.8]) {
        let (sense, actual, evidence) =
            classify_sentence(&train_bank_list(estimator), "Which [[bank]] lent it");
        assert_eq!((sense.as_str(), evidence.ends_with("=lent")), ("money", true));
        assert!((actual - probability).abs() < 1e-9, "{estimator:?} gave {actual}");
    }
    let pruned = train_bank_list(Estimator::Pruned { threshold: 2 });
    assert_eq!(classify_sentence(&pruned, "Muddy old [[bank]] again today").2, "otherwise");
    assert_eq!(
        classify_sentence(&train_bank_list(Estimator::Maxent), "Up a river [[bank]]").0,
        "shore"
    );
}

#[test]
fn a_fitted_prior_favours_rare_evidence_of_a_reliable_type() {
    // Evidence ids 1 to 4 are of a type that is often wrong, and 5 to 8 of one that seldom is.
    let rule_counts = [(11, 20), (12, 20), (13, 20), (2, 2), (18, 20), (19, 20), (20, 20), (1, 1)];
    let mut examples = Vec::new();
    for (evidence_id, (correct, total)) in (1..).zip(rule_counts) {
        let example = |index| DecisionExample {
            evidence: vec![evidence_id],
            classes: vec![u32::from(index >= correct)].into(),
        };
        examples.extend((0..total).map(example));
    }
    let get_deciding_evidence = |estimator| {
        let types = [0, 0, 0, 0, 0, 1, 1, 1, 1];
        let (rules, _) = RuleList::train(&Vec::from_iter(&examples), &types, estimator);
        rules.as_slice()[rules.decide(&[4, 8]).unwrap().0].evidence
    };
    assert_eq!(
        (get_deciding_evidence(Estimator::Uniform), get_deciding_evidence(Estimator::Beta)),
        (4, 8)
    );
}

#[test]
fn a_saved_list_decides_as_before_and_can_be_edited() {
    for estimator in Estimator::ALL {
        let text = write_lists(&[train_bank_list(estimator)]);
        assert_eq!(write_lists(&parse_lists(&text).unwrap()), text);
    }
    let text = write_lists(&[train_bank_list(Estimator::Beta)]);
    let rule = "decide first\n0.99 word[-3..-1]=Blood => \"store #1\"  # mine\n";
    let edited = parse_lists(&text.replace("decide first\n", rule)).unwrap();
    let decided = classify_sentence(&edited[0], "The blood [[bank]] lent some");
    assert_eq!(decided, ("store #1".into(), 0.99, "word[-3..-1]=blood".into()));
    assert_eq!(classify_sentence(&edited[0], "A river [[bank]]").0, "shore");
}

#[test]
fn an_invalid_list_is_rejected_with_its_line_and_cause() {
    let list = |body: &str| format!("headward-senses 1\ntask bank\n{body}");
    for (text, line, expected_message) in [
        ("headward-senses 2\n".to_owned(), 1, "format 1"),
        (BANK.to_owned(), 1, "not a decision list"),
        (list("0.5 otherwise => a\n"), 2, "truncated"),
        (list("1.5 otherwise => a\nend"), 3, "not a probability"),
        (list("0.5 wrod[1]=x => a\nend"), 3, "not a layer"),
        (list("0.5 word[1]=x a\nend"), 3, "expected a rule"),
        (list("0.5 otherwise => a\n0.9 word[1]=x => b\nend"), 4, "never apply"),
    ] {
        let message = parse_lists(&text).unwrap_err().to_string();
        assert!(message.contains(&format!("my.senses:{line}")), "{message}");
        assert!(message.contains(expected_message), "{message}");
    }
}

#[test]
fn only_the_forms_of_a_list_are_labelled() {
    let lists = [train_bank_list(Estimator::Beta)];
    let labels = label_words(&lists, ["On", "river", "Banks", "."].into_iter());
    assert_eq!(labels, [None, None, Some("shore"), None]);
}

#[test]
fn cross_validation_drops_evidence_that_misleads() {
    // The left neighbour gives the sense. The right one is shared only by opposite senses.
    let row = |index: usize| format!("s{0}\tleft{0} [[x]] right{1}\n", index % 2, index / 2);
    let tasks = [read_task("x.tsv", &(0..40).map(row).collect::<String>())];
    let evidence = ["word[+1]", "word[-1]"].map(|name| name.parse().unwrap()).to_vec();
    let estimator = Estimator::Pruned { threshold: 1 };
    let config = DecisionListConfig { estimator, evidence, stemmer: None };
    let (selected, accuracy) = experiment::select_evidence_types(&tasks, &config);
    assert!(selected.iter().any(|evidence_type| evidence_type.name == "word[-1]"));
    assert_eq!(accuracy, 100.0);
    let misleading_config =
        DecisionListConfig { evidence: config.evidence[..1].to_vec(), ..config };
    assert_eq!(experiment::evaluate_tasks(&tasks, &misleading_config).unwrap().accuracy, 0.0);
    assert_eq!(experiment::select_evidence_types(&tasks, &misleading_config).0, []);
}

#[test]
fn pseudo_words_are_balanced_hidden_and_never_tested_on_their_training_sentences() {
    let line = |index: usize| {
        format!("{0} が {1} [[ {0}", if index < 30 { "猫" } else { "犬" }, index % 40)
    };
    let corpus: Vec<_> = (0..40).chain(30..40).map(line).collect();
    let corpus: Vec<_> = corpus.iter().map(String::as_str).collect();
    let sampling = pseudo::SamplingConfig { train_count: 60, test_count: 40, seed: 1 };
    let pseudo_word = pseudo::build_pseudo_word(&corpus, &["猫", "犬"], sampling).unwrap();
    assert_eq!((pseudo_word.train.len(), pseudo_word.test.len()), (12, 8));
    assert!(pseudo_word.test.iter().all(|row| !pseudo_word.train.contains(row)));
    let instances = read_task("pets.tsv", &pseudo_word.train.concat()).train;
    assert_eq!(instances.iter().filter(|instance| instance.senses == ["猫"]).count(), 6);
    let mut tokens = instances.iter().flat_map(|instance| &instance.tokens);
    assert!(tokens.all(|token| token.text != "猫" && token.text != "犬"));
    assert!(pseudo::build_pseudo_word(&corpus, &["猫", "鳥"], sampling).is_err());
}

proptest! {
    #![proptest_config(create_seeded_config(200))]

    #[test]
    fn a_corrupt_list_is_read_or_rejected(offset in 0..1500usize, replacement in "[\\[\\]=>#\" .0-9aé\n-]{0,6}") {
        let mut text = write_lists(&[train_bank_list(Estimator::Beta)]);
        let (start, end) = (text.floor_char_boundary(offset), text.floor_char_boundary(offset + 3));
        text.replace_range(start..end, &replacement);
        match parse_lists(&text) {
            Ok(lists) => prop_assert!((0.0..=1.0).contains(&classify_sentence(&lists[0], "a [[bank]]").1)),
            Err(error) => prop_assert!(error.to_string().contains("my.senses:")),
        }
    }
}
