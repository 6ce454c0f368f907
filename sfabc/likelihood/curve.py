"""The likelihood curve of theta, from sampled genealogies, and its chi-squared interval."""

import math

import numpy as np
from numpy.typing import NDArray

from sfabc.result import Estimate

Floats = NDArray[np.float64]

DROP = 3.841458820694124 / 2  # half the 95% point of chi-squared with one degree of freedom
GRID = 161
SHOWN = 8.0  # the curve is reported down to this far under its top


def given_genealogies(grid: Floats, areas: Floats, weights: Floats, sequences: int, tilt: float) -> Floats:
    """The likelihood at each log theta, up to a factor, from draws under the prior exp(tilt log theta).

    A genealogy has the density (2 / theta)^(n - 1) exp(-2 area / theta). That makes the posterior of theta given one
    genealogy an inverse gamma. Their mean is the posterior, and dividing by the prior leaves the likelihood.
    """
    shape = sequences - 1 - tilt
    x = np.log(2 * areas / shape) - grid[:, None]
    return (np.exp(shape * (1 + x - np.exp(x))) * weights).sum(axis=1) * np.exp(-tilt * (grid - grid[0]))


def with_shared_rate(grid: Floats, curves: list[Floats], spreads: list[float], flat: bool) -> tuple[Floats, Floats]:
    """The sum of the curves, each averaged over a gamma factor on theta, of mean 1 and the given deviation.

    The curves are 0 beyond the grid, or level below it if `flat`. The new grid reaches further up.
    """
    step, widest = grid[1] - grid[0], max(spreads)
    down, up = math.ceil((8 * widest**2 + 5 * widest) / step), math.ceil(math.log1p(8 * widest) / step)
    log_factor = np.arange(-down, up + 1) * step
    total = np.zeros(len(grid) + down + up)
    for curve, spread in zip(curves, spreads, strict=True):
        kernel = np.exp((1 + log_factor - np.exp(log_factor)) / spread**2)
        kernel /= kernel.sum()
        for i, value in enumerate(curve):
            total[i : i + len(kernel)] += value * kernel[::-1]
        if flat:
            total[: len(kernel) - 1] += curve[0] * np.cumsum(kernel)[-2::-1]
    wider = grid[0] + np.arange(-up, len(grid) + down) * step
    return (wider[up:], total[up:]) if flat else (wider, total)


def read_curve(grid: Floats, likelihood: Floats, flat: bool) -> tuple[Estimate, dict[str, Floats]]:
    """The estimate, and the curve as it is reported. A `flat` curve has its top at theta = 0."""
    curve = np.log(np.maximum(likelihood / (likelihood[0] if flat else likelihood.max()), 1e-300)).clip(max=0)
    if flat:
        found = Estimate(0.0, 0.0, _crossing(grid, curve))
    else:
        found = Estimate(_peak(grid, curve), _crossing(grid[::-1], curve[::-1]), _crossing(grid, curve))
    high = grid[curve > -SHOWN]
    shown = np.linspace(high[0], high[-1], GRID)
    return found, {"theta": np.exp(shown), "log_likelihood": np.interp(shown, grid, curve)}


def _peak(grid: Floats, curve: Floats) -> float:
    """The top of the parabola through the highest point and its neighbours."""
    i = 1 + int(np.argmax(curve[1:-1]))
    before, top, after = curve[i - 1 : i + 2]
    return math.exp(grid[i] + (grid[1] - grid[0]) * (after - before) / (2 * (2 * top - before - after)))


def _crossing(grid: Floats, curve: Floats) -> float | None:
    """Where the curve last falls through the chi-squared bound, if it does."""
    i = np.flatnonzero(curve >= -DROP)[-1]
    if i == len(grid) - 1:
        return None
    return math.exp(grid[i] + (grid[i + 1] - grid[i]) * (curve[i] + DROP) / (curve[i] - curve[i + 1]))
