"""The types of the keyword arguments of the parsing methods."""

from typing import TypedDict


class Options(TypedDict, total=False):
    """The options of ``headward parse``, with the same defaults."""

    count: bool
    strict: bool
    fragments: bool
    traces: bool
    tokenized: bool
    yy: bool
    timeout: float | None
    max_tokens: int
    max_megabytes: int
    max_edges: int
    max_readings: int
    word_beam: float


class ParseOptions(Options, total=False):
    """Adds ``n``, the maximum number of readings: 1 by default, and unlimited if None."""

    n: int | None
