"""ABC without chains: a grid of local regressions, each with simulations kept for rejection sampling."""

import dataclasses
import itertools
from typing import Self

import numpy as np

from sfabc.abc import checks, methods, pipeline
from sfabc.abc.misfit import discrepancies
from sfabc.abc.regions import NormalRegion, spread_of
from sfabc.abc.regression import adjust, project
from sfabc.abc.training import Trainer
from sfabc.arrays import Floats, Singles
from sfabc.engine import Engine
from sfabc.errors import InputError
from sfabc.result import Result

SPACING = 0.8  # of the grid, in log N and log mu
MAX_CELLS = 400
TRAINING, KEPT = 20_000, 14_000  # simulations in each cell
_NEAREST = 9  # one in this many is accepted
_WIDER = 1.7  # a region's deviation over that of a first regression's errors
_SATURATED = 2.0  # substitutions per site, as theta or over the study


@dataclasses.dataclass(frozen=True, eq=False)
class Cells:
    """Every array has the cell as its first axis, but for the two of the overview, which finds the cell to start in."""

    overview_weights: Singles
    overview_intercept: Floats
    mean: Floats  # of the region that was simulated
    covariance: Floats
    weights: Singles  # of the regression, whose summaries predict the coordinates
    intercept: Floats
    metric: Floats
    points: Singles  # (cell, simulation, coordinate)
    summaries: Singles  # (cell, coordinate, simulation), through the metric
    importance: Singles  # (cell, simulation): prior over region
    discrepancies: Singles  # (cell, check, simulation)
    null: Floats  # (cell, simulation): the summary of log(mu / N) in samples of one moment

    @classmethod
    def train(cls, engine: Engine, box: Floats) -> Self:
        """`box` has the ends of log N and of log mu."""
        axes = [np.linspace(low, high, 1 + int(np.ceil((high - low) / SPACING))) for low, high in box]
        nodes = [
            np.array(node)
            for node in itertools.product(*axes)
            if max(np.log(2) + node[0], np.log(engine.design.span)) + node[1] < np.log(_SATURATED)
        ]
        if not nodes:
            raise InputError("these ranges allow only sequences saturated with mutations: check their units")
        if len(nodes) > MAX_CELLS:
            raise InputError(f"the ranges need {len(nodes)} grid cells, over the limit of {MAX_CELLS}: narrow them")
        trainer, prior, cells = Trainer(engine, pipeline.DEFAULT), NormalRegion.first(engine.model, nodes[0]), []
        with engine.workers.part(0, 0):
            focus = _focus(engine)
            whole = _moved(prior, np.mean(nodes, axis=0), np.diag(np.var(nodes, axis=0) + 0.3))
            overview = trainer.train(whole, trainer.recipe.training, "training")
        for done, node in enumerate(nodes):
            with engine.workers.part(done / len(nodes), 0):
                cells.append(_train_cell(trainer, node, focus or prior, prior))
        stacks = (np.stack(arrays) for arrays in zip(*cells, strict=True))
        return cls(overview.weights.astype(np.float32), overview.intercept, *stacks)

    def estimate(self, engine: Engine) -> tuple[Result, bool]:
        """The result, and whether its posterior lies well inside what was simulated."""
        model = engine.model
        scale = engine.layout.feature_scale(engine.core.statistics)
        features = engine.core.describe(engine.observation.counts, scale)
        summary = project(features, self.overview_weights, self.overview_intercept)
        for _ in range(4):
            cell = np.argmin(((self.mean[:, :2] - summary[:2]) ** 2).sum(axis=1))
            summary = project(features, self.weights[cell], self.intercept[cell])

        offsets = self.summaries[cell] - (self.metric[cell] @ summary).astype(np.float32)[:, None]
        distance = np.abs(offsets).max(axis=0)
        count = len(distance) // _NEAREST
        near = np.flatnonzero(distance <= np.partition(distance, count)[count])
        weight = self.importance[cell, near].astype(np.float64)
        drawn = near[np.searchsorted(np.cumsum(weight), (np.arange(count) + 0.5) / count * weight.sum())]
        points = adjust(self.points[cell, drawn].astype(np.float64), offsets.T[drawn], *model.prior[:, 3:].T)

        signal = (1 + np.count_nonzero(self.null[cell] >= summary[1] - summary[0])) / (1 + self.null.shape[1])
        result = methods.describe(engine, engine.decode(points)[0], 1, signal, self.discrepancies[cell][:, near])
        result.diagnostics["ess"] = dict.fromkeys(result.parameters, float(weight.sum() ** 2 / (weight**2).sum()))
        return result, NormalRegion(model, self.mean[cell], self.covariance[cell]).holds(points)


def _focus(engine: Engine) -> NormalRegion | None:
    """A region around the nuisances of the training data, if they have any to show."""
    if not (engine.model.unknowns and engine.observation.counts.size):
        return None
    points = pipeline.fit(engine, pipeline.DEFAULT).posterior.points
    return NormalRegion.first(engine.model, points[0, :2]).around(points)


def _moved(region: NormalRegion, centre: Floats, covariance: Floats) -> NormalRegion:
    """The same nuisances, at another N and mu."""
    whole = np.zeros_like(region.covariance)
    whole[:2, :2], whole[2:, 2:] = covariance, region.covariance[2:, 2:]
    return NormalRegion(region.model, np.concatenate([centre, region.mean[2:]]), whole)


def _train_cell(
    trainer: Trainer, node: Floats, focus: NormalRegion, prior: NormalRegion
) -> tuple[Floats | Singles, ...]:
    """The regression is sharpest for nuisances like the training data's. The kept simulations cover all others too."""
    engine = trainer.engine
    # A small round shows how wide posteriors are here. The region holds those of all data that are nearest to it.
    scouted = trainer.train(_moved(prior, node, np.eye(2)), trainer.recipe.scouting, "training")
    errors = spread_of((scouted.points - scouted.predicted)[:, :2])
    regions = [_moved(base, node, _WIDER**2 * errors + np.eye(2) * (SPACING / 3) ** 2) for base in (focus, prior)]
    region = regions[0]
    summaries = trainer.train(region, TRAINING, "training")
    metric = trainer.metric(summaries)

    halves = [trainer.simulate(each, KEPT // 2, "training", 0, 0) for each in regions]
    points, features = map(np.concatenate, zip(*halves, strict=True))
    rows = np.arange(KEPT) % len(points)
    null = engine.simulate(checks.at_one_moment(engine.decode(points[-checks.NULLS :])[0]), trainer.scale)
    found = discrepancies(engine, np.expm1(features) / trainer.scale)
    ratio = engine.decode(points)[1] - np.logaddexp(*(each.log_density(points) for each in regions))
    return (
        region.mean,
        region.covariance,
        summaries.weights.astype(np.float32),
        summaries.intercept,
        metric,
        points[rows].astype(np.float32),
        np.einsum("st,nt->sn", metric, summaries.predict(features)[rows]).astype(np.float32, order="C"),
        np.exp(np.minimum(ratio - np.quantile(ratio, 0.995), 0))[rows].astype(np.float32),
        np.array(list(found.values()), np.float32)[:, rows],
        np.diff(summaries.predict(null)[:, :2])[:, 0],
    )
