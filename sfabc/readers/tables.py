"""Site tables, PoPoolation's sync files and depth files."""

import re

import numpy as np
from numpy.typing import NDArray

from sfabc.counts import MAX_COUNT, MAX_TIMEPOINTS
from sfabc.errors import InputError
from sfabc.readers.columns import Columns, read_columns
from sfabc.readers.delimited import check_columns, find_header, split, unguarded
from sfabc.readers.kinds import SYNC_ROW, table_kind
from sfabc.readers.options import Options
from sfabc.readers.pool import (
    BASE_CODES,
    UNNAMED,
    Keys,
    Pool,
    checked_counts,
    checked_keys,
    distinct_order,
    looks_variants_only,
    require,
)
from sfabc.readers.text import located, open_text, shown

_BLOCK = 20_000  # rows


def read_table(path: str, options: Options) -> list[Pool]:
    """One pool for each value of the time column, or else of the sample column."""
    with open_text(path) as handle:
        header = find_header(handle, lambda names: table_kind(names) == "table")
        assert header, "kind_of found it"
        label = next((name for name in ("time", "date", "sample") if name in header.names), "time")
        wanted = [label, "contig", "pos", *"acgt", "del", "depth"]
        check_columns(header, wanted)
        roles = [name if name in wanted else None for name in header.names]
        texts = [i for i, role in enumerate(roles) if role in (label, "contig")]
        titles = [role and f"the {role.upper() if len(role) == 1 else role} column" for role in roles]
        table = read_columns(handle, header.line, titles, texts, header.delimiter, header.split)
    at = {role: i for i, role in enumerate(filter(None, roles))}
    values, lines = table.values, table.lines
    contigs = [unguarded(name) for name in table.labels[at["contig"]]] if "contig" in at else [UNNAMED]
    contig = values[:, at["contig"]] if "contig" in at else np.zeros(1)
    if UNNAMED in contigs and len(contigs) > 1:
        require(contig != contigs.index(UNNAMED), lines, "the contig is missing")
    keys = checked_keys(contig, values[:, at["pos"]] + options.zero_based, lines)
    counts = _counts(table, at, options.depth)

    labels = table.labels.get(at.get(label, -1), [])
    if len(labels) > MAX_TIMEPOINTS:
        raise InputError(f"{len(labels):,} timepoints are more than the limit of {MAX_TIMEPOINTS:,}: round the dates")
    members = values[:, at[label]].astype(np.int16) if labels else np.zeros(len(lines), np.int16)
    del table, values, contig
    pools = []
    for i, rows in enumerate(np.split(np.argsort(members, kind="stable"), np.cumsum(np.bincount(members))[:-1])):
        order = rows[distinct_order(contigs, keys[rows], lines[rows])]
        pool = Pool(path, contigs, keys[order], counts[order], sample=labels[i] if labels else None)
        pool.time = (labels[i], int(lines[rows[0]])) if labels and label != "sample" else None
        pools.append(pool)
    # The largest pool decides, so that one thinly covered timepoint cannot condemn the table.
    largest = max(pools, key=lambda pool: len(pool.keys))
    alike = [pool.counts for pool in pools if np.array_equal(pool.keys, largest.keys)]
    sparse = looks_variants_only(largest.keys, alike)
    for pool in pools:
        pool.variants_only = sparse
    return pools


def _counts(table: Columns, at: dict[str, int], given_depth: int | None) -> NDArray[np.int32]:
    """Works through the rows in blocks, as a bacterial genome's table leaves no room for copies."""
    lines, counts = table.lines, np.empty((len(table.lines), 5), np.int32)
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(lines), _BLOCK)]
    whole, largest = True, 0.0
    for rows in blocks:
        counts[rows] = cells = _cells(table, at, rows)
        whole, largest = whole and np.array_equal(counts[rows], cells), max(largest, _totals(cells).max())
    if whole and largest > 1:
        return counts
    depth = table.values[:, at["depth"]] if "depth" in at else np.full(len(lines), given_depth or np.nan)
    if given_depth:
        depth = np.where(np.isnan(depth), given_depth, depth)
    if whole and np.isnan(depth).all():
        return counts
    if largest > 1.05:  # rounding may take a sum just over 1
        cause = "counts must be whole numbers, and frequencies must add up to at most 1"
        cells = _cells(table, at, slice(None))
        fractions = _totals(cells) <= 1.05
        require(counts == cells if np.mean(fractions) < 0.5 else fractions, lines, cause)
        require(fractions, lines, cause)
    require(~(depth < 0) & ~(depth > MAX_COUNT), lines, f"the depth must be from 0 to {MAX_COUNT:,}")
    cause = "frequencies need a depth: add a depth column to the table or the sample sheet, or give --depth"
    for rows in blocks:
        cells = _cells(table, at, rows)
        require(~np.isnan(depth[rows]) | (_totals(cells) == 0), lines[rows], cause)
        counts[rows] = checked_counts(np.rint(cells * np.nan_to_num(depth[rows])[:, None]), lines[rows])
    return counts


