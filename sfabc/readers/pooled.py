"""SiteCounts from files of read counts: reads them in parallel and gives each pool its time and its settings."""

import dataclasses
import os
import threading
from typing import Any

import numpy as np

from sfabc.counts import SiteCounts
from sfabc.errors import InputError
from sfabc.readers.absent import assumed_threshold
from sfabc.readers.assemble import Member, assemble
from sfabc.readers.kinds import MAPPED_READS
from sfabc.readers.options import Options
from sfabc.readers.pool import Pool, notice, positions_of
from sfabc.readers.reference import Reference, check_lengths, check_names, read_reference
from sfabc.readers.selection import Mask
from sfabc.readers.sheet import Entry
from sfabc.readers.text import listing, located, shown
from sfabc.readers.times import NO_UNIT, Times, parse_times, times_of_names
from sfabc.running import Workers


def read_pooled(entries: list[Entry], times: Times | None, options: Options, mask: Mask) -> SiteCounts:
    """`times` has one value per entry of a sheet, and is None for a single file."""
    reference = read_reference(options.reference) if options.reference else {}
    _check_headers(entries, times, options, reference)
    files = _read_files(entries, options, reference)
    if times is None:
        pools = [_choose(files[0], entries[0])] if options.sample else files[0]
        entries, times = entries * len(pools), _own_times(pools, options)
    else:
        pools = [_choose(found, entry) for found, entry in zip(files, entries, strict=True)]
        _check_repeats(entries, pools)
    distinct, timepoints = np.unique(times.values, return_inverse=True)
    members = [Member(*member) for member in zip(pools, entries, timepoints.tolist(), strict=True)]
    by_time: list[list[Member]] = [[] for _ in distinct]
    for member in members:
        by_time[member.timepoint].append(member)
    genomes = _per_timepoint("genomes", options.genomes, len(distinct)) or [_genomes(pool) for pool in by_time]
    thresholds = _per_timepoint("min_frequency", options.min_frequency, len(distinct))
    thresholds = thresholds or [max(map(_threshold, pool)) for pool in by_time]

    whole = assemble(members, options, reference, mask)
    notices = [note for pool in pools for note in pool.notices] + whole.notices
    reads = {pool.path: pool.reads for pool in pools if pool.reads is not None}
    del files, pools, members, by_time  # their arrays are as large as the copy that SiteCounts makes

    keys, counts = whole.keys, whole.counts
    if not keys.size:
        keys, counts = np.ones(1, np.int64), np.zeros((len(distinct), 1, 5), np.int32)
    for time, table in zip(distinct, counts, strict=True):
        if not table.any():
            notices.append(notice("no-reads", f"no site is covered at time {time:g}"))
    marks = {reason: marked for reason, marked in whole.marks.items() if marked.any()}
    return SiteCounts(
        counts[..., :4],
        distinct,
        genomes,
        exact=options.exact,
        deletions=counts[..., 4],
        min_frequency=thresholds,
        contigs=[name or "1" for name in whole.contigs],
        contig=keys >> 32,
        positions=positions_of(keys),
        suspect=np.logical_or.reduce(list(marks.values())) if marks else None,
        time_unit=times.unit,
        provenance={
            "notices": list({note["message"]: note for note in notices}.values()),
            "reads": reads,
            "suspect": {reason: int(marked.sum()) for reason, marked in marks.items()},
            "time_origin": times.origin,
        },
    )


def _check_headers(entries: list[Entry], times: Times | None, options: Options, reference: Reference) -> None:
    """Everything about mapped reads that can be known before the long work."""
    if not any(entry.kind in MAPPED_READS for entry in entries):
        return
    from sfabc.readers.mapped import contig_lengths

    headers = [
        (entry.path, time, contig_lengths(entry.path, entry.kind, reference))
        for entry, time in zip(entries, times.values if times else [0.0], strict=True)
        if entry.kind in MAPPED_READS
    ]
    check_names(headers)
    sizes = {name: len(letters) for name, letters in reference.items()}
    check_lengths([(str(options.reference), sizes), *((path, lengths) for path, _, lengths in headers)])
    for path, _, lengths in headers:
        if sizes and lengths and not sizes.keys() & lengths.keys():
            cause = f"the reads are mapped to {listing(list(lengths))}, but the reference has {listing(list(sizes))}"
            raise InputError(cause, path)


