"""Wu & Rodrigo's pipeline: least squares, a training region, regression summaries, and ABC-MCMC."""

import dataclasses
from typing import Any

import numpy as np

from sfabc.abc.chains import Chains, Posterior
from sfabc.abc.regions import NormalRegion, PaperRegion, Region, spread_of
from sfabc.abc.regression import Summaries
from sfabc.abc.training import Recipe, Trainer
from sfabc.engine import Engine
from sfabc.least_squares import starting_values

DEFAULT = Recipe(
    logs=True,
    ridge=100.0,
    scouting=2000,
    training=9000,
    tolerance=1.5,
    fresh=0.85,
    adjust=True,
    chains=4,
    thin=2,
    steps=2400,
    most_steps=60_000,
)
PUBLISHED = Recipe(
    logs=False,
    ridge=1e-3,  # only against the categories' constant sum
    scouting=0,
    training=100_000,
    tolerance=0.3,
    fresh=0.0,
    adjust=False,
    chains=3,
    thin=1000,
    steps=1_000_000,
    most_steps=1_000_000,
)
_MOST_SCOUTING = 8
_MOST_TRAINING = 4


@dataclasses.dataclass(frozen=True, eq=False)
class Fit:
    trainer: Trainer
    summaries: Summaries
    posterior: Posterior
    settled: bool  # the posterior lies well inside the last training region
    diagnostics: dict[str, Any]


def fit(engine: Engine, recipe: Recipe) -> Fit:
    model, trainer = engine.model, Trainer(engine, recipe)
    guess = np.log(starting_values(engine, corrected=recipe.logs))[: model.main]
    region: Region = scout(trainer, NormalRegion.first(model, guess)) if recipe.scouting else PaperRegion(model, guess)

    for regions in range(1, _MOST_TRAINING + 1):
        summaries = trainer.train(region, recipe.training, "training")
        chains = Chains(trainer, region, summaries)
        chains.tune()
        last = regions == _MOST_TRAINING
        points = chains.posterior(chains.seen[None]).points
        if last or region.holds(points):
            posterior = chains.sample()
            points = posterior.points
            if (settled := region.holds(points)) or last:
                break
        region = region.around(points)

    diagnostics = {
        "ess": posterior.ess,
        "rhat": posterior.rhat,
        "chains": recipe.chains,
        "steps": chains.steps,
        "thin": recipe.thin,
        "acceptance": chains.accepted / chains.steps / recipe.chains,
        "tolerance": chains.tolerance,
        "statistics": engine.core.statistics,
        "training_simulations": trainer.simulations,
        "training_regions": regions,
    }
    return Fit(trainer, summaries, posterior, settled, diagnostics)


def scout(trainer: Trainer, region: NormalRegion) -> NormalRegion:
    """Small rounds that move and shrink the region until it fits the posterior."""
    main = trainer.engine.model.main
    for _ in range(_MOST_SCOUTING):
        points = trainer.sketch(region, trainer.train(region, trainer.recipe.scouting, "finding the region"))
        before = region.covariance[:main, :main]
        shrinkage = np.linalg.det(spread_of(points[:, :main])) / np.linalg.det(before)
        found = region.holds(points) and shrinkage > 0.07**main
        region = region.around(points)
        if found:
            break
    return region
