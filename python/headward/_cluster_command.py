"""The ``headward-dask`` command."""

import argparse
import sys

from headward import HeadwardError
from headward.cluster import SHARD_SIZE, parse_corpus

INTERRUPTED_STATUS = 130


def _create_argument_parser() -> argparse.ArgumentParser:
    argument_parser = argparse.ArgumentParser(
        prog="headward-dask",
        description="Parse a corpus to JSON Lines on a Dask cluster. Run it again to resume.",
        epilog="example: headward-dask corpus/ -o parsed/ --scheduler tcp://head:8786",
        argument_default=argparse.SUPPRESS,
    )
    add_argument = argument_parser.add_argument
    add_argument("inputs", nargs="+", metavar="INPUT", help="files or directories of sentences")
    add_argument(
        "-o", "--output", required=True, metavar="DIRECTORY", help="the directory for the shards"
    )
    add_argument("--scheduler", metavar="ADDRESS", help="default: start a cluster on this machine")
    add_argument(
        "--shard-size", type=int, metavar="N", help=f"sentences per shard; default: {SHARD_SIZE}"
    )
    add_argument = argument_parser.add_argument_group("as for `headward parse`").add_argument
    add_argument("-g", "--grammar", metavar="PATH")
    add_argument("-m", "--model", metavar="PATH")
    add_argument("-n", type=_parse_count)
    add_argument("--all", dest="n", action="store_const", const=None)
    for flag in ("--count", "--strict", "--fragments", "--tokenized", "--yy"):
        add_argument(flag, action="store_true")
    add_argument("--encoding", metavar="NAME")
    add_argument("--grammar-encoding", metavar="NAME")
    add_argument("--timeout", type=float, metavar="SECONDS")
    for limit in ("tokens", "megabytes", "edges", "readings"):
        add_argument(f"--max-{limit}", type=_parse_count, metavar="N")
    add_argument("--word-beam", type=float, metavar="X")
    return argument_parser


def _parse_count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("expected a non-negative integer")
    return int(text)


def _print_progress(completed_count: int, shard_count: int) -> None:
    if sys.stderr.isatty():
        # The next line, which is always longer, overwrites it.
        print(f"{completed_count}/{shard_count} shards", end="\r", file=sys.stderr, flush=True)


def main() -> int:
    """Run ``headward-dask``."""
    argument_parser = _create_argument_parser()
    options = vars(argument_parser.parse_args())
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        argument_parser.error("Dask is not installed: pip install 'headward[dask]'")
    scheduler = options.pop("scheduler", None)
    local_cluster_options = {} if scheduler else {"host": "127.0.0.1", "dashboard_address": None}
    try:
        with Client(scheduler, **local_cluster_options) as client:
            summary = parse_corpus(client, progress=_print_progress, **options)
    except (HeadwardError, KilledWorker, LookupError, OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted; run it again to resume", file=sys.stderr)
        return INTERRUPTED_STATUS
    print(f"{summary.parsed} shards parsed, {summary.skipped} already finished", file=sys.stderr)
    return 0
