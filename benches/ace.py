#!/usr/bin/env python3
"""Times Headward beside ACE on one core, and prints a Markdown table.

    benches/ace.py PATH/TO/ace DATA/erg/ace/config.tdl DATA/redwoods/dev/wsj20

Both programs compile the grammar, and find the best reading of a sample of the profile's
treebanked items. Requires PyDelphin and GNU time.
"""

import argparse
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from delphin import tsdb

LOAD_REPETITION_COUNT = 10


@dataclass
class Usage:
    cpu_seconds: float
    peak_megabytes: float
    parsed_count: int

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.cpu_seconds + other.cpu_seconds,
            max(self.peak_megabytes, other.peak_megabytes),
            self.parsed_count + other.parsed_count,
        )


def read_treebanked_sentences(profile_path: Path) -> list[str]:
    database = tsdb.Database(profile_path)
    item_ids = dict(database.select_from("parse", ("parse-id", "i-id")))
    results = database.select_from("result", ("parse-id",))
    treebanked_ids = {item_ids[parse_id] for (parse_id,) in results}
    items = database.select_from("item", ("i-id", "i-input"))
    return [text for item_id, text in items if item_id in treebanked_ids and text]


def measure_command(command: list[str], sentences: list[str]) -> Usage:
    """Runs `command` with one of `sentences` on each line of its standard input."""
    with tempfile.NamedTemporaryFile("r") as memory_file:
        before = os.times()
        # A child's peak memory includes that of its parent, so `time` is the parent.
        process = subprocess.run(
            ["time", "-q", "-f", "%M", "-o", memory_file.name, *command],
            input="".join(sentence + "\n" for sentence in sentences).encode(),
            capture_output=True,
            env={**os.environ, "LC_ALL": "C.UTF-8"},
            check=False,
        )
        after = os.times()
        peak_megabytes = int(memory_file.read()) / 1024
    cpu_seconds = after.children_user - before.children_user
    cpu_seconds += after.children_system - before.children_system
    parsed_count = sum(line.startswith(b"SENT:") for line in process.stdout.splitlines())
    return Usage(cpu_seconds, peak_megabytes, parsed_count)


def print_row(job: str, usages: list[Usage]) -> None:
    ace, headward = usages
    cells = [job, *(f"{usage.cpu_seconds:.2f}" for usage in usages)]
    cells.append(f"{ace.cpu_seconds / headward.cpu_seconds:.1f}")
    cells += [f"{usage.peak_megabytes:.0f}" for usage in usages]
    cells += [str(usage.parsed_count) for usage in usages]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ace", help="the path of ACE")
    parser.add_argument("config", help="the grammar's config.tdl")
    parser.add_argument("profile", type=Path)
    parser.add_argument("--headward-ace", default="target/release/headward-ace")
    parser.add_argument("--every", type=int, default=16, help="sample every Nth item")
    parser.add_argument("--max-words", type=int, default=25, help="the longest short sentence")
    args = parser.parse_args()

    sample = read_treebanked_sentences(args.profile)[:: args.every]
    short_sentences = [text for text in sample if len(text.split()) <= args.max_words]
    long_sentences = [text for text in sample if len(text.split()) > args.max_words]
    print("| job | ACE, s | Headward, s | ratio | ACE, MB | Headward, MB |", end=" ")
    print("ACE, parsed | Headward, parsed |\n|---" + "|--:" * 7 + "|")
    with tempfile.TemporaryDirectory() as directory:
        programs = [([args.ace], f"{directory}/ace.dat")]
        programs.append(([args.headward_ace, "-j", "1"], f"{directory}/headward.dat"))

        def measure_parsing(sentences: list[str]) -> list[Usage]:
            commands = [[*program, "-g", image, "-1"] for program, image in programs]
            return [measure_command(command, sentences) for command in commands]

        commands = [[*program, "-g", args.config, "-G", image] for program, image in programs]
        print_row("compile", [measure_command(command, []) for command in commands])
        shortest = min(sample, key=len)
        loads = zip(
            *(measure_parsing([shortest]) for _ in range(LOAD_REPETITION_COUNT)), strict=True
        )
        load_job = f"load and parse one short sentence, {LOAD_REPETITION_COUNT} times"
        print_row(load_job, [sum(usages, Usage(0, 0, 0)) for usages in loads])
        short_usages = measure_parsing(short_sentences)
        print_row(f"{len(short_sentences)} sentences of up to {args.max_words} words", short_usages)
        pairs = zip(short_usages, measure_parsing(long_sentences), strict=True)
        print_row(f"all {len(sample)} sentences", [short + long for short, long in pairs])


if __name__ == "__main__":
    main()
