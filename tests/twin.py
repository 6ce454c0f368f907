"""Slow statistics, written from Wu & Rodrigo's equations and docs/statistics.md, for up to three timepoints."""

from bisect import bisect_right
from collections import Counter
from fractions import Fraction

import numpy as np

EDGES = [Fraction(edge, 100) for edge in (3, 6, 11, 20, 35, 50, 70, 100)]


def pairs_of(timepoints):
    return [(a, a + step) for step in range(1, timepoints) for a in range(timepoints - step)]


def published(counts):
    """Name to value, for counts of shape (timepoint, site, state)."""
    depth = counts.sum(axis=2)
    f = counts / np.maximum(depth, 1)[..., None]
    values = {}

    def moments(kind, index, a, b):
        distances = (1 - (f[a] * f[b]).sum(axis=1))[(depth[a] > 0) & (depth[b] > 0)]
        values[f"mean_{kind}_{index}"] = distances.mean() if distances.size else 0
        values[f"variance_{kind}_{index}"] = distances.var() if distances.size else 0

    for t in range(len(counts)):
        moments("within", t, t, t)
        categories = [min(20 * site.max() // site.sum(), 19) for site in counts[t] if site.any()]
        shares = np.bincount(np.array(categories, int), minlength=20) / max(len(categories), 1)
        values[f"chi_squared_{t}"] = ((shares - 0.05) ** 2 / 0.05).sum() if categories else 0
    for index, (a, b) in enumerate(pairs_of(len(counts))):
        moments("between", index, a, b)
        tally = Counter(
            4 if x.argmax() != y.argmax() else 3 - int(x.max() == x.sum()) - int(y.max() == y.sum())
            for x, y in zip(counts[a], counts[b], strict=True)
            if x.any() and y.any()
        )
        values |= {f"category_{index}_{c}": tally[c] for c in (1, 2, 3, 4)}
    return values


def bin_of(f):
    return 0 if f == 0 else 1 + bisect_right(EDGES, f)


def spectrum(counts, genomes=None):
    """The statistics that are not zero. With `genomes`, those of distinct alleles too."""
    values, vectors, distinct = Counter(), [], set()
    for site in counts.transpose(1, 0, 2).tolist():
        f = [[Fraction(row[k], sum(row)) if sum(row) else None for row in site] for k in range(counts.shape[2])]
        major = int(np.argmax([sum(int(4096 * x) for x in allele if x) for allele in f]))
        minor = [k for k, allele in enumerate(f) if k != major and any(allele)]
        values[f"sites_{min(len(minor) + 1, 4)}"] += bool(minor)
        for k in minor:
            change = "deletion" if 4 in (k, major) else "transition" if abs(k - major) == 2 else "transversion"
            common = max(x or 0 for x in f[k]) >= Fraction(1, 5)
            values[f"kind_{'two' if len(minor) == 1 else 'more'}_{change}_{'common' if common else 'rare'}"] += 1
            vectors.append(f[k])
            if genomes is not None and list(map(sum, site)) == list(genomes):
                distinct.add(tuple(f[k]))

    for view, alleles in (("", vectors), ("distinct_", distinct)):
        for allele in alleles:
            for index, (a, b) in enumerate(pairs_of(len(counts))):
                if None in (allele[a], allele[b]):
                    continue
                values[f"{view}joint_{index}_{bin_of(allele[a])}_{bin_of(allele[b])}"] += 1
                z = (allele[a] + allele[b]) / 2
                if 0 < z < 1:
                    level = (min(z, 1 - z) > 0.0501) + (min(z, 1 - z) > 0.2001)
                    values[f"{view}drift_{index}_{level}_alleles"] += 1
                    values[f"{view}drift_{index}_{level}_sum"] += float((allele[a] - allele[b]) ** 2 / (z * (1 - z)))
            held = [t for t, x in enumerate(allele) if x]
            covered = [x for x in allele if x is not None]
            values[f"{view}pattern_{''.join('1' if x else '0' for x in allele)}"] += 1
            values[f"{view}stay_{len(held)}"] += 1
            values[f"{view}private_{held[0]}_{bin_of(max(covered))}" if len(held) == 1 else f"{view}private_0_0"] += 1
            steady = len(held) > 1 and min(covered) > 0.6001 * max(covered)
            values[f"{view}steady_{bin_of(max(covered)) if steady else 0}"] += 1
    return +values
