"""The commands of the tutorials print what they show."""

import doctest
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, ROOT

COMMAND = re.compile(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", re.MULTILINE)
SEPARATOR = "\x1e"


@pytest.mark.parametrize("page", ["tutorial.md", "search-tutorial.md"])
def test_the_tutorial_runs_as_written(page: str) -> None:
    text = (ROOT / "docs" / page).read_text("utf-8")
    steps = COMMAND.findall("".join(re.findall(r"```console\n(.*?)```", text, re.DOTALL)))
    Path("docs").symlink_to(ROOT / "docs")
    commands = [command.replace("\n> ", "\n") for command, _ in steps]
    transcript = subprocess.run(
        ["bash", "-c", f"echo -n '{SEPARATOR}'\n".join(commands)],
        env=os.environ | {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
    ).stdout
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    for (command, expected), output in zip(steps, transcript.split(SEPARATOR), strict=True):
        assert doctest.OutputChecker().check_output(expected, output, flags), f"$ {command}{output}"
