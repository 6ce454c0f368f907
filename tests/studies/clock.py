"""The size and power of both clock tests at Kuhner's design.

python -m tests.studies.clock [--datasets 100] [--methods sequences frequencies]
"""

import functools
import math

import numpy as np

import sfabc
from tests import kuhner_truth
from tests.studies import harness
from tests.studies.kuhner import label

METHODS = ("sequences", "frequencies")
DESIGNS = {
    **{f"theta {theta}": {"theta": theta} for theta in reversed(kuhner_truth.THETAS)},
    "theta 0.1008, 4 genomes at each of 3 times": {"genomes": 4, "times": (0, 0.25, 0.5)},
}
CONDITIONS = [(1, "independent"), (2, "independent"), (4, "independent"), (8, "independent"), (8, "correlated")]
CONDITIONS.append((math.inf, "independent"))
NULL_FACTOR = 5  # a size takes more datasets than a power to place within 3-7%


def case(design, spread, rates, methods, seed):
    data = kuhner_truth.dataset(seed, spread=spread, rates=rates, **design).counts()
    given = {"sequences": data, "frequencies": data.replace(haplotypes=None)}
    return [sfabc.clock_test(given[method], seed=seed).p_value for method in methods]


def main():
    parser = harness.parser(__doc__, datasets=100)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    options = parser.parse_args()
    harness.header("design", "rates", "datasets", *(f"{method}: rejected at 5%" for method in options.methods))
    for name, design in DESIGNS.items():
        for spread, rates in CONDITIONS:
            count = options.datasets * (NULL_FACTOR if spread == 1 else 1)
            job = functools.partial(case, design, spread, rates, options.methods)
            seeds = range(options.first_seed, options.first_seed + count)
            p_values = np.array(harness.run_cases(job, seeds, f"{name}, {label(spread, rates)}"))
            harness.row(
                name, label(spread, rates), count, *(f"{share:.1%}" for share in (p_values <= 0.05).mean(axis=0))
            )


if __name__ == "__main__":
    main()
