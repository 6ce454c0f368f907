"""Theta from sequences of one time, by maximum likelihood over genealogies."""

import math

import numpy as np

from sfabc.counts import SiteCounts
from sfabc.errors import InputError, one_of
from sfabc.likelihood.alignment import Alignment, read_sequences
from sfabc.likelihood.chains import CLOCKS, SMALL_SPREAD, Model, Parameter, fixed, rate_variation, sample
from sfabc.likelihood.curve import GRID, Floats, given_genealogies, read_curve, with_shared_rate
from sfabc.likelihood.newick import newick
from sfabc.priors import Prior
from sfabc.result import Estimate, Result
from sfabc.running import Workers
from sfabc.substitution import DEFAULT, Substitution

MOST_DRAWS = 8_000
GROUPS = 16  # of draws with a similar spread

# The spread of the branches' rates is sampled under a flat prior, then weighted towards its two ends: a clock that
# nearly holds, and lineages that hardly mutate. The weights and the shared rate were tuned for coverage in Kuhner's
# conditions.
SPREAD = Parameter(math.log(0.6), Prior.uniform(0.02, 2.5))
SPREAD_EDGES = (SMALL_SPREAD, 1.7)
SPREAD_WEIGHTS = (4.5, 0.2, 0.35)
STALLED = 8.0  # a genealogy that hardly mutates leaves next to no variable sites, so with so few the last weight rises
SHARED = 3.2  # the shared rate's deviation is this x the branches' / the expected length of the genealogy in 2 N
MOST_SHARED = 1.8


def estimate_theta(
    data: SiteCounts,
    *,
    clock: str | None = None,
    substitution: str = DEFAULT,
    heating: int = 0,
    seed: int,
    workers: Workers,
) -> Result:
    """The maximum-likelihood theta per site and its chi-squared interval. The default clock is the relaxed one."""
    relaxed = clock is None or one_of("clock", clock, CLOCKS) == "relaxed"
    bases, times, names = read_sequences(data)
    alignment = Alignment.compress(bases, times)
    if alignment.span:
        raise InputError("theta by itself needs sequences of one time: estimate N, mu and theta from dated sequences")
    model = theta_model(alignment, Substitution.parse(substitution), relaxed)
    run = sample(model, heating, seed, workers)

    spreads = run.draws["rate_spread"]
    kind = np.digitize(spreads, SPREAD_EDGES)
    weights = np.take(SPREAD_WEIGHTS, kind)
    stalled = np.where(kind == len(SPREAD_EDGES), 1 + STALLED * math.exp(-alignment.variable_sites / 2), 1)
    found, curve = _curve(model, run.draws, weights * stalled)
    if run.saturated:
        found = Estimate(None, found.lower, None)
    warnings = run.warnings + (rate_variation(spreads, weights) if relaxed else [])
    diagnostics = run.diagnostics | {"curve": curve, "newick": newick(run.best.parent, run.best.length, names)}
    return Result({"theta": found}, {"theta": "per site"}, warnings, diagnostics, run.settings)


def theta_model(alignment: Alignment, substitution: Substitution, relaxed: bool = False) -> Model:
    """Time is in substitutions per site, so that theta = 2 N.

    The prior only steers the sampler, and is divided out again. Flat in log theta, it puts the draws where the
    likelihood is high; without variation it must lean away from 0 to be proper.
    """
    if not alignment.shared_sites:
        raise InputError("no site has a base in two sequences")
    size = Parameter(math.log(alignment.diversity / 2), Prior(tilt=0.0 if alignment.variable_sites else 0.5))
    return Model(alignment, substitution, size, fixed(1), SPREAD if relaxed else None)


def _curve(model: Model, draws: dict[str, Floats], weights: Floats) -> tuple[Estimate, dict[str, Floats]]:
    sequences, flat = len(model.alignment.ages), not model.alignment.variable_sites
    # Without variation the curve rises all the way to theta = 0, and is within 2% of the top at the 15% quantile.
    low, near_top, high = np.quantile(np.log(2 * draws["N"]), [0.001, 0.15, 0.999])
    margin = (high - low) / 4
    grid = np.linspace(near_top if flat else low - margin, high + margin, GRID)

    areas, spreads, weights = draws["area"].ravel(), draws["rate_spread"].ravel(), weights.ravel()
    kept = np.arange(0, len(areas), -(-len(areas) // MOST_DRAWS))
    groups = np.array_split(kept[np.argsort(spreads[kept], kind="stable")], GROUPS)
    curves = [given_genealogies(grid, areas[g], weights[g], sequences, model.size.prior.tilt) for g in groups]
    if not model.relaxed:
        return read_curve(grid, np.sum(curves, axis=0), flat)
    # Where lineages inherit their rates, a whole genealogy can be slow or fast. No data can show that factor, so the
    # sampler leaves it out and it is averaged over here.
    scale = SHARED / sum(1 / i for i in range(1, sequences))
    shared = [min(scale * float(spreads[g].mean()), MOST_SHARED) for g in groups]
    return read_curve(*with_shared_rate(grid, curves, shared, flat), flat)
