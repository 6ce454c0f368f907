"""Sequences as site patterns."""

import dataclasses
import functools
from collections import Counter
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sfabc.counts import GAP, SiteCounts
from sfabc.errors import InputError
from sfabc.substitution import Substitution

MAX_SEQUENCES = 5_000
MAX_CELLS = 25_000_000  # sequences x patterns
_BLOCK = 1 << 20  # bases read at a time


@dataclasses.dataclass(frozen=True, eq=False)
class Alignment:
    """The distinct columns of an alignment. Threads may share one."""

    patterns: NDArray[np.uint8]  # (sequence, pattern): 0-3, or GAP for any missing base
    weights: NDArray[np.float64]  # sites per pattern
    ages: NDArray[np.float64]  # time before the last sample, as a fraction of `span`
    span: float  # from the first sample to the last; 0 for one timepoint

    @classmethod
    def compress(cls, bases: NDArray[np.uint8], times: NDArray[np.float64]) -> Self:
        count, sites = bases.shape
        if not 2 <= count <= MAX_SEQUENCES:
            raise InputError(f"the likelihood methods take from 2 to {MAX_SEQUENCES:,} sequences, not {count:,}")
        tally: Counter[bytes] = Counter()
        for start in range(0, sites, _BLOCK // count):
            columns = np.minimum(bases[:, start : start + _BLOCK // count].T, GAP, order="C")
            tally.update(columns.view(f"V{count}").ravel().tolist())
            if count * len(tally) > MAX_CELLS:
                raise InputError(
                    f"the likelihood methods take up to {MAX_CELLS:,} sequences x distinct columns: use fewer of either"
                )
        if len(tally) > 1:
            tally.pop(bytes([GAP]) * count, None)
        patterns = np.frombuffer(b"".join(tally), np.uint8).reshape(-1, count).T.copy()
        span = float(times.max()) - float(times.min())
        if span == np.inf:
            raise InputError("the times are too far apart to subtract")
        return cls(patterns, np.fromiter(tally.values(), float), (times.max() - times) / (span or 1), span)

    @functools.cached_property
    def counts(self) -> NDArray[np.float64]:
        """Of shape (base, pattern)."""
        return np.array([np.count_nonzero(self.patterns == base, axis=0) for base in range(4)], float)

    @property
    def variable_sites(self) -> int:
        return int(self.weights[np.count_nonzero(self.counts, axis=0) > 1].sum())

    @property
    def shared_sites(self) -> int:
        """The sites at which two sequences can be compared."""
        return int(self.weights[self.counts.sum(axis=0) > 1].sum())

    @property
    def diversity(self) -> float:
        """Differences per site between two sequences, with half a difference added to keep it above 0."""
        depth = self.counts.sum(axis=0)
        unlike = (depth**2 - (self.counts**2).sum(axis=0)) / np.maximum(depth * (depth - 1), 1)
        return float(((unlike * self.weights).sum() + 0.5 / len(self.ages)) / (self.shared_sites + 1))

    def frequencies(self, substitution: Substitution) -> NDArray[np.float64]:
        """Equal, or as observed with one more of each base."""
        if substitution.equal_frequencies:
            return np.full(4, 0.25)
        totals = (self.counts * self.weights).sum(axis=1) + 1
        return totals / totals.sum()


def read_sequences(data: SiteCounts) -> tuple[NDArray[np.uint8], NDArray[np.float64], list[str]]:
    """The bases without the suspect sites, the times and the names."""
    sequences = data.haplotypes
    if sequences is None:
        raise InputError("the likelihood methods need aligned sequences, and these data hold only site counts")
    if data.suspect.all():
        raise InputError("every site is marked as suspect")
    bases = sequences.bases[:, ~data.suspect] if data.suspect.any() else sequences.bases
    return bases, sequences.times, list(sequences.names)
