"""SAM and CRAM: pysam decodes them into the BAM records that the counter takes."""

import itertools
import os
import tempfile
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sfabc.errors import InputError
from sfabc.readers import bam
from sfabc.readers.reference import Reference
from sfabc.readers.text import open_text, shown

_BATCH = 50_000  # records in each temporary file


class _Quiet:
    """While any thread reads, htslib neither prints nor looks for references online. Both are process-wide settings."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.verbosity = 0
        self.search_path: str | None = None

    @contextmanager
    def __call__(self, pysam: Any) -> Iterator[None]:
        with self.lock:
            if not self.users:
                self.verbosity, self.search_path = pysam.set_verbosity(0), os.environ.get("REF_PATH")
                os.environ["REF_PATH"] = os.devnull  # unset, older versions ask a server
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if not self.users:
                    pysam.set_verbosity(self.verbosity)
                    del os.environ["REF_PATH"]
                    if self.search_path is not None:
                        os.environ["REF_PATH"] = self.search_path


_quiet = _Quiet()


def contig_lengths(path: str, kind: str, reference: Reference) -> list[tuple[str, int]]:
    with _opened(path, None) as (_, source):
        try:
            contigs = list(zip(source.references, source.lengths, strict=True))
            entries = source.header.to_dict().get("SQ", []) if kind == "cram" else []
        except (ValueError, KeyError, AssertionError):
            raise InputError("the header is malformed") from None
    if not contigs:
        raise InputError("the header has no @SQ lines: the reads are not mapped, or the header was left off")
    for entry in entries:
        # htslib would follow the address.
        if "://" in entry.get("UR", "").removeprefix("file://") and entry["SN"] not in reference:
            raise InputError(f"the reference {shown(entry['SN'])} is never downloaded: give it with --reference FASTA")
    return contigs


def records(path: str, kind: str, reference: Reference) -> Generator[bytes, None, None]:
    with tempfile.TemporaryDirectory() as folder:
        fasta = None
        if kind == "cram" and reference:  # a copy, as htslib writes an index beside it
            fasta = os.path.join(folder, "reference.fa")
            with open(fasta, "wb") as copy:
                copy.writelines(b">%b\n%b\n" % (name.encode(), letters) for name, letters in reference.items())
        batch, done = os.path.join(folder, "batch.bam"), 0
        with _opened(path, fasta) as (pysam, source):
            while True:
                before = done
                try:
                    with pysam.AlignmentFile(batch, "wb0", template=source) as sink:
                        for read in itertools.islice(source, _BATCH):
                            sink.write(read)
                            done += 1
                except (OSError, ValueError, NotImplementedError):
                    raise _unreadable(path, kind, done) from None
                yield from bam.records(batch)
                if done - before < _BATCH:
                    return


@contextmanager
def _opened(path: str, fasta: str | None) -> Iterator[tuple[Any, Any]]:
    try:
        import pysam
    except ImportError:
        raise InputError("SAM and CRAM need pysam, which does not run on Windows: convert the file to BAM") from None
    with _quiet(pysam):
        try:
            source = pysam.AlignmentFile(os.path.abspath(path), "r", check_sq=False, reference_filename=fasta)
        except (OSError, ValueError, NotImplementedError):
            raise InputError("the header is not valid SAM or CRAM") from None
        try:
            yield pysam, source
        finally:
            with suppress(OSError):  # closing repeats a failure to read
                source.close()


def _unreadable(path: str, kind: str, done: int) -> InputError:
    if kind == "cram":
        return InputError(
            f"record {done + 1:,} cannot be decoded: give the reference that the reads were mapped to with "
            "--reference FASTA; if you did, it is another one or the file is damaged"
        )
    with open_text(path) as handle:
        header = sum(1 for _ in itertools.takewhile(lambda line: line.startswith("@"), handle))
    return InputError(
        "this is not a valid SAM record, which has 11 or more fields parted by tabs", line=header + done + 1
    )
