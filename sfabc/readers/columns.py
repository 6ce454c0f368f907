"""Long tables of numbers: compiled code parses the plain stretches, and Python the rest, cell by cell."""

import collections
import dataclasses
import itertools
import math
import re
from collections.abc import Callable
from typing import IO

import numpy as np
from numpy.typing import NDArray

from sfabc.errors import InputError
from sfabc.readers._rows import parse
from sfabc.readers.delimited import NO_VALUE
from sfabc.readers.text import number

MAX_VALUES = 1_000_000_000

_POINTED = re.compile(r"[1-9]\d{0,2}\.\d{3}")  # 2.000 is two thousand in much of the world


@dataclasses.dataclass(frozen=True)
class Columns:
    values: NDArray[np.float64]  # (row, column); NaN for an empty cell
    lines: NDArray[np.int64]
    labels: dict[int, list[str]]  # for each column of text, the texts that its values index


def read_columns(
    handle: IO[str],
    line: int,
    roles: list[str | None],
    texts: list[int],
    delimiter: str | None,
    split: Callable[[str], list[str]],
    prepare: Callable[[list[str]], list[str]] | None = None,
) -> Columns:
    """Reads the rows that follow `line`.

    `roles` names each column, or is None to leave it out; `texts` are the columns that hold text. `split` gives the
    cells of any row, or none to skip it; `prepare` rewrites rows so that `delimiter` parts all their cells.
    """
    used = [i for i, role in enumerate(roles) if role]
    indices: dict[int, dict[str, int]] = {i: collections.defaultdict(itertools.count().__next__) for i in texts}
    kinds: list[bool | dict[str, int]] = [indices.get(i, bool(role)) for i, role in enumerate(roles)]
    stored, numbers = bytearray(), bytearray()  # these grow in place, where joining blocks would need twice the memory
    while rows := handle.readlines(1 << 18):
        text = "".join(prepare(rows) if prepare else rows) + "\n"
        block = parse(text.encode(), len(rows), ord(delimiter or "\0"), kinds)
        if block is not None:
            stored += block.tobytes()
            numbers += np.arange(line + 1, line + 1 + len(rows), dtype=np.int64).tobytes()
        else:
            parsed = []
            for place, row in enumerate(rows, line + 1):
                try:
                    if cells := split(row):
                        if "." in row:
                            _check_points([cells[i] for i in used if i not in indices])
                        values = (indices[i][cells[i]] if i in indices else _cell(cells[i], roles[i]) for i in used)
                        parsed.append([place, *values])
                except InputError as error:
                    raise InputError(error.cause, line=place) from None
            block = np.array(parsed, np.float64).reshape(-1, len(used) + 1)
            stored += block[:, 1:].tobytes()
            numbers += block[:, 0].astype(np.int64).tobytes()
        line += len(rows)
        if len(stored) > 8 * MAX_VALUES:
            raise InputError(f"the table holds more than the limit of {MAX_VALUES:,} values")

    table, labels = np.frombuffer(stored).reshape(-1, len(used)), {}
    for i, index in indices.items():
        # Texts are trimmed here, once each. One seen only in a stretch that was parsed again is no label.
        column = used.index(i)
        found = table[:, column].astype(np.intp)
        present = np.bincount(found, minlength=len(index)) > 0
        names: dict[str, int] = {}
        merged = [names.setdefault(text.strip(), len(names)) if present[k] else 0 for text, k in index.items()]
        if merged != list(range(len(merged))):
            table[:, column] = np.array(merged, np.intp)[found]
        labels[column] = list(names)
    return Columns(table, np.frombuffer(numbers, np.int64), labels)


def _check_points(cells: list[str]) -> None:
    """Refuses what may be a thousands point, unless the row shows that its points are decimal."""
    if any(cell.startswith("0.") for cell in cells):
        return
    for cell in filter(_POINTED.fullmatch, cells):
        if cell != "1.000" or any("," in other for other in cells):  # else a frequency
            raise InputError(f"the number {cell} is ambiguous: write it without a thousands point")


def _cell(text: str, role: str | None) -> float:
    return math.nan if text.lower() in NO_VALUE else number(text, str(role), grouped=True)
