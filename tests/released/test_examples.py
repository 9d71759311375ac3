"""The Python examples in the documentation of release 0.1.0 still run."""

import doctest
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from distributed import LocalCluster

ROOT = Path(__file__).parents[2]


class LocalSlurmCluster(LocalCluster):
    """A one-worker local cluster that accepts the arguments of `dask_jobqueue.SLURMCluster`."""

    def __init__(self, **_: object) -> None:
        super().__init__(n_workers=1, threads_per_worker=1, processes=False, dashboard_address=None)

    def scale(self, n: int = 0, memory: Any = None, cores: Any = None, jobs: int = 0) -> Any:
        return super().scale(1 if jobs else n, memory, cores)


def read_examples(page_name: str, language: str) -> str:
    text = (ROOT / "tests/released/docs" / page_name).read_text("utf-8")
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


@pytest.fixture(autouse=True)
def link_input_directories(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name in ("tests", "treebank"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page_name", ["python.md", "ace.md"])
def test_interactive_examples_print_the_documented_output(page_name: str) -> None:
    examples = read_examples(page_name, "pycon")
    test = doctest.DocTestParser().get_doctest(examples, {}, page_name, page_name, 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert results.attempted > 0 and results.failed == 0


def test_training_example_returns_a_report_and_scores() -> None:
    variables: dict[str, Any] = {}
    exec("import headward\n" + read_examples("python.md", "python"), variables)  # noqa: S102
    assert variables["report"] and variables["figures"]["sentences"] > 0


def test_cluster_example_runs_on_a_local_cluster(monkeypatch: pytest.MonkeyPatch) -> None:
    jobqueue = ModuleType("dask_jobqueue")
    vars(jobqueue)["SLURMCluster"] = LocalSlurmCluster
    monkeypatch.setitem(sys.modules, "dask_jobqueue", jobqueue)
    Path("corpus").mkdir()
    Path("corpus/sentences.txt").write_text("owls hoot\n", "utf-8")
    example = read_examples("clusters.md", "python")
    variables: dict[str, Any] = {}
    exec(example.replace("/shared/erg.image", "tests/grammars/owls/config.tdl"), variables)  # noqa: S102
    assert '"status":"ok"' in Path(variables["summary"].files[0]).read_text("utf-8")
