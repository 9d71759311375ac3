"""The forms of a reading: text, other libraries' objects, feature structures and drawings."""

from xml.etree import ElementTree

import nltk
import pytest
from delphin import mrs

import headward


def test_english_has_brackets_dependencies_and_relations(english):
    best = english.parse("Whom did she invite?").best
    assert best.to_nltk() == nltk.Tree.fromstring(best.brackets)
    assert best.to_nltk().leaves() == best.tokens
    assert (3, "ARG2", 0) in best.relations
    assert "\tnsubj\t" in best.conllu
    assert best.arguments in str(best)
    with pytest.raises(headward.HeadwardError, match="no MRS"):
        best.to_delphin_mrs()


def test_parentheses_are_preserved_in_a_tree(english):
    best = english.parse("Kim (a friend) sleeps.").best
    assert best.to_nltk().leaves() == best.tokens
    assert nltk.Tree.fromstring(best.brackets).leaves()[1] == "-LRB-"


def test_pydelphin_reads_the_mrs_and_the_derivation(owls):
    best = owls.parse("Zoë saw barn owls").best
    decoded_mrs = best.to_delphin_mrs()
    assert isinstance(decoded_mrs, mrs.MRS)
    assert {"_see_v", "_barn+owl_n"} < {predication.predicate for predication in decoded_mrs.rels}
    forms = [leaf.form for leaf in best.to_delphin_derivation().terminals()]
    assert forms == ["Zoë", "saw", "barn owls"]
    assert best.conllu is None


def test_feature_structures_are_indexed_by_path(owls):
    sign = owls.parse("owls hoot").best.sign
    assert sign["CAT"].type == "clause"
    assert sign["CONT.HOOK.INDEX.TENSE"].type == "present"
    assert sign["cont hook"] == sign["CONT"]["HOOK"] == dict(sign.items())["CONT"]["HOOK"]
    assert "CONT.HOOK" in sign and "HOOK" not in sign and "NOTHING" not in sign
    assert list(sign) == sign.keys() == [feature for feature, _ in sign.items()]
    assert sign.is_a("sign") and not sign["CAT"].is_a("np")
    with pytest.raises(KeyError):
        sign["CAT.CAT"]


def test_nodes_are_equal_if_they_are_reentrant(owls):
    best = owls.parse("owls hoot").best
    signs = {constituent.name: constituent.sign for constituent in best.constituents}
    subject = signs["owls"]["CONT.HOOK.INDEX"]
    assert subject == signs["hoot"]["XARG"] != signs["hoot"]["CONT.HOOK.INDEX"]
    assert len({best.sign["CONT.HOOK.INDEX"], signs["hoot"]["CONT.HOOK.INDEX"], subject}) == 2
    word = signs["hoot"]["STEM.FIRST"]
    assert (word.type, word.is_string) == ("hoot", True)
    assert [(constituent.start, constituent.end) for constituent in best.constituents] == [
        (0, 2),
        (0, 1),
        (0, 1),
        (1, 2),
    ]


def test_notebook_svg_escapes_text(english):
    analysis = english.parse("Kim saw <b>&</b>.")
    for figure in (analysis, analysis.best, analysis.best.sign):
        assert ElementTree.fromstring(figure._repr_svg_()).tag.endswith("}svg")
    assert "<b>&</b>" in "".join(ElementTree.fromstring(analysis._repr_svg_()).itertext())
    assert "forest" in analysis.best.to_latex() and "avm" in analysis.best.sign.to_latex()
