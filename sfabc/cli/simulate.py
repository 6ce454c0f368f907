import argparse
import math
import sys
from collections.abc import Callable

from sfabc.cli.count import table
from sfabc.cli.output import given
from sfabc.simulation import RATE_PATTERNS, simulate
from sfabc.substitution import NAMES


def numbers(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]


def integers(text: str) -> list[int]:
    return [int(word) for word in text.split(",")]


_OPTIONS: dict[str, tuple[Callable[[str], object], str]] = {
    "N": (numbers, "effective size x generation time; one number, or one per timepoint (default: 3000)"),
    "mu": (numbers, "substitutions per site per time unit; one number, or one per timepoint (default: 1e-5)"),
    "times": (numbers, "increasing, with commas between (default: 0,400,800)"),
    "genomes": (integers, "in each pool; one number, or one per timepoint (default: 40)"),
    "sites": (int, "default: 750"),
    "substitution": (str, f"one of {', '.join(NAMES)} (default: JC69)"),
    "kappa": (float, "the transition bias"),
    "gamma_shape": (float, "of rates across sites (default: equal rates)"),
    "frequencies": (numbers, "of A,C,G,T"),
    "growth": (float, "exponential, per time unit; N is then the size at the last sample"),
    "blocks": (int, "unlinked blocks of sites (default: 1)"),
    "deletion_ratio": (float, "the rate of deletions over mu"),
    "spread": (float, f"the rate of fast branches over that of slow ones, up to {math.inf} (default: 1)"),
    "rate_pattern": (str, f"of fast and slow branches: {', '.join(RATE_PATTERNS)}"),
    "depth": (int, "reads at each site (default: exact counts)"),
    "error_rate": (float, "wrong bases per base read"),
    "seed": (int, "makes the run repeatable"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    for name, (kind, meaning) in _OPTIONS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind, help=meaning)
    parser.add_argument(
        "--output", choices=("sequences", "counts", "tree"), help="default: sequences as FASTA, or counts with --depth"
    )


def run(options: argparse.Namespace) -> None:
    simulation = simulate(**given(options, *_OPTIONS))
    output = options.output or ("sequences" if options.depth is None else "counts")
    if output == "counts":
        sys.stdout.writelines(table(simulation.data))
        if simulation.data.exact:
            print("these counts are exact: read them back with --exact", file=sys.stderr)
    else:
        sys.stdout.write(simulation.fasta() if output == "sequences" else simulation.newick() + "\n")
