"""Tables with a header row, as people type them and spreadsheets save them."""

import csv
import dataclasses
import re
from collections.abc import Callable, Collection, Iterator
from typing import IO

from sfabc.errors import InputError

HEADER_LINES = 200  # how far down the header may be
NO_VALUE = frozenset(["", "na", "n/a", "#n/a", "nan", "none", "null", "unknown", "-", ".", "?"])

_DELIMITERS = ("\t", ",", ";", "|", None)  # None is any white space
_COMMENT = re.compile(r"#(?!(\d+|N/A|[A-Z/0]+[!?])$)")  # "#3" and a spreadsheet's "#REF!" are cells
_FORMULA_STARTS = ("=", "+", "-", "@", "'")
_SPELLINGS = {
    "pos": "position site",
    "contig": "chrom chr chromosome scaffold segment",
    "del": "deletion deletions - gap gaps",
    "file": "files filename file_name path bam",
    "time": "timepoint time_point times",
    "date": "dates collection_date sampling_date sample_date",
    "genomes": "pool_size genome_count",
    "min_frequency": "min_freq minfrequency",
    "name": "names strain taxon id sequence",
    "t": "u",
}
_NAMES = {other: name for name, others in _SPELLINGS.items() for other in others.split()}


@dataclasses.dataclass(frozen=True)
class Header:
    names: list[str]  # in lower case and in our spelling
    delimiter: str | None
    line: int
    time_unit: str | None = None  # as in "time (days)"

    def split(self, text: str) -> list[str]:
        """One cell per column, or none for an empty row or a comment."""
        cells = split(text, self.delimiter)
        if not any(cells) or _COMMENT.match(cells[0]):
            return []
        if any(cells[len(self.names) :]) or (self.delimiter is None and len(cells) < len(self.names)):
            raise InputError(f"expected {len(self.names)} columns, as in the header, but found {len(cells)}")
        return (cells + [""] * len(self.names))[: len(self.names)]

    def records(self, handle: IO[str]) -> Iterator[tuple[int, dict[str, str]]]:
        """The line number and the cells by column name of each remaining row."""
        lines = enumerate(handle, self.line + 1)
        for line, text in lines:
            # A quoted cell may hold line breaks.
            while text.count('"') % 2 and re.search(r'(^|[\t,;|])"[^"]*$', text.replace('""', "")):
                more = next(lines, None)
                if more is None or len(text) > 10_000:
                    raise InputError("a quotation mark is not closed", line=line)
                text = text.rstrip("\n") + " " + more[1]
            try:
                cells = self.split(text)
            except InputError as error:
                raise InputError(error.cause, line=line) from None
            if cells:
                yield line, dict(zip(self.names, cells, strict=True))


def split(text: str, delimiter: str | None) -> list[str]:
    if '"' not in text:
        return [cell.strip() for cell in text.split(delimiter)]
    if delimiter is None:
        text = text.strip().replace("\t", " ")
    try:
        return [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter or " ", skipinitialspace=True))]
    except csv.Error as error:
        raise InputError(f"the row cannot be split into cells ({error})") from None


def find_header(handle: IO[str], accept: Callable[[list[str]], bool]) -> Header | None:
    """Reads up to the first row whose column names `accept` likes, passing over titles and comments."""
    for line in range(1, HEADER_LINES + 1):
        text = handle.readline(100_000)
        if text.startswith("# ") and not any(mark in text for mark in "\t,;"):
            continue
        for delimiter in _DELIMITERS:
            names = [_column_name(cell) for cell in split(text, delimiter)]
            if len(names) > 1 and accept(names):
                unit = re.search(r"\btime ?[(\[]([a-z]+)[)\]]", text.lower())
                return Header(names, delimiter, line, unit[1] if unit else None)
    return None


def check_columns(header: Header, used: Collection[str]) -> None:
    for name in used:
        if header.names.count(name) > 1:
            raise InputError(f"more than one column gives {name}", line=header.line)


def _column_name(cell: str) -> str:
    name = re.sub(r"(?<=\w)[\s-]+(?=\w)", "_", re.sub(r"[(\[].*", "", cell.lower()).strip("# "))
    return _NAMES.get(name, name)


def guarded(text: str) -> str:
    """A cell of a tab-separated table that a spreadsheet takes for text, never for a formula."""
    cell = "'" + text if text.startswith(_FORMULA_STARTS) else text
    return '"' + cell.replace('"', '""') + '"' if re.search(r'[\t"]', cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell
