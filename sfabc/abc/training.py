"""One round of training: simulate over a region, fit the summaries, and see roughly where the posterior lies."""

import dataclasses

import numpy as np

from sfabc.abc.regions import Region, spread_of, whiten
from sfabc.abc.regression import Moments, Summaries, adjust, project
from sfabc.arrays import Floats, Singles
from sfabc.engine import Engine
from sfabc.errors import InputError

_CHUNK_CELLS = 2_000_000
_LOOSER = 1.6


@dataclasses.dataclass(frozen=True)
class Recipe:
    """What differs between the default method and the published one."""

    logs: bool  # regress logs on logs, for every coordinate; otherwise N and mu on the raw statistics
    ridge: float
    scouting: int  # simulations in each round that looks for the region; 0 for no such rounds
    training: int
    tolerance: float  # for N and mu, in prediction errors; it is widened if too few simulations meet it
    fresh: float  # the share of proposals that ignore the chain's state
    adjust: bool
    chains: int
    thin: int
    steps: int  # the fewest for each chain
    most_steps: int


class Trainer:
    def __init__(self, engine: Engine, recipe: Recipe) -> None:
        self.engine, self.recipe = engine, recipe
        self.scale = engine.layout.feature_scale(engine.core.statistics) if recipe.logs else None
        self.observed = engine.core.describe(engine.observation.counts, self.scale)
        self.targets = len(engine.model.names) if recipe.logs else engine.model.main
        self.simulations = 0

    def train(self, region: Region, count: int, stage: str) -> Summaries:
        held_out = max(count // 8, 100 * self.targets, 1000)
        chunks = -(-count * len(self.observed) // _CHUNK_CELLS)
        parts = (self.simulate(region, count // chunks, stage, chunk / chunks, 1 / chunks) for chunk in range(chunks))
        points, features = next(parts)
        moments = Moments(features, self.target(points), 0.3 * self.recipe.logs, coarse=self.recipe.logs)
        for points, features in parts:
            moments.add(features, self.target(points))
        weights, intercept = moments.solve(self.recipe.ridge)
        points, features = self.simulate(region, held_out, stage, 1, 0)
        return Summaries(weights, intercept, points, project(features, weights, intercept))

    def target(self, points: Floats) -> Floats:
        return points if self.recipe.logs else np.exp(points[:, : self.targets])

    def metric(self, summaries: Summaries) -> Floats:
        """The matrix that measures summaries in their own prediction errors, and those of nuisances more loosely."""
        errors = spread_of(self.target(summaries.points) - summaries.predicted)
        metric = whiten(np.eye(self.targets), errors if self.recipe.logs else np.diag(np.diag(errors))).T
        metric[self.engine.model.main :] /= _LOOSER
        return metric

    def offsets(self, summaries: Summaries) -> Floats:
        return (summaries.predicted - summaries.predict(self.observed)) @ self.metric(summaries).T

    def weights(self, region: Region, points: Floats) -> Floats:
        """Prior over region, flattened until a fifth of the points count."""
        ratio = np.nan_to_num(self.engine.decode(points)[1], neginf=-1e4) - region.log_density(points)
        weights = np.exp(np.maximum(ratio - ratio.max(), -200))
        while weights.sum() ** 2 < 0.2 * len(weights) * (weights**2).sum():
            weights **= 0.8
        return weights / weights.sum()

    def sketch(self, region: Region, summaries: Summaries) -> Floats:
        """Rough posterior draws, from the held-out simulations nearest to the data."""
        offsets = self.offsets(summaries)
        near = np.argsort(np.abs(offsets).max(axis=1), kind="stable")[: max(len(offsets) // 7, 25 * self.targets)]
        points = summaries.points[near]
        if self.recipe.adjust:
            moved = adjust(points, offsets[near], *self.engine.model.prior[:, 3:].T)
            # Far from the simulations a regression shows the way, but not the distance.
            shift = (moved - points).mean(axis=0)
            reach = np.abs(shift / summaries.points.std(axis=0)).max()
            points = moved - shift * (1 - 1.5 / max(reach, 1.5))
        return self.engine.rng.choice(points, 4000, p=self.weights(region, points))

    def simulate(self, region: Region, count: int, stage: str, done: float, share: float) -> tuple[Floats, Singles]:
        engine = self.engine
        points = np.empty((0, len(engine.model.names)))
        for _ in range(200):
            drawn = region.draw(count - len(points) + 16, engine.rng)
            points = np.concatenate([points, drawn[np.isfinite(engine.decode(drawn)[1])]])[:count]
            if len(points) == count:
                break
        else:
            raise InputError("the priors allow only sequences saturated with mutations: check their units")
        with engine.workers.part(done, share):
            features = engine.simulate(engine.decode(points)[0], self.scale, stage)
        self.simulations += count
        usable = ~np.isnan(features[:, 0])
        return (points, features) if usable.all() else (points[usable], features[usable])
