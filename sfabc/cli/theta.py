import argparse

from sfabc.cli.inputs import add_input_options, load
from sfabc.cli.output import POOL_OPTIONS, add_pool_options, add_run_options, run_keywords, show
from sfabc.estimators import THETA_METHODS, estimate_theta


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("--method", type=str.lower, choices=THETA_METHODS, help="default: the best for the data")
    parser.add_argument(
        "--clock", type=str.lower, choices=("strict", "relaxed"), help="default: allow for rate variation"
    )
    add_pool_options(parser)
    add_run_options(parser)


def run(options: argparse.Namespace) -> None:
    show(estimate_theta(load(options, dated=False), **run_keywords(options, "method", "clock", *POOL_OPTIONS)), options)
