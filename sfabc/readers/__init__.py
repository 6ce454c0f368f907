"""Turns any supported file into SiteCounts."""

import os
from typing import Any

from sfabc.counts import SiteCounts
from sfabc.readers.alignment import read_sequences
from sfabc.readers.kinds import kind_of
from sfabc.readers.options import Options, file_name
from sfabc.readers.text import located
from sfabc.readers.times import times_of_names


def read(path: str | os.PathLike[str], **options: Any) -> SiteCounts:
    """The counts in a dated alignment."""
    name, settings = file_name("path", path), Options.checked(options)
    with located(name):
        names, rows = zip(*read_sequences(name, kind_of(name)), strict=True)
        times = times_of_names(names, settings)
        provenance = {"files": [name], "notices": []}
        return SiteCounts.from_sequences(rows, times.values, names=names, time_unit=times.unit, provenance=provenance)
