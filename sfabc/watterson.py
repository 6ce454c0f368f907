"""Watterson's (1975) estimator, with Hudson's (1990) interval."""

import numpy as np
from scipy import optimize, special

from sfabc.design import Design
from sfabc.errors import InputError
from sfabc.observation import Observation
from sfabc.result import Estimate

_UNKNOWN_POOL = 2000  # genomes; any pool this large looks the same above the floor
_SAMPLED_SITES = 200


def watterson(observation: Observation) -> Estimate:
    design, segregating = observation.design, len(observation.counts)
    length = _visible_length(design)
    if length < 0.5:
        raise InputError("theta needs at least two genomes at most sites")
    # The complete sample that would show as much of the genealogy: its harmonic number is digamma(n) + gamma.
    genomes = optimize.brentq(lambda n: special.digamma(n) + np.euler_gamma - length, 1, 1e9)
    point = (segregating + 0.5) / length

    def solve(count: int, chance: float) -> float:
        return point * np.exp(optimize.brentq(lambda x: at_most(count, point * np.exp(x), genomes) - chance, -20, 40))

    lower = solve(segregating - 1, 0.975) if segregating else 0.0
    return Estimate(*(float(x / design.sites) for x in (segregating / length, lower, solve(segregating, 0.025))))


def at_most(count: int, theta: float, genomes: float) -> float:
    """P(S <= count) for a whole locus.

    The genealogy's length T is distributed as the greatest of n - 1 exponentials, and S <= count when the time G of
    mutation count + 1 exceeds theta T. So the chance is the mean of (1 - exp(-G / theta))^(n - 1) over a gamma
    variable G. Unlike the alternating series, this loses no digits in large samples.
    """
    nodes = np.linspace(-7, 7, 561)  # normal scores of G
    times = special.gammainccinv(count + 1, special.ndtr(-nodes))
    weights = np.exp(-(nodes**2) / 2)
    return float(weights @ (-np.expm1(-times / theta)) ** (genomes - 1) / weights.sum())


def _visible_length(design: Design) -> float:
    """Segregating sites per site and unit of theta: the sum over i of 1 / i x the chance of seeing i copies."""
    if design.cutoff is None or design.depth is None or design.error is None:
        depth = design.genomes if design.depth is None else design.depth[:, 0]
        return float(np.mean(special.digamma(depth) + np.euler_gamma))
    genomes = min(design.genomes[0] or _UNKNOWN_POOL, _UNKNOWN_POOL)
    copies = np.arange(1, genomes)
    chance = copies / genomes * (1 - 4 * design.error[0]) + design.error[0]
    chosen = np.argsort(design.depth[:, 0])[
        ((np.arange(_SAMPLED_SITES) + 0.5) * design.sites / _SAMPLED_SITES).astype(int)
    ]
    depth, cutoff = design.depth[chosen], design.cutoff[chosen]
    seen = special.bdtrc(cutoff - 1, depth, chance) - special.bdtrc(depth - cutoff, depth, chance)
    return float(seen.mean(axis=0) @ (1 / copies))
