"""What a file of variants leaves out: the invariant sites, and the alleles under the caller's threshold."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from sfabc.errors import InputError
from sfabc.readers.options import MAX_SITES, Options
from sfabc.readers.pool import UNNAMED, Keys, Pool, notice, site_keys
from sfabc.readers.reference import Reference
from sfabc.readers.sheet import Entry
from sfabc.readers.text import listing

USUAL_THRESHOLD = 0.03  # iVar's default


def declared_lengths(pools: list[Pool], contigs: list[str], options: Options, reference: Reference) -> dict[str, int]:
    """The lengths of the contigs as the user gave them, or nothing."""
    from_reference = {name: len(letters) for name, letters in reference.items()}
    from_headers = {name: length for pool in pools for name, length in pool.lengths.items()}
    if options.length is None:
        return from_reference
    for lengths in (from_reference, from_headers):
        if sum(lengths.values()) == options.length:
            return lengths
    if len(contigs) > 1:
        raise InputError(f"one length cannot describe the contigs {listing(contigs)}: give --reference or --coverage")
    return {contigs[0] if contigs else UNNAMED: options.length}


def covered_sites(pool: Pool, entry: Entry, lengths: Mapping[str, int]) -> tuple[list[str], Keys, NDArray[np.int32]]:
    """The contigs, sites and depths of all that the sample covers, listed or not."""
    if entry.coverage:
        from sfabc.readers.tables import read_coverage

        contigs, keys, depths = read_coverage(entry.coverage)
        if pool.keys.size and pool.contigs != [UNNAMED] and not set(contigs) & set(pool.contigs):
            cause = f"its contigs are {listing(contigs)}, but those of {pool.path} are {listing(pool.contigs)}"
            raise InputError(cause, entry.coverage)
        return contigs, keys[depths > 0], depths[depths > 0]
    if not lengths:
        raise InputError(
            "the file lists variant sites only, so the number of invariant sites is unknown: give a depth file "
            "(`samtools depth -aa`) with --coverage or in the sheet's coverage column, or declare the genome with "
            "--length or --reference. If it does list every covered site, say --all-sites",
            pool.path,
        )
    if sum(lengths.values()) > MAX_SITES:
        raise InputError(f"the genome is longer than the limit of {MAX_SITES:,} sites: give a --coverage file")
    listed = pool.counts[:, :4].sum(axis=1)
    if entry.depth is None and not listed.any():
        raise InputError("the file lists no site, so its depth is unknown: give --depth or --coverage", pool.path)
    depth = entry.depth or round(float(np.median(listed[listed > 0])))
    message = f"{pool.path}: the sites that it omits are taken as invariant and covered by {depth:,} reads"
    pool.notices.append(notice("sites-assumed", message + "; a --coverage file would give their real depth"))
    keys = np.concatenate([site_keys(i, np.arange(1, length + 1)) for i, length in enumerate(lengths.values())])
    return list(lengths), keys, np.full(len(keys), depth, np.int32)


def assumed_threshold(pool: Pool) -> float:
    """The caller's threshold, when nobody gave it: the usual one, unless the listed alleles show another."""
    counts = pool.counts[:, :4]
    frequencies = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    # A caller writes the reference's count however low it is.
    alternative = np.arange(4) != (pool.reference[:, None] if pool.reference is not None else -1)
    listed = frequencies[alternative & (counts > 0) & (frequencies < 0.5)]
    lowest = float(listed.min(initial=0.499))
    if lowest >= USUAL_THRESHOLD and (listed.size < 20 or lowest < 1.5 * USUAL_THRESHOLD):
        lowest = USUAL_THRESHOLD
    threshold = float(np.floor(lowest * 1e4 + 1e-9) / 1e4)
    message = (
        f"{pool.path}: the variant caller's threshold is taken to be {threshold:g}; give the real one with "
        "--min-frequency or in the sheet's min_frequency column"
    )
    pool.notices.append(notice("threshold-assumed", message))
    return threshold
