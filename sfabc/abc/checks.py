"""Simulations after the fit that say when not to trust it, and whether a richer model earned its place."""

import math
from typing import Any

import numpy as np

from sfabc._core import PLACES
from sfabc.abc.misfit import discrepancies
from sfabc.abc.pipeline import Fit
from sfabc.abc.regions import spread_of
from sfabc.arrays import Floats
from sfabc.design import rates_of, sizes_of

_PREDICTIONS = 800
NULLS, _FIRST_NULLS, _BEYOND_DOUBT = 300, 20, 8


def temporal_signal(fit: Fit) -> float:
    """The p-value of samples as different as these, had they all been taken at one moment."""
    return _null_test(fit, at_one_moment(_posterior_draws(fit, NULLS)), {"mu": 1.0, "N": -1.0})[0]


def at_one_moment(parameters: Floats) -> Floats:
    """The same theta, with no time for drift or mutation between the samples."""
    null = parameters.copy()
    sizes_of(null)[:] *= 1e9
    rates_of(null)[:] /= 1e9
    return null


def strict_clock(fit: Fit, replicates: int) -> tuple[float, float]:
    """The p-value of a strict clock and its statistic, from a fit with a relaxed one."""
    null = _posterior_draws(fit, replicates)
    null[:, PLACES["slow_ratio"]] = 1
    return _null_test(fit, null, {"slow_ratio": -1.0})


def predictions(fit: Fit) -> dict[str, Floats]:
    """The discrepancies of datasets simulated from the posterior."""
    engine = fit.trainer.engine
    return discrepancies(engine, engine.simulate(_posterior_draws(fit, _PREDICTIONS), stage="checking the fit"))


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
    return (1 + int(np.count_nonzero(values >= observed))) / (1 + len(null)), score
