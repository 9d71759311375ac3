"""Parse a corpus to JSON Lines on a Dask cluster. Needs ``pip install 'headward[dask]'``.

Workers only parse. The calling process reads the corpus and writes each shard atomically, so a
shard is either absent or complete, however often Dask retries its task.
"""

from __future__ import annotations

import functools
import hashlib
import itertools
import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from headward import (
    HeadwardError,
    InternalError,
    ParseOptions,
    Parser,
    __version__,
    _native,
    read_sentences,
)

if TYPE_CHECKING:
    from distributed import Client, Future
    from typing_extensions import Unpack

StrPath = str | os.PathLike[str]

MANIFEST_NAME = "manifest.json"
MANIFEST_VERSION = 1
SHARD_SIZE = 1000
INTERNAL_ERROR_FIELD = '"status":"internal-error"'
# Enough to keep each thread busy, and few enough that a corpus never has to fit in memory.
MAX_PENDING_SHARDS_PER_THREAD = 3

_load_lock = threading.Lock()


@dataclass(frozen=True)
class Summary:
    """The result of ``parse_corpus``."""

    parsed: int
    """The number of shards that this run parsed."""
    skipped: int
    """The number of shards that an earlier run had finished."""
    files: list[Path]
    """The paths of all shards, in corpus order."""


@dataclass(frozen=True)
class _ParserSource:
    """The paths and the encoding from which a worker loads the parser."""

    grammar: str | None
    model: str | None
    encoding: str

    def load(self) -> tuple[Parser, str]:
        """Return the parser and a fingerprint of the version, the grammar and the model."""
        parser = Parser(self.grammar, self.model, encoding=self.encoding)
        model_hash = hashlib.sha256(b"" if self.model is None else Path(self.model).read_bytes())
        return parser, f"{__version__}-{parser.grammar_digest:016x}-{model_hash.hexdigest()[:16]}"


def parse_corpus(
    client: Client,
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    grammar: StrPath | None = None,
    model: StrPath | None = None,
    shard_size: int = SHARD_SIZE,
    encoding: str = "utf-8",
    grammar_encoding: str = "utf-8",
    progress: Callable[[int, int], object] = lambda completed_count, shard_count: None,
    **options: Unpack[ParseOptions],
) -> Summary:
    """Parse files or directories, one sentence a line, into ``output/part-NNNNNNNN.jsonl``.

    Calling it again with the same arguments parses only the shards that are missing. The grammar
    and model must be at the same paths on every worker. ``options`` are those of ``Parser.parse``,
    and ``progress`` is called with the number of finished shards and the total number.
    """
    if shard_size < 1:
        raise ValueError("shard_size must be at least 1")
    output_directory = Path(output)
    paths = _validate_corpus_paths(inputs, output_directory)
    source = _ParserSource(
        grammar=None if grammar is None else os.path.abspath(grammar),
        model=None if model is None else os.path.abspath(model),
        encoding=grammar_encoding,
    )
    parser, fingerprint = source.load()
    # This rejects an invalid option before the manifest records it.
    parser.parse("", **options)

    def read_shards() -> Iterator[str]:
        return _read_shards(paths, encoding, shard_size)

    digest, files = hashlib.sha256(), []
    for index, shard in enumerate(read_shards()):
        digest.update(shard.encode())
        files.append(output_directory / f"part-{index:08}.jsonl")
    job = {"shard_size": shard_size, "corpus": digest.hexdigest(), "parser": fingerprint}
    _write_or_check_manifest(
        output_directory, {"version": MANIFEST_VERSION, **job, "options": options}
    )

    missing = {path for path in files if not path.exists()}
    skipped_count = len(files) - len(missing)
    pending = (
        (path, shard) for path, shard in zip(files, read_shards(), strict=True) if path in missing
    )
    task = functools.partial(_parse_shard, source, fingerprint, options)
    progress(skipped_count, len(files))
    failed_shards = []
    results = _run_tasks(client, task, pending)
    for completed_count, (path, records) in enumerate(results, start=skipped_count + 1):
        _native.write_atomically(path, records)
        if INTERNAL_ERROR_FIELD in records:
            failed_shards.append(path)
        progress(completed_count, len(files))
    if failed_shards:
        raise InternalError(
            f"{min(failed_shards)}: a sentence has the status internal-error; this is a bug in "
            "Headward, please report it. All shards are written."
        )
    return Summary(len(missing), skipped_count, files)


