"""Parameter space: the coordinates that a chain moves in, their priors, and the quantities that users read."""

import dataclasses
import math

import numpy as np

from sfabc._core import MAX_BLOCKS, PLACES
from sfabc.arrays import Floats
from sfabc.design import Design, parameter_rows, rates_of, sizes_of
from sfabc.errors import InputError
from sfabc.options import Options
from sfabc.priors import PAPER, Prior

# What is integrated out. The simulator rounds and clips each to its range, so the tails pile up on the plain cases:
# one genealogy, and a strict clock.
NUISANCE = {
    "kappa": Prior.log_normal(math.e, 1.25),
    "gamma_shape": Prior.log_normal(1.5, 1.75),
    "deletion_ratio": Prior.log_normal(0.05, 1.5),
    "slow_ratio": Prior.log_normal(0.5, 2.0),
    "blocks": Prior.log_normal(2.5, 1.8),
    "genomes": Prior.log_normal(300, 2.0),
    "artefacts": Prior.log_normal(2e-4, 2.2),
}
GROWTH = Prior(precision=3.0**-2)  # of growth x the time span
CONTRAST = Prior(precision=1.0)  # of log N or log mu in one interval, against their mean
RELAXED_INHERIT = 0.25


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """The Python side of sfabc_model. Coordinates are log N, log mu unless it is known, changes, and nuisances."""

    design: Design
    options: Options
    names: tuple[str, ...]
    prior: Floats  # rows of (mean, precision, tilt, lower, upper)
    base: Floats
    loading: Floats

    @property
    def main(self) -> int:
        """How many of the first coordinates are N and mu."""
        return 1 + ("mu" in self.names)

    @property
    def unknowns(self) -> list[str]:
        """The nuisances."""
        return [name for name in self.names if name in NUISANCE]

    def quantities(self, parameters: Floats) -> dict[str, Floats]:
        """What is reported, from rows of the simulator's parameters."""
        sizes, rates, gaps = sizes_of(parameters), rates_of(parameters), np.diff(self.design.times)
        piecewise_size, piecewise_rate = (
            self.options.population == "per-timepoint",
            self.options.clock == "per-interval",
        )
        size = np.exp(np.log(sizes).mean(axis=1)) if piecewise_size else sizes[:, -1]
        rate = (rates[:, 1:] * gaps).sum(axis=1) / gaps.sum() if piecewise_rate else rates[:, -1]
        values = {"N": size, "mu": rate, "theta": 2 * size * rate}
        if self.options.population == "exponential":
            values["growth"] = parameters[:, PLACES["growth"]]
        if piecewise_size:
            values |= {f"N_{t}": column for t, column in enumerate(sizes.T)}
        if piecewise_rate:
            values |= {f"mu_{t}": column for t, column in enumerate(rates.T)}
        return values

    def nuisances(self, parameters: Floats) -> dict[str, Floats]:
        limits = {"blocks": (1, MAX_BLOCKS), "slow_ratio": (0, 1), "artefacts": (0, 1)}
        return {name: parameters[:, PLACES[name]].clip(*limits.get(name, (0, None))) for name in self.unknowns}

    def draw_nuisances(self, count: int, rng: np.random.Generator) -> dict[str, Floats]:
        """Fixed values, and draws from the priors of the rest, for `parameter_rows`."""
        values = {name: np.full(count, self.base[place]) for name, place in PLACES.items() if name != "growth"}
        for name, (mean, precision, _, _, upper) in zip(self.names, self.prior, strict=True):
            if name in NUISANCE:
                values[name] = np.exp(np.minimum(rng.normal(mean, precision**-0.5, count), upper))
        return values


def build_model(design: Design, options: Options, variable_sites: int) -> Model:
    fixed = {"inherit": RELAXED_INHERIT, "growth": 1.0}
    if isinstance(options.linkage, int):
        fixed["blocks"] = options.linkage
    free = {
        "kappa": options.substitution.has_kappa,
        "gamma_shape": options.substitution.gamma,
        "deletion_ratio": options.deletions,
        "slow_ratio": options.clock == "relaxed",
        "blocks": options.linkage == "unknown",
        "genomes": not design.genomes.all(),
        "artefacts": not design.exact,
    }
    nuisances = [name for name, unknown in free.items() if unknown]
    base = parameter_rows(design, 1.0, options.mu or 1.0, fixed | dict.fromkeys(nuisances, 1.0))[0]
    coordinates: dict[str, tuple[Prior, Floats]] = {}

    def add(name: str, prior: Prior, sizes: float | Floats = 0.0, rates: float | Floats = 0.0, own: float = 0) -> None:
        column = np.zeros_like(base)
        sizes_of(column)[:], rates_of(column)[:] = sizes, rates
        if own:
            column[PLACES[name]] = own
        coordinates[name] = prior, column

    # Beyond these bounds data cannot tell one value from another. They keep the paper's priors proper.
    scale = 1 / options.mu if options.mu else design.span or 1.0
    add("N", _bounded("N", options, scale * 0.005 / design.sites, scale * 1e9), sizes=1.0)
    if options.mu is None:
        add("mu", _bounded("mu", options, 1e-14 / scale, 10 / scale), rates=1.0)
    if options.population == "exponential":
        add("growth", GROWTH, sizes=(design.times - design.times[-1]) / design.span, own=1 / design.span)
    for t in range(1, len(design.times) if options.piecewise else 0):
        # Helmert's contrasts are orthonormal, so their independent priors treat all intervals alike.
        contrast = np.concatenate([np.ones(t), [-t], np.zeros(len(design.times) - t - 1)]) / math.sqrt(t * (t + 1))
        if options.population == "per-timepoint":
            add(f"N_contrast_{t}", CONTRAST, sizes=contrast)
        if options.clock == "per-interval":
            add(f"mu_contrast_{t}", CONTRAST, rates=contrast)
    for name in nuisances:
        prior = NUISANCE[name]
        if name == "artefacts":  # there cannot be many more than there are variable sites
            prior = dataclasses.replace(prior, upper=math.log((10 * variable_sites + 100) / design.sites))
        add(name, prior, own=1.0)

    priors, columns = zip(*coordinates.values(), strict=True)
    table = np.array([tuple(vars(prior).values()) for prior in priors])
    return Model(design, options, tuple(coordinates), table, base, np.column_stack(columns))


def _bounded(name: str, options: Options, low: float, high: float) -> Prior:
    prior = options.priors.get(name, PAPER[name])
    lower, upper = max(prior.lower, math.log(low)), min(prior.upper, math.log(high))
    if lower >= upper:
        raise InputError(f"the prior of {name} lies outside {low:.3g} to {high:.3g}: check its unit")
    return dataclasses.replace(prior, lower=lower, upper=upper)
