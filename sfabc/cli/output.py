"""What the estimating commands share: their common options and the printing of results."""

import argparse
import json
import sys
from typing import Any

from sfabc.result import ClockTest, Result
from sfabc.substitution import NAMES


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--substitution", metavar="MODEL", help=f"one of {', '.join(NAMES)}")
    parser.add_argument("--seed", type=int, help="makes the run repeatable (default: a fresh seed, given in --json)")
    parser.add_argument("--threads", type=int, default=1, help="does not change the result (default: 1)")
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--linkage",
        type=lambda text: int(text) if text.isdecimal() else text,
        help="unknown (default for reads), clonal (for alignments), segments (one per contig), or a number of segments",
    )
    parser.add_argument("--heating", type=int, help="for --method likelihood: heated chains beside each cold one")
    parser.add_argument("--deletions", action="store_true", default=None, help="count deletions as a fifth state")
    parser.add_argument("--floor", type=float, help="ignore rarer alleles in reads (default: from the data, >= 0.02)")
    parser.add_argument("--error-rate", type=float, help="wrong bases per base read (default: from the data)")


MODEL_OPTIONS = ("linkage", "heating", "deletions", "floor", "error_rate")


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that the user set, as keywords, so that defaults live in the library alone."""
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}


def run_keywords(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return given(options, "substitution", "seed", "threads", *names) | {"progress": sys.stderr.isatty()}


def show(result: Any, options: argparse.Namespace) -> None:
    print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if options.json else result, flush=True)
    if isinstance(result, Result | ClockTest):
        warn(result)


def warn(result: Result | ClockTest, prefix: str = "") -> None:
    for notice in result.warnings:
        print(f"{prefix}warning ({notice.code}): {notice.message}", file=sys.stderr)