def _validate_corpus_paths(
    inputs: StrPath | Iterable[StrPath], output_directory: Path
) -> list[Path]:
    paths = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(map(Path, inputs))
    for path in paths:
        if output_directory.resolve().is_relative_to(path.resolve()):
            raise HeadwardError(f"{output_directory}: the output must not be inside the corpus")
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise HeadwardError(f"{path}: the corpus is read twice, so it cannot be a pipe")
    return paths


def _read_shards(paths: list[Path], encoding: str, shard_size: int) -> Iterator[str]:
    """Yield each shard as one JSON string, because Dask would scan a list for nested tasks."""
    sentences = (line for path in paths for line in read_sentences(path, encoding=encoding))
    while shard := list(itertools.islice(sentences, shard_size)):
        yield json.dumps(shard)


def _write_or_check_manifest(output_directory: Path, job: dict[str, object]) -> None:
    """Write ``job`` to the manifest in ``output_directory``, or check that it matches."""
    manifest = output_directory / MANIFEST_NAME
    if not manifest.exists():
        if any(output_directory.glob("part-*.jsonl")):
            raise HeadwardError(
                f"{output_directory}: holds shards but no {MANIFEST_NAME}; use a new directory"
            )
        output_directory.mkdir(parents=True, exist_ok=True)
        _native.write_atomically(manifest, json.dumps(job, indent=2) + "\n")
        return
    try:
        stored_job = dict(json.loads(manifest.read_bytes()))
    except (ValueError, TypeError) as error:
        raise HeadwardError(f"{manifest}: {error}") from error
    for key, value in job.items():
        if stored_job.get(key) != value:
            raise HeadwardError(f"{manifest}: this job differs in its {key}; use a new directory")


def _run_tasks(
    client: Client, task: Callable[[str], str], shards: Iterable[tuple[Path, str]]
) -> Iterator[tuple[Path, str]]:
    """Run ``task`` on each of ``shards``, and yield the records in order of completion."""
    from distributed import wait

    running: dict[Future[str], Path] = {}

    def wait_for_results() -> Iterator[tuple[Path, str]]:
        for future in wait(list(running), return_when="FIRST_COMPLETED").done:
            yield running.pop(future), future.result()

    for path, shard in shards:
        # The thread count is queried each time, because a batch queue adds workers while the job runs.
        while len(running) >= MAX_PENDING_SHARDS_PER_THREAD * max(
            sum(client.nthreads().values()), 1
        ):
            yield from wait_for_results()
        running[client.submit(task, shard, pure=False)] = path
    while running:
        yield from wait_for_results()


@functools.lru_cache(maxsize=1)
def _load_cached_parser(source: _ParserSource, fingerprint: str) -> Parser:
    parser, worker_fingerprint = source.load()
    if worker_fingerprint != fingerprint:
        raise HeadwardError("a worker's grammar, model or Headward version differs from the job's")
    return parser


def _parse_shard(source: _ParserSource, fingerprint: str, options: ParseOptions, shard: str) -> str:
    with _load_lock:
        parser = _load_cached_parser(source, fingerprint)
    sentences = json.loads(shard)
    # An internal error is raised only after the last record, and must not discard the shard.
    records = itertools.islice(parser.parse_to_json(sentences, jobs=1, **options), len(sentences))
    return "".join(f"{record}\n" for record in records)
