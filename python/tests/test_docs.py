"""The examples in the docs."""

import doctest
import re

import pytest


@pytest.mark.parametrize("page", ["docs/python.md", "docs/ace.md"])
def test_documented_examples_pass(page, pytestconfig, tmp_path, monkeypatch):
    text = (pytestconfig.rootpath / page).read_text("utf-8")
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    (tmp_path / "tests").symlink_to(pytestconfig.rootpath / "tests")
    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest(examples, {}, page, page, 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert results.attempted > 0 and results.failed == 0
