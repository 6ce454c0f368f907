"""The reference genome, and the checks that all files were mapped to the same one."""

from collections.abc import Iterable, Mapping

from sfabc.errors import InputError
from sfabc.readers.alignment import read_sequences
from sfabc.readers.kinds import kind_of
from sfabc.readers.text import listing, shown

Reference = dict[str, bytes]  # upper-case letters by contig

DIFFERENT = "the samples were mapped to different references"


def read_reference(path: str) -> Reference:
    if kind_of(path) != "fasta":
        raise InputError("the reference must be a FASTA file", path)
    reference: Reference = {}
    for title, letters in read_sequences(path, "fasta"):
        name = (title.split() or [""])[0]
        if name in reference:
            raise InputError(f"two sequences of the reference are named {shown(name)}", path)
        reference[name] = letters.encode("ascii", "replace").upper()
    return reference


def check_lengths(files: Iterable[tuple[str, Mapping[str, int]]]) -> None:
    """A contig must have one length in all files."""
    known: dict[str, tuple[int, str]] = {}
    for path, lengths in files:
        for name, length in lengths.items():
            expected, other = known.setdefault(name, (length, path))
            if length != expected:
                raise InputError(
                    f"{DIFFERENT}: {shown(name)} has {length:,} bases here but {expected:,} in {other}", path
                )


def check_names(files: Iterable[tuple[str, object, Iterable[str]]]) -> None:
    """Takes each file's path, time and contigs. Files of one time may split the genome between them, but each must
    share a contig with another time, and each time with the first."""
    listed = [(path, time, names) for path, time, contigs in files if (names := list(contigs))]
    times: dict[str, set[object]] = {}
    for _, time, names in listed:
        for name in names:
            times.setdefault(name, set()).add(time)
    if len({time for _, time, _ in listed}) < 2:
        return
    linked = set().union(*(shared for shared in times.values() if listed[0][1] in shared))
    for path, time, names in reversed(listed):
        if time not in linked or all(len(times[name]) == 1 for name in names):
            other, _, theirs = next(entry for entry in listed if entry[1] != time)
            raise InputError(f"{DIFFERENT}: this file has {listing(names)} but {other} has {listing(theirs)}", path)
