"""What `estimate` and `theta` share: one dataset or many, and the output folder."""

import argparse
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import sfabc
from sfabc.cli.inputs import reader_options
from sfabc.cli.output import show, warn
from sfabc.errors import InputError
from sfabc.readers import read_groups
from sfabc.readers.text import located
from sfabc.result import Result


def add_analysis_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("many analyses and output", "The groups of a sheet are analysed one by one.")
    split = group.add_mutually_exclusive_group()
    split.add_argument("--windows", type=size_and_step, metavar="SIZE[,STEP]", help="analyse each window by itself")
    split.add_argument("--genes", metavar="BED", help="analyse each named row of this file by itself")
    group.add_argument("--out", metavar="DIR", help="write JSON, chain logs and an HTML report there")
    group.add_argument("--no-report", dest="report", action="store_false", help="leave the report out")
    group.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")


def size_and_step(text: str) -> list[int]:
    size, _, step = text.partition(",")
    if len(step) == 3 and step.startswith("0"):  # 1,000
        raise ValueError(text)
    return [int(size), int(step or size)]


def analyse(
    estimator: Callable[..., Result], options: argparse.Namespace, keywords: dict[str, Any], dated: bool | str
) -> int:
    parts: dict[str, Any] = read_groups(options.input, **reader_options(options, dated))
    split = options.windows or options.genes
    if options.out and options.report and not find_spec("matplotlib"):
        print("warning: the report will have no figures: install matplotlib", file=sys.stderr)
    if len(parts) == 1 and not split:
        if options.out:
            from sfabc.outputs import prepare

            prepare(Path(options.out), options.overwrite)
        data = parts.popitem()[1]()
        with located(options.input):
            result = estimator(data, **keywords)
        show(result, options)
        if options.out:
            sfabc.save(result, options.out, data, report=options.report, overwrite=options.overwrite)
        return 0

    if split:
        if len(parts) > 1:
            raise InputError("windows and genes are for one group at a time: choose it with --group", options.input)
        data = parts.popitem()[1]()
        parts = sfabc.windows(data, *options.windows) if options.windows else sfabc.genes(data, options.genes)
    place = {"out": options.out, "reports": options.report, "overwrite": options.overwrite}
    cohort = sfabc.estimate_many(parts, estimator, **place, **keywords)
    if not cohort.results and len(set(cohort.errors.values())) == 1:
        raise InputError(cohort.errors.popitem()[1])
    show(cohort, options)
    for name, found in cohort.outcomes.items():
        if isinstance(found, str):
            print(f"{name}: error: {found}", file=sys.stderr)
        else:
            warn(found, f"{name}: ")
    return 0 if not cohort.errors else 1 if cohort.results else 2
