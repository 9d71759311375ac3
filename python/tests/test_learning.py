"""Training, evaluation and decision lists."""

import json
import subprocess

import pytest

import headward
from headward import DecisionList

TREES = """
(TOP (S (NP (PRP I)) (VP (VBD saw) (NP (DT a) (NN man)) (PP (IN with) (NP (DT a) (NN telescope)))) (. .)))
(TOP (S (NP (PRP She)) (VP (VBD saw) (NP (DT a) (NN dog)) (PP (IN with) (NP (DT a) (NN telescope)))) (. .)))
(TOP (S (NP (PRP We)) (VP (VBD saw) (NP (NP (DT a) (NN picture)) (PP (IN of) (NP (DT a) (NN dog))))) (. .)))
"""

BANK_EXAMPLES = [
    (f"{left_word} the bank {right_word}".split(), 2, sense)
    for sense, words in [("money", "rob pay owe"), ("river side", "swim wade row")]
    for left_word in words.split()
    for right_word in words.split()
]


def test_training_and_evaluation_match_the_command_line(tmp_path):
    gold, model = tmp_path / "gold.trees", tmp_path / "my.model"
    gold.write_text(TREES * 3)
    assert headward.train(gold, model, variance=2, without=["indicators"])["used"] == 9
    options = ["-o", tmp_path / "same.model", "--variance", "2", "--without", "indicators"]
    subprocess.run(["headward", "train", gold, *options], check=True)
    assert model.read_bytes() == (tmp_path / "same.model").read_bytes()
    summary = headward.evaluate(headward.Parser(model=model), [gold])
    expected = json.loads(
        subprocess.check_output(["headward", "eval", gold, "-m", model, "--json"])
    )
    assert summary == expected
    assert summary["fully_parsed"] == 9 and summary["f1"] > 95


def test_training_rejects_invalid_arguments(tmp_path):
    gold = tmp_path / "gold.trees"
    gold.write_text(TREES)
    with pytest.raises(headward.HeadwardError, match="one of the inputs"):
        headward.train(gold, gold)
    with pytest.raises(ValueError, match="paper-pos"):
        headward.train(gold, tmp_path / "my.model", preset="other")
    with pytest.raises(ValueError, match="lexical-types"):
        headward.train(gold, tmp_path / "my.model", without=["other"])


@pytest.mark.parametrize("estimator", [None, "beta", "uniform", "log-odds", "pruned", "maxent"])
def test_saved_decision_list_gives_the_same_decision(tmp_path, estimator):
    trained = DecisionList.train("bank", iter(BANK_EXAMPLES), estimator=estimator)
    trained.save(tmp_path / "bank.senses")
    loaded = DecisionList.load(tmp_path / "bank.senses")["bank"]
    expected, actual = (
        decision_list.decide(["they", "swim", "by", "the", "bank"], 4)
        for decision_list in (trained, loaded)
    )
    assert (expected.sense, expected.rank) == (
        actual.sense,
        actual.rank,
    ) and expected.sense == "river side"
    assert "swim" in expected.evidence
    assert expected.probability == pytest.approx(actual.probability, abs=1e-3)


def test_train_files_matches_the_command_line(tmp_path):
    table, saved = tmp_path / "bank.tsv", tmp_path / "bank.senses"
    table.write_text(
        "".join(f"{sense}\t{a} the [[bank]] {b}\n" for (a, _, _, b), _, sense in BANK_EXAMPLES)
    )
    subprocess.run(["headward", "senses", "train", table, "-o", saved], check=True)
    assert str(DecisionList.train_files(table)["bank"]) == saved.read_text()


@pytest.mark.parametrize(
    ("examples", "options", "error"),
    [
        ([], {}, ValueError),
        ([(["bank"], 1, "money")], {}, IndexError),
        ([(["bank"], 0, "two\nlines")], {}, ValueError),
        ([("a bank", 1, "money")], {}, TypeError),
        (BANK_EXAMPLES, {"estimator": "best"}, ValueError),
        (BANK_EXAMPLES, {"evidence": ["undefined"]}, ValueError),
    ],
)
def test_invalid_examples_are_rejected(examples, options, error):
    with pytest.raises(error):
        DecisionList.train("bank", examples, **options)
