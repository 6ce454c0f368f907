"""BAM, CRAM and SAM."""

import collections
import gzip
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sfabc
from tests.readers.helpers import assert_same, codes, convert, record, refusal, rows, sam, write

pysam = pytest.importorskip("pysam")
CASES = Path(__file__).parent / "cases"


@pytest.fixture
def reference(tmp_path):
    return Path(shutil.copy(CASES / "ref.fa", tmp_path))


@pytest.mark.parametrize("suffix", ["sam", "bam", "cram"])
@pytest.mark.parametrize("expected", sorted(CASES.glob("*.tsv")), ids=lambda path: path.name.split(".")[0])
def test_cases(expected, suffix, tmp_path, reference):
    (path,) = CASES.glob(expected.name.replace("expected.tsv", "sam*"))
    if suffix != "sam":
        path = convert(path, tmp_path / f"reads.{suffix}", reference)
    table = [line.split() for line in expected.read_text().splitlines()[1:]]
    assert rows(sfabc.read(path, reference=reference)) == {(c, int(p)): [*map(int, n)] for c, p, *n in table}


def observations(start, operations, letters):
    """{position: (letter, quality)} of one read, with "-" for a deletion."""
    seen, letters = {}, iter(letters)
    for operation in "".join(code * length for length, code in operations):
        if operation in "MD":
            seen[start] = next(letters) if operation == "M" else ("-", 99)
        elif operation in "IS":
            next(letters)
        start += operation in "MDN"
    return {position: found for position, found in seen.items() if found[0] != "N"}


READS = st.tuples(
    st.integers(245, 260),  # across a page of the counter, and past the contig's end
    st.lists(st.tuples(st.integers(1, 6), st.sampled_from("MMMIDNS")), max_size=5).map(lambda rest: [(2, "M"), *rest]),
    st.lists(st.tuples(st.sampled_from("AAACGTN"), st.sampled_from([5, 19, 20, 30])), min_size=32, max_size=32),
)


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.lists(st.tuples(READS, READS), min_size=1, max_size=4), st.randoms(use_true_random=False))
def test_pairs_count_as_the_rules_say(tmp_path_factory, pairs, random):
    records, expected = [], collections.defaultdict(lambda: [0] * 5)
    for name, pair in enumerate(pairs):
        for flag, (start, operations, letters) in zip((65, 145), pair, strict=True):
            used = letters[: sum(length for length, code in operations if code in "MIS")]
            cigar = "".join(f"{length}{code}" for length, code in operations)
            bases, qualities = "".join(b for b, _ in used), "".join(chr(33 + q) for _, q in used)
            records.append(record(f"p{name}", flag, start, cigar, bases, qualities))
        one, other = (observations(*read) for read in pair)
        for position in one.keys() | other.keys():
            *worse, best = sorted((seen[position] for seen in (one, other) if position in seen), key=lambda o: o[1])
            undecided = worse and worse[0][0] != best[0] and (worse[0][1] == best[1] or best[0] == "-")
            if position <= 270 and best[1] >= 20 and not undecided:
                expected["g", position]["ACGT-".index(best[0])] += 1
    random.shuffle(records)
    assert rows(sfabc.read(sam(tmp_path_factory.mktemp("pairs"), records, 270))) == expected


def test_counts_past_sixteen_bits(tmp_path):
    records = [record(f"p{i}", flag, 1, "2M", "AC") for i in range(70_000) for flag in (65, 129)]
    assert rows(sfabc.read(sam(tmp_path, records))) == {("g", 1): [70_000, 0, 0, 0, 0], ("g", 2): [0, 70_000, 0, 0, 0]}


def test_mates_merge_in_a_file_that_only_starts_sorted(tmp_path):
    records = [record(f"p{i}", flag, i + 1, "1M", "A") for flag in (65, 129) for i in range(9000)]
    assert sfabc.read(sam(tmp_path, records, 9000)).depth.tolist() == [[1] * 9000]


def test_a_long_read_with_more_operations_than_bam_holds(tmp_path):
    path = sam(tmp_path, [record("long", 0, 1, "1M1D" * 40_000, "G" * 40_000).replace("\n", "\tXA:Z:x\n")], 80_000)
    data = sfabc.read(convert(path, tmp_path / "long.bam"))
    assert data.counts[0, :, 2].tolist() == [1, 0] * 40_000
    assert data.deletions[0].tolist() == [0, 1] * 40_000


