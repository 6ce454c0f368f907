"""How many reads it takes to believe an allele, judged from the reads themselves."""

import dataclasses

import numpy as np

from sfabc.arrays import Floats, Ints

FLOOR = 0.02  # under this, real sequencers make more false alleles than a population has true ones
FLOOR_OVER_ERROR = 6  # errors differ between sites, so the floor keeps well clear of their mean
HIGHEST_CUTOFF = 0.35  # of the depth; shallower sites cannot show an allele, and count as missing
_SAMPLED_SITES = 50_000


@dataclasses.dataclass(frozen=True, eq=False)
class Noise:
    error: Floats  # by timepoint: the chance of one particular wrong base
    floor: Floats  # by timepoint
    cutoff: Ints  # (timepoint, site)


def assess(counts: Ints, depth: Ints, called_at: Floats, floor: float | None, error_rate: float | None) -> Noise:
    """The error rate, floor and cutoffs for counts of shape (timepoint, site, state)."""
    step = -(-counts.shape[1] // _SAMPLED_SITES)
    minor = np.sort(counts[:, ::step, :4], axis=2)[..., :3]
    sampled = np.maximum(depth[:, ::step, None], 1)
    if error_rate is None:
        error = np.array([_error(m, d) for m, d in zip(minor, sampled, strict=True)])
    else:
        error = np.full(len(counts), error_rate / 3)
    frequency = minor / sampled
    if floor is None:
        floors = np.maximum(np.maximum(FLOOR, FLOOR_OVER_ERROR * error), _unstated_threshold(frequency))
    else:
        floors = np.full(len(counts), floor)
    floors = np.minimum(np.maximum(floors, called_at), HIGHEST_CUTOFF - 0.01)

    # Random errors may add a few alleles for every thousand true ones, or a tenth of an allele in all.
    alleles = step * np.count_nonzero((frequency >= np.maximum(floors, 0.05)[:, None, None]) & (minor > 4))
    chance = (0.1 + 0.003 * alleles) / (3 * depth.size)
    cutoff = np.array([_cutoffs(*row, chance) for row in zip(depth, error, floors, strict=True)], np.int32)
    return Noise(error, floors, cutoff)


def _error(minor: Ints, depth: Ints) -> float:
    """The mean frequency of the alleles that errors can explain. True rare variants make it slightly high."""
    error = 0.02
    for _ in range(4):
        mean = depth * error
        noise = minor < np.maximum(mean + 4 * np.sqrt(mean) + 2, depth * error * FLOOR_OVER_ERROR)
        error = float((minor * noise).sum() / max((depth * noise).sum(), 1))
    return error


def _unstated_threshold(frequency: Floats) -> float:
    """Where many alleles were listed and none is rare, a caller has cut them off."""
    listed = frequency[frequency > 0]
    return float(listed.min()) * (1 - 1e-9) if listed.size >= 20 and listed.min() <= 0.11 else 0.0


def _cutoffs(depth: Ints, error: float, floor: float, chance: float) -> Ints:
    """At each depth, the fewest reads that pass the floor and that errors reach with at most this chance."""
    reads = np.arange(1, 200)
    # P(Poisson(m) >= k) is near m^k e^-m / k! / (1 - m / (k + 1)); bisect for the m at which that equals `chance`.
    log_factorial = np.cumsum(np.log(reads))
    low, high = np.full(len(reads), -40.0), np.log(reads.astype(float))
    for _ in range(20):
        middle = (low + high) / 2
        mean = np.exp(middle)
        safe = reads * middle - mean - log_factorial - np.log1p(-mean / (reads + 1)) < np.log(chance)
        low, high = np.where(safe, middle, low), np.where(safe, high, middle)
    expected = depth * error
    rare = np.where(expected < np.exp(low[-1]), 1 + np.searchsorted(np.exp(low), expected), 1.7 * expected)
    return np.maximum(rare, np.ceil(depth * floor - 1e-9)).astype(np.int32)
