"""The methods "abc" and "published", from counts to a result."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sfabc.abc import checks, misfit, pipeline
from sfabc.abc.pipeline import Fit
from sfabc.arrays import Floats
from sfabc.counts import SiteCounts
from sfabc.engine import Engine
from sfabc.errors import InputError
from sfabc.layout import published_layout, spectrum_layout
from sfabc.observation import observe
from sfabc.options import Options
from sfabc.posterior import MAX_RHAT, MIN_ESS, summarise
from sfabc.priors import Prior
from sfabc.result import Estimate, Notice, Result, no_signal
from sfabc.running import Workers

MAX_PUBLISHED_TIMEPOINTS = 30
CLOCK_REPLICATES = 999
SIGNAL_LEVEL = 0.02


def fit_data(data: SiteCounts, options: Options, seed: int, workers: Workers, published: bool = False) -> Fit:
    if published and (options.changing or len(data.times) > MAX_PUBLISHED_TIMEPOINTS):
        raise InputError(
            f"method 'published' takes a constant N and mu and up to {MAX_PUBLISHED_TIMEPOINTS} timepoints: use 'abc'"
        )
    observation = observe(data, options, merge=not published, thin=True, sizes=True)
    observation.require_variation(options)
    design = observation.design
    layout = published_layout(design) if published else spectrum_layout(design, options.piecewise)
    engine = Engine(observation, options, layout, seed, workers)
    return pipeline.fit(engine, pipeline.PUBLISHED if published else pipeline.DEFAULT)


def report(fit: Fit) -> Result:
    engine, posterior = fit.trainer.engine, fit.posterior
    options = engine.options
    signal = checks.temporal_signal(fit) if options.mu is None else None
    result = describe(engine, posterior.parameters, fit.trainer.recipe.chains, signal, checks.predictions(fit).values())
    diagnostics, warnings = result.diagnostics, result.warnings
    diagnostics |= fit.diagnostics
    if not (posterior.converged and fit.settled):
        cause = (
            "The posterior kept leaving the training region, so an interval may be cut short"
            if posterior.converged
            else f"The chains reached an ESS of {min(posterior.ess.values()):.0f} and an R-hat of "
            f"{max(posterior.rhat.values()):.3f}, where {MIN_ESS} and {MAX_RHAT} are needed"
        )
        warnings.append(Notice("not-converged", f"{cause}. Try a simpler model, or priors that rule out the absurd."))
    if options.clock == "relaxed" and fit.trainer.recipe.logs:
        diagnostics["clock_p"] = p_value = checks.strict_clock(fit, CLOCK_REPLICATES)[0]
        if p_value <= 0.05:
            message = f"Lineages seem to mutate at different rates (p = {p_value:.2g}). The intervals allow for that."
            warnings.append(Notice("rate-variation", message))
    if options.changing:
        diagnostics["comparison"] = checks.compare_models(fit)
    return result


def describe(engine: Engine, draws: Floats, chains: int, signal: float | None, predicted: Iterable[Floats]) -> Result:
    """The result for posterior draws of the simulator's parameters, with the p-value of their temporal signal."""
    options, samples, nuisances = engine.options, engine.model.quantities(draws), engine.model.nuisances(draws)
    parameters = {name: summarise(values) for name, values in samples.items()}
    diagnostics: dict[str, Any] = {
        "data": engine.observation.report,
        "nuisance": {name: vars(summarise(values)) for name, values in nuisances.items()},
    }
    diagnostics["fit"], warnings = misfit.judge(engine, predicted)
    if signal is None:
        parameters["mu"] = Estimate(options.mu, options.mu, options.mu)
        del samples["mu"]
    else:
        diagnostics["temporal_signal_p"] = signal
    if signal is not None and signal > SIGNAL_LEVEL:
        warnings.insert(0, no_signal(f"(p = {signal:.2g})", priors := _priors_separate(options)))
        if not priors:
            parameters = {name: _bound(name, samples[name]) or value for name, value in parameters.items()}
    samples = {name: values.reshape(chains, -1) for name, values in (samples | nuisances).items()}
    return Result(parameters, {}, warnings, diagnostics, options.to_dict(), samples)


def _priors_separate(options: Options) -> bool:
    """Whether the user's priors rule out a huge N with a tiny mu, as the data otherwise must."""
    size, rate = (options.priors.get(name, Prior()) for name in ("N", "mu"))
    return bool(size.precision or rate.precision or np.isfinite([size.upper, rate.lower]).any())


def _bound(name: str, draws: Floats) -> Estimate | None:
    """Without a temporal signal, mu could be as low and N as high as one likes."""
    if name.partition("_")[0] == "N":
        return Estimate(None, float(np.quantile(draws, 0.05)), None)
    if name.partition("_")[0] == "mu":
        return Estimate(None, None, float(np.quantile(draws, 0.95)))
    return None
