"""Small inputs for the readers' tests."""

import numpy as np
import pytest

import sfabc

HEADER = "@HD\tVN:1.6\tSO:coordinate\n@SQ\tSN:g\tLN:{}\n"
VCF = "##fileformat=VCFv4.2\n{}#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO{}\n"
IVAR = "REGION\tPOS\tREF\tALT\tREF_DP\tREF_RV\tALT_DP\tALT_RV\tALT_FREQ\tTOTAL_DP\tPASS\n"


def write(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def tabs(*rows):
    """Rows given with spaces."""
    return "".join("\t".join(row.split()) + "\n" for row in rows)


def record(name, flag, start, cigar, bases, qualities="*", mapq=60):
    return f"{name}\t{flag}\tg\t{start}\t{mapq}\t{cigar}\t*\t0\t0\t{bases}\t{qualities}\n"


def sam(folder, records, length=1000, name="reads.sam"):
    return write(folder, name, HEADER.format(length) + "".join(records))


def convert(source, target, reference=None):
    """To BAM or CRAM, by the target's suffix."""
    pysam = pytest.importorskip("pysam")
    mode, fasta = "w" + target.suffix[1], reference and str(reference)
    with (
        pysam.AlignmentFile(str(source)) as reads,
        pysam.AlignmentFile(str(target), mode, template=reads, reference_filename=fasta) as sink,
    ):
        for read in reads:
            sink.write(read)
    return target


def rows(data, time=0):
    """{(contig, position): [A, C, G, T, deletions]} of the covered sites."""
    table = np.column_stack([data.counts[time], data.deletions[time]]).tolist()
    sites = zip(data.contig.tolist(), data.positions.tolist(), table, strict=True)
    return {(data.contigs[contig], position): counts for contig, position, counts in sites if any(counts)}


def codes(data):
    return [notice["code"] for notice in data.provenance["notices"]]


def refusal(path, **options):
    with pytest.raises(sfabc.InputError) as caught:
        sfabc.read(path, **options)
    return str(caught.value)


def assert_same(one, other):
    assert one.times.tolist() == other.times.tolist()
    assert [rows(one, t) for t in range(len(one.times))] == [rows(other, t) for t in range(len(one.times))]
