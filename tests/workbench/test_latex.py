"""The output of `--format latex` compiles."""

import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, run_headward

OWLS = ["-g", ROOT / "tests/grammars/owls/config.tdl"]
SPECIAL_CHARACTERS = r"She paid $5 & 10% for #1 {a_b} [x, y] \input ^ ~ <c> = | in 東京."


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize(
    "arguments",
    [
        ["parse", "-n", "2", "I saw a man with a telescope.", SPECIAL_CHARACTERS],
        ["parse", *OWLS, "Zoë saw owls", "hoot %{"],
        ["show", "--sentence", "What do you want to drink?"],
        ["show", *OWLS, "zoe", "--complete"],
    ],
)
def test_latex_output_compiles(arguments: list[str | Path]) -> None:
    Path("figure.tex").write_text(run_headward(*arguments, "--format", "latex").stdout, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "figure.tex"]
    compiled = subprocess.run(command, capture_output=True, check=False)
    assert compiled.returncode == 0, compiled.stdout.decode(errors="replace")[-2000:]
    assert Path("figure.pdf").exists()
