"""PyDelphin driving the `headward-ace` that the wheel installs, and opening our profiles."""

import json
import math
import subprocess

import pytest
from delphin import ace, commands, itsdb

ACE = "headward-ace"
GOLD_PROFILES = ["Finnish", "German", "adj-rus", "tiniest", "wh-pab-sov"]


def compile_image(config, output_directory):
    ace.compile(config, output_directory / "grammar.dat", executable=ACE)
    return output_directory / "grammar.dat"


def assert_same_mrss(profile, gold):
    rows = list(commands.compare(profile, gold))
    assert [row for row in rows if row["test"] or row["gold"]] == []
    assert sum(row["shared"] for row in rows) == len(itsdb.TestSuite(gold)["result"]) > 0


@pytest.fixture(scope="module")
def image(owls_config, tmp_path_factory):
    return compile_image(owls_config, tmp_path_factory.mktemp("owls"))


@pytest.mark.parametrize("tsdbinfo", [True, False])
def test_responses_stay_synchronised_with_any_input(image, tsdbinfo):
    unusual_inputs = [
        "yodel",
        '"(\\',
        "owls\rhoot",
        "\ufeff",
        "a\0b",
        "owls " * 600,
        "hoot ; SENT: owls",
    ]
    with ace.ACEParser(image, executable=ACE, tsdbinfo=tsdbinfo) as parser:
        for sentence in unusual_inputs:
            assert len(parser.interact(sentence).results()) == (sentence == "owls\rhoot")
            results = parser.interact("Zoë saw owls near oil").results()
            assert len(results) == 2
            assert "_see_v" in [predication.predicate for predication in results[0].mrs().rels]
            assert results[0].derivation().terminals()[0].form == "Zoë"


def test_options_reach_the_parser(image, make_ambiguous_sentence):
    def parse(sentence, *options):
        return ace.parse(image, sentence, executable=ACE, cmdargs=list(options))

    assert len(parse(make_ambiguous_sentence(2), "-n", "3").results()) == 3
    assert (
        len(parse(make_ambiguous_sentence(2), "-1", "--max-chart-megabytes", "100").results()) == 1
    )
    assert parse("owls", "-r", "root_clause").results() == []
    assert "token count exceeded" in parse("owls hoot", "--max-words", "1")["error"]
    assert parse('(1, 0, 1, 1, "owls", 0, "null")', "-y")["readings"] == 1
    response = parse("owls hoot", "--rooted-derivations", "--udx", "--show-probability")
    best = response.result(0)
    assert best.tree()[0] == "S" and best.derivation().entity == "root_clause"
    assert dict(best["flags"])[":probability"] == 1
    assert [token.form for token in response.tokens().tokens] == ["owls", "hoot"]


def test_a_full_forest_has_every_reading(image, make_ambiguous_sentence, tmp_path):
    (tmp_path / "items.txt").write_text(make_ambiguous_sentence(3) + "\nhoot owls\n")
    parse = ["parse", "-g", image, "-i", tmp_path / "items.txt", "--profile", tmp_path / "profile"]
    subprocess.run(["headward", *parse], check=True)
    process = ["process", "-g", image, "--executable", ACE, "--full-forest", tmp_path / "profile"]
    subprocess.run(["delphin", *process], check=True)
    rows = itsdb.TestSuite(tmp_path / "profile")["edge"]
    edges = {row["e-id"]: row for row in rows if row["parse-id"] == rows[0]["parse-id"]}

    def count_trees(edge):
        daughters, alternates = (
            [count_trees(edges[int(id)]) for id in (edge[name] or "").strip("()").split()]
            for name in ["e-daughters", "e-alternates"]
        )
        return math.prod(daughters) + sum(alternates)

    assert sum(count_trees(edge) for edge in edges.values() if edge["e-type"] == 4) == 14


def test_parse_writes_a_profile(owls_config, tmp_path):
    sentences = ["Zoë saw owls near oil", "owls@hoot \\", "hoot"]
    options = ["-g", owls_config, "--all", "--profile", tmp_path / "profile"]
    subprocess.run(["headward", "parse", *options, *sentences], check=True)
    items = list(itsdb.TestSuite(tmp_path / "profile").processed_items())
    assert [(item["i-input"], item["readings"]) for item in items] == list(
        zip(sentences, [2, 0, 0])
    )
    assert items[0].result(1).mrs().rels and items[0].result(1).derivation().daughters[0].end == 5


@pytest.mark.parametrize("name", GOLD_PROFILES)
def test_matrix_profiles_agree_with_ace(reference_directory, tmp_path, name):
    gold = reference_directory / "matrix/_profiles" / name
    image = compile_image(
        reference_directory / "matrix" / name / "grammar/ace/config.tdl", tmp_path
    )
    commands.mkprof(tmp_path / "processed", source=gold, quiet=True)
    process = ["process", "-g", image, "--executable", ACE, tmp_path / "processed"]
    subprocess.run(["delphin", *process], check=True)
    assert_same_mrss(tmp_path / "processed", gold)
    parse = ["parse", "-g", image, "--all", "-i", gold, "--profile", tmp_path / "parsed"]
    subprocess.run(["headward", *parse], check=True)
    assert_same_mrss(tmp_path / "parsed", gold)


def test_erg_reading_counts_match_pet(reference_directory, tmp_path):
    lines = (reference_directory / "erg-2007/reference/mrs.jsonl").read_text("utf-8").splitlines()
    items = [json.loads(line) for line in lines[::3]]
    (tmp_path / "items.txt").write_text("\n".join(item["input"] for item in items), "utf-8")
    schema = reference_directory / "matrix/_profiles/tiniest/relations"
    commands.mkprof(tmp_path / "profile", source=tmp_path / "items.txt", schema=schema, quiet=True)
    image = compile_image(reference_directory / "erg-2007/config.tdl", tmp_path)
    commands.process(image, tmp_path / "profile", executable=ACE, report_progress=False)
    responses = list(itsdb.TestSuite(tmp_path / "profile").processed_items())
    assert [response["readings"] for response in responses] == [item["readings"] for item in items]
    for result in (result for response in responses for result in response.results()):
        assert result.mrs().rels and result.derivation().terminals() and result.tree()
