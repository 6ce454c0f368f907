import argparse

from sfabc.cli.analysis import add_analysis_options, analyse
from sfabc.cli.inputs import add_input_options
from sfabc.cli.output import MODEL_OPTIONS, add_model_options, add_run_options, run_keywords
from sfabc.estimators import METHODS, estimate
from sfabc.ls_method import INTERVALS
from sfabc.options import CLOCKS, POPULATIONS

_KEYWORDS = ("method", "population", "clock", "mu", "ploidy", "generation_time", "interval", "corrected")


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("--method", type=str.lower, choices=METHODS, help="default: abc")
    parser.add_argument("--population", type=str.lower, choices=POPULATIONS, help="default: constant")
    parser.add_argument("--clock", type=str.lower, choices=CLOCKS, help="default: strict")
    parser.add_argument("--mu", type=float, help="a known rate, per site per time unit")
    parser.add_argument(
        "--priors",
        nargs="+",
        action="extend",
        metavar="NAME=PRIOR",
        help="such as N=log-uniform:100,1e5 or mu=log-normal:1e-5,0.5 or mu=uniform:0,1e-3",
    )
    parser.add_argument("--ploidy", type=int, help="default: 1")
    parser.add_argument("--generation-time", type=float, help="in the time unit; N is then in individuals")
    parser.add_argument("--interval", type=str.lower, choices=INTERVALS, help="for --method ls (default: simulation)")
    parser.add_argument("--corrected", action=argparse.BooleanOptionalAction, help="for --method ls")
    add_model_options(parser)
    add_run_options(parser)
    add_analysis_options(parser)


def run(options: argparse.Namespace) -> int:
    priors = dict(text.partition("=")[::2] for text in options.priors or [])
    keywords = run_keywords(options, *_KEYWORDS, *MODEL_OPTIONS) | ({"priors": priors} if priors else {})
    return analyse(estimate, options, keywords, dated=True)
