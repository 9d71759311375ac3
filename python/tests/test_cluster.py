"""Corpora on a local Dask cluster."""

import itertools
import json
import os
import signal
import subprocess

import pytest
from distributed import Client

import headward
from headward import cluster

WORDS = ["owls", "hoot", "saw", "oil", "near", "Zoë"]


@pytest.fixture(scope="module")
def client():
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as local_client:
        yield local_client


def write_corpus(path, sentence_count):
    """Write ``sentence_count`` distinct sentences to ``path``, and return them."""
    sequences = (
        words for length in itertools.count(1) for words in itertools.product(WORDS, repeat=length)
    )
    sentences = [" ".join(words) for words in itertools.islice(sequences, sentence_count)]
    path.write_text("\n".join(sentences), encoding="utf-8")
    return sentences


def read_shard_inputs(output_directory):
    shards = sorted(output_directory.glob("*.jsonl"))
    return [json.loads(line)["input"] for path in shards for line in path.read_bytes().splitlines()]


def test_each_sentence_is_written_once_when_a_worker_is_killed(client, owls_config, tmp_path):
    sentences = write_corpus(tmp_path / "corpus.txt", 100_000)
    killed_pid = min(client.run(os.getpid).values())

    def kill_worker_halfway(completed_count, shard_count):
        if completed_count == shard_count // 2:
            os.kill(killed_pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    summary = cluster.parse_corpus(
        client,
        tmp_path / "corpus.txt",
        tmp_path / "out",
        grammar=owls_config,
        progress=kill_worker_halfway,
    )
    assert (summary.parsed, summary.skipped) == (100, 0)
    assert read_shard_inputs(tmp_path / "out") == sentences
    client.wait_for_workers(2)
    cache_misses = client.run(
        lambda: (os.getpid(), cluster._load_cached_parser.cache_info().misses)
    ).values()
    assert all(pid != killed_pid and misses <= 1 for pid, misses in cache_misses)


def test_second_run_parses_only_missing_shards(client, owls_config, tmp_path):
    corpus, output_directory = tmp_path / "corpus.txt", tmp_path / "out"
    sentences = write_corpus(corpus, 95)

    def run_job(**options):
        return cluster.parse_corpus(
            client, corpus, output_directory, grammar=owls_config, shard_size=10, **options
        )

    files = run_job().files
    files[3].unlink()
    modification_time = files[4].stat().st_mtime_ns
    assert run_job() == cluster.Summary(parsed=1, skipped=9, files=files)
    assert (read_shard_inputs(output_directory), files[4].stat().st_mtime_ns) == (
        sentences,
        modification_time,
    )
    with pytest.raises(headward.HeadwardError, match="differs in its options"):
        run_job(strict=True)
    write_corpus(corpus, 96)
    with pytest.raises(headward.HeadwardError, match="differs in its corpus"):
        run_job()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_invalid_corpus_paths_are_rejected(client, owls_config, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "latin1.txt").write_bytes(b"owls\nZo\xeb")
    for corpus, cause in [("pipe", "a pipe"), (".", "inside the corpus"), ("latin1.txt", "txt:2")]:
        with pytest.raises(headward.HeadwardError, match=cause):
            cluster.parse_corpus(client, tmp_path / corpus, tmp_path / "out", grammar=owls_config)
    assert not (tmp_path / "out").exists()


def test_dask_command_output_matches_parse_command(client, owls_config, tmp_path):
    write_corpus(tmp_path / "corpus.txt", 300)
    options = ["-g", owls_config, "--all", "--strict", "--max-tokens", "3"]
    cluster_options = ["-o", "out", "--scheduler", client.scheduler.address]
    subprocess.run(
        ["headward-dask", "corpus.txt", *options, *cluster_options], cwd=tmp_path, check=True
    )
    parse = ["headward", "parse", "-i", "corpus.txt", "-f", "jsonl", *options]
    expected = subprocess.check_output(parse, cwd=tmp_path)
    assert (tmp_path / "out/part-00000000.jsonl").read_bytes() == expected
