"""Named datasets for `estimate_many`: windows or genes of one genome, and replicates of a simulation."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sfabc.counts import MAX_CELLS, SiteCounts
from sfabc.errors import InputError, whole
from sfabc.files import PathLike
from sfabc.readers.options import MAX_POSITION, file_name
from sfabc.readers.pool import UNNAMED, site_keys
from sfabc.readers.selection import read_bed
from sfabc.readers.text import listing
from sfabc.running import choose_seed, derive_seed
from sfabc.simulation import simulate

Part = SiteCounts | Callable[[], SiteCounts]
MAX_PARTS = 100_000
_Stretch = tuple[int, int, int]  # contig, first and last position


def windows(data: SiteCounts, size: int, step: int | None = None) -> dict[str, Part]:
    """Stretches of `size` positions, one from every `step`, named `CONTIG:START-END`. Empty ones are left out."""
    size = whole("the size of a window", size, 1, MAX_POSITION)
    step = size if step is None else whole("the step between windows", step, 1, MAX_POSITION)
    last = data.last_positions
    starts = [range(1, min(end + 1, max(end - size, 0) + step + 1), step) for end in last.tolist()]
    whole("the number of windows", sum(map(len, starts)), 1, MAX_PARTS)
    stretches = {}
    for contig, name in enumerate(data.contigs):
        for start in starts[contig]:
            end = min(start + size - 1, int(last[contig]))
            stretches[f"{name}:{start}-{end}".removeprefix(":")] = [(contig, start, end)]
    return {name: data.select(sites) for name, sites in _sites(data, stretches).items() if sites.size}


def genes(data: SiteCounts, bed: PathLike) -> dict[str, Part]:
    """The rows of a BED file, by the name in its fourth column. Rows of one name, such as exons, are joined."""
    rows = read_bed(file_name("bed", bed))
    named = list(dict.fromkeys(row[0] for row in rows))
    # An alignment takes any one name. Readers call a nameless table's contig "1", as a real one may be called.
    nameless = len(named) == 1 and (data.contigs == (UNNAMED,) or (data.contigs == ("1",) and data.exact))
    index = {name: i for i, name in enumerate(named if nameless else data.contigs)}
    if not index.keys() & set(named):
        raise InputError(f"the genes are on {listing(named)}, but the contigs are {listing(list(data.contigs))}", bed)
    stretches: dict[str, list[_Stretch]] = {}
    for contig, first, last, name in rows:
        own = stretches.setdefault(name if name.strip(".") else f"{contig}:{first}-{last}", [])
        own += [(index[contig], first, last)] if contig in index else []
    whole("the number of genes", len(stretches), 1, MAX_PARTS)
    return {name: data.select(sites) if sites.size else _uncovered for name, sites in _sites(data, stretches).items()}


def replicates(count: int, *, seed: int | None = None, **design: Any) -> dict[str, Part]:
    """Datasets from `sfabc.simulate(**design)`, named "1", "2" and so on. Each is made when it is analysed."""
    seed, names = choose_seed(seed), map(str, range(1, whole("count", count, 1, MAX_PARTS) + 1))
    _simulated(design, seed)  # a faulty design fails here, once
    return {name: functools.partial(_simulated, design, derive_seed(seed, f"replicate {name}")) for name in names}


def _sites(data: SiteCounts, stretches: dict[str, list[_Stretch]]) -> dict[str, NDArray[np.intp]]:
    keys = site_keys(data.contig, data.positions)
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    found = {
        name: [
            order[slice(*np.searchsorted(keys, site_keys(contig, [first, last + 1])))] for contig, first, last in own
        ]
        for name, own in stretches.items()
    }
    rows = max(len(data.times), len(data.haplotypes.names) if data.haplotypes else 0)
    if rows * sum(len(sites) for own in found.values() for sites in own) > MAX_CELLS:
        raise InputError(f"together the parts hold more than the limit of {MAX_CELLS:,} counts: let them overlap less")
    return {name: np.unique(np.concatenate([order[:0], *own])) for name, own in found.items()}


def _uncovered() -> SiteCounts:
    raise InputError("no site of this gene is covered")


def _simulated(design: dict[str, Any], seed: int) -> SiteCounts:
    return simulate(seed=seed, **design).data
