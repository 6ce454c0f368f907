"""What the estimating commands share: their common options, the progress bar and the printing of results."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sfabc.result import Result
from sfabc.running import Progress


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, help="makes the run repeatable (default: a fresh seed, given in --json)")
    parser.add_argument("--threads", type=int, default=1, help="does not change the result (default: 1)")
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")


def given(options: argparse.Namespace, *names: str) -> dict[str, object]:
    """The options that the user set, as keywords, so that defaults live in the library alone."""
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """A bar on standard error if that is a terminal, wiped at the end."""
    if not sys.stderr.isatty():
        yield None
        return

    def draw(stage: str, fraction: float) -> None:
        sys.stderr.write(f"\r{stage:<24} [{'#' * round(30 * fraction):<30}] {fraction:4.0%}")
        sys.stderr.flush()

    try:
        yield draw
    finally:
        sys.stderr.write("\r" + " " * 64 + "\r")


def show(result: Result, options: argparse.Namespace) -> None:
    print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if options.json else result)
    for notice in result.warnings:
        print(f"warning ({notice.code}): {notice.message}", file=sys.stderr)
