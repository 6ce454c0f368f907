"""Turns any supported file into SiteCounts. Each format's reader is imported when a file needs it."""

import dataclasses
import functools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from sfabc.counts import SiteCounts
from sfabc.errors import InputError
from sfabc.readers.alignment import read_sequences
from sfabc.readers.kinds import ALIGNMENTS, kind_of
from sfabc.readers.options import Options, file_name
from sfabc.readers.pool import UNNAMED
from sfabc.readers.selection import Mask, read_bed, selected
from sfabc.readers.sheet import WHOLE_SHEET, Entry, read_rows, read_sheet
from sfabc.readers.text import located, shown
from sfabc.readers.times import Times, times_of_names


def read(path: str | os.PathLike[str], **options: Any) -> SiteCounts:
    """The counts in a sample sheet, an alignment, BAM, CRAM, SAM, VCF, sync, iVar's table or a site table.

    The options are the runner's, with underscores; docs/inputs.md lists them.
    """
    return _read(file_name("path", path), Options.checked(options))


def read_groups(path: str | os.PathLike[str], **options: Any) -> dict[str, Callable[[], SiteCounts]]:
    """A picklable loader for each group of a sample sheet, in the sheet's order. Other inputs are the group "all"."""
    name, settings = file_name("path", path), Options.checked(options)
    if settings.group is not None or kind_of(name) != "sheet":
        return {settings.group or WHOLE_SHEET: functools.partial(_read, name, settings)}
    return {
        group: functools.partial(_read, name, dataclasses.replace(settings, group=group))
        for group in read_rows(name)[0]
    }


def _read(path: str, options: Options) -> SiteCounts:
    with located(path):
        kind, mask = kind_of(path), read_bed(options.mask)
        entries, times = [Entry(path, kind, options.sample, options.depth, options.coverage)], None
        if kind == "sheet":
            entries, times = read_sheet(path, options)
        elif options.group not in (None, WHOLE_SHEET):
            raise InputError("only a sample sheet has groups")
        control = _read(options.control, _for_control(options)) if options.control else None

        if any(entry.kind in ALIGNMENTS for entry in entries):
            data = _read_alignments(entries, times, options, mask)
        else:
            from sfabc.readers.pooled import read_pooled

            data = read_pooled(entries, times, options, mask)
        files = [path, *(name for entry in entries for name in (entry.path, entry.coverage))]
        files += [options.dates, options.reference, options.mask]
        if control is not None:
            from sfabc.readers.control import mark_by_control

            with located(options.control):
                data = mark_by_control(data, control)
            files += control.provenance["files"]
        data.provenance["files"] = list(dict.fromkeys(filter(None, files)))
        return data


def _for_control(options: Options) -> Options:
    """A control is filtered as the samples are. Only its variable sites matter."""
    shared = ("reference", "min_base_quality", "min_mapping_quality", "duplicates", "zero_based", "threads")
    settings = {name: getattr(options, name) for name in shared}
    return Options(dated=False, all_sites=True, screen=False, min_frequency=[0.0], depth=options.depth, **settings)


def _read_alignments(entries: list[Entry], times: Times | None, options: Options, mask: Mask) -> SiteCounts:
    if options.genomes or options.min_frequency:
        raise InputError("genomes and min_frequency describe read counts; in an alignment each sequence is one genome")
    records: list[tuple[str, str, int]] = []
    seen: dict[str, int | None] = {}
    for i, entry in enumerate(entries):
        if entry.kind not in ALIGNMENTS:
            raise InputError(f"a sheet cannot mix alignments with reads, as in {shown(entry.path)}", line=entry.line)
        if seen.setdefault(os.path.realpath(entry.path), entry.line) != entry.line:
            raise InputError("the row is repeated: an earlier line has the same file", line=entry.line)
        records += [(name, letters, i) for name, letters in read_sequences(entry.path, entry.kind)]
    names, sequences, sources = zip(*records, strict=True)
    if times is None:
        times = times_of_names(names, options)
    else:
        times = dataclasses.replace(times, values=[times.values[i] for i in sources])
    provenance: dict[str, Any] = {"notices": [], "reads": {}, "suspect": {}, "time_origin": times.origin}
    data = SiteCounts.from_sequences(sequences, times.values, names=names, time_unit=times.unit, provenance=provenance)
    if options.region or options.codon_positions or mask:
        data = data.select(selected([UNNAMED], data.positions.astype(np.int64), options, mask))
    return data
