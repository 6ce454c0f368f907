"""What each format's reader returns: the sites that one file lists for one sample."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sfabc.counts import MAX_COUNT
from sfabc.errors import InputError
from sfabc.readers.options import MAX_POSITION

UNNAMED = ""  # the contig of a table without a contig column
UNKNOWN = 4  # a base code

Keys = NDArray[np.int64]  # a site is one number: the index of its contig << 32 | its position

BASE_CODES = bytes("ACGT".find(chr(byte).upper().replace("U", "T")[0]) % 5 for byte in range(256))


@dataclasses.dataclass
class Pool:
    path: str
    contigs: list[str]
    keys: Keys
    counts: NDArray[np.int32]  # (site, 5): A, C, G, T and deletions
    sample: str | None = None
    time: tuple[str, int] | None = None  # as written in a table's time column, with its first line
    reference: NDArray[np.uint8] | None = None  # the base code of each site
    lengths: dict[str, int] = dataclasses.field(default_factory=dict)  # by contig, from the file's header
    variants_only: bool = False
    called: bool = False  # a variant caller has dropped the rare alleles
    evidence: tuple[NDArray[np.int64], NDArray[Any]] | None = None  # rows, and their reads by (strand, zone, base)
    reads: dict[str, int] | None = None  # how many were counted, and how many dropped for each reason
    notices: list[dict[str, str]] = dataclasses.field(default_factory=list)


def notice(code: str, message: str) -> dict[str, str]:
    return {"code": code, "message": message}


def site_keys(contig: Any, positions: Any) -> Keys:
    return np.asarray(contig, np.int64) << 32 | np.asarray(positions, np.int64)


def positions_of(keys: Keys) -> Keys:
    return keys & 0xFFFFFFFF


def site_name(contigs: list[str], key: int) -> str:
    return f"{contigs[key >> 32]}:{key & 0xFFFFFFFF}".removeprefix(":")


def require(good: NDArray[np.bool_], lines: NDArray[Any], cause: str) -> None:
    """Stops at the first row that is not good."""
    if not good.all():
        raise InputError(cause, line=int(lines[np.argmin(good.reshape(len(lines), -1).all(axis=1))]))


def checked_keys(contig: NDArray[Any], positions: NDArray[np.float64], lines: NDArray[Any]) -> Keys:
    require(positions != 0, lines, "position 0: positions start at 1 (for a site table, see --zero-based)")
    good = (positions >= 1) & (positions <= MAX_POSITION) & (positions == np.floor(positions))
    require(good, lines, f"a position must be a whole number from 1 to {MAX_POSITION:,}")
    return site_keys(contig, positions)


def checked_counts(values: NDArray[np.float64], lines: NDArray[Any]) -> NDArray[np.int32]:
    require(~(values < 0), lines, "a count is negative")
    require((values <= MAX_COUNT) & (values == np.floor(values)), lines, f"counts must be whole, up to {MAX_COUNT:,}")
    return values.astype(np.int32)


def distinct_order(contigs: list[str], keys: Keys, lines: NDArray[Any]) -> NDArray[np.intp]:
    """The order that sorts the rows by site. No site may repeat."""
    order = np.argsort(keys, kind="stable")
    repeats = np.flatnonzero(np.diff(keys[order]) == 0)
    if repeats.size:
        first, second = order[repeats[0] : repeats[0] + 2]
        site = site_name(contigs, int(keys[first]))
        raise InputError(f"site {site} is repeated: it is on line {lines[first]} too", line=int(lines[second]))
    return order


def looks_variants_only(keys: Keys, counts: list[NDArray[np.int32]]) -> bool:
    """Scattered sites of which many vary. Codon positions are not scattered; deep, noisy runs of sites neither."""
    steps = np.diff(keys)
    steps = steps[steps < 1 << 31]
    if not steps.size or 2 * np.count_nonzero(steps > 3) <= steps.size:
        return False
    seen = np.logical_or.reduce([table[:, :4] > 0 for table in counts])
    return bool(np.mean(seen.sum(axis=1) > 1) > 0.25)


def describe_reads(reads: dict[str, int]) -> str:
    dropped = [f"{n:,} {reason.replace('_', ' ')}" for reason, n in reads.items() if n and reason != "counted"]
    return f"{reads['counted']:,} reads counted; dropped: {', '.join(dropped) or 'none'}"
