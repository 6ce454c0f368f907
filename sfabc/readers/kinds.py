"""Tells the formats apart by content, never by file name."""

import re
from collections.abc import Collection

from sfabc.errors import InputError
from sfabc.readers.delimited import find_header
from sfabc.readers.text import located, open_bytes, open_text

ALIGNMENTS = ("fasta", "nexus", "phylip")
MAPPED_READS = ("bam", "cram", "sam")
SYNC_ROW = re.compile(r"^ *\S+[ \t]+\d+[ \t]+\S([ \t]+-)*[ \t]+[\d.]+(:[\d.]+){5}")

_PATTERNS = {
    "nexus": r"(?i)\A\s*#NEXUS",
    "vcf": r"(?i)^\"?(##fileformat=VCF|#CHROM\s+POS\s+ID\s+REF\s+ALT)",
    "sam": r"\A(@(HD|SQ|RG|PG|CO)\t|\S+\t\d+\t\S+\t\d+\t\d+\t(\*|\d+[MIDNSHP=X]))",
    "phylip": r"\A\s*\d{1,12}[ \t]+\d{1,12}([ \t][ \tA-Za-z]*)?$",
    "sync": SYNC_ROW.pattern,
    "fasta": r"^ *>",
}
_REFUSED = {
    b"BCF": "BCF cannot be read: convert it with `bcftools view`",
    b"PK\x03\x04": "a workbook or zip archive cannot be read: save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "a workbook cannot be read: save the sheet as CSV",
}


def table_kind(columns: Collection[str]) -> str | None:
    if {"region", "pos", "ref", "alt", "ref_dp", "alt_dp"} <= set(columns):
        return "ivar"
    if {"pos", "a", "c", "g", "t"} <= set(columns):
        return "table"
    return "sheet" if "file" in columns and {"time", "date", "genomes", "sample", "group"} & set(columns) else None


def kind_of(path: str) -> str:
    with open_bytes(path) as raw:
        start = raw.read(1024)
    if start.startswith(b"BAM\1"):
        return "bam"
    if re.match(b"CRAM[\1-\4]", start):
        return "cram"
    for magic, cause in _REFUSED.items():
        if start.startswith(magic):
            raise InputError(cause, path)
    if b"\0" in start:
        raise InputError("this is neither BAM, CRAM nor UTF-8 text: if it is text, save it as UTF-8", path)
    with located(path), open_text(path) as handle:
        head = handle.read(16_384)
        for kind, pattern in _PATTERNS.items():
            if re.search(pattern, head, re.MULTILINE):
                return kind
        handle.seek(0)
        header = find_header(handle, lambda columns: table_kind(columns) is not None)
    if header:
        return str(table_kind(header.names))
    if not head.strip():
        raise InputError("the file is empty", path)
    if re.match(r"@.*\n.*\n\+", head):
        raise InputError("FASTQ reads must be mapped to a reference first; then give the BAM file", path)
    raise InputError(
        "the format is not known: expected an alignment (FASTA, NEXUS, PHYLIP), BAM, CRAM, SAM, VCF, sync, iVar's "
        "table, a table with the columns pos, A, C, G and T, or a sample sheet with the columns file and time",
        path,
    )
