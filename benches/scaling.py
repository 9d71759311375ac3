#!/usr/bin/env python3
"""Measures how parsing scales with grammars, length, threads and input, and how well limits hold.

It prints Markdown tables. Run it on an idle machine with two cores or more.
"""

import argparse
import itertools
import json
import random
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

Options = list[str | Path]

LENGTHS = (10, 20, 30, 40, 50, 60)
SENTENCES_PER_LENGTH = 8


@dataclass(frozen=True)
class Measurement:
    wall_seconds: float
    cpu_seconds: float
    megabytes: float
    output: bytes

    def count_status(self, status: str) -> int:
        return sum(json.loads(line)["status"] == status for line in self.output.splitlines())


@dataclass(frozen=True)
class Benchmark:
    headward: Path
    data_directory: Path

    def parse(self, sentences: list[str], *options: str | Path, jobs: int = 1) -> Measurement:
        with tempfile.NamedTemporaryFile("r") as usage:
            timer = ["time", "--format=%U %S %M", f"--output={usage.name}"]
            start_time = time.perf_counter()
            process = subprocess.run(
                [*timer, self.headward, "parse", "--format=jsonl", f"--jobs={jobs}", *options],
                input="\n".join(sentences).encode(),
                capture_output=True,
                check=True,
            )
            wall_seconds = time.perf_counter() - start_time
            user, system, kilobytes = map(float, usage.read().split())
        return Measurement(wall_seconds, user + system, kilobytes / 1024, process.stdout)

    def read_inputs(self, name: str) -> list[str]:
        lines = (self.data_directory / name).read_text("utf-8").splitlines()
        return [json.loads(line)["input"] for line in lines]

    def get_erg_options(self) -> Options:
        return [
            "-g",
            self.data_directory / "erg-2007/config.tdl",
            "-m",
            self.data_directory / "erg-2007/synthetic.mem",
        ]

    def read_reference_inputs(self, *names: str) -> list[str]:
        return [
            text for name in names for text in self.read_inputs(f"erg-2007/reference/{name}.jsonl")
        ]

    def build_long_sentences(self, length: int) -> list[str]:
        """Statements of `hike`, joined by "and" into sentences of about `length` words."""
        lines = (
            (self.data_directory / "erg-2007/reference/hike.jsonl").read_text("utf-8").splitlines()
        )
        parsed = [item["input"] for item in map(json.loads, lines) if item["readings"] != 0]
        prefixes = ("the ", "this ", "it ", "there ", "you ", "we ", "from ", "a ", "in ")
        clauses = [text for text in parsed if text.startswith(prefixes) and text.endswith(".")]
        rng = random.Random(length)
        samples = (rng.sample(clauses, rng.randint(1, 4)) for _ in range(100_000))
        joined = dict.fromkeys(
            ", and ".join(text[:-1] for text in sample) + "." for sample in samples
        )
        return [text for text in joined if abs(len(text.split()) - length) <= 1][
            :SENTENCES_PER_LENGTH
        ]

    def measure_grammars(self) -> None:
        print("| grammar | sentences | parsed | ms a sentence | MB |\n|---|--:|--:|--:|--:|")
        hike = self.read_reference_inputs("hike")
        cases: list[tuple[str, list[str], Options]] = [
            ("erg-2007", hike, self.get_erg_options()),
            ("erg", hike, ["-g", self.data_directory / "erg/ace/config.tdl"]),
            (
                "indra",
                self.read_inputs("indra/gold.jsonl"),
                ["-g", self.data_directory / "indra/ace/config.tdl"],
            ),
            ("bundled", hike, []),
        ]
        for name, sentences, options in cases:
            self.parse([], *options)
            run, count = self.parse(sentences, *options), len(sentences)
            mean_ms = 1000 * run.cpu_seconds / count
            print(
                f"| {name} | {count} | {run.count_status('ok')} | {mean_ms:.1f} | {run.megabytes:.0f} |"
            )

    def measure_lengths(self) -> None:
        print("| words | erg-2007, ms | MB | bundled, ms | MB |\n|--:|--:|--:|--:|--:|")
        for length in LENGTHS:
            sentences = self.build_long_sentences(length)
            runs = [self.parse(sentences, *options) for options in (self.get_erg_options(), [])]
            assert not any(run.count_status("limit") for run in runs)
            cells = (
                f"{1000 * run.wall_seconds / len(sentences):.0f} | {run.megabytes:.0f}"
                for run in runs
            )
            print(f"| {length} | {' | '.join(cells)} |")

    def measure_threads_and_memory(self) -> None:
        sentences = self.read_reference_inputs("csli", "atis", "hike")
        random.Random(1).shuffle(sentences)
        repeated = list(itertools.islice(itertools.cycle(sentences), 20_000))
        short_run, serial_run = (
            self.parse(sentences, *self.get_erg_options()),
            self.parse(repeated, *self.get_erg_options()),
        )
        parallel_run = self.parse(repeated, *self.get_erg_options(), jobs=2)
        print(
            f"{len(sentences)} sentences: {short_run.megabytes:.0f} MB; 20,000: {serial_run.megabytes:.0f} MB"
        )
        print(
            f"two threads: {serial_run.wall_seconds / parallel_run.wall_seconds:.2f} times; same output: {serial_run.output == parallel_run.output}"
        )

    def measure_limits(self) -> None:
        print("| work | limit | used beyond start-up |\n|---|---|--:|")
        long = " and ".join(self.build_long_sentences(60)[:6])
        medium = " and ".join(text[:-1] for text in self.build_long_sentences(40)[:3])
        nouns = "The " + "coffee machine " * 8 + "arrived."
        cases: list[tuple[str, str, Options]] = [
            ("chart", long, self.get_erg_options()),
            ("counting", medium, [*self.get_erg_options(), "--count"]),
            ("listing", nouns, [*self.get_erg_options(), "--all", "--max-readings=1000000000"]),
            ("bundled, counting", long, ["--count", "--max-edges=1000000000"]),
        ]
        for workload, sentence, options in cases:
            baseline = self.parse(["Hello."], *options)
            time_limited = self.parse([sentence], *options, "--timeout=1", "--max-megabytes=20000")
            memory_limited = self.parse([sentence], *options, "--max-megabytes=300")
            for run, limit, usage in [
                (time_limited, "1 s", f"{time_limited.wall_seconds - baseline.wall_seconds:.2f} s"),
                (
                    memory_limited,
                    "300 MB",
                    f"{memory_limited.megabytes - baseline.megabytes:.0f} MB",
                ),
            ]:
                print(
                    f"| {workload} | {limit} | {usage if run.count_status('limit') else 'not reached: ' + usage} |"
                )


def main() -> None:
    parts = ("grammars", "lengths", "threads_and_memory", "limits")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of the reference data")
    parser.add_argument("--headward", type=Path, default=Path("target/release/headward"))
    parser.add_argument("--only", choices=parts)
    args = parser.parse_args()
    for part in [args.only] if args.only else parts:
        getattr(Benchmark(args.headward, args.data), f"measure_{part}")()
        print(flush=True)


if __name__ == "__main__":
    main()
