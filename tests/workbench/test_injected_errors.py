"""How often the first diagnosis is the real cause."""

import json
import re
from pathlib import Path
from typing import Any

import tomllib
from conftest import copy_grammar, get_reference_path, run_headward

Case = dict[str, Any]

CASES = tomllib.loads(Path(__file__).with_name("injected_errors.toml").read_text("utf-8"))
MIN_DIAGNOSED_COUNT = 36


def get_sentence(case: Case) -> str:
    if "item" not in case:
        return str(case.get("sentence", ""))
    lines = (
        get_reference_path(f"matrix/{case['grammar']}/gold.jsonl").read_text("utf-8").splitlines()
    )
    return next(item["input"] for item in map(json.loads, lines) if item["id"] == case["item"])


def inject_error(case: Case, directory: Path) -> int:
    """Applies the edit of `case` in `directory`, and returns its line number."""
    file = directory / case["file"]
    text: str = file.read_text("utf-8")
    offset = text.index(case["old"], text.index(case["after"]) + len(case["after"]))
    file.write_text(text[:offset] + case["new"] + text[offset + len(case["old"]) :], "utf-8")
    return text.count("\n", 0, offset) + 1


def get_first_diagnosis(case: Case, config: Path | None) -> str:
    grammar = ["-g", str(config)] if config else []
    if sentence := get_sentence(case):
        # A summary comes first, and blank lines separate the diagnoses.
        return "".join(run_headward("explain", *grammar, sentence).stdout.split("\n\n")[1:2])
    return run_headward("check", *grammar).stdout.split("\n\n")[0]


def is_diagnosed(case: Case, directory: Path) -> bool:
    is_copied = "grammar" in case or "file" in case
    config = copy_grammar(case.get("grammar"), directory) if is_copied else None
    patterns = case["cause"]
    if "file" in case:
        line = inject_error(case, directory)
        for placeholder, line_number in [("HERE", line), ("NEXT", line + 1)]:
            patterns = [
                pattern.replace(placeholder, rf"{case['file']}:{line_number}\b")
                for pattern in patterns
            ]
    diagnosis = get_first_diagnosis(case, config)
    is_match = all(re.search(pattern, diagnosis) for pattern in patterns)
    if not is_match:
        print(f"\nMissed {case}:\n{diagnosis}")
    return is_match


def test_the_first_diagnosis_is_the_real_cause() -> None:
    diagnosed_counts = {
        kind: sum(is_diagnosed(case, Path(f"{kind}{index}")) for index, case in enumerate(cases))
        for kind, cases in CASES.items()
    }
    print(f"\nCauses found, of 20 each: {diagnosed_counts}")
    assert sum(diagnosed_counts.values()) >= MIN_DIAGNOSED_COUNT
