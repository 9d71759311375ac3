"""Tests of the grammar writer's tools that need more than Rust. `.ci/checks/workbench` runs them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("browser")

ROOT = Path(__file__).parents[2]
BINARY = Path(os.environ.get("HEADWARD", ROOT / "target/release/headward")).resolve()


def get_reference_path(path: str) -> Path:
    if "HEADWARD_DATA" not in os.environ:
        pytest.skip("HEADWARD_DATA is not set")
    return Path(os.environ["HEADWARD_DATA"], path)


def copy_grammar(name: str | None, directory: Path) -> Path:
    """Copies a Matrix grammar, or else the bundled one, to `directory`. Returns its config path."""
    shutil.copytree(
        get_reference_path(f"matrix/{name}/grammar") if name else ROOT / "grammar", directory
    )
    return directory / ("ace/config.tdl" if name else "config.tdl")


def run_headward(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([BINARY, *arguments], capture_output=True, text=True, check=False)


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HEADWARD_CACHE", str(tmp_path / ".cache"))
