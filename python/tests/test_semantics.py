"""DMRS, EDS and MRS-JSON, compared with PyDelphin's conversions."""

import json
import random
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pytest
from delphin import dmrs, eds, mrs, tsdb
from delphin.codecs import dmrsjson, edsjson, mrsjson, simpledmrs, simplemrs
from delphin.codecs import eds as native_eds

import headward


def convert_with_delphin(convert: Callable[[mrs.MRS], Any], source: mrs.MRS) -> Any:
    """Return None for the ill-formed MRSs on which PyDelphin raises an exception."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return convert(source)
        except (IndexError, KeyError):
            return None


def describe_without_ids(graph: eds.EDS) -> Any:
    indices = {node.id: index for index, node in enumerate(graph.nodes)}
    return indices.get(graph.top), [
        (node.predicate, node.type, {role: indices[id] for role, id in node.edges.items()})
        for node in graph.nodes
    ]


def assert_conversions_match(text: str) -> bool:
    """Return whether PyDelphin could make both conversions."""
    source = simplemrs.decode(text)
    actual_dmrs, actual_eds = headward.convert_mrs(text, "dmrs"), headward.convert_mrs(text, "eds")
    assert mrsjson.decode(headward.convert_mrs(mrsjson.encode(source), "mrs-json")) == source
    if (expected_dmrs := convert_with_delphin(dmrs.from_mrs, source)) is not None:
        assert json.loads(headward.convert_mrs(text, "dmrs-json")) == dmrsjson.to_dict(
            expected_dmrs
        )
        assert normalize_text(actual_dmrs) == normalize_text(simpledmrs.encode(expected_dmrs))
    if (expected_eds := convert_with_delphin(eds.from_mrs, source)) is None:
        return False
    if mrs.has_unique_intrinsic_variables(source):
        assert json.loads(headward.convert_mrs(text, "eds-json")) == edsjson.to_dict(expected_eds)
        expected_text = native_eds.encode(expected_eds, indent=False)
        assert normalize_text(actual_eds) == normalize_text(expected_text)
    else:
        # PyDelphin chooses by hash order which of two nodes keeps their variable as its id.
        actual = native_eds.decode(actual_eds)
        assert describe_without_ids(actual) == describe_without_ids(expected_eds)
    return expected_dmrs is not None


def normalize_text(text: str) -> str:
    """PyDelphin does not escape constants, and tells an absent link from `<-1:-1>`."""
    return text.replace("\\", "").replace("<-1:-1>", "")


def count_matching_conversions(texts: Iterable[str]) -> int:
    return sum(map(assert_conversions_match, texts))


def generate_mrs(rng: random.Random) -> str:
    """Few variables and labels give cycles, shared variables and dangling handles."""
    handles = [f"h{number}" for number in range(7)]
    variables = ["x7", "x8", "x9", "e10", "e11 [ e TENSE: past ]", "e12", "i13", "u14"]
    predications = []
    for index in range(rng.randint(1, 6)):
        roles = rng.sample(["ARG1", "ARG2", "RSTR"], rng.randint(0, 2))
        arguments = [f"{role}: {rng.choice(handles + variables)}" for role in roles]
        if rng.random() < 0.97:
            arguments.append(f"ARG0: {rng.choice(variables)}")
        predications.append(f"[ p{index} LBL: {rng.choice(handles[1:4])} {' '.join(arguments)} ]")
    constraints = [f"{high} qeq {rng.choice(handles[1:5])}" for high in rng.sample(handles, 3)]
    return (
        f"[ TOP: h0 INDEX: e10 RELS: < {' '.join(predications)} > "
        f"HCONS: < {' '.join(constraints)} > ]"
    )


def test_readings_are_converted(owls: headward.Parser) -> None:
    for reading in owls.parse("Zoë saw owls near oil", n=None):
        assert reading.mrs and assert_conversions_match(reading.mrs)
        assert reading.dmrs == headward.convert_mrs(reading.mrs, "dmrs")
        assert reading.eds == headward.convert_mrs(reading.mrs, "eds")
        assert reading.to_delphin_dmrs() == dmrs.from_mrs(reading.to_delphin_mrs())
        expected_edges = eds.from_mrs(reading.to_delphin_mrs()).edges
        assert set(reading.to_delphin_eds().edges) == set(expected_edges)


def test_ill_formed_mrss_match() -> None:
    rng = random.Random(1)
    assert count_matching_conversions(generate_mrs(rng) for _ in range(1000)) > 750


def test_invalid_arguments_are_rejected() -> None:
    with pytest.raises(headward.HeadwardError, match="column 8: expected a variable"):
        headward.convert_mrs("[ TOP: ]", "eds")
    with pytest.raises(ValueError, match="dmrs-json"):
        headward.convert_mrs("[ ]", "penman")  # type: ignore[arg-type]


def test_redwoods_gold_matches(reference_directory: Path) -> None:
    texts = []
    for profile in sorted((reference_directory / "redwoods/dev").iterdir()):
        rows = list(tsdb.Database(profile).select_from("result", ["mrs"]))
        texts += [text for (text,) in rows[::6] if text]
    assert count_matching_conversions(texts) > 500


def test_matrix_gold_matches(reference_directory: Path) -> None:
    texts = []
    for profile in sorted((reference_directory / "matrix/_profiles").iterdir()):
        texts += [text for (text,) in tsdb.Database(profile).select_from("result", ["mrs"]) if text]
    assert count_matching_conversions(texts) > 50
