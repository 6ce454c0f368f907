import argparse

from sfabc.cli.inputs import add_input_options, load
from sfabc.cli.output import add_run_options, run_keywords, show
from sfabc.estimators import clock_test
from sfabc.readers.text import located


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("--replicates", type=int, help="datasets simulated under a strict clock")
    add_run_options(parser)


def run(options: argparse.Namespace) -> None:
    data = load(options, dated="if-clear")
    with located(options.input):
        show(clock_test(data, **run_keywords(options, "replicates")), options)
