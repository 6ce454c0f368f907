"""Intervals for least squares: by simulating the fitted coalescent, or by the paper's site bootstrap."""

from collections.abc import Callable
from operator import itemgetter

import numpy as np

from sfabc.arrays import Floats, Singles
from sfabc.design import parameter_rows
from sfabc.engine import Engine
from sfabc.least_squares import Equations

BOOTSTRAPS = 1000
_REPLICATES = 600  # at each trial value
_TAIL = 0.015  # holding the other parameters at their estimates costs about two points of coverage
_STEPS = 7  # outwards from the estimate before an end is called open

Ends = dict[str, tuple[float, float]]


def reported(engine: Engine, equations: Equations, coefficients: Floats) -> dict[str, Floats]:
    """N, mu, theta and the coefficients themselves, from one row of coefficients or many."""
    thetas, rates = coefficients[..., : equations.thetas], coefficients[..., equations.thetas :]
    gaps = np.diff(engine.design.times) if rates.shape[-1] > 1 else np.ones(1)
    theta = thetas.mean(axis=-1)
    mu = np.full_like(theta, engine.options.mu) if engine.options.mu else rates @ gaps / gaps.sum()
    # A slope of zero or less means a population too large to drift.
    size = np.where(mu > 0, theta / (2 * np.where(mu > 0, mu, 1)), np.inf)
    return {"N": size, "mu": mu, "theta": theta} | dict(zip(equations.columns, coefficients.T, strict=True))


def bootstrap(engine: Engine, equations: Equations) -> Ends:
    """Percentiles over resampled sites, the same at every timepoint. It ignores the variance between genealogies."""
    counts, sites = engine.observation.counts, engine.design.sites

    def resample(size: int) -> Singles:
        return engine.core.describe(counts[engine.rng.integers(len(counts), size=size)])

    rows = [resample(size) for size in engine.rng.binomial(sites, len(counts) / sites, BOOTSTRAPS)]
    values = reported(engine, equations, equations.solve(np.array(rows))[1])
    return {name: tuple(np.quantile(x, [0.025, 0.975], method="nearest").tolist()) for name, x in values.items()}


def by_simulation(engine: Engine, equations: Equations, coefficients: Floats) -> Ends:
    """Neyman's construction: the values of a quantity under which the estimate is usual of its kind."""
    observed = reported(engine, equations, coefficients)
    span, least = engine.design.span, 0.3 / engine.design.sites
    fitted = coefficients.copy()
    k = equations.thetas
    fitted[:k] = fitted[:k].clip(max(least, float(observed["theta"]) / 10), 1)
    if span:
        fitted[k:] = fitted[k:].clip(max(observed["mu"] / 10, fitted[:k].mean() / span / 100, least / span), 1 / span)
    start = reported(engine, equations, fitted)

    def scaled(columns: list[int]) -> Callable[[float], dict[str, Floats]]:
        """Estimates from simulations with these coefficients times exp(shift), each shift simulated once."""
        seen: dict[float, dict[str, Floats]] = {}

        def simulate(shift: float) -> dict[str, Floats]:
            if shift not in seen:
                trial = fitted.copy()
                trial[columns] *= np.exp(shift)
                statistics = engine.simulate(_parameters(engine, trial[:k], trial[k:]))
                seen[shift] = reported(engine, equations, equations.solve(statistics[~np.isnan(statistics[:, 0])])[1])
            return seen[shift]

        return simulate

    everything = range(len(fitted))
    groups = {"theta": list(everything[:k]), "mu": list(everything[k:])}
    groups |= {name: [column] for column, name in enumerate(equations.columns)}
    ends: Ends = {}
    for done, (name, columns) in enumerate(groups.items()):
        engine.workers.report("simulating the fit", done / len(groups))
        if not columns:
            continue
        simulate, most = scaled(columns), 2 / (fitted[columns].max() * (span if columns[0] >= k else 1))
        low, high = _invert(simulate, itemgetter(name), observed, np.log(most))
        ends[name] = (float(start[name] * np.exp(low)), float(start[name] * np.exp(high)))
        if name == "mu":  # with theta fixed, N falls as mu rises
            low, high = _invert(simulate, lambda v: v["mu"] / np.maximum(v["theta"], least), observed, np.log(most))
            ends["N"] = (float(start["N"] * np.exp(-high)), float(start["N"] * np.exp(-low)))
    if engine.options.mu:
        ends["mu"] = (engine.options.mu, engine.options.mu)
        ends["N"] = tuple(np.divide(ends["theta"], 2 * engine.options.mu).tolist())
    return ends


def _invert(
    simulate: Callable[[float], dict[str, Floats]],
    statistic: Callable[[dict[str, Floats]], Floats],
    observed: dict[str, Floats],
    most: float,
) -> tuple[float, float]:
    """The shifts at which the observed statistic enters either tail; infinite for an open end."""
    ladder = [0.2 * step * (step + 1) for step in range(_STEPS + 1)]
    ends = []
    for level, side in ((1 - _TAIL, -1), (_TAIL, 1)):

        def excess(shift: float, level: float = level, side: int = side) -> float:
            """Positive where the value is rejected as too far to this side."""
            return side * float(np.quantile(statistic(simulate(shift)), level) - statistic(observed))

        # Noise grows with the rate, so a value can pass though a nearer one fails. Look outwards first, then inwards.
        outwards = [min(side * step, most) for step in ladder]
        inwards = [min(-side * step, most) for step in ladder[1:]]
        inside = next((shift for shift in outwards + inwards if excess(shift) <= 0), None)
        if inside is None:  # no value explains the estimate, so none is ruled out with confidence
            ends.append(side * np.inf)
            continue
        for far in [shift for shift in inwards[::-1] + outwards if side * (shift - inside) > 0]:
            if excess(far) > 0:  # quantiles are close to linear in the parameter itself
                ends.append(float(np.log(np.interp(0, [excess(inside), excess(far)], np.exp([inside, far])))))
                break
            inside = far
        else:
            ends.append(side * np.inf)
    return min(ends), max(ends)


def _parameters(engine: Engine, thetas: Floats, rates: Floats) -> Floats:
    """A coalescent whose expected diversity at each timepoint is that theta.

    Over a time d, diversity moves from theta' to theta = theta' e^(-d / N) + 2 N mu (1 - e^(-d / N)), which gives N.
    It cannot rise by more than 2 mu d, so where it would have to, the earlier diversity is raised.
    """
    gaps = np.diff(engine.design.times)
    mu = np.broadcast_to(engine.options.mu or rates, gaps.shape or 1)
    mu = np.concatenate([mu[:1] if gaps.size else [engine.options.mu or 1.0], mu])
    theta = np.broadcast_to(thetas, mu.shape).copy()
    for t in range(len(gaps), 0, -1):
        theta[t - 1] = max(theta[t - 1], theta[t] - 1.9 * mu[t] * gaps[t - 1])
    sizes = theta / (2 * mu)
    trials = np.geomspace(1e-6, 1e6, 400)
    for t in (np.flatnonzero(np.diff(theta)) + 1).tolist():
        kept, trial = np.exp(-1 / trials), trials * gaps[t - 1]
        sizes[t] = np.interp(theta[t], theta[t - 1] * kept + 2 * trial * mu[t] * (1 - kept), trial)
    nuisances = engine.model.draw_nuisances(_REPLICATES, engine.rng)
    return parameter_rows(engine.design, np.tile(sizes, (_REPLICATES, 1)), mu, nuisances)
