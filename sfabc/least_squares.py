"""Least squares on mean pairwise distances: equations 5 to 10 of Wu & Rodrigo."""

import numpy as np

from sfabc.arrays import Floats, Singles
from sfabc.engine import Engine
from sfabc.errors import InputError

_SATURATED = 0.74  # distances level off at 3/4


class Equations:
    """distances = matrix @ coefficients, with a row for each group of pools and each class of pairs.

    `corrected` allows for pool size, depth, the frequency floor and multiple hits; without it the equations are the
    paper's. Rows without data are left out.
    """

    def __init__(self, engine: Engine, *, thetas: bool = False, rates: bool = False, corrected: bool = True) -> None:
        design, layout = engine.design, engine.layout
        pools = np.arange(design.pools)
        earlier, later = np.concatenate([np.column_stack([pools, pools]), layout.pair[:, :2]]).T
        row = np.concatenate([layout.group, len(layout.in_group) + layout.pair[:, 2]])
        within = earlier == later

        # A distance between timepoints takes the earlier one's theta (equation 7).
        theta_part = earlier[:, None] == pools if thetas else np.ones((len(row), 1))
        if rates:
            mu_part = ((earlier[:, None] < pools[1:]) & (later[:, None] >= pools[1:])) * np.diff(design.times)
        else:
            mu_part = np.where(within, _spans(engine)[earlier], design.pool_times[later] - design.pool_times[earlier])
        # Two draws from one pool are the same genome, or the same read, with some chance.
        visible = np.where(within, _distinct_draws(engine)[earlier], 1.0)
        # Alleles under a floor f hold 2 theta f of the diversity, less what a small pool cannot have anyway.
        hidden = np.maximum(engine.observation.floor - np.where(design.filled, 0.5 / design.filled.clip(1), 0), 0)

        parts = np.column_stack([theta_part, mu_part, visible, hidden[earlier] + hidden[later]])
        means = np.zeros((row.max() + 1, parts.shape[1]))
        np.add.at(means, row, parts / np.bincount(row)[row, None])
        has_data = np.concatenate([layout.in_group, layout.in_class]) > 0
        self.rows = np.flatnonzero(has_data & (means[:, -2] > 0))
        self.matrix, self._visible, self._hidden = means[self.rows, :-2], *means[self.rows, -2:].T
        self.pairs = np.column_stack([earlier, later])[np.unique(row, return_index=True)[1]][self.rows]
        self.thetas = theta_part.shape[1]
        self.columns = [f"theta_{t}" for t in pools] if thetas else ["theta"]
        self.columns += [f"mu_{t}" for t in pools[1:]] if rates else ["mu"]
        self.corrected = corrected

        self._known = np.zeros(len(self.rows))
        if engine.options.mu is not None:
            self._known, self.matrix = self.matrix[:, -1] * engine.options.mu, self.matrix[:, :-1]
            self.columns.pop()
        size = np.abs(self.matrix).max(axis=0, initial=0).clip(1e-300)
        self._inverse = np.linalg.pinv(self.matrix / size, 1e-10) / size[:, None]
        lost = np.abs(np.diag(self._inverse @ self.matrix) - 1) > 1e-6
        self.unidentified = [name for name, missing in zip(self.columns, lost, strict=True) if missing]

    def require_identifiable(self) -> None:
        if self.unidentified:
            raise InputError(
                f"least squares cannot identify {', '.join(self.unidentified)} from {len(self.rows)} distances: "
                "a pool of one genome has no distance within it, and two pools without a site in common have none "
                "between them; choose a model with fewer parameters, or method 'abc'"
            )

    def solve(self, statistics: Singles) -> tuple[Floats, Floats]:
        """The distances as they enter the fit, and the coefficients. Takes one row of statistics or many."""
        raw = statistics[..., self.rows].astype(np.float64)
        distances, theta = raw, np.zeros_like(raw)
        # Under JC69, 1 - 4/3 d = exp(-4/3 mu dt) / (1 + 4/3 theta). This is linear in mu dt once theta is known.
        for _ in range(60 if self.corrected else 0):
            seen = np.minimum((raw + self._hidden * theta / (1 + 4 / 3 * theta)) / self._visible, _SATURATED)
            distances = theta - 0.75 * np.log((1 - 4 / 3 * seen) * (1 + 4 / 3 * theta))
            before = theta
            theta = ((distances - self._known) @ self._inverse[: self.thetas].T).clip(0) @ self.matrix[
                :, : self.thetas
            ].T
            if not np.abs(theta - before).max() > 1e-9 * np.abs(theta).max():
                break
        return distances, (distances - self._known) @ self._inverse.T


def starting_values(engine: Engine, corrected: bool) -> tuple[float, float]:
    """A positive N and mu, even where the slope or the intercept is not."""
    equations = Equations(engine, corrected=corrected)
    distances, coefficients = equations.solve(engine.observed)
    least = 0.3 / engine.design.sites
    typical = float(np.clip(distances.mean(), least, 1)) if distances.size else least
    theta = float(np.clip(coefficients[0], least, 1)) if coefficients[0] > 0 else max(typical / 10, least)
    mu = engine.options.mu
    if mu is None:
        slope = coefficients[1] * engine.design.span
        mu = float(np.clip(slope, typical / 100, 1) if slope > 0 else typical / 20) / engine.design.span
    return theta / (2 * mu), mu


def _spans(engine: Engine) -> Floats:
    """The mean time between two genomes of a pool, which is 0 unless timepoints were merged."""
    design = engine.design
    spans = np.zeros(design.pools)
    for pool in np.flatnonzero(np.bincount(design.pool) > 1):
        times, genomes = design.times[design.pool == pool], design.genomes[design.pool == pool].astype(float)
        spans[pool] = genomes @ np.abs(times[:, None] - times) @ genomes / (genomes.sum() * (genomes.sum() - 1))
    return spans


def _distinct_draws(engine: Engine) -> Floats:
    design = engine.design
    genomes = 1 - np.where(design.filled, 1 / design.filled.clip(1), 0)
    if design.depth is None:
        return genomes
    depth = design.depth[:: -(-design.sites // 50_000)]
    reads = np.where(depth, 1 - 1 / depth.clip(1), 0).sum(axis=0) / np.count_nonzero(depth, axis=0).clip(1)
    return reads if design.exact else reads * genomes
