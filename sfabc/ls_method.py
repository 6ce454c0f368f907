"""The method "ls", from counts to a result."""

import math

from sfabc import ls_intervals
from sfabc.counts import SiteCounts
from sfabc.engine import Engine
from sfabc.errors import InputError, one_of
from sfabc.layout import distance_layout
from sfabc.least_squares import Equations
from sfabc.observation import observe
from sfabc.options import Options
from sfabc.result import Estimate, Result, no_signal
from sfabc.running import Workers

INTERVALS = ("simulation", "bootstrap", "none")


def estimate(
    data: SiteCounts,
    options: Options,
    seed: int,
    workers: Workers,
    interval: str = "simulation",
    corrected: bool | None = None,
) -> Result:
    interval = one_of("interval", interval, INTERVALS)
    corrected = interval != "bootstrap" if corrected is None else bool(corrected)
    if options.population == "exponential" or options.priors:
        raise InputError("least squares has no priors and no exponential growth: use method 'abc'")
    observation = observe(data, options, thin=interval == "simulation", sizes=True)
    observation.require_variation(options)
    engine = Engine(observation, options, distance_layout(observation.design), seed, workers)
    equations = Equations(
        engine, thetas=options.population == "per-timepoint", rates=options.clock == "per-interval", corrected=corrected
    )
    equations.require_identifiable()
    distances, coefficients = equations.solve(engine.observed)

    ends: ls_intervals.Ends = {}
    if interval == "simulation":
        ends = ls_intervals.by_simulation(engine, equations, coefficients)
    elif interval == "bootstrap":
        ends = ls_intervals.bootstrap(engine, equations)
    values = ls_intervals.reported(engine, equations, coefficients)
    parameters = {
        name: Estimate(
            *(None if x is None or math.isinf(x) else float(x) for x in (value, *ends.get(name, [None] * 2)))
        )
        for name, value in values.items()
    }
    warnings = []
    lowest = parameters["mu"].lower
    if values["mu"] <= 0 or (lowest is not None and lowest <= 0):
        warnings.append(no_signal("in their mean distances"))
    diagnostics = {
        "data": observation.report,
        "pairs": equations.pairs,
        "distances": distances,
        "design_matrix": equations.matrix,
        "columns": equations.columns,
    }
    return Result(
        parameters, {}, warnings, diagnostics, options.to_dict() | {"interval": interval, "corrected": corrected}
    )
