"""From the user's counts to what is analysed: a design to simulate, and the counts at the variable sites."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sfabc import noise, pool_size
from sfabc._core import MAX_GENOMES
from sfabc.arrays import Floats, Ints
from sfabc.counts import SiteCounts
from sfabc.design import EQUAL, Design
from sfabc.errors import InputError
from sfabc.options import Options

MAX_READ_TIMEPOINTS = 200
MERGED_POOLS = 12
# A pool is followed from ANCESTORS / floor ancestors, which loses exp(-ANCESTORS) of the alleles right at the floor.
ANCESTORS = 3.5
# Beyond this many variable sites x (pools + 4), more sites cost time and hardly narrow an interval.
WORK_LIMIT = 120_000
_RAREST_BASE = 0.04  # the simulator's work grows as the other bases become rare


@dataclasses.dataclass(frozen=True, eq=False)
class Observation:
    design: Design
    counts: Ints  # (variable site, pool, state), with alleles under the cutoff removed
    sites: NDArray[np.intp]  # the design's sites, as indices into the user's
    floor: Floats  # by pool
    report: dict[str, Any]

    def require_variation(self, options: Options) -> None:
        """Reads without variation still bound theta from above, if that is all that is asked."""
        if not self.counts.size and (self.design.exact or options.mu is None):
            where = "" if self.design.exact else f" above the frequency floor of {self.floor.min():.1%}"
            raise InputError(f"there is no variation{where} at any site, so nothing can be estimated")
        if len(self.design.times) == 1 and self.design.genomes[0] == 1:
            raise InputError("one genome says nothing about a population")


def observe(
    data: SiteCounts, options: Options, *, merge: bool = False, thin: bool = False, sizes: bool = False
) -> Observation:
    """With `merge`, an alignment's many small pools are added together; with `thin`, long genomes are sampled; with
    `sizes`, small pools of unknown size are sized where their frequencies show it."""
    if max(n or 0 for n in data.genomes) > MAX_GENOMES and data.exact:
        raise InputError(f"exact counts are limited to {MAX_GENOMES:,} genomes a pool")
    if len(data.times) > MAX_READ_TIMEPOINTS and not data.exact:
        raise InputError(f"read counts are limited to {MAX_READ_TIMEPOINTS} timepoints")
    genomes = np.array([min(n or 0, MAX_GENOMES) for n in data.genomes], np.int32)
    counts = np.concatenate([data.counts, data.deletions[..., None]], axis=2) if options.deletions else data.counts
    pool = np.arange(len(genomes), dtype=np.int32)
    if merge and data.exact and len(pool) > MERGED_POOLS and not options.piecewise:
        pool = _merge(data.times, genomes)
        counts = np.add.reduceat(counts, np.flatnonzero(np.diff(pool, prepend=-1)), dtype=np.int32)
    depth = np.einsum("tsk->ts", counts)
    report: dict[str, Any] = {"suspect_sites": int(data.suspect.sum())}

    if data.exact:
        found, floor = None, np.zeros(len(counts))
        seen = counts.any(axis=0)
    else:
        found = noise.assess(counts, depth, data.min_frequency, options.floor, options.error_rate)
        floor = found.floor
        depth[found.cutoff > noise.HIGHEST_CUTOFF * depth] = 0
        seen = np.zeros(counts.shape[1:], bool)
        for t, least in enumerate(found.cutoff):
            seen |= counts[t] >= np.where(depth[t] > 0, least, np.iinfo(np.int32).max)[:, None]
        report |= {"error_rate": 3 * found.error, "floor": floor}

    sites = np.flatnonzero(depth.any(axis=0) & ~data.suspect)
    if not sites.size:
        raise InputError("no site has enough data" + ("" if data.exact else ": a site needs about ten reads"))
    varies = np.einsum("sk->s", seen.view(np.uint8)) > 1
    report["usable_sites"] = len(sites)
    excess = np.count_nonzero(varies[sites]) * (len(counts) + 4) / WORK_LIMIT
    if thin and excess > 1:
        sites = sites[_spread(len(sites), 1 / excess)]
    variable = sites[varies[sites]]
    report |= {"sites": len(sites), "variable_sites": len(variable)}

    kept = counts[:, variable]
    if found:
        kept *= (kept >= found.cutoff[:, variable, None]) & (depth[:, variable, None] > 0)
        if sizes and not genomes.all():
            genomes = pool_size.read_off(kept, found.cutoff[:, variable], found.error, genomes)
        report["genomes"] = [n or None for n in genomes.tolist()]
    complete = data.exact and bool((depth[:, sites] == np.bincount(pool, genomes)[:, None]).all())
    ends = np.flatnonzero(np.diff(data.contig[sites])) + 1 if options.linkage == "segments" else np.empty(0, int)
    design = Design(
        data.times,
        genomes,
        pool,
        np.array([*ends, len(sites)], np.int32),
        states=counts.shape[2],
        frequencies=EQUAL if options.substitution.equal_frequencies else _composition(counts, sites),
        f84=options.substitution.family == "F84",
        depth=None if complete else np.ascontiguousarray(depth.T[sites]),
        cutoff=np.ascontiguousarray(found.cutoff.T[sites]) if found else None,
        error=found.error if found else None,
        ancestors=int(ANCESTORS / floor.min()) if found else 0,
    )
    return Observation(design, np.ascontiguousarray(kept.transpose(1, 0, 2)), sites, floor, report)


def _merge(times: Floats, genomes: Ints) -> Ints:
    """Joins neighbouring timepoints into pools that are alike in size and in duration."""
    progress = (np.cumsum(genomes) - genomes / 2) / genomes.sum() + (times - times[0]) / np.ptp(times)
    slot = np.minimum((progress / 2 * MERGED_POOLS).astype(int), MERGED_POOLS - 1)
    return np.unique(slot, return_inverse=True)[1].astype(np.int32)


def _spread(count: int, share: float) -> NDArray[np.bool_]:
    """An even choice of sites. Steps of the golden ratio never fall in with codons or any other period."""
    return np.arange(count) * 0.6180339887498949 % 1 < share


def _composition(counts: Ints, sites: NDArray[np.intp]) -> tuple[float, ...]:
    totals = counts[:, sites[_spread(len(sites), 100_000 / len(sites))], :4].sum(axis=0)
    shares = (totals / np.maximum(totals.sum(axis=1, keepdims=True), 1)).sum(axis=0) + 1
    shares = np.maximum(shares, _RAREST_BASE * shares.sum())
    return tuple((shares / shares.sum()).tolist())
