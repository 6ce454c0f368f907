"""Damaged files give counts or an InputError, and nothing else. SFABC_FUZZ sets the number of rounds."""

import contextlib
import gzip
import os
import random

import pytest

import sfabc
from tests.readers import test_alignment, test_sheet, test_tables
from tests.readers.helpers import VCF, convert, record, sam, tabs, write

ROUNDS = int(os.environ.get("SFABC_FUZZ", 150))
PIECES = [
    *"\t\n\r ,;:\"'#.-_|[](){}=>*0%\0\xe9\u00b2",
    "",
    "",
    "-1",
    "1e999",
    "nan",
    "inf",
    "9" * 25,
    "0.5",
    "\n\n",
    "A",
]
TEXTS = {
    "fasta": ">a_2024-02-03\nACGT\n>b_3 Mar 2024 12:00\nAC-T\n",
    "nexus": test_alignment.SPELLINGS["nexus symbols"],
    "phylip": test_alignment.SPELLINGS["phylip interleaved"],
    "table": "time,contig,pos,A,C,G,T,del\n0,g,1,9,0,3,0,0\n1,g,2,0,5,0,0,1\n",
    "frequencies": "pos\tA\tC\tG\tT\tdepth\n1\t.5\t.5\t0\t0\t10\n2\t0\t1\t0\t0\t20\n",
    "sync": tabs("#chr pos ref s_1 s_2", "g 1 A 1:0:0:2:0:0 -", "g 2 C 0:0:5:0:0:0 1:1:1:1:1:1"),
    "vcf": test_tables.PILED + tabs("g 1 . A G,<*> 0 . DP=9 AD:ADR 12,5,0:6,0,0", "g 2 . CA TA 0 . . RD:AD 15:9"),
    "lofreq": VCF.format("##contig=<ID=g,length=9>\n", "")
    + tabs("g 2 . C T . . DP4=4,4,8,7", "g 3 . C A . . DP=9;AF=.5"),
    "ivar": test_tables.VARIANTS,
    "sheet": test_sheet.SHEET.replace("genomes", "genomes,depth,min_frequency,sample").replace("00", "00,9,.01,x"),
    "mask": "g\t0\t1\n",
    "coverage": tabs("g 1 7", "g 2 104"),
    "dates": "name,date\na,3/2/2024\nb,14/3/2024\n",
    "reference": ">g\nACGTACGTA\n",
    "control": test_tables.TABLE,
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text(tmp_path, kind):
    rng = random.Random(kind)
    for name in "abc":
        write(tmp_path, f"{name}.tsv", test_tables.TABLE)
    partner = write(tmp_path, "partner", ">a\nA\n>b\nC\n" if kind == "dates" else test_tables.VARIANTS)
    for _ in range(ROUNDS):
        text = TEXTS[kind]
        for _ in range(rng.randint(1, 3)):
            at, other = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
            piece = rng.choice(PIECES) if rng.random() < 0.8 else text[other : other + 20]
            text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 1, 2, 8, 999]) :]
        path = write(tmp_path, "damaged", text)
        options = rng.choice([{}, {"length": 9}, {"length": 9, "time_pattern": r"_(.*)"}, {"region": "1-2"}])
        if kind in ("mask", "coverage", "dates", "reference", "control"):
            path, options = partner, {"length": 9, kind: path}
        with contextlib.suppress(sfabc.InputError):
            assert sfabc.read(path, **options).counts.min() >= 0


def test_bam(tmp_path):
    rng = random.Random(1)
    reads = [record("p", 65, 1, "2S3M2D3M1I1M", "ACGTACGTAC"), record("p", 145, 3, "4M3N4M", "ACGT=CGT", "IIII####")]
    reads.append(record("q", 0, 1, "2S9N", "AC").replace("\n", "\tXA:Z:x\tXB:B:s,1\tCH:B:I,32\n"))
    packed = convert(sam(tmp_path, reads, 12), tmp_path / "reads.bam").read_bytes()
    plain = gzip.decompress(packed).replace(b"CHBI", b"CGBI")
    reference = write(tmp_path, "ref.fa", ">g\nACGTACGTACGT\n")
    for _ in range(4 * ROUNDS):
        content = bytearray(packed if rng.random() < 0.1 else plain)
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.choice([0, 1, 127, 128, 255, rng.randrange(256)])
        with contextlib.suppress(sfabc.InputError):
            assert sfabc.read(write(tmp_path, "damaged", bytes(content)), reference=reference).counts.min() >= 0
