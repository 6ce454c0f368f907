"""Lays the pools of all files on one axis of sites."""

import dataclasses
import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sfabc.counts import BASES, MAX_COUNT, check_size
from sfabc.errors import InputError
from sfabc.readers import screen
from sfabc.readers.absent import covered_sites, declared_lengths
from sfabc.readers.options import Options
from sfabc.readers.pool import BASE_CODES, UNKNOWN, UNNAMED, Keys, Pool, notice, positions_of, site_keys, site_name
from sfabc.readers.reference import DIFFERENT, Reference, check_lengths, check_names
from sfabc.readers.selection import Mask, selected
from sfabc.readers.sheet import Entry
from sfabc.readers.text import listing, shown


@dataclasses.dataclass(frozen=True)
class Member:
    pool: Pool
    entry: Entry
    timepoint: int


@dataclasses.dataclass(frozen=True)
class Assembly:
    contigs: list[str]
    keys: Keys
    counts: NDArray[np.int32]  # (timepoint, site, 5)
    marks: dict[str, NDArray[np.bool_]]  # suspect sites by reason
    notices: list[dict[str, str]]


class _Axis:
    """One numbering of the contigs for all files. A table that names no contig is on the only one there is."""

    def __init__(self, lists: list[tuple[str, list[str]]]) -> None:
        self.names = list(dict.fromkeys(name for _, names in lists for name in names if name != UNNAMED)) or [UNNAMED]
        self.index = {name: i for i, name in enumerate(self.names)} | {UNNAMED: 0}
        for path, names in lists:
            if UNNAMED in names and len(self.names) > 1:
                raise InputError(f"the table needs a contig column, as there are several: {listing(self.names)}", path)

    def keys(self, contigs: list[str], keys: Keys) -> Keys:
        index = np.array([self.index[name] for name in contigs], np.int64)
        return (
            keys if np.array_equal(index, np.arange(len(index))) else site_keys(index[keys >> 32], positions_of(keys))
        )


def assemble(members: list[Member], options: Options, reference: Reference, mask: Mask) -> Assembly:
    pools = [member.pool for member in members]
    # Variant files of different times may well name different contigs of one genome.
    whole = [member for member in members if member.pool.lengths or not member.pool.variants_only]
    check_names((m.pool.path, m.timepoint, m.pool.lengths or filter(None, m.pool.contigs)) for m in whole)
    sizes = {name: len(letters) for name, letters in reference.items()}
    check_lengths([(str(options.reference), sizes), *((pool.path, pool.lengths) for pool in pools)])

    partial = [member for member in members if _omits_sites(member, options)]
    named = list(dict.fromkeys(name for pool in pools for name in pool.contigs if name != UNNAMED))
    declared = any(member.entry.coverage is None for member in partial)
    lengths = declared_lengths(pools, named, options, reference) if declared else {}
    covered = [(member, *covered_sites(member.pool, member.entry, lengths)) for member in partial]
    check_names((member.pool.path, member.timepoint, filter(None, names)) for member, names, _, _ in covered)
    axis = _Axis([(m.pool.path, names) for m, names, _, _ in covered] + [(pool.path, pool.contigs) for pool in pools])
    listed = [axis.keys(pool.contigs, pool.keys) for pool in pools]
    for pool, keys in zip(pools, listed, strict=True):
        _check_within(pool.path, axis, keys, lengths or (sizes if pool.reads is None else {}))

    sites = _union(itertools.chain(listed, (axis.keys(names, keys) for _, names, keys, _ in covered)))
    sites = sites[selected(axis.names, sites, options, mask)]
    timepoints = max(member.timepoint for member in members) + 1
    check_size(timepoints, len(sites))
    result = Assembly(axis.names, sites, np.zeros((timepoints, len(sites), 5), np.int32), {}, [])
    for member, keys in zip(members, listed, strict=True):
        _add(result, member, keys, options.screen)
    if partial or any(pool.reference is not None for pool in pools):
        bases = _reference_bases(axis, sites, list(zip(pools, listed, strict=True)), reference, options)
        if partial:
            _fill(result, axis, covered, bases)
    seen = np.einsum("sb->s", result.counts.any(axis=0))
    if seen.all():
        return result
    marks = {reason: marked[seen] for reason, marked in result.marks.items()}
    return dataclasses.replace(result, keys=sites[seen], counts=result.counts[:, seen], marks=marks)


