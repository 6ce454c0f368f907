"""Marks the sites where a minor allele looks like an artefact. Counts are never changed.

Only variable sites can be marked, so every false mark lowers diversity. Each test therefore asks for a large effect as
well as for significance: at a depth of 100,000, true variants are significantly biased too.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MIN_FREQUENCY = 0.015
MIN_READS = 4
MIN_RATIO = 4.0  # of an allele's odds among the suspicious reads to its odds among the others
MIN_SURPRISE = np.log(1000)  # log likelihood ratio; exp(-surprise) bounds the one-sided p-value
DAMAGE_CEILING = 0.2  # in a real synthetic control, oxidation reached 14%
CONTROL_FREQUENCY = 0.01

_END, _INDEL = 1, 2  # zones of a read, after its middle


def artefacts(counts: NDArray[Any], evidence: NDArray[Any]) -> dict[str, NDArray[np.intp]]:
    """The rows to mark, by reason. `counts` is (site, base); `evidence` is (site, strand, zone, base), by read."""
    major = counts.argmax(axis=1)
    frequency = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    site, base = np.nonzero((frequency >= MIN_FREQUENCY) & (counts >= MIN_READS) & (np.arange(4) != major[:, None]))
    minor_reads = evidence[site, :, :, base].astype(np.float64)
    major_reads = evidence[site, :, :, major[site]].astype(np.float64)

    strands = minor_reads.sum(axis=2), major_reads.sum(axis=2)
    marks = {"strand": _enriched(*strands, 0) | _enriched(*strands, 1)}
    if evidence.shape[2] > 1:
        # Overlapping mates show one molecule twice, often in the same zone.
        molecules = (counts[site, base] / minor_reads.sum(axis=(1, 2)))[:, None]
        zones = minor_reads.sum(axis=1) * molecules, major_reads.sum(axis=1) * molecules
        marks["read_end"], marks["near_indel"] = _enriched(*zones, _END), _enriched(*zones, _INDEL)
    marks["oxidation"] = _oxidised(major[site], base, frequency[site, base])
    return {reason: np.unique(site[marked]) for reason, marked in marks.items()}


def varies_in_control(counts: NDArray[Any]) -> NDArray[np.bool_]:
    """Sites with a second allele at 1% or more that the control's usual error does not explain."""
    ranked = np.sort(counts, axis=1).astype(np.float64)
    second, depth = ranked[:, 2], ranked.sum(axis=1)
    high = (second >= CONTROL_FREQUENCY * depth) & (second >= 3)
    error = ranked[~high, :3].sum() / max(3 * depth[~high].sum(), 1)
    expected = depth * error
    return high & (second > expected + 4 * np.sqrt(expected))


def _enriched(minor: NDArray[np.float64], major: NDArray[np.float64], suspicious: int) -> NDArray[np.bool_]:
    """Whether the minor allele is largely confined to one class of reads: a G-test on the 2 x 2 table."""
    inside = np.stack([minor[:, suspicious], major[:, suspicious]], axis=1)
    outside = np.stack([minor.sum(axis=1), major.sum(axis=1)], axis=1) - inside
    table = np.stack([inside, np.maximum(outside, 0)], axis=1)
    expected = table.sum(axis=1, keepdims=True) * table.sum(axis=2, keepdims=True)
    expected /= np.maximum(table.sum(axis=(1, 2), keepdims=True), 1)
    large = inside[:, 0] * outside[:, 1] > MIN_RATIO * outside[:, 0] * inside[:, 1]
    return large & (_surprise(table, expected).sum(axis=(1, 2)) > MIN_SURPRISE)


def _oxidised(major: NDArray[Any], minor: NDArray[Any], frequency: NDArray[Any]) -> NDArray[np.bool_]:
    """Rare G>T and C>A alleles, if the sample has far too many of them.

    Oxidised guanine is copied as T before sequencing, so both strands show it and no single site gives it away. The
    transitions G>A and C>T have the same source and target bases, so true mutation makes at least as many of those,
    whatever the base composition.
    """
    rare = (frequency < DAMAGE_CEILING) & np.isin(major, (1, 2))
    transversion = rare & (minor == np.where(major == 2, 3, 0))
    found = np.array([transversion.sum(), np.sum(rare & (minor == major ^ 2))], np.float64)
    excess = found[0] >= 2 * found[1] and _surprise(found, np.full(2, found.mean())).sum() > MIN_SURPRISE
    return transversion & excess


def _surprise(found: NDArray[np.float64], expected: NDArray[np.float64]) -> NDArray[np.float64]:
    return found * np.log(np.divide(found, expected, out=np.ones_like(found), where=(found > 0) & (expected > 0)))
