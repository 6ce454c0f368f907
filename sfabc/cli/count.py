"""`count`: the table of counts that the other commands read back."""

import argparse
import io
import shlex
import sys
from collections.abc import Iterator, Sequence

import numpy as np

from sfabc.cli.inputs import add_input_options, load
from sfabc.counts import SiteCounts
from sfabc.errors import InputError
from sfabc.readers._rows import format_rows
from sfabc.readers.delimited import guarded
from sfabc.readers.pool import describe_reads, looks_variants_only, site_keys
from sfabc.readers.times import NO_UNIT

_BLOCK = 20_000  # rows formatted in one call


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("--threads", type=int, default=1, help="files to read at once (default: 1)")
    parser.add_argument("--suspect-bed", metavar="FILE", help="write the suspect sites there, for use as a --mask")


def run(options: argparse.Namespace) -> None:
    data = load(options, dated=None)
    if options.suspect_bed:
        _write_suspects(data, options.suspect_bed)
    for line in _report(data, options.suspect_bed):
        print(line, file=sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as the readers expect, whatever the locale
    sys.stdout.writelines(table(data))


def table(data: SiteCounts) -> Iterator[str]:
    yield "time\tcontig\tpos\tA\tC\tG\tT\tdel\n"
    names = [guarded(name) for name in data.contigs]
    for time, counts, deletions in zip(data.times.tolist(), data.counts, data.deletions, strict=True):
        covered = np.flatnonzero(np.einsum("sb->s", counts) | deletions)
        breaks = np.flatnonzero(np.diff(data.contig[covered]) | np.diff(np.arange(len(covered)) // _BLOCK)) + 1
        for sites in np.split(covered, breaks) if covered.size else []:
            numbers = np.column_stack([data.positions[sites], counts[sites], deletions[sites]])
            yield format_rows(f"{_plain(time)}\t{names[data.contig[sites[0]]]}", numbers)


def _report(data: SiteCounts, suspect_bed: str | None) -> Iterator[str]:
    for path, reads in data.provenance["reads"].items():
        yield f"{path}: {describe_reads(reads)}"
    for notice in data.provenance["notices"]:
        yield f"warning ({notice['code']}): {notice['message']}"
    if data.provenance["time_origin"]:
        yield f"times are {data.time_unit} since {data.provenance['time_origin']}"
    if data.suspect.any():
        reasons = ", ".join(f"{n:,} {reason.replace('_', ' ')}" for reason, n in data.provenance["suspect"].items())
        advice = "" if suspect_bed else "; the table does not mark them, but --suspect-bed FILE writes them as a mask"
        yield f"{data.suspect.sum():,} sites look like artefacts ({reasons}){advice}"

    words = ["--exact"] if data.exact else []
    if any(data.genomes):
        words += ["--genomes", _per_timepoint(data, [str(n or "unknown") for n in data.genomes])]
    if data.min_frequency.any():
        words += ["--min-frequency", _per_timepoint(data, [_plain(f) for f in data.min_frequency.tolist()])]
    if data.time_unit != NO_UNIT:
        words += ["--time-unit", data.time_unit]
    keys = site_keys(data.contig, data.positions)
    if any(
        looks_variants_only(keys[rows], [pool[rows]]) for pool, rows in zip(data.counts, data.depth > 0, strict=True)
    ):
        words += ["--all-sites"]
    if suspect_bed and data.suspect.any():
        words += ["--mask", suspect_bed]
    if words:
        yield f"to read this table back with the same meaning, give: {shlex.join(words)}"


def _per_timepoint(data: SiteCounts, values: Sequence[str]) -> str:
    """For the timepoints that have rows in the table."""
    listed = [value for t, value in enumerate(values) if data.counts[t].any() or data.deletions[t].any()] or values
    return ",".join(listed if len(set(listed)) > 1 else listed[:1])


def _plain(value: float) -> str:
    return repr(value).removesuffix(".0")


def _write_suspects(data: SiteCounts, path: str) -> None:
    sites = zip(data.contig[data.suspect].tolist(), data.positions[data.suspect].tolist(), strict=True)
    try:
        with open(path, "x", encoding="utf-8") as bed:
            bed.write("# suspect sites\n")
            bed.writelines(f"{guarded(data.contigs[contig])}\t{at - 1}\t{at}\n" for contig, at in sites)
    except OSError as error:
        raise InputError(f"cannot write the file ({error.strerror})", path) from None
