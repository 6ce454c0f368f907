"""A trained estimator beside `estimate`, at the paper's design: python -m tests.studies.trained"""

import resource
import time

import numpy as np

import sfabc
from tests.studies import coverage, harness, scenarios

RANGES = {"N": (300, 30_000), "mu": (1e-6, 1e-4)}
CASES = {
    "paper": scenarios.exact,
    "N and mu anywhere in the ranges": lambda seed: scenarios.exact(
        seed, N=scenarios.drawn(seed, *RANGES["N"]), mu=scenarios.drawn(seed, *RANGES["mu"], 1)
    ),
    "kappa 8, gamma shape 0.3": lambda seed: scenarios.exact(seed, kappa=8, shape=0.3),
}


def full(seed):
    return sfabc.estimate(scenarios.exact(seed)[0], seed=seed).parameters


def main():
    parser = harness.parser(__doc__, 300)
    parser.add_argument("--calls", type=int, default=100_000, help="to look for a leak")
    study = harness.Study(parser.parse_args())
    start = time.process_time()
    estimator = sfabc.train(scenarios.exact(1)[0], **RANGES, seed=1, threads=study.options.jobs)
    print(f"Training took {time.process_time() - start:.0f} CPU s.")

    coverage.header()
    for row, (name, make) in enumerate(CASES.items()):
        cases = []
        for data, values, _ in map(make, study.seeds(row)):
            if (data.counts.any(axis=0).sum(axis=1) > 1).any():
                start = time.process_time()
                result = estimator.estimate(data)
                cases.append(coverage.summary(result, values) | {"seconds": time.process_time() - start})
                if result["theta"].estimate is None:  # no answer is a miss
                    cases[-1]["covered"] = dict.fromkeys(values, False)
        coverage.report(name, cases)

    datasets = [scenarios.exact(seed)[0] for seed in study.seeds()]
    pairs = list(zip(map(estimator.estimate, datasets), study.run(full, study.seeds(), "untrained"), strict=True))
    harness.header("Median over `estimate`'s", "Estimate", "Lower", "Upper", "Upper/lower")
    for name in ("N", "mu"):
        ends = np.array([[list(vars(found[name]).values()) for found in pair] for pair in pairs], float)
        ratios = ends[:, 0] / ends[:, 1]
        harness.row(name, *(f"{np.nanmedian(x):.3f}" for x in (*ratios.T, ratios[:, 2] / ratios[:, 1])))

    def resident():
        with open("/proc/self/statm") as statm:
            return int(statm.read().split()[1]) * resource.getpagesize() / 1e6

    before = resident()
    for call in range(study.options.calls):
        estimator.estimate(datasets[call % len(datasets)])
        if call % 10 == 0:
            sfabc.simulate_statistics(datasets[0], N=3000, mu=1e-5, seed=call)
    print(f"\nResident memory went from {before:.1f} to {resident():.1f} MB over {study.options.calls:,} calls.")


if __name__ == "__main__":
    main()
