"""Datasets at Kuhner's design: msprime's genealogies, with rates and mutations drawn here in NumPy."""

import dataclasses
import math

import numpy as np

from sfabc.counts import SiteCounts
from tests import truth

THETAS = (0.002, 0.01, 0.1008)
KAPPA = 4.0  # a ratio of transitions to transversions of 2


@dataclasses.dataclass(frozen=True)
class Dataset:
    sequences: list[str]
    times: np.ndarray
    adjusted: float  # theta weighted by the share of this genealogy that is fast
    length: float  # of the genealogy, in expected substitutions per site

    def counts(self):
        return SiteCounts.from_sequences(self.sequences, self.times)

    def fasta(self):
        return "".join(
            f">s{i}_{time}\n{row}\n" for i, (row, time) in enumerate(zip(self.sequences, self.times, strict=True))
        )


def fast_branches(rng, tree, rates):
    """Whether the branch above each node is fast. `rates` is "independent", "correlated" or "even"."""
    nodes = tree.preorder()
    fast = rng.random(len(nodes)) < 0.5
    if rates == "even":
        fast[nodes[1:]] = rng.permutation(len(nodes) - 1) % 2
    elif rates == "correlated":
        for node in nodes[1:]:
            if rng.random() < 0.5:
                fast[node] = fast[tree.parent(node)]
    return fast


def mutate(rng, bases, distance):
    """Kimura's model. With bases A, C, G, T = 0-3, a transition flips bit 1 and a transversion flips bit 0."""
    slow = math.exp(-4 * distance / (KAPPA + 2))
    transition = 0.25 + 0.25 * slow - 0.5 * math.exp(-2 * distance * (KAPPA + 1) / (KAPPA + 2))
    transversion = 0.25 - 0.25 * slow
    edges = np.cumsum([transversion, transition, transversion])
    return bases ^ ((np.searchsorted(edges, rng.random(len(bases))) + 1) % 4)


def evolve(rng, tree, distance, sites):
    """Bases of shape (tip, site), given the substitutions per site above each node."""
    bases = {tree.root: rng.integers(4, size=sites)}
    for node in tree.preorder()[1:]:
        bases[node] = mutate(rng, bases[tree.parent(node)], distance[node])
    return np.array([bases[tip] for tip in range(tree.num_samples())], np.uint8)


def dataset(seed, theta=0.1008, spread=1, rates="independent", genomes=10, sites=2000, times=(0,)):
    """Fast branches mutate `spread` times as often as slow ones, with a mean of 1. Times are in units of N."""
    rng = np.random.default_rng(seed)
    tree = truth.genealogy(seed, N=1, times=times, genomes=genomes, sites=1).first()
    slow = 2 / (1 + spread)
    rate = np.where(fast_branches(rng, tree, rates), 2 - slow, slow)
    span = np.array([tree.branch_length(node) for node in range(len(rate))])
    distance = span * rate * theta / 2
    rows = [row.tobytes().decode() for row in np.frombuffer(b"ACGT", np.uint8)[evolve(rng, tree, distance, sites)]]
    return Dataset(rows, np.repeat(times, genomes), float(2 * distance.sum() / span.sum()), float(distance.sum()))


def peer_datasets(count):
    """The datasets that LAMARC is run on: a strict clock at each theta in turn, the highest first."""
    return [dataset(100_000 + i, THETAS[-1 - i % 3]) for i in range(count)]
