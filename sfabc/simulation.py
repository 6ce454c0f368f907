"""The public simulator: counts, sequences and trees."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sfabc._core import MAX_BLOCKS, MAX_GENOMES, Core
from sfabc.arrays import Floats, Ints
from sfabc.counts import MAX_CELLS, MAX_COUNT, MAX_TIMEPOINTS, SiteCounts, check_size
from sfabc.design import EQUAL, Design, parameter_rows
from sfabc.errors import InputError, between, one_of, positive, whole
from sfabc.running import choose_seed
from sfabc.substitution import Substitution

RATE_PATTERNS = {"independent": 0.0, "correlated": 0.5, "even": -1.0}
_LETTERS = np.frombuffer(b"ACGT-", np.uint8)


@dataclasses.dataclass(frozen=True, eq=False)
class Simulation:
    """One simulated dataset. Sequences are in order of time, and named so that `sfabc.read` finds their times."""

    data: SiteCounts
    names: tuple[str, ...]
    sequences: tuple[str, ...] = dataclasses.field(repr=False)
    adjusted_theta: float  # 2 N mu at the last sample, times the length-weighted mean rate of the branches
    seed: int
    _tree: dict[str, Any] | None = dataclasses.field(repr=False)

    def fasta(self) -> str:
        return "".join(f">{name}\n{sequence}\n" for name, sequence in zip(self.names, self.sequences, strict=True))

    def newick(self, lengths: str = "time") -> str:
        """The genealogy, with branch lengths in "time" or in expected "substitutions" per site."""
        if self._tree is None:
            raise InputError("with several blocks there is no single tree")
        parent, tip = self._tree["parent"], self._tree["tip"]
        length = self._tree[one_of("lengths", lengths, ("time", "substitutions"))]
        children: list[list[str]] = [[] for _ in parent]
        for node, above in enumerate(parent):
            text = f"({','.join(children[node])})" if children[node] else self.names[tip[node]]
            children[node] = []
            if above >= 0:
                children[above].append(f"{text}:{length[node]:.10g}")
        return text + ";"


def simulate(
    *,
    N: ArrayLike = 3000,
    mu: ArrayLike = 1e-5,
    times: ArrayLike = (0, 400, 800),
    genomes: ArrayLike = 40,
    sites: int = 750,
    substitution: str = "JC69",
    kappa: float | None = None,
    gamma_shape: float | None = None,
    frequencies: Sequence[float] | None = None,
    growth: float = 0.0,
    blocks: int = 1,
    deletion_ratio: float = 0.0,
    spread: float = 1.0,
    rate_pattern: str = "independent",
    depth: int | None = None,
    error_rate: float = 0.0,
    seed: int | None = None,
) -> Simulation:
    """A haploid serial sample. The defaults are the design of Wu & Rodrigo; see docs/simulation.md."""
    seed = choose_seed(seed)
    when = _by_timepoint("times", times, None)
    if np.any(np.diff(when) <= 0):
        raise InputError("times must increase")
    pools = np.array([whole("genomes", n, 1, MAX_GENOMES) for n in _by_timepoint("genomes", genomes, when).tolist()])
    sizes = np.array([positive("N", n) for n in _by_timepoint("N", N, when)])
    rates = np.array([positive("mu", rate) for rate in _by_timepoint("mu", mu, when)])
    check_size(len(when), whole("sites", sites, 1, MAX_CELLS))
    if pools.sum() * max(sites, 4 * len(when)) > MAX_CELLS:
        raise InputError(f"genomes x sites (or x 4 timepoints) is more than the limit of {MAX_CELLS:,}")
    if between("growth x the time span", growth * (when[-1] - when[0]), -100, 100) and np.ptp(sizes):
        raise InputError("give either growth or one N per timepoint")
    if depth is None and error_rate:
        raise InputError("error_rate needs a depth: sequences themselves have no errors")
    design, others = _mutation_model(when, pools, sites, substitution, kappa, frequencies, gamma_shape)
    if between("deletion_ratio", deletion_ratio, 0, 100):
        design = dataclasses.replace(design, states=5)
    others |= {
        "growth": between("growth", growth, -1e300, 1e300),
        "blocks": whole("blocks", blocks, 1, MAX_BLOCKS),
        "deletion_ratio": deletion_ratio,
        "slow_ratio": 1 / between("spread", spread, 1, math.inf),
        "inherit": RATE_PATTERNS[one_of("rate_pattern", rate_pattern, RATE_PATTERNS)],
    }

    bases = np.empty((pools.sum(), sites), np.uint8)
    parameters = parameter_rows(design, sizes * np.exp(growth * (when - when[-1])), rates, others)
    drawn = Core(design).simulate(parameters, seed, 0, bases)
    dates = np.repeat(when.astype(float), pools)
    names = tuple(f"s{i + 1}_{np.format_float_positional(date, trim='-')}" for i, date in enumerate(dates))
    sequences = tuple(row.tobytes().decode() for row in _LETTERS[bases[::-1]])
    data = SiteCounts.from_sequences(sequences, dates, names=names)
    if depth is not None:
        data = _reads(data, whole("depth", depth, 1, MAX_COUNT), between("error_rate", error_rate, 0, 0.5), seed)
    tree = _dated_tree(drawn, when, rates) if blocks == 1 else None
    return Simulation(data, names, sequences, 2 * sizes[-1] * rates[-1] * drawn["mean_rate"], seed, tree)


def evolve(
    parent: ArrayLike,
    length: ArrayLike,
    *,
    sites: int,
    substitution: str = "JC69",
    kappa: float | None = None,
    frequencies: Sequence[float] | None = None,
    gamma_shape: float | None = None,
    seed: int,
    stream: int = 0,
) -> NDArray[np.uint8]:
    """Bases (leaf, site) along a given tree. Nodes come before their parents; lengths are substitutions per site."""
    above = np.asarray(parent)
    if np.any(above[:-1] <= np.arange(len(above) - 1)) or above.max() >= len(above) or np.min(length) < 0:
        raise InputError("each node must come before its parent, and no branch may be negative")
    design, others = _mutation_model(np.zeros(1), np.ones(1), sites, substitution, kappa, frequencies, gamma_shape)
    bases = np.empty((len(above) - len(set(above[:-1].tolist())), sites), np.uint8)
    Core(design).evolve(parameter_rows(design, 1.0, 1.0, others), above, length, bases, seed, stream)
    return bases


def _by_timepoint(name: str, values: ArrayLike, times: Floats | None) -> Floats:
    array = np.atleast_1d(values)
    if array.ndim > 1 or array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise InputError(f"{name} must be a number or a list of numbers")
    if times is None:
        whole("the number of times", len(array), 1, MAX_TIMEPOINTS)
        return array
    if len(array) not in (1, len(times)):
        raise InputError(f"{name} must be one number or {len(times)}, one per timepoint")
    return np.broadcast_to(array, times.shape)


def _mutation_model(
    times: Floats,
    genomes: Floats | Ints,
    sites: int,
    substitution: str,
    kappa: float | None,
    frequencies: Sequence[float] | None,
    gamma_shape: float | None,
) -> tuple[Design, dict[str, float]]:
    model = Substitution.parse(substitution)
    pi = EQUAL if frequencies is None else [between("a base frequency", f, 1e-4, 1) for f in frequencies]
    if len(pi) != 4 or abs(sum(pi) - 1) > 0.01:
        raise InputError("frequencies must be four numbers, for A, C, G and T, that add up to 1")
    if model.equal_frequencies and np.ptp(pi) > 1e-9:
        raise InputError(f"{model.family} has equal base frequencies: choose substitution HKY or F84")
    if not model.has_kappa and kappa not in (None, 1):
        raise InputError("JC69 has no kappa: choose substitution K80, HKY or F84")
    if (model.has_kappa and kappa is None) or (model.gamma and gamma_shape is None):
        raise InputError(f"{model} needs {'kappa' if model.has_kappa and kappa is None else 'gamma_shape'}")
    design = Design(
        times.astype(float),
        genomes.astype(np.int32),
        np.arange(len(times), dtype=np.int32),
        np.array([sites], np.int32),
        frequencies=tuple(f / sum(pi) for f in pi),
        f84=model.family == "F84",
    )
    return design, {
        "kappa": 1.0 if kappa is None else between("kappa", kappa, 1e-6, 1e6),
        "gamma_shape": 0.0 if gamma_shape is None else between("gamma_shape", gamma_shape, 1e-3, 1e9),
    }


def _reads(pools: SiteCounts, depth: int, error_rate: float, seed: int) -> SiteCounts:
    """Every read at every site, errors included, where the estimators' simulations keep only what passes a cutoff."""
    counts = np.concatenate([pools.counts, pools.deletions[..., None]], axis=2).astype(float)
    counts[..., :4] += error_rate / 3 * (pools.depth[..., None] - 4 * counts[..., :4])
    counts[..., 4] += counts.sum(axis=2) == 0
    reads = np.random.default_rng(seed).multinomial(depth, counts / counts.sum(axis=2, keepdims=True))
    return SiteCounts(reads[..., :4], pools.times, pools.genomes, deletions=reads[..., 4])


def _dated_tree(drawn: dict[str, Any], times: Floats, rates: Floats) -> dict[str, Any]:
    parent, height = drawn["parent"], drawn["height"]
    knots = np.concatenate([[0], np.cumsum((rates[1:] * np.diff(times))[::-1])])
    age = np.interp(height, knots, times[-1] - times[::-1]) + np.maximum(height - knots[-1], 0) / rates[0]
    is_tip = np.bincount(parent[:-1], minlength=len(parent)) == 0
    return {
        "parent": parent.tolist(),
        "tip": (is_tip.sum() - np.cumsum(is_tip)).tolist(),
        "time": age[parent] - age,
        "substitutions": drawn["length"],
    }
