"""SiteCounts: what every reader returns and every estimator takes."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sfabc.errors import InputError

BASES = "ACGT"
GAP, MISSING, _INVALID = 4, 5, 6  # codes in `Haplotypes.bases`, after A, C, G, T

MAX_TIMEPOINTS = 2_000
MAX_CELLS = 500_000_000  # timepoints x sites, or sequences x sites
MAX_COUNT = 500_000_000  # four counts must add up within 32 bits

_CODES = np.full(256, _INVALID, np.uint8)
for _code, _letters in enumerate(["Aa", "Cc", "Gg", "TtUu", "-", "RYSWKMBDHVNXryswkmbdhvnx?.~"]):
    _CODES[list(_letters.encode())] = _code


@dataclasses.dataclass(frozen=True, eq=False)
class Haplotypes:
    """The sequences behind exact counts. Only the likelihood methods look at them."""

    bases: NDArray[np.uint8]  # (sequence, site): 0-3, GAP or MISSING
    times: NDArray[np.float64]
    names: tuple[str, ...]


class SiteCounts:
    """Counts of A, C, G and T by timepoint and site. Read-only, so threads may share one.

    Args:
        counts: whole numbers of shape (timepoint, site, 4). Four zeros mean that the site is missing at that time.
        times: one distinct number per timepoint, in any order; larger is later.
        genomes: genomes in each pool: one number, or one per timepoint. None is unknown.
        exact: each genome was counted once, as in an alignment. `genomes` then defaults to the greatest depth.
        deletions: counts of deletions, of shape (timepoint, site).
        min_frequency: the threshold under which a variant caller dropped alleles: one number, or one per timepoint.
        contigs: the names of the contigs.
        contig: each site's index into `contigs`.
        positions: each site's 1-based position on its contig.
        suspect: true for each site where the reads show an artefact. Estimators leave those sites out.
        time_unit: the name of the unit of `times`, for results.
        haplotypes: the sequences, if the counts come from an alignment.
        provenance: what a reader has to report, as plain JSON data.
    """

    def __init__(
        self,
        counts: ArrayLike,
        times: ArrayLike,
        genomes: int | Sequence[int | None] | NDArray[np.integer] | None = None,
        *,
        exact: bool = False,
        deletions: ArrayLike | None = None,
        min_frequency: ArrayLike = 0.0,
        contigs: Sequence[str] = ("1",),
        contig: ArrayLike | None = None,
        positions: ArrayLike | None = None,
        suspect: ArrayLike | None = None,
        time_unit: str = "time units",
        haplotypes: Haplotypes | None = None,
        provenance: Mapping[str, Any] | None = None,
    ) -> None:
        table = _whole_numbers("counts", counts)
        if table.ndim != 3 or table.shape[2] != 4 or not table.size:
            raise InputError(f"counts must have the shape (timepoint, site, 4), not {table.shape}")
        timepoints, sites = table.shape[:2]
        check_size(timepoints, sites)
        when = _times(times, timepoints, "timepoint")
        if len(set(when.tolist())) < timepoints:
            raise InputError("times repeat: add up the counts of each time")
        order = np.argsort(when)

        self.counts: NDArray[np.int32] = _frozen(table[order], np.int32)
        self.times: NDArray[np.float64] = _frozen(when[order], np.float64)
        self.exact = bool(exact)
        self.deletions: NDArray[np.int32] = (
            np.broadcast_to(np.int32(0), (timepoints, sites))
            if deletions is None
            else _frozen(_shaped("deletions", _whole_numbers("deletions", deletions), table.shape[:2])[order], np.int32)
        )
        self.genomes = self._pool_sizes(_shaped("genomes", np.array(genomes, object), (timepoints,))[order])
        threshold = _shaped("min_frequency", _numbers("min_frequency", min_frequency), (timepoints,))
        if not np.all((threshold >= 0) & (threshold < 0.5)):
            raise InputError("min_frequency must be a fraction from 0 to under 0.5 (3% is 0.03)")
        self.min_frequency: NDArray[np.float64] = _frozen(threshold[order], np.float64)
        self.contigs = tuple(contigs)
        self.contig: NDArray[np.int32] = _per_site("contig", 0 if contig is None else contig, sites, np.int32)
        if self.contig.min() < 0 or self.contig.max() >= len(self.contigs):
            raise InputError("contig must hold indices into contigs")
        self.positions: NDArray[np.int64] = _per_site(
            "positions", np.arange(1, sites + 1) if positions is None else positions, sites, np.int64
        )
        self.suspect: NDArray[np.bool_] = _per_site("suspect", False if suspect is None else suspect, sites, np.bool_)
        self.time_unit = time_unit
        self.haplotypes = haplotypes
        self.provenance = dict(provenance or {})

    @classmethod
    def from_sequences(
        cls, sequences: Sequence[str], times: ArrayLike, *, names: Sequence[str] | None = None, **details: Any
    ) -> Self:
        """Exact counts from aligned sequences, one time each. Sequences of one time form a pool.

        Gaps and ambiguity codes are missing data. Gaps inside a sequence are also counted in `deletions`.
        """
        if isinstance(sequences, str) or not len(sequences):
            raise InputError("sequences must be a list of aligned strings")
        labels = tuple(f"sequence {i + 1}" for i in range(len(sequences))) if names is None else tuple(names)
        if len(labels) != len(sequences):
            raise InputError(f"there are {len(labels)} names for {len(sequences)} sequences")
        when = _times(times, len(sequences), "sequence")
        distinct, pool = np.unique(when, return_inverse=True)
        check_size(len(distinct), len(sequences[0]))
        bases = _encode(sequences, labels)
        tally = np.empty((len(distinct), bases.shape[1], 5), np.int32)
        for t in range(len(distinct)):
            members = bases[pool == t]
            for code in range(5):
                tally[t, :, code] = np.count_nonzero(members == code, axis=0)
        return cls(
            tally[..., :4],
            distinct,
            np.bincount(pool),
            exact=True,
            deletions=tally[..., GAP],
            haplotypes=Haplotypes(_frozen(bases, np.uint8), _frozen(when.copy(), np.float64), labels),
            **details,
        )

    @property
    def depth(self) -> NDArray[np.int32]:
        """A + C + G + T, of shape (timepoint, site)."""
        return np.einsum("tsb->ts", self.counts)

    @property
    def sites(self) -> int:
        return self.counts.shape[1]

    @property
    def last_positions(self) -> NDArray[np.int64]:
        """The highest position on each contig, or 0 where it has no site."""
        last = np.zeros(len(self.contigs), np.int64)
        np.maximum.at(last, self.contig, self.positions)
        return last

    def replace(self, **changes: Any) -> Self:
        """A copy with some of the constructor's arguments changed."""
        return type(self)(**{**vars(self), **changes})

    def select(self, sites: ArrayLike | slice) -> Self:
        """A copy with only these sites, given as a mask, as indices from 0, or as a slice."""
        keep = sites if isinstance(sites, slice) else np.asarray(sites)
        if (isinstance(keep, np.ndarray) and not keep.size) or not self.positions[keep].size:
            raise InputError("no site is left")
        return self.replace(
            counts=self.counts[:, keep],
            deletions=self.deletions[:, keep],
            contig=self.contig[keep],
            positions=self.positions[keep],
            suspect=self.suspect[keep],
            haplotypes=self.haplotypes
            and dataclasses.replace(self.haplotypes, bases=_frozen(self.haplotypes.bases[:, keep], np.uint8)),
        )

    def __repr__(self) -> str:
        kind = "exact counts" if self.exact else "read counts"
        return f"<SiteCounts: {kind}, {len(self.times)} timepoints x {self.sites:,} sites>"

    def _pool_sizes(self, given: NDArray[Any]) -> tuple[int | None, ...]:
        sizes = [None if n is None else int(_whole_numbers("genomes", n)) for n in given]
        if 0 in sizes:
            raise InputError("a pool must hold at least one genome")
        if not self.exact:
            return tuple(sizes)
        deepest = (self.depth + self.deletions).max(axis=1).tolist()
        if any(n is not None and n < d for n, d in zip(sizes, deepest, strict=True)):
            raise InputError("exact counts cannot add up to more than the number of genomes")
        return tuple(max(d, 1) if n is None else n for n, d in zip(sizes, deepest, strict=True))


