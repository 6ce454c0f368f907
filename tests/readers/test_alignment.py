"""Dated alignments, and the spellings of times."""

import gzip
import subprocess
import sys

import pytest

import sfabc
from tests.peers import ROOT
from tests.readers.helpers import assert_same, refusal, write

ROWS = ["ACGTACGTACGT", "ACGTAC-TACGA", "ACNTACGTTCGT"]
FASTA = ">a_1\n{}\n>b_1\n{}\n>c_3.5\n{}\n".format(*ROWS)
NEXUS = "#NEXUS\nbegin data;\ndimensions ntax=3 nchar=12;\nformat datatype=dna {};\nmatrix\n{}\n;\nend;\n"
MATRIX = "a_1 {}\nb_1 {}\nc_3.5 {}".format(*ROWS)

SPELLINGS = {
    "fasta": FASTA,
    "bom and crlf": "\ufeff" + FASTA.replace("\n", "\r\n"),
    "cr": FASTA.replace("\n", "\r"),
    "gzip": gzip.compress(FASTA.encode()),
    "rna in lower case": FASTA.lower().replace("t", "u"),
    "wrapped and described": "\n>a|1 first one\nACGTAC\n\nGTACGT\n>b|1\nACGTAC -TACGA\n>c|3.5\nACNTACGTTCGT",
    "nexus": NEXUS.format("", MATRIX),
    "nexus with other blocks": NEXUS.format("", MATRIX).upper() + "begin trees; tree t = [&R] (1,(2,3)); end;",
    "nexus symbols": NEXUS.format(
        "gap=~ missing=X matchchar=.",
        "'a''s [x]_1' ACGTACGTACGT\nb-1_1 ......~....A [a [nested] note]\nc_3.5 ..X.....T...",
    ),
    "nexus interleaved": NEXUS.format(
        "interleave", "a_1 ACGTAC\nb_1 ACGTAC\nc_3.5 AC{AG}TAC\n\na_1 GTACGT\nb_1 -TACGA\nc_3.5 GTTCGT"
    ),
    "nexus wrapped": NEXUS.format("", "a_1\nACG TAC\nGTACGT\nb_1\nACGTAC\n-TA CGA\nc_3.5 AC(AG)TAC\nGTTCGT"),
    "phylip relaxed": "3 12\n" + MATRIX,
    "phylip strict": " 3 12\nsample a_1{}\nb_1       {}\nc_3.5     {}\n".format(*ROWS),
    "phylip interleaved": "3 12\na_1 ACG TAC\nb_1 ACG TAC\nc_3.5 ACN TAC\n\nGTACGT\n-TACGA\nGTTCGT\n",
    "phylip wrapped": "3 12\na_1 ACGTAC\nGTACGT\nb_1 ACGTAC\n-TACGA\nc_3.5 ACNTAC\nGTTCGT\n",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings(tmp_path, name):
    data = sfabc.read(write(tmp_path, "data", SPELLINGS[name]))
    assert_same(data, sfabc.SiteCounts.from_sequences(ROWS, [1, 1, 3.5]))
    assert data.exact and data.genomes == (2, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (">a\nAC\n>b\nAC\n", "'a' carries no time"),
        (">a_1\nAC\n>b_2\nACG\n", "differ in length"),
        (">a_1 x_2\nAC\n", "two fields"),
        (">a_01/02/2024\nAC\n>b_03/04/2024\nAC\n", "ambiguous"),
        (">a_2024\nAC\n>b_2024-03-01\nAC\n", "not a whole calendar date"),
        (">a_1,234\nAC\n", "ambiguous"),
        (">a_day1\nAC\n>b_week2\nAC\n", "another unit"),
        (NEXUS.format("transpose", MATRIX), "transposed"),
        (NEXUS.format("", MATRIX).replace("dna", "protein"), "DATATYPE"),
        (NEXUS.format("", MATRIX).replace("ntax=3", "ntax=4"), "Not enough taxa"),
        ("3 13\n" + MATRIX, "13 nucleotides"),
        ("2 12\n" + MATRIX, "first line"),
        (FASTA.encode("utf-16"), "UTF-8"),
        ("", "empty"),
    ],
)
def test_refusals(tmp_path, content, cause):
    message = refusal(write(tmp_path, "data", content))
    assert cause in message and message.startswith(str(tmp_path))


@pytest.mark.parametrize(
    "dates",
    [
        "2024-02-03;2024-03-14",
        "2024_02_03;2024_03_14",
        "20240203;20240314",
        "3/2/2024;14/3/2024",
        "2/3/24;3/14/24",
        "03.02.2024;14.03.2024",
        "3-Feb-24;14-Mar-24",
        "February 3, 2024;Thu 14th March 2024",
        "2024-02-03T01:00:00+01:00;2024-03-14 12:00 AM",
    ],
)
def test_dates(tmp_path, dates):
    path = write(tmp_path, "data", "".join(f">s_{date}\nAC\n" for date in dates.split(";")))
    data = sfabc.read(path)
    assert (data.times.tolist(), data.time_unit, data.provenance["time_origin"]) == ([0, 40], "days", "2024-02-03")
    assert sfabc.read(path, time_unit="years").times.tolist() == [0, 40 / 365.25]


def test_other_sources_of_times(tmp_path):
    path = write(tmp_path, "data", ">w2x\nAC\n>w10y\nAT\n")
    assert sfabc.read(path, time_pattern=r"w(\d+)").times.tolist() == [2, 10]
    for table in ("w10y\t7\nw2x\t5\nspare\t9\n", "Samples\n\nHost;Name;Date\nx;w2x;5,0\ny;w10y;7\n"):
        assert sfabc.read(path, dates=write(tmp_path, "dates", table)).times.tolist() == [5, 7]
    assert "no row for 'w10y'" in refusal(path, dates=write(tmp_path, "dates", "w2x,5\n"))
    assert "does not match" in refusal(path, time_pattern=r"(\d+)x")
    assert sfabc.read(path, dated=False).times.tolist() == sfabc.read(path, dated=None).times.tolist() == [0]
    dated = write(tmp_path, "dated", FASTA)
    assert sfabc.read(dated, dated=False).times.tolist() == [0]
    assert sfabc.read(dated, dated=None).times.tolist() == [1, 3.5]


def test_fasta_loads_no_other_reader(tmp_path):
    script = f"import sys, sfabc; sfabc.read({str(write(tmp_path, 'data', FASTA))!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert not {"pysam", "scipy", "sfabc.readers.pooled"} & set(loaded.split())
