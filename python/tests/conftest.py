import os
from pathlib import Path

import pytest

import headward

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session", autouse=True)
def image_cache(tmp_path_factory):
    os.environ["HEADWARD_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def owls_config():
    """A toy grammar with MRS."""
    return ROOT / "tests/grammars/owls/config.tdl"


@pytest.fixture(scope="session")
def owls(owls_config):
    return headward.Parser(owls_config)


@pytest.fixture(scope="session")
def english():
    return headward.Parser()


@pytest.fixture(scope="session")
def make_ambiguous_sentence():
    """Return a function that builds a sentence with Catalan(modifier_count + 1) readings."""
    return lambda modifier_count: "owls saw owls" + " near owls" * modifier_count


@pytest.fixture(scope="session")
def reference_directory():
    if "HEADWARD_DATA" not in os.environ:
        pytest.skip("needs HEADWARD_DATA")
    return Path(os.environ["HEADWARD_DATA"])
