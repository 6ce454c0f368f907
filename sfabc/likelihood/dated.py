"""The posterior of N, mu and theta from dated sequences."""

import dataclasses
import math
from collections.abc import Mapping

import numpy as np

from sfabc.counts import GAP, SiteCounts
from sfabc.errors import InputError, one_of, positive
from sfabc.likelihood.alignment import Alignment, read_sequences
from sfabc.likelihood.chains import CLOCKS, Model, Parameter, exponential, fixed, rate_variation, sample
from sfabc.likelihood.newick import newick
from sfabc.posterior import summarise
from sfabc.priors import PAPER, Prior
from sfabc.result import Estimate, Notice, Result
from sfabc.running import Workers
from sfabc.substitution import DEFAULT, Substitution

# In spans. Under the prior 1 / N the posterior is improper if nothing shows that two lineages ever lived side by side.
LEAST_SIZE = 1e-7
WIDEST_LOG = 100  # keeps every product of N, mu and a height finite
SPREAD = exponential(0.5, 0.02, 2.5)


def estimate(
    data: SiteCounts,
    *,
    clock: str = "strict",
    substitution: str = DEFAULT,
    heating: int = 0,
    priors: Mapping[str, Prior] | None = None,
    mu: float | None = None,
    seed: int,
    workers: Workers,
) -> Result:
    """Medians and HPD intervals under a constant size. `mu` is a known rate, with which one timepoint is enough."""
    relaxed = one_of("clock", clock, CLOCKS) == "relaxed"
    priors = {name: prior for name, prior in (priors or {}).items() if prior != PAPER[name]}
    if mu is not None:
        if "mu" in priors:
            raise InputError("give mu or a prior for it, not both")
        priors["mu"] = fixed(positive("mu", mu)).prior
    bases, times, names = read_sequences(data)
    alignment = Alignment.compress(bases, times)
    model, unit = dated_model(alignment, Substitution.parse(substitution), priors, relaxed)
    run = sample(model, heating, seed, workers)

    samples = {"N": run.draws["N"] * unit, "mu": run.draws["mu"] / unit, "theta": 2 * run.draws["N"] * run.draws["mu"]}
    parameters = {name: summarise(draws) for name, draws in samples.items()}
    warnings = run.warnings + (rate_variation(run.draws["rate_spread"]) if relaxed else [])
    if mu is not None:
        parameters["mu"] = Estimate(mu, mu, mu)
    elif "mu" not in priors and np.mean(samples["mu"] < np.median(samples["mu"]) / 10) > 0.01:
        message = "the sequences do not rule out mu = 0, so N and mu rest on their priors; theta does not"
        warnings.append(Notice("no-temporal-signal", message))
    if "N" not in priors and np.mean(run.draws["N"] < 10 * LEAST_SIZE) > 0.01:
        warnings.append(
            Notice("no-diversity", "the sequences fit a single lineage, so N and theta have no lower bound")
        )
        parameters |= {name: Estimate(None, None, parameters[name].upper) for name in ("N", "theta")}
    if run.saturated:
        parameters = {name: Estimate(None, None, None) for name in parameters} | {
            "theta": Estimate(None, parameters["theta"].lower, None)
        }
    duration = (run.best.height[run.best.parent] - run.best.height) * unit
    diagnostics = run.diagnostics | {"newick": newick(run.best.parent, duration, names)}
    units = {"N": data.time_unit, "mu": f"per site per {data.time_unit.removesuffix('s')}", "theta": "per site"}
    return Result(parameters, units, warnings, diagnostics, run.settings | {"priors": PAPER | priors}, samples)


def dated_model(
    alignment: Alignment, substitution: Substitution, priors: Mapping[str, Prior], relaxed: bool = False
) -> tuple[Model, float]:
    """The model, and its unit of time in the user's."""
    if not alignment.variable_sites and "N" not in priors:
        raise InputError("the sequences do not vary, so they say nothing about N")
    if not priors and len(set(alignment.ages[(alignment.patterns < GAP).any(axis=1)])) < 2:
        raise InputError("N and mu need sequences from two or more times, or a known mu")
    size, mu = (PAPER | dict(priors)).values()
    # The chains start with N of the order of the span and mu to match the diversity, or as near as the priors allow.
    half_theta = math.log(alignment.diversity / 2)
    log_span = math.log(alignment.span or 1)
    log_mu = _allowed(mu, min(half_theta - _allowed(size, log_span), -log_span if alignment.span else math.inf))
    log_size = _allowed(size, half_theta - log_mu)
    unit = alignment.span or math.exp(log_size)
    if "N" not in priors:
        size = dataclasses.replace(size, lower=math.log(LEAST_SIZE * unit))
    start = log_size - math.log(unit), log_mu + math.log(unit)
    if max(map(abs, start)) > WIDEST_LOG:
        raise InputError("N or mu is out of all proportion to the sampling times: check the priors and the time unit")
    scaled = Parameter(start[0], size.scaled(1 / unit)), Parameter(start[1], mu.scaled(unit))
    return Model(alignment, substitution, *scaled, SPREAD if relaxed else None), unit


def _allowed(prior: Prior, x: float) -> float:
    if prior.precision:
        reach = 2 / math.sqrt(prior.precision)
        x = min(max(x, prior.mean - reach), prior.mean + reach)
    return min(max(x, prior.lower), prior.upper)