def test_duplicates(tmp_path):
    def flagged(count):
        return sam(tmp_path, [record(f"r{i}", 1024 * (i < count), 1, "1M", "A") for i in range(1000)])

    amplicon = sfabc.read(flagged(990))
    assert amplicon.depth.item() == 1000 and codes(amplicon) == ["duplicates-kept"]
    forced = sfabc.read(flagged(990), duplicates="drop")
    assert forced.depth.item() == 10 and codes(forced) == ["reads-dropped"]
    usual = sfabc.read(path := flagged(100))
    assert usual.depth.item() == 900 and usual.provenance["reads"][str(path)]["duplicate"] == 100
    assert sfabc.read(path, duplicates="keep").depth.item() == 1000


def test_quality_floors(tmp_path):
    path = sam(tmp_path, [record("a", 0, 1, "1M", "A", "+"), record("b", 0, 1, "1M", "C", "I", mapq=5)])
    assert codes(sfabc.read(path)) == ["no-reads"]
    assert rows(sfabc.read(path, min_base_quality=10)) == {("g", 1): [1, 0, 0, 0, 0]}
    assert rows(sfabc.read(path, min_mapping_quality=5)) == {("g", 1): [0, 1, 0, 0, 0]}


@pytest.mark.parametrize("suffix", ["bam", "cram"])
def test_truncation(tmp_path, reference, suffix):
    path = convert(CASES / "baq.sam", tmp_path / f"reads.{suffix}", reference)
    assert "truncated" in refusal(write(tmp_path, "cut", path.read_bytes()[:-28]), reference=reference)


def test_a_cut_record(tmp_path):
    content = gzip.decompress(convert(CASES / "baq.sam", tmp_path / "reads.bam").read_bytes())
    assert "last record is incomplete" in refusal(write(tmp_path, "cut.bam", content[:-3]))


def test_cram_without_its_reference(tmp_path, reference, capfd):
    path = convert(CASES / "baq.sam", tmp_path / "reads.cram", reference)
    wrong = write(tmp_path, "wrong.fa", reference.read_text().replace("A", "T"))
    reference.unlink()
    before = dict(os.environ), pysam.get_verbosity()
    assert "--reference" in refusal(path, reference=wrong)
    assert capfd.readouterr().err == ""
    assert "--reference" in refusal(path)
    assert (dict(os.environ), pysam.get_verbosity()) == before
    assert not wrong.with_suffix(".fa.fai").exists()


def test_bad_sam(tmp_path):
    assert "line 4: this is not" in refusal(sam(tmp_path, [record("a", 0, 1, "1M", "A"), record("b", 0, 1, "2M", "A")]))
    assert "@SQ" in refusal(write(tmp_path, "bare.sam", record("a", 0, 1, "1M", "A")))
    assert "--reference" in refusal(CASES / "equals_bases.sam")


def test_only_sam_and_cram_need_pysam(tmp_path, monkeypatch):
    path, expected = convert(CASES / "baq.sam", tmp_path / "reads.bam"), sfabc.read(CASES / "baq.sam")
    monkeypatch.setitem(sys.modules, "pysam", None)
    assert_same(sfabc.read(path), expected)
    assert "need pysam" in refusal(CASES / "baq.sam")


def test_different_references(tmp_path):
    sam(tmp_path, [], 1000, "a.sam")
    sheet = write(tmp_path, "sheet.csv", "file,time\na.sam,0\nb.sam,1\n")
    other = sam(tmp_path, [], 999, "b.sam")
    assert "b.sam: the samples were mapped to different references" in refusal(sheet)
    other.write_text(other.read_text().replace("SN:g", "SN:h"))
    assert "b.sam: the samples were mapped to different references" in refusal(sheet)


def test_threads_and_regions(tmp_path):
    rng = np.random.default_rng(1)
    for name in "abc":
        reads = [record(f"r{i}", 0, rng.integers(1, 900), "4M", "".join(rng.choice([*"ACGT"], 4))) for i in range(500)]
        sam(tmp_path, reads, name=f"{name}.sam")
    sheet = write(tmp_path, "sheet.csv", "file,time\na.sam,0\nb.sam,1\nc.sam,1\n")
    whole = sfabc.read(sheet)
    assert whole.depth.sum(axis=1).tolist() == [2000, 4000]
    assert_same(sfabc.read(sheet, threads=3), whole)
    assert_same(
        sfabc.read(sheet, region="g:250-600"), whole.select((whole.positions >= 250) & (whole.positions <= 600))
    )