def _add(result: Assembly, member: Member, keys: Keys, screened: bool) -> None:
    pool, table = member.pool, result.counts[member.timepoint]
    rows, found = _locate(result.keys, keys)
    table[rows] += pool.counts[found]
    if table.max(initial=0) > MAX_COUNT:
        raise InputError(f"a count is over the limit of {MAX_COUNT:,}", pool.path)
    if screened and pool.evidence:
        variable, evidence = pool.evidence
        for reason, marked in screen.artefacts(pool.counts[variable, :4], evidence).items():
            marks = result.marks.setdefault(reason, np.zeros(len(result.keys), np.bool_))
            marks[_locate(result.keys, keys[variable[marked]])[0]] = True


def _fill(
    result: Assembly,
    axis: _Axis,
    covered: list[tuple[Member, list[str], Keys, NDArray[np.int32]]],
    bases: NDArray[np.uint8],
) -> None:
    """Gives the reference base the whole depth at each site that a sample covers but does not list."""
    sites, unknown = result.keys, bases == UNKNOWN
    seen = result.counts[..., :4].sum(axis=0)[unknown]
    bases[unknown] = np.where(seen.any(axis=1), seen.argmax(axis=1), (sites[unknown] - 1) % 4)
    filled = np.zeros(len(sites), np.bool_)
    for member, contigs, keys, depths in covered:
        depth = np.zeros(len(sites), np.int32)
        rows, found = _locate(sites, axis.keys(contigs, keys))
        depth[rows] = depths[found]
        depth[_locate(sites, axis.keys(member.pool.contigs, member.pool.keys))[0]] = 0
        result.counts[member.timepoint, np.arange(len(sites)), bases] += depth
        filled |= depth > 0
    if guessed := np.count_nonzero(unknown & filled):
        message = (
            f"no file gives the base of {guessed:,} invariant sites, so they show the commonest base of other times, "
            "or A, C, G and T in turn; --reference gives the real ones"
        )
        result.notices.append(notice("bases-unknown", message))


def _omits_sites(member: Member, options: Options) -> bool:
    if member.pool.reads is not None or options.all_sites:
        return False
    return member.pool.variants_only or bool(member.entry.coverage or options.length)


def _check_within(path: str, axis: _Axis, keys: Keys, lengths: dict[str, int]) -> None:
    if not lengths or not keys.size:
        return
    only = next(iter(lengths.values())) if len(lengths) == 1 else 0
    limits = np.array([lengths.get(name, only if name == UNNAMED else 0) for name in axis.names])[keys >> 32]
    outside = positions_of(keys) > limits
    if outside.any():
        key, limit = int(keys[outside][0]), limits[outside][0]
        cause = f"is past the declared length of {limit:,}" if limit else "is on a contig that the reference lacks"
        raise InputError(f"site {shown(site_name(axis.names, key))} {cause}", path)


def _union(lists: Iterable[Keys]) -> Keys:
    sites = np.empty(0, np.int64)
    for keys in lists:
        if not np.array_equal(sites, keys):
            sites = np.sort(np.concatenate([sites, keys]), kind="stable")  # merges sorted runs in linear time
            sites = sites[np.diff(sites, prepend=-1) > 0]
    return sites


def _locate(sites: Keys, keys: Keys) -> tuple[Any, Any]:
    """Indices into `sites` and into `keys` of what they share."""
    if np.array_equal(sites, keys):
        return slice(None), slice(None)
    rows = np.searchsorted(sites, keys)
    found = np.append(sites, -1)[rows] == keys
    return rows[found], found


def _reference_bases(
    axis: _Axis, sites: Keys, pools: list[tuple[Pool, Keys]], reference: Reference, options: Options
) -> NDArray[np.uint8]:
    """Each site's reference base, from the FASTA and the files' own columns, which must agree."""
    bases = np.full(len(sites), UNKNOWN, np.uint8)
    for name, letters in reference.items():
        contig = axis.index.get(name, 0 if axis.names == [UNNAMED] and len(reference) == 1 else None)
        if contig is not None:
            span = slice(*np.searchsorted(sites, site_keys(contig, [1, len(letters) + 1])))
            bases[span] = np.frombuffer(letters.translate(BASE_CODES), np.uint8)[positions_of(sites[span]) - 1]
    for pool, keys in pools:
        if pool.reference is None:
            continue
        rows, found = _locate(sites, keys)
        own, known = pool.reference[found], bases[rows]
        differ = np.flatnonzero((own != known) & (own != UNKNOWN) & (known != UNKNOWN))
        if differ.size:
            i, other = differ[0], options.reference or "an earlier file"
            site = site_name(axis.names, int(keys[found][i]))
            raise InputError(f"{DIFFERENT}: {site} is {BASES[own[i]]} here but {BASES[known[i]]} in {other}", pool.path)
        bases[rows] = np.minimum(own, known)
    return bases
