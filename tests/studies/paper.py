"""The two studies of Wu & Rodrigo: python -m tests.studies.paper [squares] [intervals] [--beast 20]"""

import functools
import time

import numpy as np

import sfabc
from tests import truth
from tests.benchmarks.likelihood import FIRST_BEAST_SEED
from tests.peers import run_peer
from tests.studies import harness, scenarios

TRUTH = {"N": 3000, "mu": 1e-5, "theta": 0.06}
METHODS = {
    "site bootstrap": {"method": "ls", "interval": "bootstrap"},
    "ls": {"method": "ls"},
    "published": {"method": "published"},
    "abc": {},
    "likelihood": {"method": "likelihood", "substitution": "JC69"},
}
SQUARES = {
    **{f"{n} sequences": {"genomes": n} for n in (5, 10, 20, 40)},
    **{f"{gap} generations apart": {"times": (0, gap, 2 * gap)} for gap in (100, 200, 600)},
    **{f"{count} timepoints": {"times": tuple(range(0, 400 * count, 400))} for count in (5, 10)},
}
POINT_FACTOR = 10  # point estimates are cheap, and a bias takes many to see


def points(design, seed):
    data = scenarios.exact(seed, **design)[0]
    fits = (sfabc.estimate(data, "ls", interval="none", corrected=corrected) for corrected in (False, True))
    return [[fit[name].estimate / TRUTH[name] for name in ("theta", "mu")] for fit in fits]


def intervals(design, method, seed):
    data = scenarios.exact(seed, **design)[0]
    start = time.process_time()
    result = sfabc.estimate(data, seed=seed, **METHODS[method])
    return result.parameters | {"seconds": time.process_time() - start}


def beast(seed):
    peer = run_peer("beast", truth.fasta(seed, **truth.PAPER))
    found = {name: sfabc.Estimate(peer[name]["median"], *peer[name]["hpd95"]) for name in ("N", "mu")}
    return found | {"seconds": peer["cpu_seconds"]}


def covered(cases, name):
    return f"{100 * np.mean([case[name].covers(TRUTH[name]) for case in cases]):.0f}"


def squares(study):
    harness.header(
        "Design",
        *(f"{kind} {name} / truth" for kind in ("Raw", "Default") for name in ("theta", "mu")),
        "Bootstrap covers theta, mu, %",
        "Default covers theta, mu, N, %",
    )
    for row, (name, design) in enumerate(SQUARES.items()):
        seeds = study.seeds(row, POINT_FACTOR * study.options.datasets)
        ratios = np.reshape(study.run(functools.partial(points, design), seeds, f"points {name}"), (-1, 4)).T
        cells = [f"{x.mean():.2f} ± {x.std() / len(x) ** 0.5:.2f}" for x in ratios]
        for method, names in (("site bootstrap", ("theta", "mu")), ("ls", ("theta", "mu", "N"))):
            cases = study.run(functools.partial(intervals, design, method), study.seeds(row), f"{method} {name}")
            cells.append(", ".join(covered(cases, parameter) for parameter in names))
        harness.row(name, *cells)


def comparison(study):
    """Every method sees the same datasets. BEAST sees the first few."""
    seeds = range(FIRST_BEAST_SEED, FIRST_BEAST_SEED + study.options.datasets)
    results = {
        method: study.run(functools.partial(intervals, {}, method), seeds, f"comparison {method}") for method in METHODS
    }
    results["BEAST"] = study.run(beast, seeds[: study.options.beast], "comparison BEAST")
    harness.header(
        "Method", "Datasets", "Covers N, mu, %", "Median upper/lower N, mu", "Width over BEAST's N, mu", "CPU s"
    )
    for method, cases in results.items():
        folds, widths = [], []
        for name in ("N", "mu"):
            folds.append(f"{np.median([harness.fold(case[name]) for case in cases]):.2f}")
            pairs = [
                (width(ours[name]), width(peer[name])) for ours, peer in zip(cases, results["BEAST"], strict=False)
            ]
            widths.append(f"{np.median([ours / peer for ours, peer in pairs]):.1f}")
        coverage, seconds = [covered(cases, name) for name in ("N", "mu")], np.mean([c["seconds"] for c in cases])
        harness.row(method, len(cases), *map(", ".join, (coverage, folds, widths)), f"{seconds:.2g}")
    for name in ("N", "mu"):
        panels = {f"{name}: {method}": (TRUTH[name], [x[name] for x in cases]) for method, cases in results.items()}
        harness.save_intervals(f"paper-{name}", panels, 3)


def width(found):
    return (found.upper or np.inf) - (found.lower or 0)


def main():
    parser = harness.parser(__doc__, 100)
    parser.add_argument("parts", nargs="*", default=["squares", "intervals"])
    parser.add_argument("--beast", type=int, default=20, help="datasets for BEAST")
    parser.set_defaults(first_seed=2 * harness.FRESH)  # the tails of least squares were set after a look at the first
    study = harness.Study(parser.parse_args())
    for part in study.options.parts:
        {"squares": squares, "intervals": comparison}[part](study)


if __name__ == "__main__":
    main()
