import argparse

from sfabc.cli.analysis import add_analysis_options, analyse
from sfabc.cli.inputs import add_input_options
from sfabc.cli.output import MODEL_OPTIONS, add_model_options, add_run_options, run_keywords
from sfabc.estimators import THETA_METHODS, estimate_theta


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("--method", type=str.lower, choices=THETA_METHODS, help="default: the best for the data")
    parser.add_argument(
        "--clock", type=str.lower, choices=("strict", "relaxed"), help="default: allow for rate variation"
    )
    add_model_options(parser)
    add_run_options(parser)
    add_analysis_options(parser)


def run(options: argparse.Namespace) -> int:
    return analyse(estimate_theta, options, run_keywords(options, "method", "clock", *MODEL_OPTIONS), dated="if-clear")
