"""Sets up the genealogy sampler and runs it until its chains agree."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sfabc.errors import InputError, whole
from sfabc.likelihood._sampler import CATEGORIES, COLUMNS, MOST_LEVELS, Genealogy, Sampler
from sfabc.likelihood.alignment import Alignment
from sfabc.posterior import MAX_RHAT, MIN_ESS, convergence, summarise
from sfabc.priors import Prior
from sfabc.result import Notice
from sfabc.running import Workers
from sfabc.substitution import Substitution

CLOCKS = ("strict", "relaxed")
CHAINS = 4
BURN_IN = 0.2
MAX_BYTES = 8 * 10**9

# Work is counted in nodes x patterns x rate categories, not in seconds, so that a seed fixes the result.
FIRST_SWEEPS = 400, 1_500  # the more where they are cheap
FIRST_WORK = 4 * 10**6
MOST_SWEEPS = 200_000
MOST_WORK = 10**10  # per chain
BATCH_WORK = 10**7

SATURATED = 2.0  # substitutions per site from the root to the last tip
SMALL_SPREAD = 0.3  # about a twofold difference between lineages


class Parameter(NamedTuple):
    start: float  # a logarithm
    prior: Prior
    decay: float = 0.0  # multiplies the prior by exp(-decay x value)


def fixed(value: float) -> Parameter:
    x = math.log(value)
    return Parameter(x, Prior(lower=x, upper=x))


def exponential(mean: float, low: float, high: float) -> Parameter:
    return Parameter(math.log(mean), Prior.uniform(low, high), 1 / mean)


# BEAST's usual priors.
KAPPA = Parameter(1.0, Prior(mean=1.0, precision=1.25**-2, lower=math.log(0.01), upper=math.log(1000)))
GAMMA_SHAPE = exponential(0.5, 0.02, 100)


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """N and mu are in units of the alignment's span."""

    alignment: Alignment
    substitution: Substitution
    size: Parameter
    mu: Parameter
    spread: Parameter | None = None  # of the branches' rates; None is a strict clock

    @property
    def relaxed(self) -> bool:
        return self.spread is not None

    @property
    def parameters(self) -> dict[str, Parameter]:
        kappa = KAPPA if self.substitution.has_kappa else fixed(1)
        if self.substitution.family == "F84":  # under 1, a rate could be negative
            kappa = kappa._replace(prior=dataclasses.replace(kappa.prior, lower=0.0))
        return {
            "N": self.size,
            "mu": self.mu,
            "kappa": kappa,
            "gamma_shape": GAMMA_SHAPE if self.substitution.gamma else fixed(1),
            "rate_spread": self.spread or fixed(1),
        }

    @property
    def free(self) -> list[str]:
        return [name for name, (_, prior, _) in self.parameters.items() if prior.lower < prior.upper]

    @property
    def work(self) -> int:
        """Of one sweep. A node costs as much as some dozens of patterns before it has any."""
        sequences, patterns = self.alignment.patterns.shape
        return sequences * (patterns * (CATEGORIES if self.substitution.gamma else 1) + 50) * (1 + self.relaxed)

    def check_memory(self, chains: int) -> None:
        needed = chains * self.alignment.patterns.size * 8 * (8 + 12 * (CATEGORIES if self.substitution.gamma else 1))
        if needed > MAX_BYTES:
            raise InputError(
                f"the sampler would need {needed / 1e9:.1f} GB, over its limit of {MAX_BYTES / 1e9:g} GB: "
                "use fewer sequences or sites, less heating, or a model without +G"
            )

    def sampler(self, seed: int, stream: int, heating: int = 0) -> Sampler:
        return Sampler(self.alignment, self.substitution, self.parameters, self.relaxed, 1 + heating, seed, stream)


@dataclasses.dataclass(frozen=True, eq=False)
class Run:
    draws: dict[str, NDArray[np.float64]]  # (chain, draw), after the burn-in
    best: Genealogy
    warnings: list[Notice]
    diagnostics: dict[str, Any]
    settings: dict[str, Any]

    @property
    def saturated(self) -> bool:
        return any(notice.code == "saturated" for notice in self.warnings)


