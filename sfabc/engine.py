"""Observed data, their model and their statistics, bound to the C core and run in short batches."""

import functools
import itertools

import numpy as np

from sfabc._core import MAX_BLOCKS, Core
from sfabc.arrays import Floats, Singles
from sfabc.layout import Layout
from sfabc.model import Model, build_model
from sfabc.observation import Observation
from sfabc.options import Options
from sfabc.running import Workers

_BATCH_WORK = 4_000_000  # in steps of about ten nanoseconds


class Engine:
    """One analysis. It hands out random streams in order, so it belongs to one thread."""

    def __init__(self, observation: Observation, options: Options, layout: Layout, seed: int, workers: Workers) -> None:
        self.observation, self.design, self.options = observation, observation.design, options
        self.layout, self.seed, self.workers = layout, seed, workers
        self.core = Core(self.design, layout)
        self.observed = self.core.describe(observation.counts)
        self._streams = itertools.count(0, 1 << 32)

    @functools.cached_property
    def model(self) -> Model:
        return build_model(self.design, self.options, len(self.observation.counts))

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @functools.cached_property
    def batch(self) -> int:
        """Simulations that last a few hundredths of a second. It is counted, not timed, to keep seeds repeatable."""
        design, linkage = self.design, self.options.linkage
        tips = design.genomes.sum() if design.exact else design.ancestors * len(design.times)
        blocks = linkage if isinstance(linkage, int) else MAX_BLOCKS // 2 if linkage == "unknown" else 1
        trees = int(tips) * blocks * len(design.segment_end) * (2 + design.pools // 8)
        return max(1, _BATCH_WORK // (200 + trees + len(self.observation.counts) * (4 + len(self.layout.pair))))

    def stream(self) -> int:
        """The first of 2^32 random streams that nothing else uses."""
        return next(self._streams)

    def simulate(self, parameters: Floats, scale: Singles | None = None, stage: str | None = None) -> Singles:
        """One row of statistics, or with `scale` of features, for each row of parameters."""
        out = np.empty((len(parameters), self.core.statistics), np.float32)
        stream = self.stream()
        size = max(1, min(self.batch, -(-len(out) // self.workers.threads)))

        def fill(start: int) -> None:
            rows = slice(start, start + size)
            self.core.simulate_statistics(parameters[rows], out[rows], self.seed, stream + start, scale)

        self.workers.map(fill, range(0, len(out), size), stage)
        return out

    def decode(self, points: Floats) -> tuple[Floats, Floats]:
        """The simulator's parameters, and the log prior density, at each point of the model."""
        return self.core.decode(self.model, points)
