"""Training regions: where the simulations for the regression come from. A region is never the prior."""

import dataclasses
from typing import Protocol, Self

import numpy as np

from sfabc.arrays import Floats
from sfabc.model import Model

WIDER = 2.2  # a region's deviation over the posterior's
FIRST_DEVIATION = 1.0  # of log N and log mu around least squares
WIDEST = 2.5


class Region(Protocol):
    def draw(self, count: int, rng: np.random.Generator) -> Floats: ...
    def log_density(self, points: Floats) -> Floats: ...
    def holds(self, posterior: Floats) -> bool:
        """Whether these draws keep clear of the edge."""

    def around(self, posterior: Floats) -> Self: ...


@dataclasses.dataclass(frozen=True, eq=False)
class NormalRegion:
    model: Model
    mean: Floats
    covariance: Floats

    @classmethod
    def first(cls, model: Model, guess: Floats) -> Self:
        """Wide around a guess of log N and log mu, and the prior in all else."""
        mean, precision, _, lower, upper = model.prior.T.copy()
        own = np.zeros(len(mean))
        own[: model.main] = FIRST_DEVIATION**-2 + 12 / (upper - lower)[: model.main] ** 2
        deviation = (precision + own) ** -0.5
        wanted = np.concatenate([guess, mean[model.main :]])

        def pulled() -> Floats:
            return ((mean * precision + wanted * own) / (precision + own)).clip(lower + deviation, upper - deviation)

        if model.main == 2:  # theta is the surer guess, so where a prior moves N or mu, the other makes up for it
            wanted[:2] += (guess - pulled()[:2])[::-1]
        return cls(model, pulled(), np.diag(deviation**2))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self.mean + rng.standard_normal((count, len(self.mean))) @ np.linalg.cholesky(self.covariance).T

    def log_density(self, points: Floats) -> Floats:
        squares = (whiten(points - self.mean, self.covariance) ** 2).sum(axis=1)
        return -0.5 * (squares + np.linalg.slogdet(self.covariance)[1])

    def holds(self, posterior: Floats) -> bool:
        main = self.model.main
        outside = np.abs(whiten(posterior[:, :main] - self.mean[:main], self.covariance[:main, :main])) > 2.3
        return bool(outside.mean(axis=0).max() < 0.06)

    def around(self, posterior: Floats) -> Self:
        """The posterior to a small power times the prior to the rest, so that no coordinate outgrows its prior."""
        centre = posterior.mean(axis=0)
        proper = self.model.prior[:, 1] > 0
        anchor = np.where(proper, self.model.prior[:, 0], centre)
        power = WIDER**-2
        own = power * np.linalg.inv(spread_of(posterior))
        other = (1 - power) * np.where(proper, self.model.prior[:, 1], WIDEST**-2)
        covariance = np.linalg.inv(own + np.diag(other))
        # Priors pull the nuisances back, but N and mu stay centred.
        mean = covariance @ (own @ centre + other * anchor)
        mean[: self.model.main] = centre[: self.model.main]
        return type(self)(self.model, mean, covariance)


@dataclasses.dataclass(frozen=True, eq=False)
class PaperRegion:
    """N and mu uniform from a fifth of a guess to five times it, and the prior in all else."""

    model: Model
    guess: Floats

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        points = NormalRegion.first(self.model, self.guess).draw(count, rng)
        points[:, : self.model.main] = self.guess + np.log(rng.uniform(0.2, 5, (count, self.model.main)))
        return points

    def log_density(self, points: Floats) -> Floats:
        mean, precision = self.model.prior[self.model.main :, :2].T
        others = precision * (points[:, self.model.main :] - mean) ** 2
        return points[:, : self.model.main].sum(axis=1) - 0.5 * others.sum(axis=1)

    def holds(self, posterior: Floats) -> bool:
        return bool(np.abs(np.median(posterior[:, : self.model.main], axis=0) - self.guess).max() < np.log(3))

    def around(self, posterior: Floats) -> Self:
        return type(self)(self.model, np.median(posterior[:, : self.model.main], axis=0))


def spread_of(points: Floats) -> Floats:
    """The covariance, kept invertible."""
    covariance = np.atleast_2d(np.cov(points.T))
    return covariance + np.diag(1e-3 * np.diag(covariance) + 1e-12)


def whiten(offsets: Floats, covariance: Floats) -> Floats:
    return offsets @ np.linalg.inv(np.linalg.cholesky(covariance)).T
