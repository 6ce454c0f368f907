"""Simulations after the fit that say when not to trust it, and whether a richer model earned its place."""

import math
from typing import Any

import numpy as np

from sfabc._core import PLACES
from sfabc.abc.pipeline import Fit
from sfabc.abc.regions import spread_of
from sfabc.arrays import Floats, Singles
from sfabc.design import rates_of, sizes_of
from sfabc.engine import Engine
from sfabc.layout import BINS
from sfabc.result import Notice

SIGNAL_LEVEL = 0.02
FIT_LEVEL = 0.0025  # for each tail of each check
_PREDICTIONS = 800
_NULLS, _FIRST_NULLS, _BEYOND_DOUBT = 300, 20, 8

# For each check: what too much and too little of it look like, and what to try.
_ADVICE = {
    "diversity_trend": (
        "diversity rises over time (try population='exponential' or 'per-timepoint')",
        "diversity falls over time, as after a sweep or a bottleneck (try population='per-timepoint')",
    ),
    "rare_alleles": (
        "too many alleles are rare, as with growth, purifying selection or sequencing error "
        "(try population='exponential', third codon positions, or a higher floor)",
        "too few alleles are rare, as with population structure, a small pool or a caller's threshold "
        "(check genomes and min_frequency)",
    ),
    "steady_alleles": (
        "too many alleles keep their frequency, as artefacts, mixed strains or mismapped repeats do "
        "(try a control sample or a mask)",
        "too few alleles keep their frequency (check genomes)",
    ),
    "sweeps": (
        "too many alleles leap in frequency, as under selection or replacement by another strain "
        "(try third codon positions, or another region)",
        "too few alleles leap in frequency (try linkage='unknown')",
    ),
    "transient_alleles": (
        "too many alleles are common at one timepoint only, as with PCR jackpots, contamination or fewer templates "
        "than stated (leave genomes unknown)",
        "too few alleles are common at one timepoint only (check genomes, or try linkage='unknown')",
    ),
    "repeated_hits": (
        "too many sites have three or four alleles (try substitution='HKY+G', or mask hypervariable sites)",
        "too few sites have three or four alleles (try substitution='HKY+G')",
    ),
    "transitions": (
        "too many changes are transitions (try substitution='HKY+G')",
        "too few changes are transitions (look for damaged DNA, or try substitution='HKY+G')",
    ),
    "divergence": (
        "the samples furthest apart in time differ too much (try clock='per-interval', and check the dates)",
        "the samples furthest apart in time differ too little (try clock='per-interval', and check the dates)",
    ),
    "haplotypes": (
        "alleles have too many different frequencies for one genealogy, as with recombination (try linkage='unknown')",
        "alleles share their frequencies too often, as in a mixture of a few strains (try linkage='clonal')",
    ),
}


def temporal_signal(fit: Fit) -> float:
    """The p-value of samples as different as these, had they all been taken at one moment."""
    null = _posterior_draws(fit, _NULLS)
    sizes_of(null)[:] *= 1e9
    rates_of(null)[:] /= 1e9
    return _null_test(fit, null, {"mu": 1.0, "N": -1.0})[0]


def strict_clock(fit: Fit, replicates: int) -> tuple[float, float]:
    """The p-value of a strict clock and its statistic, from a fit with a relaxed one."""
    null = _posterior_draws(fit, replicates)
    null[:, PLACES["slow_ratio"]] = 1
    return _null_test(fit, null, {"slow_ratio": -1.0})


def predictive_check(fit: Fit) -> tuple[dict[str, Any], list[Notice]]:
    """Where each discrepancy of the data lies among those of datasets simulated from the posterior."""
    engine = fit.trainer.engine
    simulated = engine.simulate(_posterior_draws(fit, _PREDICTIONS), stage="checking the fit")
    checks, complaints = {}, []
    for name, values in _discrepancies(engine, np.vstack([engine.observed, simulated])).items():
        observed, predicted = values[0], values[1:][np.isfinite(values[1:])]
        tails = [(1 + np.count_nonzero(side * predicted >= side * observed)) / (1 + len(predicted)) for side in (1, -1)]
        low, median, high = np.quantile(predicted, [0.025, 0.5, 0.975])
        checks[name] = {
            "observed": observed,
            "lower": low,
            "median": median,
            "upper": high,
            "p": min(2 * min(tails), 1),
        }
        complaints += [advice for tail, advice in zip(tails, _ADVICE[name], strict=True) if tail <= FIT_LEVEL]
    message = f"The fitted model does not reproduce these data, so the intervals may mislead: {'; '.join(complaints)}."
    return checks, [Notice("poor-fit", message)] if complaints else []


