from pathlib import Path

import pytest

import headward


def test_search_groups_the_matches_of_text_and_saved_records(
    owls: headward.Parser, tmp_path: Path
) -> None:
    sentences = ["owls hoot", "oil saw owls", "hoot owls", "owls saw oil", "owls hoot"]
    text_path, json_path, query_path = (tmp_path / name for name in ["text", "json", "query"])
    text_path.write_text("\n".join(sentences))
    json_path.write_text("\n".join(owls.parse_to_json(sentences)))
    query_path.write_text('owl_subject := [ ARG1.WORD "owls" ].')
    for corpus in [text_path, json_path]:
        result = owls.search(query_path, corpus, group_by=["NAME"])
        assert (result["names"], result["counts"], result["unparsed"]) == (["owl_subject"], [3], 1)
        assert [sentence["number"] for sentence in result["results"]] == [1, 4, 5]
        assert result["groups"][0] == {"values": ["_hoot_v"], "counts": [2]}
    with pytest.warns(UserWarning, match="no tag"):
        assert owls.search('[ TAG "missing" ]', text_path)["counts"] == [0]
    with pytest.raises(headward.HeadwardError, match="no rule or type"):
        owls.search("missing", text_path)


def test_indicators_are_counted_in_a_corpus(english: headward.Parser, tmp_path: Path) -> None:
    (tmp_path / "text").write_text("Kim sleeps.")
    indicators = english.indicators(tmp_path / "text")
    assert indicators and all(
        indicator["weight"] and indicator["count"] for indicator in indicators
    )
    assert any(indicator["examples"] == ["Kim [sleeps]."] for indicator in indicators)
