"""The sampling design that simulations repeat: the Python side of csrc/design.h."""

import dataclasses
import functools
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from sfabc._core import PLACES, SIZES
from sfabc.arrays import Floats, Ints

EQUAL = (0.25, 0.25, 0.25, 0.25)

# JC69, a strict clock, a constant size, one genealogy and clean reads.
_PLAIN = {"kappa": 1.0, "slow_ratio": 1.0, "blocks": 1.0}


@dataclasses.dataclass(frozen=True, eq=False)
class Design:
    times: Floats
    genomes: Ints  # 0 where unknown
    pool: Ints  # by timepoint
    segment_end: Ints
    states: int = 4
    frequencies: tuple[float, ...] = EQUAL
    f84: bool = False
    depth: Ints | None = None  # (site, pool)
    cutoff: Ints | None = None  # (site, pool)
    error: Floats | None = None  # by pool
    ancestors: int = 0

    @property
    def sites(self) -> int:
        return int(self.segment_end[-1])

    @property
    def pools(self) -> int:
        return int(self.pool[-1]) + 1

    @property
    def span(self) -> float:
        return float(self.times[-1] - self.times[0])

    @property
    def exact(self) -> bool:
        return self.cutoff is None

    @functools.cached_property
    def filled(self) -> Ints:
        """The genomes in each pool, or 0 where unknown."""
        return np.bincount(self.pool, self.genomes).astype(np.int32)

    @functools.cached_property
    def pool_times(self) -> Floats:
        weight = np.maximum(self.genomes, 1)
        return np.bincount(self.pool, weight * (self.times - self.times[0])) / np.bincount(self.pool, weight)


def parameter_rows(design: Design, sizes: ArrayLike, rates: ArrayLike, others: Mapping[str, ArrayLike]) -> Floats:
    """The simulator's parameter vectors. `sizes` and `rates` broadcast to (row, timepoint), and `others` to (row,)."""
    timepoints = len(design.times)
    count = np.broadcast_shapes(np.shape(sizes), np.shape(rates), (1, timepoints))[0]
    rows = np.zeros((count, SIZES + 2 * timepoints))
    for name, value in {**_PLAIN, **others}.items():
        rows[:, PLACES[name]] = value
    sizes_of(rows)[:] = sizes
    rates_of(rows)[:] = rates
    return rows


def sizes_of(parameters: Floats) -> Floats:
    """A view of N by timepoint."""
    return parameters[..., SIZES : (parameters.shape[-1] + SIZES) // 2]


def rates_of(parameters: Floats) -> Floats:
    """A view of mu by timepoint."""
    return parameters[..., (parameters.shape[-1] + SIZES) // 2 :]
