#!/usr/bin/env python3
"""Times one batch through the command line, Python and headward-ace, and prints a Markdown table.

Each figure is the minimum CPU time of a whole process over several runs, for the best reading on one
thread. The Python package must be installed.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

LOAD = """
import sys, headward
parser, sentences = headward.Parser(sys.argv[1]), headward.read_sentences(sys.argv[2])
"""
LOOPS = {
    "parse_to_json": "for record in parser.parse_to_json(sentences, jobs=1): print(record)",
    "parse_many": "for result in parser.parse_many(sentences, jobs=1): print(result.to_json())",
    "parse": "for sentence in sentences: print(parser.parse(sentence).to_json())",
}


def measure_cpu_seconds(command: list[str]) -> float:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"`{' '.join(command)}` failed")
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    command_line = argparse.ArgumentParser(description=__doc__)
    command_line.add_argument("grammar", help="a compiled image")
    command_line.add_argument("sentences", help="a file with one sentence per line")
    command_line.add_argument("--binaries", type=Path, default=Path("target/release"))
    command_line.add_argument("--runs", type=int, default=3)
    arguments = command_line.parse_args()
    grammar, sentences = arguments.grammar, arguments.sentences
    parse, ace = (str(arguments.binaries / name) for name in ("headward", "headward-ace"))
    common_options = ["-g", grammar, "-j1", "-n1"]
    commands = {
        "headward parse -f jsonl": [parse, "parse", *common_options, "-fjsonl", "-i", sentences]
    }
    for name, loop in LOOPS.items():
        # With -E, output is buffered whatever the environment says.
        commands[f"Parser.{name}"] = [sys.executable, "-Ec", LOAD + loop, grammar, sentences]
    for style in (["--tsdb-stdout"], ["--tsdb-stdout", "--report-labels"], []):
        commands[" ".join(["headward-ace", *style])] = [ace, *common_options, *style, sentences]
    # Interleaving the runs spreads any change in the machine's load over all commands.
    runs = [
        [measure_cpu_seconds(command) for command in commands.values()]
        for _ in range(arguments.runs)
    ]
    min_times = [min(times) for times in zip(*runs, strict=True)]
    print("| interface | CPU seconds | ratio |\n|---|---|---|")
    for name, seconds in zip(commands, min_times, strict=True):
        print(f"| `{name}` | {seconds:.2f} | {seconds / min_times[0]:.2f} |")


if __name__ == "__main__":
    main()
