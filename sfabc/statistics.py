"""Observed and simulated statistics, for other people's ABC pipelines."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sfabc.arrays import Floats, Singles
from sfabc.counts import SiteCounts
from sfabc.design import parameter_rows
from sfabc.engine import Engine
from sfabc.errors import InputError, one_of
from sfabc.layout import published_layout, spectrum_layout
from sfabc.observation import observe
from sfabc.options import Options
from sfabc.running import Progress, Workers, choose_seed
from sfabc.substitution import DEFAULT

MAX_TABLE = 2_000_000_000  # rows x statistics
MAX_PUBLISHED_POOLS = 200
_CHUNK = 1 << 14


def observed_statistics(data: SiteCounts, *, statistics: str = "spectrum", **model: Any) -> dict[str, float]:
    """The statistics of `data` by name, in the order of the columns of `simulate_statistics`."""
    engine = _engine(data, statistics, model, 0, Workers())
    return dict(zip(engine.layout.names, engine.observed.tolist(), strict=True))


def simulate_statistics(
    data: SiteCounts,
    N: ArrayLike,
    mu: ArrayLike,
    *,
    statistics: str = "spectrum",
    nuisance: dict[str, ArrayLike] | None = None,
    seed: int | None = None,
    threads: int = 1,
    progress: Progress | bool = False,
    **model: Any,
) -> Singles:
    """One row of statistics for each haploid (N, mu), under the sampling design of `data`.

    `model` takes `substitution`, `linkage`, `clock`, `deletions`, `floor` and `error_rate`, as `estimate` does. What
    that would integrate out is drawn from its prior for each row, unless `nuisance` gives its values by name.
    """
    with Workers(threads, progress) as workers:
        engine = _engine(data, statistics, model, choose_seed(seed), workers)
        given = {one_of("a nuisance", name, engine.model.unknowns): x for name, x in (nuisance or {}).items()}
        sizes, rates, *columns = _columns({"N": N, "mu": mu, **given})
        if len(sizes) * engine.core.statistics > MAX_TABLE:
            raise InputError(f"the table would hold more than the limit of {MAX_TABLE:,} numbers: ask in parts")
        table = np.empty((len(sizes), engine.core.statistics), np.float32)
        for start in range(0, len(sizes), _CHUNK):
            rows = slice(start, start + _CHUNK)
            others = engine.model.draw_nuisances(len(sizes[rows]), engine.rng)
            others |= {name: column[rows] for name, column in zip(given, columns, strict=True)}
            parameters = parameter_rows(engine.design, sizes[rows, None], rates[rows, None], others)
            with workers.part(start / len(sizes), len(parameters) / len(sizes)):
                table[rows] = engine.simulate(parameters, stage="simulating")
            if np.isnan(table[rows, 0]).any():
                row = start + int(np.isnan(table[rows, 0]).argmax())
                raise InputError(f"N = {sizes[row]:g} with mu = {rates[row]:g} needs too many mutations to simulate")
    return table


def _engine(data: SiteCounts, statistics: str, model: dict[str, Any], seed: int, workers: Workers) -> Engine:
    options = Options.check(data, **{"substitution": DEFAULT, **model})
    spectrum = one_of("statistics", statistics, ("spectrum", "published")) == "spectrum"
    if options.changing or options.mu or options.priors:
        raise InputError("statistics are simulated with the N and mu given, and those are constant over time")
    if not spectrum and len(data.times) > MAX_PUBLISHED_POOLS:
        raise InputError(f"the published statistics are limited to {MAX_PUBLISHED_POOLS} timepoints")
    observation = observe(data, options, merge=spectrum)
    layout = (spectrum_layout if spectrum else published_layout)(observation.design)
    return Engine(observation, options, layout, seed, workers)


def _columns(values: dict[str, ArrayLike]) -> list[Floats]:
    try:
        columns = np.broadcast_arrays(*(np.atleast_1d(np.asarray(x, float)) for x in values.values()))
    except (TypeError, ValueError):
        raise InputError(f"{', '.join(values)} must be numbers, or lists of one length") from None
    for name, column in zip(values, columns, strict=True):
        if column.ndim > 1 or not np.all((column > 0) & (column < 1e100)):
            raise InputError(f"{name} must be a positive number or a flat list of them")
    return list(columns)
