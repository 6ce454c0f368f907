"""Regression summaries (Fearnhead & Prangle 2012), and the local adjustment of accepted draws."""

import dataclasses

import numpy as np

from sfabc.arrays import Floats, Singles

_RARE = 0.004  # features that stir in a smaller share of simulations are left out
_STEPS = 32  # to a standard deviation, where features are rounded
_ROWS = 1024


class Moments:
    """Running sums for a ridge regression, so that simulations need not be kept.

    `coarse` rounds features to small whole numbers. Single precision, which is twice as quick, then sums their
    products exactly, in whatever order a linear algebra library takes them.
    """

    def __init__(self, features: Singles, targets: Floats, least_deviation: float, coarse: bool) -> None:
        """The first simulations fix the scales. Features that vary less than `least_deviation` are held back more."""
        self.width, self.coarse = features.shape[1], coarse
        self.used = np.flatnonzero((features != features.min(axis=0)).mean(axis=0) > _RARE * coarse)
        first = slice(_ROWS if coarse else None)
        sample = np.column_stack([targets[first], features[first, self.used]])
        self.origin = sample.mean(axis=0).astype(np.float32)
        deviation = sample.std(axis=0).clip(1e-15)
        self.targets = k = targets.shape[1]
        deviation[k:] = np.maximum(deviation[k:], least_deviation)
        self.scale = (_STEPS / deviation).astype(np.float32)
        self.count, self.sums, self.products = 0, np.zeros(len(deviation)), np.zeros((len(deviation),) * 2)
        self.add(features, targets)

    def add(self, features: Singles, targets: Floats) -> None:
        block = np.empty((_ROWS, len(self.origin)), np.float32 if self.coarse else np.float64)
        for start in range(0, len(features), _ROWS):
            rows = block[: len(features) - start]
            rows[:, : self.targets] = targets[start : start + _ROWS]
            rows[:, self.targets :] = features[start : start + _ROWS].take(self.used, axis=1)
            rows -= self.origin
            rows *= self.scale
            if self.coarse:
                np.rint(rows, out=rows)
            self.sums += rows.sum(axis=0)
            self.products += rows.T @ rows
        self.count += len(features)

    def solve(self, ridge: float) -> tuple[Floats, Floats]:
        """Weights (target, feature) and intercepts. `ridge` is in simulations."""
        k, means = self.targets, self.sums / self.count
        centred = self.products - np.outer(self.sums, means)
        centred[np.diag_indices(len(centred))] += ridge * _STEPS**2
        # A linear algebra library's last bits depend on its threads. Rounding removes that.
        slopes = np.round(np.linalg.solve(centred[k:, k:], centred[k:, :k]) * 2**16) / 2**16
        weights = np.zeros((k, self.width))
        weights[:, self.used] = (slopes * self.scale[k:, None] / self.scale[:k]).T
        means = self.origin + means / self.scale
        return weights, means[:k] - np.einsum("tf,f->t", weights[:, self.used], means[k:])


@dataclasses.dataclass(frozen=True, eq=False)
class Summaries:
    """Predictions of the coordinates from features, and simulations that the fit has not seen."""

    weights: Floats
    intercept: Floats
    points: Floats
    predicted: Floats

    def predict(self, features: Singles) -> Floats:
        return project(features, self.weights, self.intercept)


def project(features: Singles, weights: Floats | Singles, intercept: Floats) -> Floats:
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