def check_size(timepoints: int, sites: int) -> None:
    """Refuse a table before it is allocated."""
    if timepoints > MAX_TIMEPOINTS:
        raise InputError(f"{timepoints:,} timepoints are more than the limit of {MAX_TIMEPOINTS:,}: round the dates")
    if timepoints * sites > MAX_CELLS:
        raise InputError(f"{timepoints:,} timepoints x {sites:,} sites are more than the limit of {MAX_CELLS:,}")


def _encode(sequences: Sequence[str], names: Sequence[str]) -> NDArray[np.uint8]:
    length = len(sequences[0])
    if not 0 < len(sequences) * length <= MAX_CELLS:
        raise InputError(f"an alignment must hold from 1 to {MAX_CELLS:,} bases, not {len(sequences) * length:,}")
    bases = np.empty((len(sequences), length), np.uint8)
    for row, sequence, name in zip(bases, map(str, sequences), names, strict=True):
        if len(sequence) != length:
            raise InputError(
                f"sequences differ in length: {name!r} has {len(sequence):,} columns and {names[0]!r} has {length:,}; "
                "align them first"
            )
        row[:] = _CODES[np.frombuffer(sequence.encode("ascii", "replace"), np.uint8)]
        if row.max() == _INVALID or not sequence.isascii():
            column = next(i for i, letter in enumerate(sequence) if row[i] == _INVALID or not letter.isascii())
            raise InputError(f"{name!r} has {sequence[column]!r} in column {column + 1}, which is no nucleotide code")
        # A gap at either end is a stretch that was not sequenced, not a deletion.
        row[: length - len(sequence.lstrip("-"))] = MISSING
        row[len(sequence.rstrip("-")) :] = MISSING
    return bases


def _numbers(name: str, values: Any) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be a regular array of numbers") from None
    if array.dtype.kind not in "iuf" or (array.dtype.kind == "f" and not np.isfinite(array).all()):
        raise InputError(f"{name} must be finite numbers")
    return array


def _whole_numbers(name: str, values: Any) -> NDArray[Any]:
    array = _numbers(name, values)
    fractional = array.dtype.kind == "f" and np.any(array != np.rint(array))
    if fractional or (array.size and not 0 <= array.min() <= array.max() <= MAX_COUNT):
        raise InputError(f"{name} must be whole numbers from 0 to {MAX_COUNT:,}")
    return array


def _times(times: ArrayLike, count: int, per: str) -> NDArray[np.float64]:
    when = _numbers("times", times).astype(np.float64)
    if when.shape != (count,):
        raise InputError(f"times must have one number per {per}: expected {count}, found {when.size}")
    return when


def _shaped(name: str, array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if array.ndim and array.shape != shape:
        raise InputError(f"{name} must have the shape {shape}, not {array.shape}")
    return np.broadcast_to(array, shape)


def _per_site(name: str, values: ArrayLike, sites: int, dtype: type) -> NDArray[Any]:
    return _shaped(name, np.array(values, dtype), (sites,))


def _frozen(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    """`array` must be ours, not the caller's."""
    array = np.ascontiguousarray(array, dtype)
    array.flags.writeable = False
    return array
