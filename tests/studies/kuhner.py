"""Kuhner's study: how often intervals for theta reject the truth when lineages differ in rate.

python -m tests.studies.kuhner [--datasets 100] [--methods strict watterson default frequencies]
"""

import functools
import itertools
import math

import numpy as np

import sfabc
from tests import kuhner_truth
from tests.kuhner_truth import THETAS
from tests.studies import harness

METHODS = {
    "strict": {"method": "likelihood", "clock": "strict"},
    "watterson": {"method": "watterson"},
    "default": {},
    "frequencies": {},
}
CONDITIONS = [
    (1, "independent"),
    *((spread, rates) for rates in ("independent", "correlated") for spread in (2, 4, 8, math.inf)),
    (math.inf, "even"),
]
SHOWN = [(spread, "independent") for spread in (1, 8, math.inf)]  # in her Table 2 and Figures 3 and 4


def case(theta, condition, method, seed):
    dataset = kuhner_truth.dataset(seed, theta, *condition)
    data = dataset.counts().replace(haplotypes=None) if method == "frequencies" else dataset.counts()
    if method == "frequencies" and len(set(dataset.sequences)) == 1:  # refused, so it rejects nothing
        result = sfabc.Result({"theta": sfabc.Estimate(None, None, None)}, {}, [], {}, {})
    else:
        result = sfabc.estimate_theta(data, seed=seed, **METHODS[method])
    found, codes = result["theta"], [notice.code for notice in result.warnings]
    return {
        "found": found,
        "rejected": not found.covers(theta),
        "adjusted": not found.covers(dataset.adjusted),
        "ratio": np.nan if found.estimate is None else found.estimate / theta,
        "width": math.log(harness.fold(found)),
        "warned": "rate-variation" in codes,
        "unconverged": "not-converged" in codes,
        "true length": dataset.length,
        "length": result.diagnostics.get("best_tree_length"),
    }


def label(spread, rates):
    return "1x" if spread == 1 else f"{'infinite' if spread == math.inf else f'{spread}x'}, {rates}"


def report(results, methods):
    def column(name, *key):
        return np.array([found[name] for found in results[key]], float)

    def by_theta(title, condition, name, reduce, digits):
        cells = ([reduce(column(name, theta, condition, method)) for theta in THETAS] for method in methods)
        harness.row(title, *(" / ".join(f"{x:.{digits}f}" for x in cell) for cell in cells))

    harness.header(f"Rejections, % (theta {' / '.join(map(str, THETAS))})", *methods)
    for condition in CONDITIONS:
        by_theta(label(*condition), condition, "rejected", lambda x: 100 * x.mean(), 0)
    by_theta("infinite, independent, adjusted theta", SHOWN[-1], "adjusted", lambda x: 100 * x.mean(), 0)

    harness.header("Other figures", *methods)
    for condition in SHOWN:
        by_theta(f"mean estimate / truth, {label(*condition)}", condition, "ratio", np.nanmean, 2)
    by_theta("median log(upper / lower), 1x", SHOWN[0], "width", np.median, 2)
    for condition in SHOWN:
        by_theta(f"`rate-variation`, %, {label(*condition)}", condition, "warned", lambda x: 100 * x.mean(), 0)
    stuck = (np.mean([column("unconverged", *key) for key in results if key[2] == method]) for method in methods)
    harness.row("`not-converged`, %, all conditions", *(f"{100 * share:.1f}" for share in stuck))

    if "strict" in methods:
        harness.header(f"Tree length, theta {THETAS[-1]}", "True, mean", "Inferred, mean", "Inferred is longer, %")
        for condition in SHOWN:
            true, found = (column(name, THETAS[-1], condition, "strict") for name in ("true length", "length"))
            longer = 100 * np.mean(found > true)
            harness.row(label(*condition), f"{true.mean():.3f}", f"{found.mean():.3f}", f"{longer:.0f}")
    panels = {
        f"{method}: {label(*condition)}": (THETAS[-1], [x["found"] for x in results[THETAS[-1], condition, method]])
        for method in methods
        for condition in SHOWN
    }
    harness.save_intervals("kuhner", panels, len(SHOWN))


def main():
    parser = harness.parser(__doc__, datasets=100)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["strict", "watterson", "default"])
    parser.set_defaults(first_seed=2 * harness.FRESH)  # the default interval was designed after a look at the first
    study = harness.Study(parser.parse_args())
    results = {}
    for method in study.options.methods:
        for row, (condition, theta) in enumerate(itertools.product(CONDITIONS, THETAS)):
            job, name = functools.partial(case, theta, condition, method), f"{theta} {label(*condition)} {method}"
            results[theta, condition, method] = study.run(job, study.seeds(row), f"kuhner {name}")
    report(results, study.options.methods)


if __name__ == "__main__":
    main()