def _cells(table: Columns, at: dict[str, int], rows: slice) -> NDArray[np.float64]:
    lines, cells = (
        table.lines[rows],
        table.values[rows].take([at[base] for base in "acgt"] + [at.get("del", 0)], axis=1),
    )
    cells[:, 4] = cells[:, 4] if "del" in at else 0
    empty = np.isnan(cells)
    if empty.any():
        require(empty[:, :4] == empty[:, :1], lines, "some of A, C, G and T are empty: write 0 for no reads")
        cells[empty] = 0
    require(cells >= 0, lines, "a count is negative")
    require(cells <= MAX_COUNT, lines, f"a count is over the limit of {MAX_COUNT:,}")
    return cells


def _totals(cells: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.einsum("rb->r", cells[:, :4])


def read_sync(path: str) -> list[Pool]:
    """Each pool is A:T:C:G:N:deletion. Pools are named by a header, if there is one, or else 1, 2, ..."""
    with open_text(path) as handle:
        skipped: list[str] = []
        while not SYNC_ROW.match(first := handle.readline()) and first:
            skipped.append(first)
        width = len(first.split()) - 3
        heading = next((row.lstrip("# ").split() for row in reversed(skipped) if row.strip()), [])
        named = len(heading) == width + 3 and heading[1].lower().startswith("pos")
        names = heading[3:] if named else [str(i + 1) for i in range(width)]
        # Rows without data in any pool may stand before the first row that shows the format.
        start = next((i for i, row in enumerate(skipped) if re.match(r"\s*[^#\s]+\s+\d+\s+\S\s", row)), len(skipped))
        handle.seek(0)
        for _ in range(start):
            handle.readline()

        def cells(row: str) -> list[str]:
            fields = row.split()
            if not fields or fields[0].startswith("#"):
                return []
            if len(fields) != width + 3:
                raise InputError(f"expected {width + 3} columns, as in the first row, but found {len(fields)}")
            numbers = [["0"] * 6 if field in ("-", ".:.:.:.:.:.") else field.split(":") for field in fields[3:]]
            if any(len(pool) != 6 for pool in numbers):
                raise InputError(f"a pool must be six counts, A:T:C:G:N:del, in {shown(row.strip())}")
            return fields[:3] + [count for pool in numbers for count in pool]

        def prepare(rows: list[str]) -> list[str]:
            return [row.replace(":", " ") if row.count(":") == 5 * width else "#\n" for row in rows]

        roles = ["contig", "the position", "base"] + [
            "a count",
            "a count",
            "a count",
            "a count",
            None,
            "a count",
        ] * width
        table = read_columns(handle, start, roles, [0, 2], None, cells, prepare)
    contigs, lines = table.labels[0], table.lines
    keys = checked_keys(table.values[:, 0], table.values[:, 1], lines)
    order = distinct_order(contigs, keys, lines)
    codes = np.array([BASE_CODES[base.encode()[0]] for base in table.labels[2]], np.uint8)
    keys, reference = keys[order], codes[table.values[order, 2].astype(np.intp)]
    counts = [
        checked_counts(table.values[:, 3 + 5 * i + np.array([0, 2, 3, 1, 4])], lines)[order] for i in range(width)
    ]
    sparse = looks_variants_only(keys, counts)
    return [
        Pool(path, contigs, keys, pool, sample=name, reference=reference, variants_only=sparse)
        for name, pool in zip(names, counts, strict=True)
    ]


def read_coverage(path: str) -> tuple[list[str], Keys, NDArray[np.int32]]:
    """The contigs, sites and depths of `samtools depth` output."""
    with located(path), open_text(path) as handle:
        sample = handle.read(10_000)
        delimiter = next((mark for mark in "\t;," if mark in sample), None)
        handle.seek(0)
        header = find_header(handle, lambda names: names[1] == "pos")
        if header is None:
            handle.seek(0)

        def cells(row: str) -> list[str]:
            fields = split(row, delimiter)
            if not any(fields) or fields[0].startswith("#"):
                return []
            if len(fields) != 3:
                raise InputError(f"expected contig, position and depth, but found {len(fields)} columns")
            return fields

        roles: list[str | None] = ["contig", "the position", "the depth"]
        table = read_columns(handle, header.line if header else 0, roles, [0], delimiter, cells)
        if not table.lines.size:
            raise InputError("the depth file has no rows")
        keys = checked_keys(table.values[:, 0], table.values[:, 1], table.lines)
        order = distinct_order(table.labels[0], keys, table.lines)
        return table.labels[0], keys[order], checked_counts(table.values[:, 2], table.lines)[order]
