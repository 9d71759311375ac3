"""Generation through `Parser` and through PyDelphin's `ACEGenerator`."""

from pathlib import Path

import pytest
from delphin import ace

import headward

CONFIG = Path(__file__).parents[2] / "tests/grammars/herons/config.tdl"
MRS = (
    "[ LTOP: h0 INDEX: e1 [ e TENSE: past ] RELS: < [ _fish_v LBL: h0 ARG0: e1 ARG1: x2 ]"
    " [ wader LBL: h3 ARG0: x2 ] > HCONS: < > ]"
)
EXPECTED_TEXTS = ["Egrets fished", "Herons fished"]


def test_generate_returns_all_realizations() -> None:
    generation = headward.Parser(CONFIG).generate(MRS, n=None)
    assert sorted(realization.text for realization in generation.realizations) == EXPECTED_TEXTS


def test_paraphrase_reorders_adjectives() -> None:
    generation = headward.Parser(CONFIG).paraphrase("grey tall herons fished", n=None)
    assert "Tall grey herons fished" in [item.text for item in generation.realizations]


def test_a_grammar_without_mrs_is_refused(english: headward.Parser) -> None:
    with pytest.raises(headward.HeadwardError, match="builds no MRS"):
        english.generate(MRS)


@pytest.mark.parametrize(("tsdbinfo", "key"), [(True, "surface"), (False, "SENT")])
def test_pydelphin_generates(tsdbinfo: bool, key: str) -> None:
    with ace.ACEGenerator(CONFIG, executable="headward-ace", tsdbinfo=tsdbinfo) as generator:
        assert sorted(result[key] for result in generator.interact(MRS).results()) == EXPECTED_TEXTS