def advance(samplers: Sequence[Sampler], sweeps: int, work: int, workers: Workers, stage: str) -> NDArray[np.float64]:
    """Draws of shape (chain, sweep, column), made in batches that last a fraction of a second."""
    batch = max(1, BATCH_WORK // work)
    parts = []
    for done in range(0, sweeps, batch):
        size = min(batch, sweeps - done)
        parts.append(workers.map(lambda job: job[0].run(job[1]), [(sampler, size) for sampler in samplers]))
        workers.report(stage, (done + size) / sweeps)
    return np.concatenate(parts, axis=1)


def sample(model: Model, heating: int, seed: int, workers: Workers) -> Run:
    """`heating` is the number of heated chains beside each cold one."""
    heating = whole("heating", heating, 0, MOST_LEVELS - 1)
    model.check_memory(CHAINS * (1 + heating))
    samplers = workers.map(lambda chain: model.sampler(seed, chain, heating), range(CHAINS))
    work = model.work * (1 + heating)
    sweeps = int(np.clip(FIRST_WORK // work, *FIRST_SWEEPS))
    most = min(max(MOST_WORK // work, sweeps), MOST_SWEEPS)
    trace = np.empty((CHAINS, 0, len(COLUMNS)))
    while True:
        more = advance(samplers, sweeps - trace.shape[1], work, workers, f"sampling to {sweeps:,} sweeps")
        trace = np.concatenate([trace, more], axis=1)
        draws = dict(zip(COLUMNS, np.moveaxis(trace[:, int(BURN_IN * sweeps) :], 2, 0), strict=True))
        ess, rhat = _diagnose(model, draws)
        converged = min(ess.values()) >= MIN_ESS and max(rhat.values()) < MAX_RHAT
        if converged or sweeps == most:
            break
        sweeps = min(int(sweeps * min(max(MIN_ESS / max(min(ess.values()), 1), 1.25), 2)), most)

    diagnostics: dict[str, Any] = {"ess": ess, "rhat": rhat, "sweeps": sweeps}
    diagnostics["patterns"] = len(model.alignment.weights)
    diagnostics |= {name: summarise(draws[name]) for name in [*model.free, "tree_length"] if name not in ("N", "mu")}
    if heating:
        diagnostics["temperatures"] = np.mean([sampler.temperatures() for sampler in samplers], axis=0).tolist()
        diagnostics["swap_rates"] = np.mean([sampler.swap_rates() for sampler in samplers], axis=0).tolist()
    warnings = []
    if model.alignment.variable_sites and np.mean(draws["depth"] > SATURATED) > 0.5:
        message = "the sequences are as unlike as unrelated ones, so theta has no upper bound: check the alignment"
        warnings.append(Notice("saturated", message))
    if not converged:
        message = (
            f"after {sweeps:,} sweeps the least ESS is {min(ess.values()):.0f} and the greatest R-hat is "
            f"{max(rhat.values()):.3f}, where {MIN_ESS} and {MAX_RHAT} are wanted: try heating, or fewer sequences"
        )
        warnings.append(Notice("not-converged", message))
    best = max((sampler.genealogy(best=True) for sampler in samplers), key=lambda tree: tree.log_likelihood)
    diagnostics |= {"best_log_likelihood": best.log_likelihood, "best_tree_length": float(best.length.sum())}
    settings = {"method": "likelihood", "clock": CLOCKS[model.relaxed], "substitution": str(model.substitution)}
    return Run(draws, best, warnings, diagnostics, settings | {"heating": heating, "chains": CHAINS, "seed": seed})


def _diagnose(model: Model, draws: dict[str, NDArray[np.float64]]) -> tuple[dict[str, float], dict[str, float]]:
    """ESS and R-hat of what is reported. Theta's curve is made of the areas, which mix more slowly than theta."""
    watched = {name: draws[name] for name in model.free if name in ("N", "mu") and model.alignment.span}
    watched |= {"theta": draws["N"] * draws["mu"], "tree_length": draws["tree_length"]}
    if not model.alignment.span:
        watched["area"] = draws["area"]
    results = {name: convergence(np.log(values)) for name, values in watched.items()}
    return {name: ess for name, (ess, _) in results.items()}, {name: rhat for name, (_, rhat) in results.items()}


def rate_variation(spreads: NDArray[np.float64], weights: NDArray[np.float64] | None = None) -> list[Notice]:
    """A warning, if the posterior all but rules out a small spread."""
    if np.average(spreads < SMALL_SPREAD, weights=weights) >= 0.05:
        return []
    message = (
        f"lineages differ in rate (coefficient of variation near {np.median(spreads):.2g}); intervals allow for it"
    )
    return [Notice("rate-variation", message)]
