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
SPREADS = (1, 4, 8, math.inf)
NULL_FACTOR = 4  # a size takes more datasets than a power to place within 3-7%


def case(design, spread, method, seed):
    dataset = kuhner_truth.dataset(seed, spread=spread, **design)
    if len(set(dataset.sequences)) == 1:
        return 1.0
    data = dataset.counts()
    return sfabc.clock_test(data if method == "sequences" else data.replace(haplotypes=None), seed=seed).p_value


def main():
    parser = harness.parser(__doc__, datasets=100)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    study = harness.Study(parser.parse_args())
    harness.header("Rejected at 5%, %", "Test", *(label(spread, "independent") for spread in SPREADS))
    for method in study.options.methods:
        for row, (name, design) in enumerate(DESIGNS.items()):
            if "times" in design and method == "frequencies":  # seconds a dataset
                continue
            cells = []
            for spread in SPREADS:
                seeds = study.seeds(row, study.options.datasets * (NULL_FACTOR if spread == 1 else 1))
                job = functools.partial(case, design, spread, method)
                cells.append(100 * np.mean(np.array(study.run(job, seeds, f"clock {name} {spread} {method}")) <= 0.05))
            harness.row(name, method, *(f"{share:.1f}" for share in cells))


if __name__ == "__main__":
    main()
