"""The artefact screen and the control sample."""

import numpy as np
import pytest

import sfabc
from sfabc.cli import main
from sfabc.readers.screen import artefacts, varies_in_control
from tests.readers.helpers import IVAR, assert_same, record, sam, tabs, write


def flagged(data):
    return data.positions[data.suspect].tolist()


def test_each_kind_of_artefact_and_a_true_variant(tmp_path):
    pytest.importorskip("pysam")
    records = []
    for i in range(6000):
        start, reverse, carrier = 1 + i // 2 % 300, i % 2, i % 7 == 0
        bases = ["A"] * 60
        for site, shown in {100: True, 150: reverse, 200: 200 - start < 8, 250: True}.items():
            if carrier and shown and 0 <= site - start < 60:
                bases[site - start] = "G"
        cut = 252 - start
        cigar = f"{cut}M1D{60 - cut}M" if carrier and 2 <= cut < 60 else "60M"
        records.append(record(f"r{i}", 16 * reverse, start, cigar, "".join(bases)))
    path = sam(tmp_path, records)
    data, unscreened = sfabc.read(path), sfabc.read(path, screen=False)
    assert flagged(data) == [150, 200, 250] and flagged(unscreened) == []
    assert data.provenance["suspect"] == {"strand": 1, "read_end": 1, "near_indel": 1}
    assert_same(data, unscreened)

    bed = tmp_path / "suspect.bed"
    assert main(["count", str(path), "--suspect-bed", str(bed)]) == 0
    assert_same(sfabc.read(path, mask=bed), data.select(~data.suspect))


def test_strand_counts_of_a_caller(tmp_path):
    path = write(tmp_path, "data", IVAR + tabs("g 2 C T 900 450 50 24 0 0 x", "g 3 C T 900 450 50 1 0 0 x"))
    assert flagged(sfabc.read(path, length=5)) == [3]


@pytest.mark.parametrize("depth", [30, 300, 3000, 100_000])
def test_true_variants_pass_despite_a_mild_bias(depth):
    rng, sites = np.random.default_rng(depth), 5000
    share = np.outer([0.4, 0.6], [0.8, 0.15, 0.05])
    reads = rng.multinomial(depth, share.ravel(), sites).reshape(sites, 2, 3)
    frequency = np.geomspace(0.02, 0.5, sites)[:, None, None] * np.outer([1, 1.25], [1, 1.25, 1])
    major = rng.integers(4, size=sites)
    evidence, minor = np.zeros((sites, 2, 3, 4), int), rng.binomial(reads, frequency)
    evidence[np.arange(sites), :, :, major] = reads - minor
    evidence[np.arange(sites), :, :, (major + rng.integers(1, 4, sites)) % 4] = minor
    marks = artefacts(evidence.sum(axis=(1, 2)), evidence)
    assert sum(map(len, marks.values())) < 0.005 * sites


def test_oxidation_needs_an_excess():
    def marked(transversions, transitions):
        counts = np.array([[0, 0, 96, 4]] * transversions + [[0, 96, 0, 4]] * transitions + [[0, 0, 70, 30]]) * 2
        return artefacts(counts, np.stack([counts // 2] * 2, axis=1)[:, :, None])["oxidation"].tolist()

    assert marked(40, 10) == list(range(40))
    assert marked(40, 35) == marked(4, 0) == []


def test_control(tmp_path):
    def table(name, contig, minors):
        body = "".join(f"{contig},{i},{1000 - n},{n},0,0\n" for i, n in enumerate(minors, 1))
        return write(tmp_path, name, "contig,pos,A,C,G,T\n" + body)

    path = table("data", "g", [100] * 4)
    data = sfabc.read(path, control=table("control", "g", [1, 15, 5, 0, 300]))
    assert flagged(data) == [2] and str(tmp_path / "control") in data.provenance["files"]
    with pytest.raises(sfabc.InputError, match="different references"):
        sfabc.read(path, control=table("control", "h", [1]))
    noise = np.random.default_rng(1).multinomial(200, [0.991, 0.003, 0.003, 0.003], 5000)
    assert varies_in_control(noise).mean() < 0.02
