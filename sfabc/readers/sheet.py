"""The sample sheet: which files make up each pool."""

import dataclasses
import os

from sfabc.counts import MAX_COUNT
from sfabc.errors import InputError, between, whole
from sfabc.readers.delimited import NO_VALUE, check_columns, find_header
from sfabc.readers.kinds import kind_of, table_kind
from sfabc.readers.options import Options
from sfabc.readers.text import listing, located, number, open_text, shown
from sfabc.readers.times import NO_UNIT, Times, parse_times

MAX_ROWS = 100_000
WHOLE_SHEET = "all"  # the one group of an input without groups

Rows = list[tuple[int, dict[str, str]]]


@dataclasses.dataclass(frozen=True)
class Entry:
    """One file to read: a row of a sheet, or the input itself."""

    path: str
    kind: str
    sample: str | None
    depth: int | None
    coverage: str | None
    genomes: int | None = None
    min_frequency: float | None = None
    line: int | None = None


def read_rows(path: str) -> tuple[dict[str, Rows], str | None]:
    """The rows by group, unchecked, so that a fault in one group spares the others; and the time column's unit."""
    groups: dict[str, Rows] = {}
    with located(path), open_text(path) as handle:
        header = find_header(handle, lambda names: table_kind(names) == "sheet")
        assert header, "kind_of found it"
        check_columns(
            header, ["file", "time", "date", "group", "sample", "genomes", "depth", "coverage", "min_frequency"]
        )
        for count, (line, row) in enumerate(header.records(handle)):
            if count == MAX_ROWS:
                raise InputError(f"the sheet has more than the limit of {MAX_ROWS:,} rows")
            groups.setdefault(row.get("group", ""), []).append((line, row))
        if not groups:
            raise InputError("the sheet lists no files")
        if "" in groups and len(groups) > 1:
            raise InputError("the group is missing", line=groups[""][0][0])
    return {name or WHOLE_SHEET: rows for name, rows in groups.items()}, header.time_unit


def read_sheet(path: str, options: Options) -> tuple[list[Entry], Times]:
    """The entries of the chosen group, with one time each."""
    groups, unit = read_rows(path)
    if options.group is None and len(groups) > 1:
        raise InputError(f"the sheet has {len(groups)} groups ({listing(list(groups))}): choose one with --group", path)
    rows = next(iter(groups.values())) if options.group is None else groups.get(options.group)
    if rows is None:
        raise InputError(f"there is no group {shown(str(options.group))}; the groups are {listing(list(groups))}", path)

    column = next((name for name in ("time", "date") if any(row.get(name) for _, row in rows)), None)
    with located(path):
        if column is None and options.dated is True:
            raise InputError("the sheet needs a column named time or date, with a value in each row")
        if column is None:
            times = Times([0.0] * len(rows), options.time_unit or NO_UNIT)
        else:
            others = [row[column] for group in groups.values() for _, row in group]
            times = parse_times(
                [row[column] for _, row in rows], options.time_unit or unit, [n for n, _ in rows], others
            )
    entries = []
    for line, row in rows:
        try:
            entries.append(_entry(os.path.dirname(path), line, row, options))
        except InputError as error:
            raise InputError(str(error), path, line) from None
    return entries, times


def _entry(folder: str, line: int, row: dict[str, str], options: Options) -> Entry:
    cells = {name: text for name, text in row.items() if text.lower() not in NO_VALUE}

    def file(name: str) -> str:
        written = os.path.join(folder, os.path.expanduser(cells[name].replace("\0", "")))
        # A sheet from Windows parts folders with backslashes.
        return written if os.path.exists(written) else written.replace("\\", "/")

    def count(name: str) -> int | None:
        if name not in cells:
            return None
        return whole(name, int(number(cells[name], name, whole=True)), 1, MAX_COUNT)

    if "file" not in cells:
        raise InputError("the file is missing")
    kind = kind_of(file("file"))
    if kind == "sheet":
        raise InputError("a sheet cannot list another sheet")
    if "coverage" in cells and not os.path.isfile(file("coverage")):
        raise InputError(f"the coverage file {shown(file('coverage'))} does not exist")
    if "depth" in cells and "." in cells["depth"] and cells["depth"][-4:-3] != ".":  # a mean or median
        cells["depth"] = str(round(number(cells["depth"], "depth")))
    threshold = number(cells["min_frequency"], "min_frequency") if "min_frequency" in cells else None
    return Entry(
        file("file"),
        kind,
        cells.get("sample", options.sample),
        count("depth") or options.depth,
        file("coverage") if "coverage" in cells else options.coverage,
        count("genomes"),
        None if threshold is None else between("min_frequency (3% is 0.03)", threshold, 0, 0.499),
        line,
    )
