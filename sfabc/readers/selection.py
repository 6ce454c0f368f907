"""Regions, masks and codon positions."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from sfabc.errors import InputError
from sfabc.readers.delimited import unguarded
from sfabc.readers.options import MAX_POSITION, Options
from sfabc.readers.pool import UNNAMED, Keys, positions_of, site_keys
from sfabc.readers.text import listing, located, number, open_text, shown

Mask = list[tuple[str, int, int, str]]  # contig, first and last position, and a name or nothing


def read_bed(path: str | None) -> Mask:
    mask: Mask = []
    if path is None:
        return mask
    with open_text(path) as handle:
        for line, text in enumerate(handle, 1):
            fields = [
                field.strip('"') for field in re.split(r"\s*[,;]\s*|\s+" if "\t" not in text else r"\s+", text.strip())
            ]
            heading = not mask and not any(field[:1].isdigit() for field in fields[1:3])
            if heading or not any(fields) or fields[0].startswith("#") or fields[0] in ("track", "browser"):
                continue
            with located(path, line):
                if len(fields) < 3:
                    raise InputError("a BED row needs a contig, a start and an end")
                start, end = (int(number(field, "a BED position", whole=True)) for field in fields[1:3])
                if not 0 <= start <= end <= MAX_POSITION:
                    raise InputError(f"{start}-{end} is no interval: the start is from 0 and not past the end")
            name = text.split("\t")[3].strip().strip('"') if text.count("\t") > 2 else "".join(fields[3:4])
            mask.append((unguarded(fields[0]), start + 1, end, name))
        handle.seek(0)
        if not mask and not re.fullmatch(r"((#|track|browser).*\n\s*)+", handle.read()):
            raise InputError("the file has no BED rows (contig, start, end)", path)
    return mask


def windows(options: Options, lengths: dict[str, int]) -> list[tuple[int, int]]:
    """For each contig, a half-open span from 0 that holds its regions, so that reads elsewhere cost no memory."""
    if not options.region:
        return [(0, length) for length in lengths.values()]
    ends: dict[str, list[int]] = {}
    for text in options.region:
        name, first, last = _region(text, lengths, options)
        ends.setdefault(name, []).extend((first, last))
    return [(min(ends[name]) - 1, min(max(ends[name]), n)) if name in ends else (0, 0) for name, n in lengths.items()]


def selected(contigs: Sequence[str], keys: Keys, options: Options, mask: Mask) -> NDArray[np.bool_]:
    """Which of the sorted sites to keep."""
    index = {name: i for i, name in enumerate(contigs)}

    def rows(name: str, first: int, last: int) -> slice:
        # Data that name no contig take any name.
        contig = index.get(name, 0 if list(index) == [UNNAMED] else None)
        if contig is None:
            return slice(0)
        return slice(*np.searchsorted(keys, site_keys(contig, [first, last + 1])))

    def in_frame(sites: Keys, origin: int) -> NDArray[np.bool_] | bool:
        codons = options.codon_positions
        return np.isin(np.abs(positions_of(sites) - origin) % 3 + 1, codons) if codons else True

    keep = np.zeros(len(keys), np.bool_)
    if not options.region:
        keep |= in_frame(keys, 1)
    for text in options.region:
        name, first, last = _region(text, contigs, options)
        span = rows(name, min(first, last), max(first, last))
        if not keys[span].size:
            raise InputError(
                f"the region {shown(text)} holds no covered site; the contigs are {listing(list(contigs))}"
            )
        keep[span] |= in_frame(keys[span], first)

    named = list(dict.fromkeys(name for name, *_ in mask))
    if named and not (len(named) == 1 if list(index) == [UNNAMED] else index.keys() & set(named)):
        have = listing([name or "one without a name" for name in contigs])
        raise InputError(f"the mask is for {listing(named)}, but the data's contigs are {have}", options.mask)
    for interval in mask:
        keep[rows(*interval[:3])] = False
    if keys.size and not keep.any():
        raise InputError("the region, mask and codon positions leave no site")
    return keep


def _region(text: str, contigs: Collection[str], options: Options) -> tuple[str, int, int]:
    """Contig, first and last position. A gene on the reverse strand has them in falling order."""
    found = re.fullmatch(r"(?:(.*):)?\s*(\d[\d,]{0,14})\s*(?:(?:-|\u2013|\.\.)\s*(\d[\d,]{0,14})?)?", text)
    if not found and list(contigs) == [UNNAMED]:
        raise InputError(f"the region must be START-END, not {shown(text)}")
    if text in contigs or not found:
        return text, 1, MAX_POSITION
    first, last = (int(digits.replace(",", "")) if digits else MAX_POSITION for digits in found.group(2, 3))
    if not 1 <= min(first, last) <= max(first, last) <= MAX_POSITION or (first > last and not options.codon_positions):
        raise InputError(f"the region {shown(text)} must run from a first position, at least 1, to a last one")
    if found[1] is None and len(contigs) > 1:
        raise InputError(f"the region {shown(text)} needs a contig, as in CONTIG:{text}: {listing(list(contigs))}")
    return found[1] or next(iter(contigs), UNNAMED), first, last
