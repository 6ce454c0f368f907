"""The size of a small pool, from the steps in its allele frequencies: n genomes allow only multiples of 1 / n."""

import numpy as np

from sfabc.arrays import Floats, Ints

_SIZES = np.arange(4, 101)[:, None]
_HIGHEST = 0.3  # above this frequency, the noise of sampling reads blurs the steps
_STRAY = 0.1  # the share of alleles that may be artefacts
_MOST_ALLELES = 2000
_MOST_PER_STEP = 2.0
_DECISIVE = 4.5  # a log likelihood ratio


def read_off(counts: Ints, cutoff: Ints, error: Floats, given: Ints) -> Ints:
    """`given`, with sizes for those of its zeros that counts of shape (pool, variable site, state) settle."""
    unknown = np.flatnonzero(given == 0)
    ratios = np.array([_log_ratios(counts[t], cutoff[t], error[t]) for t in unknown])
    sizes = np.where(ratios.max(axis=1) > _DECISIVE, _SIZES[ratios.argmax(axis=1), 0], 0)
    # Pools are often of one size, and together can show what none does alone.
    together = ratios.sum(axis=0)
    if together.max() > _DECISIVE + max(len(unknown) - 3, 0):
        sizes[(sizes == 0) & (ratios[:, together.argmax()] > 0)] = _SIZES[together.argmax(), 0]
    genomes = given.copy()
    genomes[unknown] = sizes
    return genomes


def _log_ratios(counts: Ints, cutoff: Ints, error: float) -> Floats:
    """For each size, the log likelihood ratio over a large pool."""
    site, state = np.nonzero((counts > 0) & (counts <= _HIGHEST * counts.sum(axis=1, keepdims=True)))
    if not site.size:
        return np.zeros(len(_SIZES))
    step = -(-len(site) // _MOST_ALLELES)
    depth = counts[site[::step]].sum(axis=1)
    frequency = counts[site, state][::step] / depth
    lowest = np.minimum((cutoff[site[::step]] - 0.5) / depth, _HIGHEST / 2)

    def near(copies: Floats) -> Floats:
        mean = copies / _SIZES + error
        variance = mean * (1 - mean) / depth
        return np.exp(-((frequency - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance) / copies

    # Either way alleles follow the neutral spectrum, 1 / frequency, from the cutoff up.
    below = np.maximum(np.floor(frequency * _SIZES), 1)
    span = np.log(_HIGHEST / lowest)
    copies = np.arange(1, 1 + _HIGHEST * _SIZES.max())
    typical, noise = np.median(lowest), np.sqrt(copies / _SIZES / np.median(depth))
    passing = (1 + np.tanh(0.8 * (copies / _SIZES + error - typical) / noise)) / 2 * (copies <= _HIGHEST * _SIZES)
    stepped = (near(below) + near(below + 1)) / (passing / copies).sum(axis=1, keepdims=True).clip(0.1)
    # Mutations on one branch share a frequency, so an allele counts for less the longer such branches are.
    weight = 1 / (1 + len(site) / span.mean() * frequency) * step
    terms = np.log(_STRAY + (1 - _STRAY) * stepped * frequency * span) * np.minimum(weight, 1)
    # One very long branch can still hold many of the alleles, so no one step may say too much.
    place = np.arange(len(_SIZES))[:, None] * _SIZES.max() + np.rint(frequency * _SIZES).astype(int)
    by_step = np.bincount(place.ravel(), terms.ravel(), _SIZES.size * _SIZES.max()).reshape(len(_SIZES), -1)
    return np.minimum(by_step, _MOST_PER_STEP).sum(axis=1)