def _read_files(entries: list[Entry], options: Options, reference: Reference) -> list[list[Pool]]:
    """The pools in each entry's file. A file that many entries name is read once."""
    stop = threading.Event()

    def job(entry: Entry) -> tuple[str, int | None]:
        return os.path.realpath(entry.path), entry.depth if entry.kind == "table" else None

    def read(entry: Entry) -> list[Pool]:
        with located(entry.path):
            if entry.kind in MAPPED_READS:
                from sfabc.readers.mapped import read_mapped

                return read_mapped(entry.path, entry.kind, options, reference, stop)
            from sfabc.readers import tables, variants

            if entry.kind == "table":
                return tables.read_table(entry.path, dataclasses.replace(options, depth=entry.depth))
            return {"sync": tables.read_sync, "vcf": variants.read_vcf, "ivar": variants.read_ivar}[entry.kind](
                entry.path
            )

    jobs = {job(entry): entry for entry in entries}
    with Workers(min(options.threads, len(jobs))) as workers:
        try:
            results = dict(zip(jobs, workers.map(read, jobs.values()), strict=True))
        finally:
            stop.set()  # after an error or Ctrl-C, the other threads give up too
    return [results[job(entry)] for entry in entries]


def _choose(pools: list[Pool], entry: Entry) -> Pool:
    names = [str(pool.sample) for pool in pools]
    # Sheets often have a sample column of their own labels, which says nothing about a file with one unnamed pool.
    if len(pools) == 1 and (entry.sample is None or pools[0].sample is None or pools[0].time):
        return pools[0]
    if entry.sample is not None:
        if names.count(entry.sample) == 1:
            return pools[names.index(entry.sample)]
        if entry.sample in map(str, range(1, len(pools) + 1)) and not any(map(str.isdigit, names)):
            return pools[int(entry.sample) - 1]
    problem = "the sample column must say which to read" if entry.sample is None else f"not {shown(entry.sample)}"
    raise InputError(f"{entry.path} holds the samples {listing(names)}: {problem}", line=entry.line)


def _check_repeats(entries: list[Entry], pools: list[Pool]) -> None:
    seen: dict[tuple[str, int, str | None], int | None] = {}
    for entry, pool in zip(entries, pools, strict=True):
        key = os.path.realpath(entry.path), id(pool) if entry.kind != "table" else 0, pool.sample
        if seen.setdefault(key, entry.line) != entry.line:
            raise InputError(f"the row is repeated: line {seen[key]} has the same file and sample", line=entry.line)


def _own_times(pools: list[Pool], options: Options) -> Times:
    """The times of a file given without a sheet: from its time column, from its samples' names, or 0."""
    if stamps := [pool.time for pool in pools if pool.time]:
        return parse_times([text for text, _ in stamps], options.time_unit, [line for _, line in stamps])
    if len(pools) == 1:
        return Times([0.0], options.time_unit or NO_UNIT)
    names = [str(pool.sample) for pool in pools]
    if options.dates or options.time_pattern:
        return times_of_names(names, options)
    raise InputError(
        f"the file holds {len(pools)} samples ({listing(names)}): give their times in a sample sheet (columns file, "
        "sample and time), with --dates TABLE or with --time-pattern REGEX, or choose one with --sample"
    )


def _per_timepoint(name: str, values: list[Any] | None, timepoints: int) -> list[Any] | None:
    if values is not None and len(values) not in (1, timepoints):
        raise InputError(f"{name} must be one value or one for each of the {timepoints} timepoints, not {len(values)}")
    return values and values * (timepoints // len(values))


def _genomes(members: list[Member]) -> int | None:
    """The rows of one pool describe the same genomes, so their numbers are not added."""
    given = {member.entry.genomes: member.entry.line for member in members if member.entry.genomes}
    if len(given) > 1:
        (one, line), (other, later), *_ = given.items()
        raise InputError(f"genomes is {other:,} here but {one:,} on line {line}, which is the same pool", line=later)
    return next(iter(given), None)


def _threshold(member: Member) -> float:
    if member.entry.min_frequency is not None:
        return member.entry.min_frequency
    return assumed_threshold(member.pool) if member.pool.called else 0.0
