"""Counts from mapped reads."""

import threading
from contextlib import closing

from sfabc.errors import InputError
from sfabc.readers import bam, htslib
from sfabc.readers._pileup import OutOfOrder, Pileup
from sfabc.readers.options import MAX_POSITION, MAX_SITES, Options
from sfabc.readers.pool import BASE_CODES, Pool, describe_reads, notice
from sfabc.readers.reference import Reference
from sfabc.readers.selection import windows
from sfabc.readers.text import located

_FEW = 20  # reads; fewer say nothing about a run


def contig_lengths(path: str, kind: str, reference: Reference) -> dict[str, int]:
    """Also makes the checks that need no pass over the reads."""
    with located(path):
        bam.check_end(path)
        contigs = bam.contig_lengths(path) if kind == "bam" else htslib.contig_lengths(path, kind, reference)
        if len(dict(contigs)) < len(contigs):
            raise InputError("two contigs in the header have the same name")
        if any(length > MAX_POSITION for _, length in contigs):
            raise InputError(f"a contig is longer than the limit of {MAX_POSITION:,} bases")
        return dict(contigs)


def read_mapped(path: str, kind: str, options: Options, reference: Reference, stop: threading.Event) -> list[Pool]:
    lengths = contig_lengths(path, kind, reference)
    spans = windows(options, lengths)
    bases = [reference.get(name, b"").translate(BASE_CODES) for name in lengths]

    def count(keep_duplicates: bool, assume_sorted: bool = True) -> Pileup:
        floors = options.min_base_quality, options.min_mapping_quality
        pileup, rest = Pileup(spans, bases, *floors, keep_duplicates, assume_sorted, MAX_SITES), bytearray()
        try:
            with closing(bam.records(path) if kind == "bam" else htslib.records(path, kind, reference)) as pieces:
                for piece in pieces:
                    if stop.is_set():
                        raise InterruptedError
                    rest += piece
                    del rest[: pileup.feed(rest)]
        except OutOfOrder:
            del pileup
            return count(keep_duplicates, assume_sorted=False)
        if rest:
            raise InputError("the file is truncated: its last record is incomplete")
        return pileup

    pileup, notices = count(options.duplicates == "keep"), []
    reads = pileup.fates()
    if options.duplicates == "auto" and reads["duplicate"] > max(reads["counted"], _FEW):
        share = reads["duplicate"] / (reads["duplicate"] + reads["counted"])
        message = (
            f"{path}: {share:.1%} of the reads carry the duplicate flag, as in amplicon or very deep sequencing, where "
            "distinct molecules share their ends. They were counted; --duplicates drop leaves them out"
        )
        notices.append(notice("duplicates-kept", message))
        del pileup
        pileup = count(keep_duplicates=True)
        reads = pileup.fates()
    lost = reads["qc_fail"] + reads["low_mapping_quality"] + reads["no_sequence"] + reads["duplicate"]
    if lost > max(reads["counted"] / 3, _FEW):
        notices.append(notice("reads-dropped", f"{path}: {describe_reads(reads)}"))
    keys, counts, rows, evidence = pileup.export()
    return [
        Pool(
            path, list(lengths), keys, counts, lengths=lengths, evidence=(rows, evidence), reads=reads, notices=notices
        )
    ]
