"""Runs the ABC chains, tuning the tolerance and the proposals first, until they have converged."""

import dataclasses

import numpy as np

from sfabc.abc.regions import Region, spread_of
from sfabc.abc.regression import Summaries, adjust
from sfabc.abc.training import Trainer
from sfabc.arrays import Floats, Singles
from sfabc.posterior import MAX_RHAT, MIN_ESS, convergence

BURN_IN = 0.1
_PILOT_STEPS = 250
_WIDEN = 1.25
_LEAST_ACCEPTANCE = 0.006  # at a tolerance of 1
_OVERDISPERSION = 1.15  # a chain sticks where its proposals are scarcer than the posterior


@dataclasses.dataclass(frozen=True, eq=False)
class Kernel:
    """The Python side of sfabc_summaries and sfabc_proposal."""

    scale: Singles | None
    weights: Floats
    bias: Floats
    centre: Floats
    cholesky: Floats
    fresh: float
    step: float


@dataclasses.dataclass(frozen=True, eq=False)
class Posterior:
    points: Floats  # (chain x draw, coordinate)
    parameters: Floats  # the simulator's, at each point
    samples: dict[str, Floats]  # (chain, draw) for each reported quantity that varies
    ess: dict[str, float]
    rhat: dict[str, float]

    @property
    def converged(self) -> bool:
        return min(self.ess.values()) >= MIN_ESS and max(self.rhat.values()) < MAX_RHAT


class Chains:
    def __init__(self, trainer: Trainer, region: Region, summaries: Summaries) -> None:
        """Starts from held-out simulations that are within the tolerance, which are near enough posterior draws."""
        self.engine, self.recipe = trainer.engine, trainer.recipe
        self.dimension = dimension = len(self.engine.model.names)
        offsets = trainer.offsets(summaries)
        distance = np.abs(offsets).max(axis=1)
        self.tolerance = max(self.recipe.tolerance, float(np.sort(distance)[12 * dimension]))
        near = distance <= self.tolerance
        states = np.zeros((near.sum(), 2 * dimension))
        states[:, :dimension] = summaries.points[near]
        states[:, dimension : dimension + trainer.targets] = offsets[near] / self.tolerance
        self.seen = self.engine.rng.choice(states, 1000, p=trainer.weights(region, summaries.points[near]))
        self.states = self.seen[: self.recipe.chains].copy()

        weights, bias = np.zeros((dimension, len(trainer.observed))), np.zeros(dimension)
        weights[: trainer.targets] = np.einsum("st,tf->sf", trainer.metric(summaries), summaries.weights)
        bias[:] = -np.einsum("sf,f->s", weights, trainer.observed)
        self.kernel = Kernel(
            trainer.scale,
            weights / self.tolerance,
            bias / self.tolerance,
            *self._shape(),
            self.recipe.fresh,
            min(1.0, 1.8 / dimension**0.5),
        )
        self.trace = np.empty((self.recipe.chains, 0, 2 * dimension))
        self.steps = self.accepted = 0

    def tune(self) -> None:
        """Pilot runs, which are thrown away: they shape the proposal, and widen a tolerance that nothing meets."""
        steps = max(_PILOT_STEPS, self.recipe.steps // 200)
        for attempt in range(12):
            trace, accepted = self._advance(steps, 1, "tuning the chains", 0, 1)
            if accepted.min() < steps * _LEAST_ACCEPTANCE * self.recipe.tolerance**2:
                self._widen()
                self.states[accepted.argmin()] = self.states[accepted.argmax()]
                continue
            self._reshape(trace)
            if attempt:
                return

    def sample(self) -> Posterior:
        recipe, steps = self.recipe, self.recipe.steps
        while True:
            trace, accepted = self._advance(steps // recipe.thin, recipe.thin, "sampling", self.steps, steps)
            self.trace = np.concatenate([self.trace, trace], axis=1)
            self.steps += steps
            self.accepted += int(accepted.sum())
            posterior = self.posterior(self.trace[:, int(BURN_IN * self.trace.shape[1]) :])
            if posterior.converged or self.steps >= recipe.most_steps:
                return posterior
            if recipe.fresh:
                self._reshape(trace)
            wanted = self.steps * (1.2 * MIN_ESS / max(min(posterior.ess.values()), 1) - 1)
            steps = min(int(np.clip(wanted, self.steps / 4, self.steps)), recipe.most_steps - self.steps)
            steps = -(-steps // recipe.thin) * recipe.thin

    def posterior(self, trace: Floats) -> Posterior:
        model = self.engine.model
        points, offsets = np.split(trace.reshape(-1, 2 * self.dimension), 2, axis=1)
        if self.recipe.adjust:
            points = adjust(points, offsets, *model.prior[:, 3:].T)
        parameters = self.engine.decode(points)[0]
        samples = {name: values.reshape(len(trace), -1) for name, values in model.quantities(parameters).items()}
        if model.options.mu is not None:
            del samples["mu"]
        checks = {name: convergence(x if name == "growth" else np.log(x)) for name, x in samples.items()}
        ess, rhat = ({name: check[i] for name, check in checks.items()} for i in range(2))
        return Posterior(points, parameters, samples, ess, rhat)

    def _shape(self) -> tuple[Floats, Floats]:
        points = self.seen[:, : self.dimension]
        covariance = spread_of(points)
        # Correlations of nuisances are mostly noise, and a proposal that follows noise leaves holes.
        nuisance = np.isin(self.engine.model.names, self.engine.model.unknowns)
        covariance *= np.where((nuisance[:, None] | nuisance) & ~np.eye(self.dimension, dtype=bool), 0.6, 1)
        return points.mean(axis=0), _OVERDISPERSION * np.linalg.cholesky(covariance)

    def _reshape(self, trace: Floats) -> None:
        """Fits the proposal to all states so far. This happens a few times only, so the chains keep their target."""
        self.seen = np.concatenate([self.seen, trace.reshape(-1, 2 * self.dimension)])
        centre, cholesky = self._shape()
        self.kernel = dataclasses.replace(self.kernel, centre=centre, cholesky=cholesky)

    def _widen(self) -> None:
        kernel = self.kernel
        self.kernel = dataclasses.replace(kernel, weights=kernel.weights / _WIDEN, bias=kernel.bias / _WIDEN)
        self.states[:, self.dimension :] /= _WIDEN
        self.tolerance *= _WIDEN

    def _advance(self, draws: int, thin: int, stage: str, done: int, planned: int) -> tuple[Floats, Floats]:
        engine, chains = self.engine, range(self.recipe.chains)
        trace, accepted = np.empty((len(chains), draws, 2 * self.dimension)), np.zeros(len(chains))
        # A batch is some whole draws or, if one draw is too long for that, a part of one.
        parts = next(n for n in range(1, thin + 1) if thin % n == 0 and thin // n <= engine.batch)
        size = max(1, engine.batch // thin)
        for first in np.repeat(range(0, draws, size), parts):
            rows, stream = trace[:, first : first + size], engine.stream()

            def move(chain: int, rows: Floats = rows, stream: int = stream) -> None:
                rows[chain], moves = engine.core.advance(
                    engine.model,
                    self.kernel,
                    self.states[chain],
                    rows.shape[1],
                    thin // parts,
                    engine.seed,
                    stream + chain,
                )
                self.states[chain] = rows[chain, -1]
                accepted[chain] += moves

            engine.workers.map(move, chains)
            engine.workers.report(stage, (done + planned * min(first + size, draws) / draws) / (done + planned))
        return trace, accepted
