"""Kuhner's study: how often intervals for theta reject the truth when lineages differ in rate.

python -m tests.studies.kuhner [--datasets 100] [--methods strict default watterson frequencies] [--thetas ...]
"""

import functools
import math

import numpy as np

import sfabc
from tests import kuhner_truth
from tests.studies import harness

METHODS = {
    "strict": {"method": "likelihood", "clock": "strict"},
    "default": {},
    "watterson": {"method": "watterson", "clock": "strict"},
    "frequencies": {},
}
CONDITIONS = [
    (1, "independent"),
    *((spread, rates) for rates in ("independent", "correlated") for spread in (2, 4, 8, math.inf)),
    (math.inf, "even"),
]


def case(theta, spread, rates, methods, seed):
    """Each method's results for one dataset."""
    dataset = kuhner_truth.dataset(seed, theta, spread, rates)
    results = {}
    for method in methods:
        data = dataset.counts()
        if method == "frequencies":
            data = data.replace(haplotypes=None)
        result = sfabc.estimate_theta(data, seed=seed, **METHODS[method])
        found, codes = result["theta"], [notice.code for notice in result.warnings]
        results[method] = {
            "rejected": not harness.covers(found, theta),
            "adjusted": not harness.covers(found, dataset.adjusted),
            "ratio": np.nan if found.estimate is None else found.estimate / theta,
            "width": math.log(harness.fold(found)),
            "warned": "rate-variation" in codes,
            "unconverged": "not-converged" in codes,
            "true length": dataset.length,
            "length": result.diagnostics.get("best_tree_length"),
        }
    return results


def column(cases, method, name):
    return np.array([results[method][name] for results in cases], float)


def label(spread, rates):
    return "1x" if spread == 1 else f"{'infinite' if spread == math.inf else f'{spread}x'}, {rates}"


def print_widths(study, methods):
    """Under a strict clock, each method's log width over the strict likelihood's, dataset by dataset."""
    harness.header("theta, 1x", "method", "median ratio of log widths", "mean ratio")
    for (theta, spread, _), cases in study.items():
        for method in methods if spread == 1 else []:
            widths, strict = column(cases, method, "width"), column(cases, "strict", "width")
            ratios = widths[np.isfinite(strict)] / strict[np.isfinite(strict)]
            harness.row(theta, method, f"{np.median(ratios):.2f}", f"{ratios.mean():.2f}")


def print_lengths(study):
    """Her Table 2: the true genealogy beside the clocklike one of the highest likelihood."""
    harness.header("theta", "rates", "mean true length", "mean inferred length", "inferred is longer")
    for (theta, spread, rates), cases in study.items():
        if theta == max(kuhner_truth.THETAS) and rates == "independent" and spread in (1, 8, math.inf):
            true, inferred = column(cases, "strict", "true length"), column(cases, "strict", "length")
            cells = f"{true.mean():.4f}", f"{inferred.mean():.4f}", np.sum(inferred > true)
            harness.row(theta, label(spread, rates), *cells)


def main():
    parser = harness.parser(__doc__, datasets=100)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--thetas", nargs="+", type=float, default=kuhner_truth.THETAS)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.datasets)

    study = {}
    harness.header(
        *("theta", "rates", "method", f"rejects the truth, of {len(seeds)}", "rejects the adjusted theta"),
        *("mean estimate / truth", "median log width", "rate-variation", "not-converged"),
    )
    for spread, rates in CONDITIONS:
        for theta in options.thetas:
            job = functools.partial(case, theta, spread, rates, options.methods)
            cases = study[theta, spread, rates] = harness.run_cases(job, seeds, f"{theta}, {label(spread, rates)}")
            for method in options.methods:
                get = functools.partial(column, cases, method)
                harness.row(
                    *(theta, label(spread, rates), method, int(get("rejected").sum()), int(get("adjusted").sum())),
                    *(f"{np.nanmean(get('ratio')):.2f}", f"{np.median(get('width')):.2f}"),
                    *(int(get("warned").sum()), int(get("unconverged").sum())),
                )
    if "strict" in options.methods:
        print_widths(study, [method for method in options.methods if method != "strict"])
        print_lengths(study)


if __name__ == "__main__":
    main()