def compare_models(fit: Fit) -> dict[str, Any]:
    """Bayes factors for change over no change: the prior over the posterior density at no change (Savage-Dickey)."""
    model = fit.trainer.engine.model
    comparison = {}
    for option, prefixes in (("population", ("growth", "N_contrast")), ("clock", ("mu_contrast",))):
        places = [i for i, name in enumerate(model.names) if name.startswith(prefixes)]
        if places:
            points = fit.posterior.points[:, places]
            mean, covariance = points.mean(axis=0), spread_of(points)
            volume = np.linalg.slogdet(covariance)[1] + np.log(model.prior[places, 1]).sum()
            log_factor = float(volume + mean @ np.linalg.solve(covariance, mean)) / 2
            verdict = "supported" if log_factor > math.log(10) else "not needed" if log_factor < 0 else "undecided"
            comparison[option] = {
                "model": getattr(model.options, option),
                "log10_bayes_factor": log_factor / math.log(10),
                "verdict": verdict,
            }
    return comparison


def _posterior_draws(fit: Fit, count: int) -> Floats:
    """Adjusted draws can stray past what the simulator takes; those are left out."""
    engine = fit.trainer.engine
    return engine.rng.choice(fit.posterior.parameters[np.isfinite(engine.decode(fit.posterior.points)[1])], count)


def _null_test(fit: Fit, null: Floats, contrast: dict[str, float]) -> tuple[float, float]:
    """The statistic is a contrast of regression summaries, in standard deviations of its null distribution."""
    trainer, engine = fit.trainer, fit.trainer.engine
    weights = np.array([contrast.get(name, 0.0) for name in engine.model.names[: trainer.targets]])
    if trainer.scale is None:  # raw summaries are in the parameters' own units
        weights /= trainer.target(fit.posterior.points).mean(axis=0)
    observed, values = fit.summaries.predict(trainer.observed) @ weights, np.empty(0)
    for part in np.split(null, [_FIRST_NULLS]):
        values = np.append(values, fit.summaries.predict(engine.simulate(part, trainer.scale, "testing")) @ weights)
        score = float((observed - np.nanmean(values)) / (np.nanstd(values) + 1e-12))
        if score > _BEYOND_DOUBT:
            break
    return (1 + np.count_nonzero(values >= observed)) / (1 + len(null)), score


def _discrepancies(engine: Engine, statistics: Singles) -> dict[str, Floats]:
    """Logs of ratios, so that none depends much on the size of the genealogy."""
    layout = engine.layout
    parts = {name: values.astype(float) for name, values in layout.split(statistics).items()}

    def total(values: Floats) -> Floats:
        return values.reshape(len(values), -1).sum(axis=1)

    def share(some: Floats, whole: Floats) -> Floats:
        return np.log((total(some) + 0.5) / (total(whole) + 1))

    within = parts["mean_within"] * engine.design.sites
    found = {}
    if layout.views:
        kind, joint = parts["kind"], parts["joint"]
        found["rare_alleles"] = share(kind[..., 0], kind)
        found["repeated_hits"] = share(parts["sites"][:, 1:], parts["sites"] ** 2 / engine.design.sites)
        found["transitions"] = share(kind[:, :, 0], kind[:, :, :2])
    if layout.views and layout.lags:
        found["steady_alleles"] = share(parts["steady"][:, 2:], kind)
        found["sweeps"] = share(joint[..., np.abs(np.subtract.outer(range(BINS), range(BINS))) >= 6], joint)
        found["transient_alleles"] = share(parts["private"][..., 3:], kind)
    if layout.views > 1:
        found["haplotypes"] = share(parts["distinct_stay"][:, 1:], parts["stay"][:, 1:])
    if layout.lags:
        half = within.shape[1] // 2
        furthest = layout.pair[np.argmax(np.diff(engine.design.pool_times[layout.pair[:, :2]])), 2]
        found["diversity_trend"] = share(within[:, -half:], within[:, :half])
        found["divergence"] = share(parts["mean_between"][:, furthest] * engine.design.sites, within.mean(axis=1))
    return found
