"""Concurrent saves through two servers, read back with PyDelphin."""

import gzip
import http.client
import json
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from conftest import BINARY, ROOT, run_headward
from delphin import derivation, itsdb

OWLS = ROOT / "tests/grammars/owls/config.tdl"
SENTENCE = "owls saw owls near oil"
SAVE_COUNT = 200


class Server:
    def __init__(self) -> None:
        command = [str(BINARY), "serve", "-g", str(OWLS), "--port", "0", "--treebank", "gold"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        self.address = re.findall(r"http://([^/]+)", self.process.stdout.readline())[0]

    def send(self, route: str, request: object = None) -> Any:
        connection = http.client.HTTPConnection(self.address)
        try:
            method, body = ("GET", None) if request is None else ("POST", json.dumps(request))
            connection.request(method, f"/api/{route}", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            content = response.read()
        finally:
            connection.close()
        assert response.status == 200, content
        return json.loads(content)

    def save_item(self, item_id: int) -> None:
        item = self.send("item", {"sentence": SENTENCE, "id": str(item_id)})["item"]
        revision = self.send("state")["revision"]
        self.send("save", {"sentence": SENTENCE, "item": item, "rank": 1, "revision": revision})


@pytest.fixture
def servers() -> Iterator[list[Server]]:
    assert (
        run_headward("parse", "-g", OWLS, "--profile", "gold", *[SENTENCE] * SAVE_COUNT).returncode
        == 0
    )
    result_table = Path("gold/result")
    Path("gold/result.gz").write_bytes(gzip.compress(result_table.read_bytes()))
    result_table.unlink()
    started_servers = [Server(), Server()]
    yield started_servers
    for server in started_servers:
        server.process.kill()
        server.process.communicate()


def test_confirmed_saves_survive_a_killed_server(servers: list[Server]) -> None:
    def try_save(item_id: int) -> bool:
        if item_id == SAVE_COUNT // 2:
            servers[1].process.kill()
        try:
            servers[item_id % 2].save_item(item_id)
        except (OSError, http.client.HTTPException):
            return False
        return True

    item_ids = range(1, SAVE_COUNT + 1)
    with ThreadPoolExecutor(8) as executor:
        outcomes = zip(item_ids, executor.map(try_save, item_ids))
        confirmed_ids = {item_id for item_id, is_confirmed in outcomes if is_confirmed}
    assert SAVE_COUNT // 2 < len(confirmed_ids) < SAVE_COUNT

    profile = itsdb.TestSuite("gold")
    item_id_by_parse = {row["parse-id"]: row["i-id"] for row in profile["parse"]}
    results = {(row["parse-id"], row["result-id"]): row for row in profile["result"]}
    assert all(row["t-active"] == 1 and row["t-end"].year >= 2025 for row in profile["tree"])
    saved_ids = set()
    for row in profile["preference"]:
        result = results[row["parse-id"], row["result-id"]]
        assert derivation.from_string(result["derivation"]).entity == "root_clause"
        saved_ids.add(item_id_by_parse[row["parse-id"]])
    assert confirmed_ids <= saved_ids
