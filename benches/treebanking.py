"""Measure `update`, the workbench's treebanking and `search` on the reference data.

python benches/treebanking.py DATA [update | clicks | items | search]...
"""

import argparse
import http.client
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from delphin import derivation, itsdb

HEADWARD = os.environ.get("HEADWARD", "headward")
ERG = "erg/ace/config.tdl"
SEARCH_SENTENCE_COUNT = 100_000
MAX_CLICKS = 3


class Server:
    """A workbench. On Linux its clock is its CPU time, which other processes do not disturb."""

    def __init__(self, data: Path, treebank: Path) -> None:
        options = ["-g", str(data / ERG), "--port", "0", "--treebank", str(treebank)]
        self.process = subprocess.Popen([HEADWARD, "serve", *options], stdout=subprocess.PIPE)
        assert self.process.stdout
        self.address = re.findall(r"http://([^/]+)", self.process.stdout.readline().decode())[0]
        self.state = {"version": "", "phase": ""}
        while self.state["phase"] != "ready":
            self.state = self.send(f"state?version={self.state['version']}")

    def read_clock(self) -> float:
        stat_path = Path(f"/proc/{self.process.pid}/stat")
        if not stat_path.exists():
            return time.perf_counter()
        ticks = stat_path.read_text().rsplit(")")[-1].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def send(self, route: str, request: object = None) -> Any:
        connection = http.client.HTTPConnection(self.address)
        method, body = ("GET", None) if request is None else ("POST", json.dumps(request))
        connection.request(method, f"/api/{route}", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        content = response.read()
        if response.status != 200:
            raise RuntimeError(content.decode())
        return json.loads(content)

    def show_sentence(self, query: dict[str, Any]) -> tuple[float, list[Any]]:
        """Send the page's requests for `query`. Return their time and the discriminants."""
        start_time = self.read_clock()
        rows = []
        if self.send("parse", query)["readings"]:
            rows = self.send("discriminants", query)["rows"]
            self.send("reading", query | {"rank": 0, "view": "labels"})
        return self.read_clock() - start_time, rows


def print_times(name: str, times: list[float], limit: float) -> None:
    fraction = sum(seconds < limit for seconds in times) / len(times)
    print(
        f"{name}: {fraction:.1%} of {len(times)} under {limit} s; median"
        f" {statistics.median(times):.2f} s, 95th percentile"
        f" {statistics.quantiles(times, n=20, method='inclusive')[-1]:.2f} s, maximum {max(times):.2f} s"
    )


def run_timed(*arguments: str | Path) -> tuple[str, str]:
    """Run `headward`. Return its output, and its wall and CPU time as text."""
    start_time, start_usage = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run([HEADWARD, *arguments], capture_output=True, text=True, check=True)
    cpu_time = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(start_usage[:2])
    return output.stdout, f"{time.perf_counter() - start_time:.2f} s, {cpu_time:.2f} s of CPU"


def read_gold_trees(path: Path) -> dict[int, object]:
    def build_outline(node: Any) -> object:
        daughters = [build_outline(other) for other in node.daughters if hasattr(other, "entity")]
        return node.entity.lower(), node.start, node.end, daughters

    profile = itsdb.TestSuite(path)
    item_ids = dict(profile["parse"].select("parse-id", "i-id"))
    preferred = {tuple(row) for row in profile["preference"].select("parse-id", "result-id")}
    rows = profile["result"].select("parse-id", "result-id", "derivation")
    return {
        item_ids[parse_id]: build_outline(derivation.from_string(text).daughters[0])
        for parse_id, result_id, text in rows
        if (parse_id, result_id) in preferred
    }


def measure_update(data: Path, directory: Path, _: int) -> None:
    source = data / "redwoods/older/hike-2023"
    run_timed("parse", "-g", data / ERG, "Cache the grammar.")
    report, times = run_timed("update", source, "-g", data / ERG, "-o", directory / "new", "-j1")
    expected, actual = map(read_gold_trees, [data / "redwoods/suites/hike", directory / "new"])
    equal_count = sum(actual.get(item_id) == tree for item_id, tree in expected.items())
    print(f"{report}update: {equal_count} of {len(expected)} trees are the current gold; {times}")


def measure_clicks(data: Path, directory: Path, step: int) -> None:
    sentences = [row["i-input"] for row in itsdb.TestSuite(data / "redwoods/dev/wsj20")["item"]]
    server = Server(data, directory / "unused")
    opening_times, click_times = [], []
    try:
        for index, sentence in enumerate(
            [text for text in sentences if len(text.split()) <= 30][::step]
        ):
            query: dict[str, Any] = {"sentence": sentence, "choices": []}
            seconds, rows = server.show_sentence(query)
            opening_times.append(seconds)
            # A rejection removes fewer trees than an acceptance, so every other sentence starts with one.
            while rows and len(query["choices"]) < MAX_CLICKS:
                is_accepted = bool(query["choices"]) or index % 2 == 0
                query["choices"].append(rows[0]["discriminant"] | {"is_accepted": is_accepted})
                seconds, rows = server.show_sentence(query)
                click_times.append(seconds)
    finally:
        server.process.kill()
    print_times("discriminants", opening_times, 3)
    print_times("clicks", click_times, 0.5)


def measure_items(data: Path, directory: Path, step: int) -> None:
    profile = shutil.copytree(data / "redwoods-train/vm6", directory / "vm6")
    items = list(itsdb.TestSuite(profile)["item"].select("i-id", "i-input"))
    server = Server(data, profile)
    opening_times, saving_times = [], []
    try:
        for item_id, sentence in items[:: 4 * step]:
            query = {"sentence": sentence, "item_id": str(item_id)}
            start_time = server.read_clock()
            item = server.send("item", {"sentence": sentence, "id": str(item_id)})["item"]
            server.show_sentence(query)
            opening_times.append(server.read_clock() - start_time)
            rank = 0 if server.send("parse", query)["readings"] else None
            start_time = server.read_clock()
            server.send(
                "save", query | {"item": item, "rank": rank, "revision": server.state["revision"]}
            )
            saving_times.append(server.read_clock() - start_time)
    finally:
        server.process.kill()
    print_times(f"opening one of {len(items)} items", opening_times, 0.5)
    print_times("saving", saving_times, 0.5)


def measure_search(data: Path, directory: Path, _: int) -> None:
    """The corpus repeats the parses of 500 newspaper sentences."""
    sentences = [row["i-input"] for row in itsdb.TestSuite(data / "redwoods/dev/wsj20")["item"]][
        :500
    ]
    (directory / "text").write_text("\n".join(sentences), "utf-8")
    records, _times = run_timed("parse", "-i", directory / "text", "-f", "jsonl")
    corpus = directory / "corpus.jsonl"
    corpus.write_text(records * (SEARCH_SENTENCE_COUNT // len(sentences)), "utf-8")
    print(f"{SEARCH_SENTENCE_COUNT} sentences in {corpus.stat().st_size >> 20} MB")
    for query in [
        '[ NAME "say", ARG2 predicate ]',
        "[ ARG1 #x & predicate, ARG2.ARG1 #x ]",
        "[ ARG2 long-distance ]",
        "subject_head",
        "v_np_le",
    ]:
        print(f"search {query}: {run_timed('search', query, corpus, '--group-by', 'NAME')[1]}")


def main() -> None:
    measurements: dict[str, Callable[[Path, Path, int], None]] = {
        "update": measure_update,
        "clicks": measure_clicks,
        "items": measure_items,
        "search": measure_search,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the reference data")
    parser.add_argument("names", nargs="*", default=list(measurements))
    parser.add_argument("--every", type=int, default=10, help="the step between sampled sentences")
    arguments = parser.parse_args()
    for name in arguments.names:
        with tempfile.TemporaryDirectory() as directory:
            measurements[name](arguments.data, Path(directory), arguments.every)


if __name__ == "__main__":
    main()
