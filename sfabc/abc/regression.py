"""Regression summaries (Fearnhead & Prangle 2012), and the local adjustment of accepted draws."""

import dataclasses

import numpy as np

from sfabc.arrays import Floats, Singles


class Moments:
    """Running sums for a ridge regression, so that simulations need not be kept."""

    def __init__(self, origin: Singles, targets: int) -> None:
        self.origin = origin  # sums are taken around this row, for accuracy
        self.products = np.zeros((1 + targets + len(origin),) * 2)
        self.targets = targets

    def add(self, features: Singles, targets: Floats) -> None:
        moving = np.flatnonzero((features != self.origin).any(axis=0))
        rows = np.empty((len(features), 1 + self.targets + len(moving)))
        rows[:, 0] = 1
        rows[:, 1 : 1 + self.targets] = targets
        np.subtract(features.take(moving, axis=1), self.origin[moving], out=rows[:, 1 + self.targets :])
        places = np.concatenate([np.arange(1 + self.targets), 1 + self.targets + moving])
        self.products[np.ix_(places, places)] += rows.T @ rows

    def solve(self, ridge: float, least_deviation: float) -> tuple[Floats, Floats]:
        """Weights (target, feature) and intercepts. `ridge` is in simulations; rarer features are held back more."""
        count, k = self.products[0, 0], self.targets
        places = np.concatenate([np.arange(1, 1 + k), 1 + k + np.flatnonzero(np.diag(self.products)[1 + k :])])
        means = self.products[0, places] / count
        centred = self.products[np.ix_(places, places)] / count - np.outer(means, means)
        deviation = _rounded(np.sqrt(np.maximum(np.diag(centred), 1e-30)))
        deviation[k:] = np.maximum(deviation[k:], least_deviation)
        centred /= np.outer(deviation, deviation)
        system = centred[k:, k:] + ridge / count * np.eye(len(places) - k)
        # A linear algebra library's last bits depend on its threads. Rounding removes that.
        slopes = np.round(np.linalg.solve(system, centred[k:, :k]) * 2**16) / 2**16
        weights = np.zeros((k, len(self.origin)))
        weights[:, places[k:] - 1 - k] = (slopes / deviation[k:, None] * deviation[:k]).T
        feature_means = self.origin + _rounded(self.products[0, 1 + k :] / count)
        return weights, _rounded(means[:k]) - np.einsum("tf,f->t", weights, feature_means)


@dataclasses.dataclass(frozen=True, eq=False)
class Summaries:
    """Predictions of the coordinates from features, and simulations that the fit has not seen."""

    weights: Floats
    intercept: Floats
    points: Floats
    predicted: Floats

    def predict(self, features: Singles) -> Floats:
        return project(features, self.weights, self.intercept)


def project(features: Singles, weights: Floats, intercept: Floats) -> Floats:
    return np.einsum("...f,tf->...t", features, weights.astype(np.float32)) + intercept


def adjust(points: Floats, offsets: Floats, lower: Floats, upper: Floats) -> Floats:
    """Moves each point to where it would lie had its summaries been the observed ones (Beaumont et al. 2002).

    `offsets` are the summaries less the observed. Bounded coordinates are adjusted as logits, to stay in bounds.
    """
    bounded = np.isfinite(lower) & np.isfinite(upper)
    low, width = lower[bounded], (upper - lower)[bounded]
    values = points.copy()
    share = ((points[:, bounded] - low) / width).clip(1e-9, 1 - 1e-9)
    values[:, bounded] = np.log(share / (1 - share))
    joint = np.cov(offsets.T, values.T)
    k = offsets.shape[1]
    values -= offsets @ np.linalg.solve(joint[:k, :k] + 1e-9 * np.eye(k), joint[:k, k:])
    values[:, bounded] = low + width * (1 + np.tanh(values[:, bounded] / 2)) / 2
    return values.clip(lower, upper)


def _rounded(values: Floats) -> Floats:
    return values.astype(np.float32).astype(np.float64)
